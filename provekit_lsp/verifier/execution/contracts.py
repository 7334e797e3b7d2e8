"""Candidates for a function's derived contract. The prover keeps those that it can prove."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from provekit_lsp.ir import code, printer, types
from provekit_lsp.ir.procedure import Condition
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution.evaluation import claims, inlining
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.semantics import comparison
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.frames import Frame
from provekit_lsp.verifier.execution.state.paths import State
from provekit_lsp.verifier.execution.state.store import TooComplex
from provekit_lsp.verifier.execution.state.values import Value

_LONGEST_TEXT = 70
_MOST_NODES = 10
_MOST_PARAMETERS = 4
_RESULT = code.Local(code.RESULT)
_NUMBERS = (Basic.INT, Basic.FLOAT)


class Preconditions:
    """Conditions on the parameters, evaluated on entry, under which a check may hold."""

    def __init__(self, m: Machine, on_entry: State) -> None:
        self.m, self.on_entry = m, on_entry
        self._known: dict[str, list[Condition]] = {}

    def propose(self, need: code.Expr | None, frame: Frame) -> tuple[Condition, ...]:
        own = frame.in_entry_terms(need) if need else None
        speaks = own is not None and self._is_about_parameters(own)
        return (*(self._meaning(own) if own and speaks else ()), *self._general)

    @cached_property
    def _general(self) -> list[Condition]:
        return [found for each in _general_preconditions(self.m) for found in self._meaning(each)]

    def _meaning(self, expr: code.Expr) -> list[Condition]:
        m, text = self.m, printer.show(expr, self.m.semantics.dialect)
        if text not in self._known:
            self._known[text] = []
            with suppress(TooComplex), m.aside(self.on_entry):
                m.frame = m.entry
                self._known[text] = _conditions(m, [expr])
        return self._known[text]

    def _is_about_parameters(self, expr: code.Expr) -> bool:
        parameters = {parameter.name for parameter in self.m.entry.function.parameters}
        nodes = list(walk(expr))
        names = {node.name for node in nodes if isinstance(node, code.Local)}
        calls = (node.callee for node in nodes if isinstance(node, code.Call))
        plain = all(isinstance(c, code.Global) and c.name in ("len", "abs") for c in calls)
        return bool(names) and names <= parameters and plain and len(nodes) <= _MOST_NODES


def _conditions(m: Machine, candidates: Sequence[code.Expr]) -> list[Condition]:
    shown = ((printer.show(each, m.semantics.dialect), each) for each in candidates)
    return [
        Condition(text, claims.meaning(m, each))
        for text, each in shown
        if len(text) <= _LONGEST_TEXT and printer.ELIDED not in text
    ]


def _named_parameters(m: Machine) -> list[code.Parameter]:
    function = m.entry.function
    named = function.parameters[function.role in inlining.TAKES_RECEIVER :]
    return [parameter for parameter in named if not parameter.name.startswith("%")]


def _general_preconditions(m: Machine) -> list[code.Expr]:
    found: list[code.Expr] = []
    for parameter in _named_parameters(m)[: 2 * _MOST_PARAMETERS]:
        name = code.Local(parameter.name)
        if types.is_optional(parameter.type):
            found.append(m.semantics.presence(name))
        elif parameter.type in _NUMBERS:
            found += [comparison(name, relation, 0) for relation in (">=", m.traits.unequal, ">")]
        elif is_sized(parameter.type):
            size = m.semantics.length(name)
            found += [comparison(size, ">", 0), comparison(size, ">", 1)]
    return found


def is_sized(of: object) -> bool:
    return of is Basic.STR or (isinstance(of, types.Sequence) and of.kind != "iterable")


def postconditions(m: Machine, result: Value) -> list[list[Condition]]:
    """Groups of possible postconditions, each with its strongest first.

    A caller can vouch for the types of its arguments, but for no other guess.
    """
    if not result or not set(m.entry.guessed.values()).issuperset(m.state.guesses):
        return []
    parameters = _named_parameters(m)[:_MOST_PARAMETERS]
    groups: list[list[code.Expr]] = []
    declared = m.entry.function.result
    is_optional = declared is not None and types.is_optional(declared)
    if is_optional and not all(case.is_absent or case.is_any for case in result):
        groups.append([m.semantics.presence(_RESULT)])
    if all(case.shape in (*_NUMBERS, Basic.NON_FINITE) for case in result):
        groups += _about_number(m, result, parameters)
    elif all(is_sized(case.shape) for case in result):
        groups += _about_size(m, result, parameters)
    return [_conditions(m, group) for group in groups]


def _about_number(
    m: Machine, result: Value, parameters: list[code.Parameter]
) -> Iterator[list[code.Expr]]:
    if not all(case.term.is_literal for case in result):
        yield [comparison(_RESULT, name, n) for name, n in ((">=", 1), (">", 0), (">=", 0))]
        limits = sorted({1, *_constants(m.entry.function)})[:_MOST_PARAMETERS]
        yield [comparison(_RESULT, "<=", limit) for limit in limits]
    for parameter in parameters:
        name = code.Local(parameter.name)
        if parameter.type in _NUMBERS:
            yield [comparison(_RESULT, relation, name) for relation in ("<=", ">=")]
        elif is_sized(parameter.type) and v.sole(result, Basic.INT):
            size = m.semantics.length(name)
            yield [comparison(_RESULT, relation, size) for relation in ("<", "<=")]


def _about_size(
    m: Machine, result: Value, parameters: list[code.Parameter]
) -> Iterator[list[code.Expr]]:
    size, is_text = m.semantics.length(_RESULT), result[0].shape is Basic.STR
    yield [comparison(size, ">", 0)]
    for parameter in parameters:
        if is_sized(parameter.type) and (parameter.type is Basic.STR) == is_text:
            other = m.semantics.length(code.Local(parameter.name))
            yield [comparison(size, relation, other) for relation in (m.traits.equal, "<=")]


def _constants(function: code.Function) -> set[int]:
    values = (node.value for node in walk(function.body) if isinstance(node, code.Const))
    return {value for value in values if type(value) is int and value > 1}
