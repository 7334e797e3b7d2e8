"""Asks the prover about a unit that is not quite the one in the source."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from provekit_lsp.engine.cache.traces import Question, Tracer
from provekit_lsp.engine.workers.messages import Activity
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.proofs import Proof, Suggestions

if TYPE_CHECKING:
    from provekit_lsp.engine.context import JobContext


def prove_substitute(context: JobContext, unit: Unit, suggestions: Suggestions) -> Proof:
    """Prove `unit` in the place of the project's unit of the same name, through the cache."""

    def prove(tracer: Tracer) -> Proof:
        from provekit_lsp.verifier import api as verifier  # A cached answer needs no solver.

        program = Tracer(_Substituted(tracer, unit))
        effort = context.settings.effort
        return verifier.prove_unit(
            program,
            context.language.semantics(),
            unit.ref,
            tracer,
            effort=effort,
            suggestions=suggestions,
        )

    key = digest(context.setup.salt, "substitute", unit.ref, unit.owner, unit.function, suggestions)
    activity, modules = Activity("substitute", unit.ref), ["provekit_lsp.verifier.api"]
    return context.memo.get(key, context.derived, activity, prove, modules).value


@dataclass(frozen=True)
class _Substituted:
    tracer: Tracer
    unit: Unit

    def answer(self, question: Question) -> tuple[object, str]:
        """Only the inner tracer's notes are kept, so no answer needs a digest here."""
        return self.unit if question == ("unit", self.unit.ref) else self.tracer.ask(*question), ""
