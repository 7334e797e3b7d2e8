"""Tells ordinary arguments from those that only a test of limits would pass."""

from provekit_lsp.analysis.policy.intent import Case
from provekit_lsp.ir import code
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.walk import walk
from provekit_lsp.replay.search.anatomy import is_extreme, numbers
from provekit_lsp.replay.search.signatures import bind, own_parameters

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
_FOR_MEASURES = (
    *("floor", "ceil", "round", "trunc", "toFixed"),
    *("sqrt", "log", "log2", "log10", "exp", "pow", "sin", "cos", "asin", "acos", "PI"),
)
_DEEPEST_RECURSION = 100


def extremity(case: Case) -> str:
    """What is extreme about a witness, unless a stated range admits it."""
    function = case.flow.entry.function
    ranged = {
        node.name
        for claim in function.requires
        for node in walk(claim)
        if isinstance(node, code.Local)
    }
    bound = bind(own_parameters(function), case.witness.arguments)
    values = [value for name, value in bound.items() if name not in ranged]
    values += [case.witness.receiver]
    if any(map(is_extreme, values)):
        return "a number beyond 2^53 or below 1e-12"
    found = [number for value in values for number in numbers(value)]
    is_about_counts = case.customs.counts_are_floats and case.check.rule in _ABOUT_COUNTS
    if is_about_counts and any(number % 1 for number in found) and not _expects_fractions(case):
        return "a fractional count or index"
    is_recursion = case.check.rule is Rule.NON_TERMINATION and case.exceptions
    if is_recursion and any(abs(number) > _DEEPEST_RECURSION for number in found):
        return "a recursion that may just be deep"
    return ""


def _expects_fractions(case: Case) -> bool:
    for node in walk(tuple(frame.unit.function.body for frame in case.flow.frames)):
        match node:
            case code.Const(float(value)) if value % 1:
                return True
            case code.Attribute(_, name) | code.Global(name) if name in _FOR_MEASURES:
                return True
    return False
