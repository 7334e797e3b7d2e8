"""Compares each edited function of a file with its committed self, on a small budget."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from provekit_lsp.engine.context import JobContext
from provekit_lsp.engine.workspace import Workspaces
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.falsify.checker import Checker, Judgement
from provekit_lsp.features.falsify.hunt import Hunt
from provekit_lsp.features.falsify.results import Verdict
from provekit_lsp.features.falsify.solver import solver_attempts
from provekit_lsp.features.falsify.versions import Version, require_same_signatures
from provekit_lsp.features.git import Repository
from provekit_lsp.features.witness_tests import is_literal
from provekit_lsp.ir import code
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.program import Program
from provekit_lsp.ir.runs import Failed, Returned, Run
from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.ir.values import Witness
from provekit_lsp.ir.walk import walk
from provekit_lsp.results.behaviour import Behaviour, Outcome
from provekit_lsp.runs.evidence.endings import ending
from provekit_lsp.runs.opening import open_runner
from provekit_lsp.runs.search.answers import with_all_answers

_INPUTS = 500
_SECONDS = 3.0
_TOLERANCE = 1e-9
_LONGEST = 60


def behaviours(
    context: JobContext, ref: str, keys: Mapping[str, str], known: Mapping[str, Behaviour]
) -> tuple[Behaviour, ...]:
    """`keys` has the key of each function's proof. What is `known` for that key is kept."""
    file = context.root / context.path
    repository = Repository.around(file)
    commit = repository.resolve(ref)
    opener = partial(open_runner, conditions=context.user.run_conditions(context.root))
    with repository.sources(Workspaces([context.root]).of(file), commit) as committed:
        if committed.read(context.path) in (None, context.sources.read(context.path)):
            return ()
        before, found = context.language.front_end().open(committed), []
        for each in context.project.outline(context.path).units:
            if each.is_test or not _is_edited(each.ref, before, context.project):
                continue
            name, key = each.ref.name, digest(commit, keys.get(each.ref.name))
            if name in known and known[name].key == key:
                found.append(known[name])
                continue
            now = Version(
                "now", context.language, context.sources, context.project, each.ref, opener
            )
            then = replace(now, label=ref, sources=committed, project=before)
            found.append(replace(_compared(context, now, then), key=key))
        return tuple(found)


def _is_edited(ref: Ref, before: Program, after: Program) -> bool:
    """Whether its code or a constant that it reads differs, in more than layout."""
    old, new = before.unit(ref), after.unit(ref)
    if old is None or new is None or old.broken or new.broken or ref.name == MODULE_UNIT:
        return False
    names = {node.name for node in walk(new.function) if isinstance(node, code.Global)}
    return old.digest != new.digest or any(
        before.binding(ref.path, name) != after.binding(ref.path, name) for name in names
    )


def _compared(context: JobContext, now: Version, then: Version) -> Behaviour:
    unknown = Behaviour(now.ref.name, Outcome.UNKNOWN)
    try:
        require_same_signatures(now, then)
    except AnalysisError:
        return unknown
    checker = _Counting(now, [then], _TOLERANCE, stand_ins=True)
    hunt = Hunt(checker, time.monotonic() + _SECONDS, context.progress)
    is_proven = any(each.proven for each in solver_attempts(hunt, context.proof))
    if not hunt.kill:
        next(hunt.searches(0, _INPUTS // 10 if is_proven else _INPUTS))
    if hunt.kill:
        return _changed(hunt, checker.shrunk(hunt.kill))
    if is_proven:
        return replace(unknown, outcome=Outcome.SAME)
    runs = len(checker.agreed)
    return replace(unknown, outcome=Outcome.TESTED, runs=runs) if runs else unknown


class _Counting(Checker):
    """Agreement on a made-up value says too little to count."""

    @cached_property
    def agreed(self) -> set[str]:
        return set()

    def judge(self, witnesses: Sequence[Witness]) -> list[Judgement]:
        judgements = super().judge(witnesses)
        survivors = (each for each in judgements if each.verdict is Verdict.SURVIVED)
        self.agreed.update(repr(each.witness) for each in survivors if not each.run.guessed)
        return judgements


def _changed(hunt: Hunt, kill: Judgement) -> Behaviour:
    assert kill.expected is not None
    runs = {"old": kill.expected, "new": kill.run}
    before, after = _told(kill.expected, kill.run), _told(kill.run, kill.expected)
    answers = "".join(f" when {each.call} is {each.returns}" for each in kill.witness.given)
    literals = tuple(
        (side, run.outcome.result.text)
        for side, run in runs.items()
        if isinstance(run.outcome, Returned) and is_literal(run.outcome) and not kill.witness.then
    )
    return Behaviour(
        kill.witness.function.name,
        Outcome.CHANGED,
        witness=hunt.call(kill.witness) + answers,
        before=before,
        after=after,
        call=with_all_answers(kill.witness, kill.run),
        literals=literals if len({text for _, text in literals}) == len(literals) else (),
    )


def _told(run: Run, other: Run) -> str:
    outcome = run.outcome
    if isinstance(outcome, Failed):
        return outcome.exception or f"a failure ({outcome.rule})"
    if not isinstance(outcome, Returned):
        return ending(outcome)
    text = outcome.result.text
    if isinstance(other.outcome, Returned) and outcome.result.matches(other.outcome.result):
        text = f"leaving {outcome.arguments.text}"
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"
