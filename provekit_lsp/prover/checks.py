"""A check, as all the ways that lead to it."""

from __future__ import annotations

from dataclasses import dataclass, field

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.procedure import Obligation, Procedure
from provekit_lsp.ir.proofs import CheckId
from provekit_lsp.ir.terms import Term
from provekit_lsp.prover import lemmas

_TYPE_TESTS = ("kind", "option_", "is_", "truthy", "member")


@dataclass(slots=True)
class Check:
    id: CheckId
    ways: list[Obligation] = field(default_factory=list)

    @property
    def reached(self) -> Term:
        return t.or_(*(t.and_(*way.path) for way in self.ways))

    @property
    def passes(self) -> Term:
        return t.or_(*(t.and_(*way.path, way.goal) for way in self.ways))

    @property
    def fails(self) -> Term:
        return t.or_(*(t.and_(*way.path, t.not_(way.goal)) for way in self.ways))

    @property
    def guesses(self) -> str:
        return ", ".join(dict.fromkeys(guess for way in self.ways for guess in way.guesses))


def checks_of(procedure: Procedure) -> dict[CheckId, Check]:
    found: dict[CheckId, Check] = {}
    for way in procedure.obligations:
        found.setdefault(way.id, Check(way.id)).ways.append(way)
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
