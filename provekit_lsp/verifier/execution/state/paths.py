"""Where a symbolic run stands: its path, its variables and its heap."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.terms import FALSE, TRUE, Term
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.heap import Version, merged
from provekit_lsp.verifier.execution.state.values import Value

Variable: TypeAlias = tuple[int, str]
"""The number of a frame, and a name in it."""

UNSET = v.of(v.UNBOUND)
_WIDEST = 12


@dataclass(slots=True)
class State:
    """Any two live states have paths that exclude each other, which is what lets them merge."""

    path: tuple[Term, ...]
    known: frozenset[Term]
    variables: dict[Variable, Value]
    heap: Version
    certain: Term = TRUE
    guesses: tuple[str, ...] = ()

    @property
    def dead(self) -> bool:
        return FALSE in self.known

    def fork(self, condition: Term = TRUE) -> State:
        variables = dict(self.variables)
        other = State(self.path, self.known, variables, self.heap, self.certain, self.guesses)
        other.assume(condition)
        return other

    def assume(self, condition: Term) -> None:
        if condition is TRUE:
            return
        parts = t.conjuncts(condition)
        if len(parts) > _WIDEST:
            parts = [condition]
        added = tuple(each for part in parts if (each := self.decide(part, 1)) is not TRUE)
        self.path += added
        self.known = self.known.union(added, (condition,))

    def decide(self, condition: Term, depth: int = 2) -> Term:
        """True or false if the path plainly says so, and otherwise the condition itself."""
        known, op = self.known, condition.op
        if condition in known:
            return condition if op is t.LITERAL else TRUE
        if op is t.LITERAL:
            return condition
        if (condition.args[0] if op == "not" else t.not_(condition)) in known:
            return FALSE
        if depth and op in ("not", "and", "or") and len(condition.args) <= _WIDEST // 2:
            below = depth - (op != "not")
            parts = tuple([self.decide(part, below) for part in condition.args])
            if parts != condition.args:
                return t.rebuild(condition, parts)
        return condition


def merge(first: State, second: State) -> tuple[State, Term]:
    """Both states as one, and the condition under which it is the first."""
    if second.dead or first.dead:
        return (first, TRUE) if second.dead else (second, FALSE)
    shared = 0
    for left, right in zip(first.path, second.path, strict=False):
        if left is not right:
            break
        shared += 1
    ours, theirs = first.path[shared:], second.path[shared:]
    left, right = t.and_(*ours), t.and_(*theirs)
    test = next((part for part in ours if t.not_(part) in second.known), left)
    either = TRUE if _complementary(ours, theirs) else t.or_(left, right)
    path = first.path[:shared] + (() if either is TRUE else (either,))
    variables = first.variables | second.variables
    for name, value in variables.items():
        ours_value = first.variables.get(name, UNSET)
        theirs_value = value if name in second.variables else UNSET
        if ours_value is not theirs_value:
            variables[name] = v.choose(test, ours_value, theirs_value)
    return State(
        path,
        (first.known & second.known) | {either},
        variables,
        merged(test, first.heap, second.heap),
        t.ite(test, first.certain, second.certain),
        tuple(dict.fromkeys(first.guesses + second.guesses)),
    ), test


def _complementary(ours: tuple[Term, ...], theirs: tuple[Term, ...]) -> bool:
    return any(
        len(one) == 1 and tuple(t.conjuncts(t.not_(one[0]))) == other
        for one, other in ((ours, theirs), (theirs, ours))
    )
