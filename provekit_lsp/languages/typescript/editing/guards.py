"""Repairs that test for a failure before it happens, and then throw, return or go on."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from tree_sitter import Node

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Edit
from provekit_lsp.languages.editing import Failure, FixKind, Repair
from provekit_lsp.languages.frontend.trees import span_of, text_of
from provekit_lsp.languages.guarding import guard_mends, is_waiting, like_guard
from provekit_lsp.languages.typescript.editing import conditions
from provekit_lsp.languages.typescript.editing.document import (
    Document,
    ancestors,
    function_around,
    one_line,
)
from provekit_lsp.languages.typescript.editing.exits import guarded
from provekit_lsp.languages.typescript.editing.hazards import Hazard, hazards, unless
from provekit_lsp.languages.typescript.editing.imports import import_edits, imported
from provekit_lsp.languages.typescript.editing.neutral import neutral_result, renders
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.lowering.assignments import KINDS as ASSIGNMENTS
from provekit_lsp.languages.typescript.frontend.lowering.contracts import parse_condition
from provekit_lsp.languages.typescript.frontend.lowering.loops import KINDS as LOOPS
from provekit_lsp.languages.typescript.frontend.nodes import bare, field, parts

_NAMES = {"split": "parts", "match": "found", "exec": "found", "find": "found", "filter": "kept"}
_EFFECTS = (*ASSIGNMENTS, "await_expression", "yield_expression", "new_expression")
_CHANGERS = ("", "pop", "shift", "push", "splice", "next", "exec", "delete", "add", "set")
"""Methods that must not be called twice. "" is any plain function."""

_ANSWERS = ("res.json", "res.send", "res.status", "res.render", "res.sendStatus")
_FOR_LOOPS = ("for_in_statement", "for_statement")
_MOST_ALIASES = 3
_CHEAP = ("Math.", "Number.", "Object.keys")


def entry_guards(document: Document, failure: Failure) -> Iterator[Repair]:
    function = document.function()
    if function is None or not failure.requires or not function.child_by_field_name("body"):
        return
    body = field(function, "body")
    statements = parts(body) if body.type == "statement_block" else [body]
    first = next((each for each in statements if not _must_lead(each)), None)
    if first is not None:
        hazard = unless(parse_condition(failure.requires))
        yield from _guards(document, first, hazard, *hazard.spelt())


def local_guards(document: Document, node: Node, failure: Failure) -> Iterator[Repair]:
    if failure.rule is not Rule.NON_EXHAUSTIVE:
        for statement in _up_to_its_statement(node)[-1:]:
            yield from guard_mends(guarded(document, statement), one_line(node))
        for hazard in hazards(document, node, failure):
            yield from _before_operation(document, node, hazard, failure.rule)
        return
    function = document.function()
    if function is not None and (body := field(function, "body")).type == "statement_block":
        for kind, title, action in _actions(document, body, "Error", "no case applies"):
            yield Repair(kind, title, document.at_the_end(body, [action]))


def _before_operation(
    document: Document, node: Node, hazard: Hazard, rule: Rule
) -> Iterator[Repair]:
    chain = _up_to_its_statement(node)
    if not chain:
        return
    anchor, reached = chain[-1], _when_reached(chain)
    test, words = hazard.spelt()
    subject = hazard.subject
    if not reached and not (subject and _may_change_things(subject)):
        yield from _widened(document, anchor, test, words, rule)
    if subject is not None and _is_computed(subject) and not reached and anchor.type not in LOOPS:
        # A call is given a name, so that the guard does not make it a second time.
        name = document.fresh_name(_name_for(bare(subject)))
        naming = f"const {name} = {one_line(bare(subject))};"
        for repair in _guards(document, anchor, hazard, hazard.spelt(name)[0], words, naming):
            yield replace(repair, edits=(*repair.edits, Edit(span_of(subject), name)))
    elif not any(map(_may_change_things, [*([subject] if subject else []), *_tests(chain)])):
        test = f"({test})" if reached and "||" in test else test
        yield from _guards(document, anchor, hazard, " && ".join([*reached, test]), words)


def _widened(
    document: Document, anchor: Node, test: str, words: str, rule: Rule
) -> Iterator[Repair]:
    place = guarded(document, anchor)
    if (guard := like_guard(place, test, rule)) is None:
        return
    if place.is_just_above(guard):
        edits: tuple[Edit, ...] = (Edit(guard.test, f"{place.source(guard.test)} || {test}"),)
    else:
        edits = document.before(anchor, [f"if ({test}) {{", f"\t{guard.leaves};", "}"])
    if edits:
        kind = FixKind.FRAMEWORK if is_waiting(place.source(guard.test)) else FixKind.WIDEN
        yield Repair(kind, f"Also {guard.leaves} when {words}", edits)


def _guards(
    document: Document, anchor: Node, hazard: Hazard, test: str, words: str, *first: str
) -> Iterator[Repair]:
    if words.endswith("is missing") and b"@nestjs/common" in document.text:
        yield from _not_found_in_nest(document, anchor, [*first, f"if ({test}) {{"], words)
    for kind, title, action in _actions(document, anchor, hazard.error, words):
        if edits := document.before(anchor, [*first, f"if ({test}) {{", f"\t{action}", "}"]):
            yield Repair(kind, title, edits)


def _not_found_in_nest(
    document: Document, anchor: Node, opening: list[str], words: str
) -> Iterator[Repair]:
    """Nest answers 404 for this exception, in a service as in a controller."""
    name = "NotFoundException"
    needed = [] if imported(document.text, name) else [f'import {{ {name} }} from "@nestjs/common"']
    if edits := document.before(anchor, [*opening, f"\tthrow new {name}();", "}"]):
        imports = import_edits(document.text, needed, document.style)
        yield Repair(FixKind.FRAMEWORK, f"Answer 404 when {words}", (*imports, *edits))


def _actions(
    document: Document, anchor: Node, error: str, words: str
) -> Iterator[tuple[FixKind, str, str]]:
    thrown = f"throw new {error}({document.style.string(words)});"
    yield FixKind.RAISE, f"Throw {error} when {words}", thrown
    function = function_around(anchor)
    if function is not None and words.endswith("is missing") and _answers_a_request(function):
        status = 400 if _is_from_the_client(function, words.partition(" ")[0]) else 404
        yield (
            FixKind.FRAMEWORK,
            f"Answer {status} when {words}",
            f"return res.sendStatus({status});",
        )
    elif function is not None and renders(function):
        yield FixKind.HANDLE, f"Render nothing when {words}", "return null;"
    elif function is not None and _is_for_each(anchor, function):
        pass  # A return at one bad item would throw away the work on all the others.
    elif function is not None and (value := neutral_result(document, function)) is not None:
        returned = f"return {value}".strip()
        yield FixKind.RETURN, f"Return {value or 'early'} when {words}", f"{returned};"
    holder = anchor.parent and anchor.parent.parent
    if holder is not None and holder.type in _FOR_LOOPS:
        yield FixKind.HANDLE, f"Skip the item when {words}", "continue;"


def _is_for_each(anchor: Node, function: Node) -> bool:
    loops = (it for it in ancestors(anchor.parent) if it.type in _FOR_LOOPS)
    return any(each.start_byte > function.start_byte for each in loops)


def _is_from_the_client(function: Node, value: str) -> bool:
    """What a client left out of its request is no missing row."""
    for _ in range(_MOST_ALIASES):
        root = re.escape(value.partition(".")[0])
        origin = re.search(
            rf"\b{root}\b[^=\n]*= (?:[\w.]+[pP]arse\()?([\w.]+)[;)\n]", text_of(function)
        )
        value = origin[1] if origin else value
    return value.startswith(("req.body", "req.query", "req.headers"))


def _answers_a_request(function: Node) -> bool:
    """A handler that merely returned would leave its client waiting."""
    calls = (each for each in nodes.descendants(function) if each.type == "call_expression")
    return any(nodes.dotted(parts(each)[0]) in _ANSWERS for each in calls)


def _up_to_its_statement(node: Node) -> list[Node]:
    """The node and those around it, up to what a guard can stand before. Empty if nothing."""
    chain: list[Node] = []
    for each in ancestors(node):
        chain.append(each)
        holder = each.parent
        if holder is None or each.type in ("formal_parameters", "class_body"):
            break
        if holder.type == "arrow_function" and field(holder, "body") == each:
            return chain
        is_statement = each.type.endswith(("_statement", "_declaration"))
        is_header = holder.type in LOOPS and field(holder, "body") != each
        if (
            is_statement
            and not is_header
            and holder.type not in ("export_statement", "labeled_statement")
        ):
            return chain
    return []


def _branches(chain: list[Node]) -> Iterator[tuple[Node, bool]]:
    """The tests that decide whether the start of a chain is evaluated, each with its outcome."""
    for inner, outer in pairwise(chain):
        if outer.type == "ternary_expression" and field(outer, "condition") != inner:
            yield field(outer, "condition"), field(outer, "consequence") == inner
        elif outer.type == "binary_expression" and field(outer, "right") == inner:
            operator = field(outer, "operator").type
            if operator in ("&&", "||", "??"):
                yield field(outer, "left"), operator == "&&"


def _when_reached(chain: list[Node]) -> list[str]:
    found = []
    for test, holds in _branches(chain):
        is_default = test.next_sibling is not None and test.next_sibling.type == "??"
        failing = f"{conditions.operand(test)} == null" if is_default else conditions.negation(test)
        found.append(conditions.conjunct(test) if holds else failing)
    return found[::-1]


def _tests(chain: list[Node]) -> list[Node]:
    return [test for test, _ in _branches(chain)]


def _is_computed(value: Node) -> bool:
    inside = (value, *nodes.descendants(value))
    calls = (nodes.dotted(parts(each)[0]) for each in inside if each.type == "call_expression")
    return _may_change_things(value) or any(not name.startswith(_CHEAP) for name in calls)


def _may_change_things(value: Node) -> bool:
    return any(
        each.type in _EFFECTS or (each.type == "call_expression" and _method_of(each) in _CHANGERS)
        for each in (value, *nodes.descendants(value))
    )


def _method_of(call: Node) -> str:
    name = bare(parts(call)[0]).child_by_field_name("property")
    return "" if name is None else one_line(name)


def _name_for(value: Node) -> str:
    return _NAMES.get(_method_of(value), "value") if value.type == "call_expression" else "value"


def _must_lead(statement: Node) -> bool:
    """A directive, a call of `super`, or an assertion that is a precondition where it stands."""
    if statement.type != "expression_statement":
        return False
    return one_line(statement).startswith(("'", '"', "super(", "assert", "invariant("))
