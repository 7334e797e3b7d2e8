"""One activation of a function: the entry's, or that of an inlined callee, closure or model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, cast

from provekit_lsp.ir import code
from provekit_lsp.ir.program import Program, Unit
from provekit_lsp.ir.source import NO_SITE, Node, Site
from provekit_lsp.ir.terms import Term
from provekit_lsp.verifier.execution.state.paths import State, Variable
from provekit_lsp.verifier.execution.state.values import Value

_DEEPEST_DEFINITION = 6
_SAME_TO_THE_USER = ("listed", "present", "as_float")


@dataclass(slots=True, eq=False)
class Frame:
    """`outer` is the frame whose variables a closure sees, and `caller` the one that called.

    `calls` lead from the entry to this frame's unit. A library model has no places of its own:
    `stands_for` is the user's call. `definitions` remembers the latest expression that each
    variable got, which is only a hint for wording. `made` holds a model's unknown results.
    `branching` names the variables set in a branch, whose first read is worth a check.
    `guessed` describes the parameters whose types are guesses. `emit` takes what a comprehension
    gives, and `old` is the state that a postcondition looks back at. `at` is the operation in hand,
    and `has_coroutine` says that the call which it awaits is of an async function.
    """

    number: int
    function: code.Function
    unit: Unit
    program: Program
    outer: Frame | None = None
    caller: Frame | None = None
    calls: tuple[Node, ...] = ()
    stands_for: Node | None = None
    returns: list[tuple[State, Value]] = field(default_factory=list)
    jumps: dict[code.Break | code.Continue, list[State]] = field(default_factory=dict)
    definitions: dict[str, tuple[code.Expr, Frame]] = field(default_factory=dict)
    made: list[Term] = field(default_factory=list)
    branching: set[str] = field(default_factory=set)
    captured: bool = False
    has_coroutine: bool = False
    guessed: dict[str, str] = field(default_factory=dict)
    emit: Callable[[Value], None] | None = None
    old: State | None = None
    at: code.Expr | code.Stmt | None = None

    @property
    def is_model(self) -> bool:
        return self.stands_for is not None

    @property
    def site(self) -> Site:
        """Of the operation in hand, or else of the function."""
        return self.function.site if self.at is None else site_of(self.at)

    def owner_of(self, name: str) -> Frame | None:
        frame: Frame | None = self
        while frame is not None and name not in frame.function.variables:
            if name == code.RESULT and frame.function.ensures:
                break
            frame = frame.outer
        return frame

    def variable(self, name: str) -> Variable:
        return (self.owner_of(name) or self).number, name

    def node(self, site: Site) -> Node:
        return self.stands_for or Node(self.unit.ref, site)

    def callers(self) -> list[Frame]:
        """This frame and those that wait for it, innermost first."""
        return [self, *self.caller.callers()] if self.caller else [self]

    def in_user_terms(self, expr: code.Expr) -> code.Expr:
        """Replace a model's parameters and the front end's temporaries by what they stand for."""
        return cast(code.Expr, _substitute(expr, self, everything=False))

    def in_entry_terms(self, expr: code.Expr) -> code.Expr:
        """Replace every variable that has a known definition, to leave only parameters."""
        return cast(code.Expr, _substitute(expr, self, everything=True))


def site_of(node: code.Expr | code.Stmt) -> Site:
    site: Site = getattr(node, "site", NO_SITE)
    return site


def _substitute(node: Any, frame: Frame, everything: bool, depth: int = 0) -> Any:
    if isinstance(node, code.Local):
        owner = frame.owner_of(node.name) or frame
        hidden = everything or owner.is_model or node.name.startswith("%")
        if hidden and node.name in owner.definitions and depth < _DEEPEST_DEFINITION:
            return _substitute(*owner.definitions[node.name], everything, depth + 1)
        return node
    match node:
        case code.Call(code.Global(name), (inner,)) if frame.is_model and name in _SAME_TO_THE_USER:
            return _substitute(inner, frame, everything, depth)
    if isinstance(node, tuple):
        return tuple(_substitute(part, frame, everything, depth) for part in node)
    if not isinstance(node, _TRANSPARENT) or not is_dataclass(node):
        return node
    parts = {
        f.name: _substitute(getattr(node, f.name), frame, everything, depth) for f in fields(node)
    }
    return replace(node, **parts)


_TRANSPARENT = (
    code.Attribute,
    code.Index,
    code.Slice,
    code.Operator,
    code.Logical,
    code.Conditional,
    code.Call,
    code.Declared,
)
