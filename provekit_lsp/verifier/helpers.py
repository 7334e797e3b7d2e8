"""Proves a private helper's check when every call in its file is proven to meet it."""

from collections.abc import Iterable
from dataclasses import dataclass

from provekit_lsp.ir import code
from provekit_lsp.ir.program import Outline, Program
from provekit_lsp.ir.proofs import CheckId, CheckResult, Proof, Rule, Verdict
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.walk import walk

# A caller's proof may lack these even where they can fail.
_NOT_PASSED_ON = (
    Rule.POSTCONDITION,
    Rule.INVARIANT,
    Rule.SUGGESTED_CLAIM,
    Rule.NON_EXHAUSTIVE,
    Rule.NON_TERMINATION,
    Rule.FALSY_DEFAULT,
    Rule.UNCHECKED,
)


@dataclass(frozen=True, slots=True)
class Established:
    """A helper's check as it is proven, and the callers' proofs that it rests on."""

    result: CheckResult
    by: tuple[tuple[Ref, CheckResult], ...]


class Helpers:
    """`units` are those of one file."""

    def __init__(self, program: Program, units: Iterable[tuple[Outline, Proof]]) -> None:
        self._program = program
        self._units = {outline.ref.name: (outline, proof) for outline, proof in units}

    def establish(self, helper: Outline, check: CheckResult, requires: str) -> Established | None:
        """`requires` says in words what the check needs."""
        by = self._covering(helper, check.id, frozenset())
        if by is None:
            return None
        need = f"its requirement, {requires}" if requires else "what it needs"
        own = f"only this file calls the function; each of its calls establishes {need}"
        result = CheckResult(
            check.id,
            Verdict.PROVEN,
            check.goal,
            check.failure,
            requires=requires,
            guards=tuple(dict.fromkeys(guard for _, proof in by for guard in proof.guards)),
            assumptions=tuple(dict.fromkeys([own, *(a for _, it in by for a in it.assumptions)])),
        )
        return Established(result, tuple(by))

    def _covering(
        self, helper: Outline, check: CheckId, seen: frozenset[str]
    ) -> list[tuple[Ref, CheckResult]] | None:
        """The callers' proofs of a helper's check, or None if some call is not covered."""
        if helper.public or helper.escapes or not helper.callers or helper.ref.name in seen:
            return None
        on_the_way = {node.unit for node in (*check.calls, check.node)}
        proofs: list[tuple[Ref, CheckResult]] = []
        for known in map(self._units.get, helper.callers):
            if known is None or not on_the_way <= set(known[1].followed):
                return None
            caller, proof = known
            same = [each for each in proof.checks if _continues(each.id, check)]
            # The prover leaves out what is plainly true at a call, and also what is caught.
            if self._may_catch(caller.ref) or (not same and check.rule in _NOT_PASSED_ON):
                return None
            for each in same:
                if each.verdict is Verdict.PROVEN and not each.vacuous:
                    proofs.append((caller.ref, each))
                elif (found := self._covering(caller, each.id, seen | {helper.ref.name})) is None:
                    return None
                else:
                    proofs += found
        return proofs

    def _may_catch(self, caller: Ref) -> bool:
        unit = self._program.unit(caller)
        if unit is None or unit.function.raises:
            return True
        return any(isinstance(node, code.Handler) for node in walk(unit.function.body))


def _continues(outer: CheckId, inner: CheckId) -> bool:
    """Whether a caller's check is the helper's, seen through one more call."""
    calls, tail = outer.calls, inner.calls
    is_same = (outer.rule, outer.node) == (inner.rule, inner.node)
    return is_same and len(calls) > len(tail) and calls[len(calls) - len(tail) :] == tail
