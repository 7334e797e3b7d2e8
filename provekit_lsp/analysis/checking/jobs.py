"""The small jobs behind the methods of `Analysis`. Each runs in a worker."""

from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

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
    import_module("provekit_lsp.analysis.checking.reporting")
    for language in LANGUAGES:
        path = f"warm{language.suffixes[0]}"
        with suppress(Exception):
            context.with_text(path, b"x = [1][y // 1]\n").at(path).report()
