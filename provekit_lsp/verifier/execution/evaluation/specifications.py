"""Functions that contracts are stated with, as mathematical functions of their arguments.

A call is an uninterpreted function, with its definition unfolded once as a fact. That is sound
only for a function that is proven to end and never to fail, and that reads nothing else.
"""

from provekit_lsp.ir import code
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.program import ExternalBinding, FunctionBinding, Unit
from provekit_lsp.ir.proofs import Summary
from provekit_lsp.ir.terms import Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution.evaluation import inlining
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import FOR_VALUE
from provekit_lsp.verifier.execution.operations import folds, sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.values import Value

_PLAIN = (
    *(code.Local, code.Const, code.Operator, code.Logical, code.Conditional, code.Index),
    *(code.Branch, code.Return, code.Declared, code.Global, code.Sequenced),
)
_PURE = [ExternalBinding(f"builtins.{name}") for name in ("len", "abs", "min", "max", "int")]
_SORTS = {Basic.INT: Sort.INT, Basic.BOOL: Sort.BOOL}
_DEEPEST = 3


def applied(m: Machine, summary: Summary) -> Value | None:
    """The current frame is the callee's, with its preconditions assumed."""
    unit, result = m.frame.unit, m.frame.function.result
    is_total = summary.safe and not (summary.raises or summary.requires)
    if m.unroll or not (is_total and isinstance(result, Basic) and result in _SORTS):
        return None
    if not folds.stated_claims(m) or not _is_closed(m, unit, _DEEPEST):
        return None
    given = [m.state.variables[m.frame.variable(it.name)] for it in unit.function.parameters]
    parts = [_as_terms(m, each) for each in given]
    if not all(parts):
        return None
    lists = [each[1:] for each in parts if each and len(each) > 1]
    key = (unit.ref, tuple(map(tuple, lists)))
    number = m.out.specifications.setdefault(key, len(m.out.specifications))
    # Its lists are part of its name, so it is as new as their contents.
    stamp = max((term.newest for each in lists for term in each), default=0)
    term = t.free(f"spec_{number}", _SORTS[result], *(it[0] for it in parts if it), stamp=stamp)
    m.out.reasons[term.op] = f"the call to `{unit.function.name}`"
    if not m.out.is_unfolding:
        _unfold(m, term, result)
    return v.of(result, term)


def _unfold(m: Machine, term: Term, result: Basic) -> None:
    m.out.is_unfolding = True
    try:
        with m.aside(purpose=FOR_VALUE):
            value = v.sole(inlining.run_body(m), result)
            if value is not None and not m.state.dead:
                m.fact_here(term, t.eq(term, value))
    finally:
        m.out.is_unfolding = False


def _as_terms(m: Machine, value: Value) -> list[Term] | None:
    """A whole number, or a list of them as its size and its item at any index."""
    if (number := v.sole(value, Basic.INT)) is not None:
        return [number]
    if len(value) != 1 or not sequences.is_sequence(value[0]):
        return None
    index = t.free("spec_index", Sort.INT)
    item = v.sole(sequences.item(m, value[0], index), Basic.INT)
    m.quantifiers.indexes.pop(index, None)
    return None if item is None else [m.memory.size(value[0]), item]


def _is_plain(node: object) -> bool:
    match node:
        case code.Call(callee):
            return isinstance(callee, code.Global)
        case code.Assign(target):
            return isinstance(target, code.Local)
        case code.Operator("+=" | "*="):
            return False
    return isinstance(node, _PLAIN)


def _is_closed(m: Machine, unit: Unit, depth: int) -> bool:
    """Whether it changes nothing, and its result depends on its arguments alone."""
    for node in walk(unit.function.body):
        if not _is_plain(node):
            return False
        if isinstance(node, code.Global):
            binding = m.program.binding(unit.ref.path, node.name)
            callee = m.program.unit(binding.ref) if isinstance(binding, FunctionBinding) else None
            is_plain = callee and not (callee.function.wrapped or callee.function.stub)
            if binding not in _PURE and not (
                callee
                and is_plain
                and (callee.ref == unit.ref or (depth and _is_closed(m, callee, depth - 1)))
            ):
                return False
    return True
