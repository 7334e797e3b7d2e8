"""What went wrong in a run, in a form that tells one failure from another."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from provekit_lsp.ir.program import Program
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.runs import Failed, Options, Place, Returned, Run, Runner
from provekit_lsp.ir.source import NO_SITE, Node, Ref
from provekit_lsp.ir.values import Witness
from provekit_lsp.runs.evidence.defaults import Defaulting, defaultings
from provekit_lsp.runs.evidence.endings import ending
from provekit_lsp.runs.evidence.locate import Locator
from provekit_lsp.runs.search.anatomy import numbers


@dataclass(frozen=True, slots=True)
class Symptom:
    """Two runs fail in the same way if they break one rule at one place, through one call."""

    rule: Rule
    place: Place
    first_call: Place | None = None
    claim: str = ""
    failed: Failed | None = field(default=None, compare=False)
    ending: str = field(default="", compare=False)


def crash_of(run: Run) -> Symptom | None:
    """The rule that the entry's own call broke, if any."""
    failed = run.outcome
    if not isinstance(failed, Failed) or failed.rule is None or failed.step is not None:
        return None
    first_call = failed.calls[0] if failed.calls else None
    return Symptom(failed.rule, failed.place, first_call, failed.claim, failed, ending(failed))


class FalsyDefaults:
    """Runs an input again with a test for absence in the place of a test of truth."""

    def __init__(self, program: Program, locator: Locator, runner: Runner) -> None:
        self._program = program
        self._locator = locator
        self._runner = runner
        self._defaultings: dict[Ref, list[Defaulting]] = {}
        self._nodes: dict[Place, Node | None] = {}

    def node_at(self, place: Place) -> Node | None:
        """The defaulting that a truth test belongs to."""
        if place not in self._nodes:
            self._nodes[place] = self._find(place)
        return self._nodes[place]

    def _find(self, place: Place) -> Node | None:
        ref = self._locator.unit_at(place)
        unit = self._program.unit(ref) if ref else None
        if ref is None or unit is None:
            return None
        if ref not in self._defaultings:
            self._defaultings[ref] = defaultings(self._program, unit)
        for each in self._defaultings[ref]:
            around = self._locator.span(Node(ref, each.site))
            site = getattr(each.value, "site", NO_SITE)
            own = self._locator.span(Node(ref, site))
            if around.contains(place.span) and (site == NO_SITE or own.end == place.span.end):
                return Node(ref, each.site)
        return None

    def compare(
        self, place: Place, runs: Sequence[tuple[Witness, Run]], options: Options
    ) -> list[Symptom | None]:
        """For each run, a symptom if keeping its 0 or false at `place` gives another outcome."""
        asked = [witness for witness, run in runs if _is_worth_comparing(place, witness, run)]
        again = self._runner.run(asked, replace(options, absent=place)) if asked else []
        kept = dict(zip(map(id, asked), again, strict=True))
        return [
            _difference(place, run, kept[id(witness)]) if id(witness) in kept else None
            for witness, run in runs
        ]


def _is_worth_comparing(place: Place, witness: Witness, run: Run) -> bool:
    # With negative amounts about, a shortcut for 0 often differs in ways that nobody minds.
    is_ordinary = all(number >= 0 for number in numbers(witness))
    return place in run.falsy and isinstance(run.outcome, Returned) and is_ordinary


def _difference(place: Place, run: Run, kept: Run) -> Symptom | None:
    actual, wanted = run.outcome, kept.outcome
    if not isinstance(actual, Returned) or not isinstance(wanted, Returned):
        return None
    if not actual.result.matches(wanted.result):
        text = f"{ending(actual)}, but with a test for absence it {ending(wanted)}"
    elif not actual.arguments.matches(wanted.arguments):
        text = "left its objects in another state than a test for absence does"
    else:
        return None
    return Symptom(Rule.FALSY_DEFAULT, place, ending=text)
