"""Joins a language's program to the runner."""

from provekit_lsp.environment.python_packages import Packages
from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir.runs import Runner
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import Language
from provekit_lsp.languages.replaying import Suggested, replaying_of
from provekit_lsp.runs.runner import ConfinedRunner


def open_runner(
    language: Language,
    sources: Sources,
    project: Project,
    *,
    trusted: bool = False,
    interpreter: str | None = None,
    packages: Packages | None = None,
    ensures: Suggested | None = None,
) -> Runner:
    """A runner for one view of a project. It is cheap to make, and needs no closing."""
    program = replaying_of(language).open(sources, project, ensures or {})
    return ConfinedRunner(program, trusted=trusted, interpreter=interpreter, packages=packages)
