"""The parts of a hunt that run in a worker."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from provekit_lsp.engine.context import JobContext
from provekit_lsp.engine.workspace import Workspaces, require_language
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.falsify.briefs import brief_of
from provekit_lsp.features.falsify.checker import Checker
from provekit_lsp.features.falsify.hunt import Hunt
from provekit_lsp.features.falsify.keeping import describe_kill
from provekit_lsp.features.falsify.mutants import mutants
from provekit_lsp.features.falsify.results import (
    Attempt,
    Generator,
    Named,
    Progress,
    Request,
    Result,
    Suite,
)
from provekit_lsp.features.falsify.solver import solver_attempts
from provekit_lsp.features.falsify.suites import cover, suite_of
from provekit_lsp.features.falsify.versions import OpenRunner, Version, require_same_signatures
from provekit_lsp.features.git import Repository
from provekit_lsp.ir.source import Ref
from provekit_lsp.llm.roles.generator import GeneratorBrief
from provekit_lsp.runs.opening import open_runner

_MOST_MUTANTS = 40


def hunt(context: JobContext, request: Request) -> Result:
    """Ask the solver, and then search. A proof is searched too, though only once."""
    started, judged = time.monotonic(), 0

    def on_inputs(count: int) -> None:
        nonlocal judged
        judged += count
        fraction = max(judged / request.inputs, (time.monotonic() - started) / request.seconds)
        context.progress(Progress(f"{judged:,} inputs tried", min(fraction, 1.0)))

    with _checker(context, request) as checker:
        hunting = Hunt(checker, started + request.seconds, on_inputs)
        attempts: list[Attempt] = []
        if Generator.SOLVER in request.generators:
            context.progress(Progress("asking the solver", 0.0))
            attempts += solver_attempts(hunting, context.proof)
            for attempt in attempts:
                context.progress(replace(_result(checker), attempts=(attempt,)))
        is_proven = any(attempt.proven for attempt in attempts)
        wanted = Generator.SEARCH in request.generators and not hunting.kill
        for attempt in hunting.searches(request.seed, request.inputs) if wanted else ():
            attempts.append(attempt)
            context.progress(replace(_result(checker), attempts=(attempt,)))
            if is_proven:
                break
        return _concluded(context, hunting, attempts)


def try_program(context: JobContext, request: Request, number: int, program: str) -> Result:
    with _checker(context, request) as checker:
        hunting = Hunt(checker)
        return _concluded(context, hunting, [hunting.written(number, program)])


def brief(context: JobContext, request: Request) -> GeneratorBrief:
    """What a model may see. It is made from the target alone."""
    return brief_of(_target(context, request.target), black_box=request.black_box)


def suite(context: JobContext, request: Request, faulty: Sequence[Named]) -> Suite:
    deadline = time.monotonic() + request.seconds
    right = _target(context, request.target)
    versions = [_named(context, each) for each in faulty]
    for version in versions:
        require_same_signatures(right, version)
    versions = versions or list(mutants(right, _MOST_MUTANTS, request.seed))

    def on_version(index: int) -> bool:
        context.progress(Progress(f"{index} of {len(versions)} versions", index / len(versions)))
        return time.monotonic() < deadline

    return suite_of(
        right, versions, cover(right, versions, request.seed, request.tolerance, on_version)
    )


def _concluded(context: JobContext, hunting: Hunt, attempts: Sequence[Attempt]) -> Result:
    checker, kill = hunting.checker, None
    if hunting.kill:
        context.progress(Progress("shrinking", 1.0))
        kill = describe_kill(checker.target, checker.shrunk(hunting.kill))
    return replace(_result(checker), attempts=tuple(attempts), kill=kill)


def _result(checker: Checker) -> Result:
    oracle = " and ".join(each.label for each in checker.references) or "its contracts"
    hashes = tuple(each.hash for each in (checker.target, *checker.references))
    return Result(checker.target.ref.name, oracle, hashes)


@contextmanager
def _checker(context: JobContext, request: Request) -> Iterator[Checker]:
    target = _target(context, request.target)
    references = [_named(context, each) for each in request.references]
    with ExitStack() as stack:
        if request.against is not None:
            file = context.root / context.path
            repository = Repository.around(file)
            commit = repository.resolve(request.against)
            sources = stack.enter_context(
                repository.sources(Workspaces([context.root]).of(file), commit)
            )
            exact = replace(target.ref, name=request.target.name)
            references.insert(
                0,
                Version.find(request.against, target.language, sources, exact, target.open_runner),
            )
        for reference in references:
            require_same_signatures(target, reference)
        yield Checker(target, references, request.tolerance)


def _target(context: JobContext, named: Named) -> Version:
    ref, runner = Ref(context.path, named.name), _runner(context, context.root)
    return Version.find(str(named), context.language, context.sources, ref, runner)


def _named(context: JobContext, named: Named) -> Version:
    """Another function: in the target's project with its unsaved text, or else from the disk."""
    if not named.file.is_file():
        raise AnalysisError(f"{named}: no such file")
    workspace = Workspaces([context.root]).of(named.file)
    path = workspace.relative(named.file)
    sources = context.sources if workspace.root == context.root else workspace.sources([path])
    language, runner = require_language(named.file), _runner(context, workspace.root)
    return Version.find(str(named), language, sources, Ref(path, named.name), runner)


def _runner(context: JobContext, root: Path) -> OpenRunner:
    return partial(open_runner, conditions=context.user.run_conditions(root))
