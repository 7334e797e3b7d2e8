"""Replays a unit's counterexamples, tests its proofs, and searches for what neither settled."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import TypeAlias

from provekit_lsp.ir.program import Class
from provekit_lsp.ir.proofs import CheckId, CheckResult, Counterexample, Proof, Rule
from provekit_lsp.ir.runs import Cause, Failed, Returned, Run, Runner, Stopped
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Witness
from provekit_lsp.languages.conventions import conventions_of
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import Language
from provekit_lsp.runs.evidence.budgets import budget_for, is_worth_running, wants_large_numbers
from provekit_lsp.runs.evidence.confirm import Confirmer
from provekit_lsp.runs.evidence.endings import ending
from provekit_lsp.runs.evidence.facts import Attempt, Evidence, Failure
from provekit_lsp.runs.search.class_facts import ClassFacts
from provekit_lsp.runs.search.explore import OPTIONS, Budget, Search, Trial
from provekit_lsp.runs.search.signatures import Signatures

AskAgain: TypeAlias = Callable[[CheckId, Sequence[Witness]], tuple[Counterexample, ...]]

_TIMES_TO_ASK_AGAIN = 2
_MOST_IMPORTS = 12
_OF_WRONG_SHAPE = ("TypeError", "AttributeError", "KeyError", "NameError", "AssertionError", "")


def gather(
    project: Project,
    language: Language,
    proof: Proof,
    runner: Runner,
    *,
    public: bool,
    observed: Sequence[Witness] = (),
    tested: Callable[[], Sequence[Witness]] = tuple,
    facts: ClassFacts | None = None,
    ask_again: AskAgain | None = None,
    earlier: Sequence[Failure] = (),
    effort: float = 1.0,
) -> Evidence:
    """`observed` are calls that are known to be fair: recorded ones, and the documentation's.

    `tested` gives those of the project's tests. Reading them is slow, so it is left until needed.
    `earlier` are the failures from before an edit, which stand if they recur.
    """
    unit = project.unit(proof.unit)
    if unit is None or not is_worth_running(unit, proof, public=public):
        return Evidence()
    signatures = signatures_for(project, language, unit.ref.path, facts)
    search = Search(unit, signatures, runner, bold=wants_large_numbers(unit, proof))
    confirmer = Confirmer(project, unit, proof, search, runner)
    refuted = [each for each in proof.checks if each.counterexamples]
    models = [example.witness for check in refuted for example in check.counterexamples]
    search.attempt(each.witness for each in earlier)
    search.start_from([*observed, *proof.samples, *models])
    if ask_again and public:
        for check in refuted:
            _replay_others(check, search, confirmer, ask_again)
    budget = budget_for(
        project, unit, proof, confirmer.broken(search.trials), search.hints.risky, public=public
    )
    if public and budget.patience and (calls := tested()):
        runs = zip(calls, runner.run(calls, OPTIONS), strict=True)
        search.start_from(call for call, run in runs if isinstance(run.outcome, Returned))
    search.explore(Budget(int(budget.runs * effort), int(budget.patience * effort)))
    failures = confirmer.failures(earlier)
    broken = {failure.id for failure in failures}
    stops = [t.run.outcome for t in search.trials if isinstance(t.run.outcome, Stopped)]
    return Evidence(
        failures=failures,
        attempts=tuple(
            a for check in refuted if check.id not in broken for a in _attempt(check, search)
        ),
        passed=sum(_passed(trial.run) for trial in search.trials),
        obstacle=_obstacle(search.trials),
        unconfined=any(stop.cause is Cause.UNCONFINED for stop in stops),
        cacheable=not any(stop.cause in (Cause.UNCONFINED, Cause.CLOCK) for stop in stops),
    )


def _passed(run: Run) -> bool:
    return isinstance(run.outcome, Returned) and not (run.guessed or run.asked)


def _obstacle(trials: Sequence[Trial]) -> str:
    """What kept the runs from the end of the function, unless one ended in a refusal."""
    outcomes = [trial.run.outcome for trial in trials]
    stop = next((each.detail for each in outcomes if isinstance(each, Stopped)), "")
    raised = [each for each in outcomes if isinstance(each, Failed) and each.step is None]
    has_returned = any(isinstance(each, Returned) for each in outcomes)
    if has_returned or any(
        each.explicit or each.exception not in _OF_WRONG_SHAPE for each in raised
    ):
        return ""
    if stop or not outcomes:
        return stop
    return f"no input was found that it accepts: the run {ending((raised or outcomes)[-1])}"


def signatures_for(
    project: Project, language: Language, path: str, facts: ClassFacts | None = None
) -> Signatures:
    classes = cache(partial(_classes_near, project, path))
    return Signatures(project, conventions_of(language), classes, facts or ClassFacts.of(project))


def _classes_near(project: Project, path: str) -> list[Class]:
    files = (path, *project.imports(path)[:_MOST_IMPORTS])
    names = (each.ref for file in files for each in project.outline(file).units)
    owners = dict.fromkeys(Ref(ref.path, ref.name.rpartition(".")[0]) for ref in names)
    return [cls for owner in owners if owner.name and (cls := project.class_(owner))]


def _replay_others(
    check: CheckResult, search: Search, confirmer: Confirmer, ask_again: AskAgain
) -> None:
    """Block the counterexamples that ran without failing, and try the solver's next ones."""
    blocked = [example.witness for example in check.counterexamples]
    for _ in range(_TIMES_TO_ASK_AGAIN):
        has_returned = any(isinstance(t.run.outcome, Returned) for t in search.attempt(blocked))
        is_settled = check.id.rule is Rule.FALSY_DEFAULT or check.id in confirmer.broken(
            search.trials
        )
        if is_settled or not has_returned or not check.counterexamples[0].exact:
            return
        others = [example.witness for example in ask_again(check.id, blocked)]
        if not others:
            return
        blocked += others
        search.attempt(others)


def _attempt(check: CheckResult, search: Search) -> Iterator[Attempt]:
    if check.id.rule is Rule.SUGGESTED_CLAIM:
        return
    trials: list[Trial] = search.attempt([check.counterexamples[0].witness])
    for trial in trials:
        outcome = trial.run.outcome
        harmless = bool(trial.run.absorbed) or check.id.rule is Rule.FALSY_DEFAULT
        is_refuted = not (isinstance(outcome, Stopped) or trial.run.guessed)
        yield Attempt(check.id, is_refuted, ending(outcome), harmless)
