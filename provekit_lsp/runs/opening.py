"""Joins a language's program to the runner."""

from collections.abc import Callable
from functools import partial

from provekit_lsp.environment.conditions import RunConditions
from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir.runs import Runner
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import Language
from provekit_lsp.languages.replaying import Suggested, replaying_of
from provekit_lsp.runs.runner import ConfinedRunner

_NOTHING_INSTALLED = RunConditions()


def open_runner(
    language: Language,
    sources: Sources,
    project: Project,
    conditions: RunConditions = _NOTHING_INSTALLED,
    ensures: Suggested | None = None,
) -> Runner:
    """A runner for one view of a project. It is cheap to make, and needs no closing."""
    return ConfinedRunner(replaying_of(language).open(sources, project, ensures or {}), conditions)


def runner_maker(
    language: Language, sources: Sources, project: Project, conditions: RunConditions
) -> Callable[[], Runner]:
    """Its runners share what they learn of the files, such as where each import leads."""
    return partial(ConfinedRunner, replaying_of(language).open(sources, project, {}), conditions)
