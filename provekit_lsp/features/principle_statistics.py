"""How each principle fares on a project's code as it is now, and which have had their day."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from provekit_lsp.engine.context import JobContext
from provekit_lsp.engine.files.generated import reason_to_skip
from provekit_lsp.engine.jobs import job
from provekit_lsp.engine.principles.findings import is_on
from provekit_lsp.engine.principles.uses import Outcome, check_uses
from provekit_lsp.engine.principles.validation import flaw_of
from provekit_lsp.engine.workspace import Workspace
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import Analysis
from provekit_lsp.rules.principles.principle import Principle, PrincipleError
from provekit_lsp.rules.principles.registry import retire

_USES_BEFORE_RETIREMENT = 20


class State(StrEnum):
    ON = "on"
    OFF = "off"
    INVALID = "invalid"
    RETIRED = "retired"


@dataclass(frozen=True, slots=True)
class Tally:
    """A use is a matched place, and a violation one at which the principle fires."""

    uses: int = 0
    proofs: int = 0
    violations: int = 0
    errors: int = 0

    @property
    def is_hopeless(self) -> bool:
        return (
            self.uses >= _USES_BEFORE_RETIREMENT and 2 * self.errors > self.uses and not self.proofs
        )


@dataclass(frozen=True, slots=True)
class Standing:
    """`tally` is None for a principle that was not tried. `note` says why it is out of use."""

    principle: Principle
    state: State
    tally: Tally | None = None
    note: str = ""


def survey(analysis: Analysis, workspace: Workspace, *, including_off: bool) -> list[Standing]:
    """Validate the project's principles, count every use, and retire the hopeless."""
    settings = workspace.settings
    registry = settings.registry
    anchor = workspace.root / "teaching_example.py"
    flaws = {it: analysis.run(job(flaw_of, it), anchor).result() for it in registry.own}
    usable = [
        it for it in registry.principles if not flaws.get(it) and it.id not in registry.retired
    ]
    tried = [it for it in usable if including_off or is_on(it, settings)]
    tallies = _tallies(analysis, workspace, tried)

    def standing(principle: Principle) -> Standing:
        if principle.id in registry.retired:
            return Standing(principle, State.RETIRED, note="its id cannot be used again")
        if flaw := flaws.get(principle):
            return Standing(principle, State.INVALID, note=flaw)
        tally = tallies.get(principle.id)
        if tally is not None and tally.is_hopeless and is_on(principle, settings):
            _retire(workspace.root, principle, tally)
            return Standing(
                principle, State.RETIRED, tally, "most uses are errors, and none a proof"
            )
        return Standing(principle, State.ON if is_on(principle, settings) else State.OFF, tally)

    return [standing(principle) for principle in registry.principles]


def count_uses(context: JobContext, principles: Sequence[Principle]) -> Counter[tuple[str, str]]:
    """A job: one file's counts, by principle and by the fields of `Tally`."""
    counts: Counter[tuple[str, str]] = Counter()
    text = context.sources.read(context.path)
    if text is None or reason_to_skip(context.path, text):
        return counts
    for use in check_uses(context, principles):
        name = use.principle.id
        counts[name, "uses"] += 1
        counts[name, "proofs"] += use.outcome is Outcome.PROVEN
        counts[name, "violations"] += use.fires
        counts[name, "errors"] += use.outcome is Outcome.ERROR
    return counts


def _tallies(
    analysis: Analysis, workspace: Workspace, principles: Sequence[Principle]
) -> dict[str, Tally]:
    files = analysis.discover([workspace.root])
    jobs = [analysis.run(job(count_uses, principles), file) for file in files]
    counts: Counter[tuple[str, str]] = sum((job.result() for job in jobs), Counter())
    return {
        each.id: Tally(**{field: n for (name, field), n in counts.items() if name == each.id})
        for each in principles
    }


def _retire(root: Path, principle: Principle, tally: Tally) -> None:
    try:
        retire(root, principle.id, tally.uses, tally.errors)
    except PrincipleError as error:
        raise AnalysisError(f"{principle.id} cannot be retired: {error}.") from None
