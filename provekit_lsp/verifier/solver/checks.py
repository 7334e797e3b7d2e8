"""A check, as all the paths that lead to it."""

from __future__ import annotations

from dataclasses import dataclass, field

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.procedure import Obligation, Procedure
from provekit_lsp.ir.proofs import CheckId
from provekit_lsp.ir.terms import Term
from provekit_lsp.verifier.solver import lemmas

_TYPE_TESTS = ("kind", "option_", "is_", "truthy", "member")


@dataclass(slots=True)
class Check:
    id: CheckId
    obligations: list[Obligation] = field(default_factory=list)

    @property
    def reached(self) -> Term:
        return t.or_(*(t.and_(*obligation.path) for obligation in self.obligations))

    @property
    def passes(self) -> Term:
        return t.or_(
            *(t.and_(*obligation.path, obligation.goal) for obligation in self.obligations)
        )

    @property
    def fails(self) -> Term:
        return t.or_(
            *(t.and_(*obligation.path, t.not_(obligation.goal)) for obligation in self.obligations)
        )

    @property
    def guesses(self) -> str:
        return ", ".join(
            dict.fromkeys(guess for obligation in self.obligations for guess in obligation.guesses)
        )


def checks_of(procedure: Procedure) -> dict[CheckId, Check]:
    found: dict[CheckId, Check] = {}
    for obligation in procedure.obligations:
        found.setdefault(obligation.id, Check(obligation.id)).obligations.append(obligation)
    return found


def is_precise(goal: Term) -> bool:
    """Whether more effort may help, as it cannot when all turns on an unknown value's type."""
    unknowns = [term for term in atoms(goal) if term.newest]
    return not unknowns or not all(term.op.startswith(_TYPE_TESTS) for term in unknowns)


def atoms(term: Term) -> list[Term]:
    """The values that a term reads, as against the handles and keys that lead to them."""
    found: dict[Term, None] = {}
    pending = [term]
    while pending:
        term = pending.pop()
        if term not in found:
            found[term] = None
            if not term.free or term.op in lemmas.INTERPRETED or term.op == "length":
                pending += term.args
    return [each for each in found if each.free]
