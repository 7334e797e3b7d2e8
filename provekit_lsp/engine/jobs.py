"""Typed jobs: functions of a `JobContext` that the main process names and a worker runs.

Those here import their work only when they run, so the main process never loads it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeAlias, TypeVar

from provekit_lsp.engine.checking.request import Reply, Request
from provekit_lsp.engine.workers.host import Host
from provekit_lsp.engine.workers.link import Link
from provekit_lsp.engine.workers.messages import Setup
from provekit_lsp.ir.proofs import CheckId
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.language import LANGUAGES, language_of
from provekit_lsp.results.reports import ReportedCheck, Stage

if TYPE_CHECKING:
    from provekit_lsp.engine.context import JobContext

P = ParamSpec("P")
T = TypeVar("T")

Job: TypeAlias = Callable[["JobContext"], T]


def job(
    function: Callable[Concatenate[JobContext, P], T], *arguments: P.args, **keywords: P.kwargs
) -> Job[T]:
    """A module's function, with its arguments after the context."""
    return partial(_call, function, arguments, keywords)


def run_job(host: Host, work: Job[T], path: str) -> T:
    return host.worker.call(partial(_start, host.prepare(path), work), host)


def _call(function: Callable[..., T], arguments: Any, keywords: Any, context: JobContext) -> T:
    return function(context, *arguments, **keywords)


def _start(setup: Setup, work: Job[T], link: Link) -> T:
    from provekit_lsp.engine.context import enter

    return work(enter(link, setup))


def report_file(context: JobContext, request: Request) -> Reply:
    from provekit_lsp.engine.checking import reporting

    return reporting.report_file(context, request)


def help_with_units(context: JobContext, request: Request) -> None:
    from provekit_lsp.engine.checking import units

    units.help_with_units(context, request)


def smt_text(context: JobContext, ref: Ref, check: CheckId) -> str:
    from provekit_lsp.verifier import api as verifier  # Not needed for a cached result.

    return verifier.smt_text(
        context.project, context.language.semantics(), ref, context.derived, check
    )


def rerun(context: JobContext, check: ReportedCheck) -> str:
    from provekit_lsp.runs.evidence.rerun import rerun  # Not needed with replay off.

    return rerun(context.project, context.language, context.runner(), check)


def imports(context: JobContext, paths: Sequence[str]) -> dict[str, frozenset[str]]:
    """What these files import, and so on to the end.

    Files that were only looked for count too, which finds the importers of a deleted one.
    """
    found: dict[str, frozenset[str]] = {}
    pending = list(paths)
    while pending:
        path = pending.pop()
        if path not in found and language_of(path) and context.sources.read(path) is not None:
            context.progress()
            own = context.at(path)
            imported = own.project.imports(path)
            tried = [argument for method, argument in own.sources.reads if method == "read"]
            others = (it for it in tried if not language_of(it) or own.view.read(it) is None)
            found[path] = frozenset((*imported, *others))
            pending += imported
    return found


def warm_up(context: JobContext) -> None:
    """Check a trifle in each language, so that the first real file finds everything loaded."""
    for language in LANGUAGES:
        path = f"warm{language.suffixes[0]}"
        with suppress(Exception):
            report_file(
                context.with_text(path, b"x = [1][y // 1]\n").at(path), Request(Stage.SOLVER)
            )
