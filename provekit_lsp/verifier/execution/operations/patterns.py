"""Regular expressions: whether one matches, and which of its groups take part."""

from __future__ import annotations

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory, types
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.terms import ONE, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import sequences
from provekit_lsp.verifier.execution.operations.regex import Regex, read_regex
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.statics import Pattern
from provekit_lsp.verifier.execution.state.values import Case, Value

_REASON = "a regular expression"


def matches(m: Machine, pattern: Case, text: Case, how: str) -> Term:
    """`how` is "search", "match" (at the start) or "fullmatch"."""
    regex = _read(m, pattern)
    if regex is None or text.shape is not Basic.STR:
        return m.symbol(Sort.BOOL, _REASON)
    surely, possibly = regex.languages(how)
    identity = digest(regex.source, regex.flags.replace("g", ""), how)
    found = theory.matches(text.term, identity, surely, possibly)
    m.fact(found, t.implies(found, t.le(t.integer(regex.shortest), theory.length(text.term))))
    return found


def groups(m: Machine, pattern: Case, text: Case) -> Case:
    """The whole match and each group, given that there is a match."""
    regex, absent = _read(m, pattern), m.semantics.nothing
    if regex is None:
        size = sequences.some_size(m, _REASON)
        m.fact(size, t.le(ONE, size))
        whole = m.unknown(_REASON, Basic.STR)
        others = sequences.arbitrary(m, _REASON, types.union([Basic.STR, v.type_of(absent)]))
        return sequences.create(
            m, sequences.LIST, size, lambda i: v.choose(t.eq(i, t.ZERO), whole, others(i))
        )
    items: list[Value] = []
    for group in regex.groups:
        found = m.symbol(Sort.STR, _REASON)
        m.fact(found, t.le(t.integer(group.shortest), theory.length(found)))
        if group.longest is not None:
            m.fact(found, t.le(theory.length(found), t.integer(group.longest)))
        if text.shape is Basic.STR:
            m.fact_here(found, theory.search("contains", text.term, found))
        takes_part = t.TRUE if group.certain else m.symbol(Sort.BOOL, "an optional group")
        items.append(v.choose(takes_part, v.text(found), absent))
    made = sequences.display(m, sequences.LIST, items)
    m.memory.group_names[made.term] = regex.names
    return made


def group_number(m: Machine, match: Case, name: Case) -> Term:
    number = m.memory.group_names.get(match.term, {}).get(name.term.value)
    return m.symbol(Sort.INT, _REASON) if number is None else t.integer(number)


def _read(m: Machine, pattern: Case) -> Regex | None:
    shape = pattern.shape
    return (
        read_regex(shape.source, shape.flags, m.traits.utf16)
        if isinstance(shape, Pattern)
        else None
    )
