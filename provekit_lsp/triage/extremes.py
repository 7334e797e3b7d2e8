"""Tells ordinary arguments from those that only a test of limits would pass."""

import re

from provekit_lsp.ir import code
from provekit_lsp.ir.code import own_parameters
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.values import Value
from provekit_lsp.ir.walk import walk
from provekit_lsp.runs.search.anatomy import is_extreme, numbers
from provekit_lsp.runs.search.signatures import bind
from provekit_lsp.triage.case import Case

_COUNT = re.compile(r"(^count|Count|^length|Length|^index|Index)$")
_MOST_DIGITS = 100
_MOST_ITEMS = 2**28
_ABOUT_COUNTS = (
    Rule.INDEX_OUT_OF_RANGE,
    Rule.MISSING_KEY,
    Rule.EMPTY_SEQUENCE,
    Rule.NULL_DEREFERENCE,
    Rule.NON_TERMINATION,
    Rule.DOMAIN_ERROR,
    Rule.DIVISION_BY_ZERO,
    Rule.NON_EXHAUSTIVE,
)


def takes_extreme_number(case: Case) -> bool:
    return any(map(is_extreme, _free_values(case)))


def takes_extreme_size(case: Case) -> bool:
    is_limited = case.conventions.counts_are_floats and case.check.rule is Rule.DOMAIN_ERROR
    match case.flow.last.operation:
        case code.Call(code.Attribute(_, "toFixed" | "toPrecision" | "toExponential")):
            largest = _MOST_DIGITS
        case _:
            largest = _MOST_ITEMS
    found = (number for value in _free_values(case) for number in numbers(value))
    return is_limited and any(each > largest for each in found)


def takes_fractional_count(case: Case) -> bool:
    is_about_counts = case.conventions.counts_are_floats and case.check.rule in _ABOUT_COUNTS
    found = (number for value in _free_values(case) for number in numbers(value))
    if is_about_counts and any(each % 1 for each in found) and not _expects_fractions(case):
        return True
    bound = bind(own_parameters(case.flow.entry.function), case.witness.arguments)
    counts = (value for name, value in bound.items() if _COUNT.search(name))
    return is_about_counts and any(type(each) is float and each % 1 for each in counts)


def _free_values(case: Case) -> list[Value]:
    """The receiver, and the arguments that no stated range admits."""
    function = case.flow.entry.function
    ranged = {node.name for node in walk(function.requires) if isinstance(node, code.Local)}
    bound = bind(own_parameters(function), case.witness.arguments)
    return [*(value for name, value in bound.items() if name not in ranged), case.witness.receiver]


def _expects_fractions(case: Case) -> bool:
    for node in walk(tuple(hop.unit.function.body for hop in case.flow.hops)):
        match node:
            case code.Const(float(value)) if value % 1:
                return True
            case code.Attribute(_, name) | code.Global(name) if (
                name in case.conventions.for_measures
            ):
                return True
    return False
