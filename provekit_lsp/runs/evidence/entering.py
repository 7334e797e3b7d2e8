"""The failures that a text causes anywhere behind one of a package's entrances."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

from provekit_lsp.ir.proofs import Proof
from provekit_lsp.ir.runs import Cause, Runner, Stopped
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Arguments, Constructed, Witness
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import Language
from provekit_lsp.runs.evidence.confirm import Confirmer
from provekit_lsp.runs.evidence.facts import Evidence
from provekit_lsp.runs.evidence.gather import signatures_for
from provekit_lsp.runs.search.documents import Documents
from provekit_lsp.runs.search.explore import Budget, Search
from provekit_lsp.runs.search.generate import needs_receiver
from provekit_lsp.runs.search.hints import marks_in

_BUDGET = Budget(runs=3200, patience=512)


def enter(
    project: Project,
    language: Language,
    ref: Ref,
    runner: Runner,
    *,
    entered: Callable[[], Iterable[Ref]],
    known: Iterable[Witness],
    effort: float,
) -> Evidence:
    """`entered` gives the functions that have run so far. The texts of `known` are tried first."""
    unit = project.unit(ref)
    if unit is None:
        return Evidence()

    @cache
    def marks_of(function: Ref) -> tuple[str, ...]:
        found = project.unit(function)
        return tuple(marks_in(found.function)) if found else ()

    def marks() -> Iterator[str]:
        return (mark for each in entered() for mark in marks_of(each))

    search = Search(unit, signatures_for(project, language, ref.path), runner, bold=False)
    receiver = Constructed(unit.owner, Arguments()) if unit.owner and needs_receiver(unit) else None
    texts = (it for each in known for it in each.arguments.positional[:1] if isinstance(it, str))
    budget = Budget(int(_BUDGET.runs * effort), _BUDGET.patience)
    Documents(search, Witness(ref, receiver=receiver), marks).explore(texts, budget)
    failures = Confirmer(project, unit, Proof(ref), search, runner).failures()
    stops = (it.run.outcome for it in search.trials if isinstance(it.run.outcome, Stopped))
    is_steady = not any(stop.cause in (Cause.UNCONFINED, Cause.CLOCK) for stop in stops)
    return Evidence(tuple(each for each in failures if not each.flaky), cacheable=is_steady)
