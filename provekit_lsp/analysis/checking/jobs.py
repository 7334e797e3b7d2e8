"""The small jobs behind the methods of `Analysis`. Each runs in a worker."""

from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from provekit_lsp.analysis.cache.traces import Trace, holds
from provekit_lsp.analysis.checking.view import FileProject
from provekit_lsp.analysis.context import JobContext
from provekit_lsp.analysis.reports import ReportedCheck
from provekit_lsp.ir.proofs import CheckId
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.language import LANGUAGES, language_of


def smt_text(context: JobContext, ref: Ref, check: CheckId) -> str:
    from provekit_lsp.analysis import proving  # Not needed for a cached result.

    return proving.smt_text(context.project, context.language, ref, context.derived, check)


def rerun(context: JobContext, check: ReportedCheck) -> str:
    from provekit_lsp.analysis.evidence.rerun import rerun  # Not needed with replay off.

    return rerun(context.project, context.language, context.runner(), check)


def rescan(context: JobContext, scan: Trace) -> frozenset[str] | None:
    """If the whole project still gives these answers, the paths that they are now read from."""
    return frozenset(context.view.scanned.reads) if holds(scan, context.derived) else None


def imports(context: JobContext, paths: Sequence[str]) -> dict[str, tuple[frozenset[str], ...]]:
    """For each file: those that it imports, and every path that was tried in finding them."""
    found: dict[str, tuple[frozenset[str], ...]] = {}
    pending = list(paths)
    while pending:
        path = pending.pop()
        language = language_of(path)
        if path not in found and language and context.view.sources.read(path) is not None:
            context.progress()
            project = FileProject(context.view, language)
            found[path] = (frozenset(project.imports(path)), frozenset(project.sources.reads))
            pending += found[path][0]
    return found


def warm_up(context: JobContext) -> None:
    """Check a trifle in each language, so that the first real file finds everything loaded."""
    import_module("provekit_lsp.analysis.checking.reporting")
    for language in LANGUAGES:
        path = f"warm{language.suffixes[0]}"
        with suppress(Exception):
            context.with_text(path, b"x = [1][y // 1]\n").at(path).report()
