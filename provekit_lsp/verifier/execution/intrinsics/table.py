"""The table of intrinsics, and what their definitions share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from provekit_lsp.ir.terms import Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.state.arguments import Argument, Arguments
from provekit_lsp.verifier.execution.state.values import Case, Value

if TYPE_CHECKING:
    from provekit_lsp.verifier.execution.machine import Machine

    Intrinsic = Callable[[Machine, Arguments], Value]

TABLE: dict[str, Intrinsic] = {}


def intrinsic(function: Intrinsic) -> Intrinsic:
    TABLE[function.__name__.lstrip("_")] = function
    return function


def on_cases(function: Callable[..., Value]) -> Intrinsic:
    """Register an intrinsic that takes one case of each argument."""

    def run(m: Machine, arguments: Arguments) -> Value:
        def with_cases(*cases: Case) -> Value:
            if len(cases) == len(arguments.positional):
                return function(m, *cases)
            return m.dispatch(arguments[len(cases)], lambda case: with_cases(*cases, case))

        return with_cases()

    TABLE[function.__name__.lstrip("_")] = run
    return run


def result_of(m: Machine) -> str:
    model = [frame for frame in m.frame.callers() if frame.stands_for == m.frame.stands_for][-1]
    return f"the result of `{model.function.name.partition('__')[0].rstrip('_')}`"


def whole(m: Machine, case: Case) -> Term:
    return (
        case.term
        if case.shape is Basic.INT
        else m.symbol(Sort.INT, "a number that may not be whole")
    )


def apply(m: Machine, function: Value, *given: Value) -> Value:
    return m.call(function, Arguments(tuple(map(Argument, given))))
