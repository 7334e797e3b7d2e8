"""The one door for the server and the command line: the engine, with fixes and the model.

They import nothing else of the engine, so what they need of it is named here too.
"""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from provekit_lsp.engine.api import Engine
from provekit_lsp.engine.files.decoding import Unreadable, encoding_of, normalize
from provekit_lsp.engine.files.git_command import GitError
from provekit_lsp.engine.files.ignoring import is_repository
from provekit_lsp.engine.jobs import job
from provekit_lsp.engine.pipeline import Review
from provekit_lsp.engine.settings.project import SETTINGS_FILE, settings_file
from provekit_lsp.engine.settings.reading import VERSION, suggestion
from provekit_lsp.engine.settings.user import load_user_settings
from provekit_lsp.engine.tasks import Priority, Task
from provekit_lsp.engine.workspace import absolute, untitled_path
from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir.advice import Advice
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.editing import TestCase
from provekit_lsp.languages.language import LANGUAGES, language_of
from provekit_lsp.results.behaviour import Behaviour
from provekit_lsp.results.reports import FileReport, Fix, FunctionReport, ReportedCheck

if TYPE_CHECKING:
    from provekit_lsp.features.review.session import ModelSession
    from provekit_lsp.llm.budget import Usage

__all__ = [
    "LANGUAGES",
    "SETTINGS_FILE",
    "VERSION",
    "Analysis",
    "GitError",
    "Priority",
    "Sources",
    "Task",
    "TestCase",
    "Unreadable",
    "absolute",
    "encoding_of",
    "is_repository",
    "language_of",
    "load_user_settings",
    "normalize",
    "settings_file",
    "suggestion",
    "untitled_path",
]


class Analysis(Engine):
    _model: "ModelSession | None" = None

    def close(self) -> None:
        if self._model:
            self._model.client.close()
        super().close()

    def fixes(
        self, report: FileReport, check: ReportedCheck, unsaved: Mapping[Path, bytes] = {}
    ) -> Task[tuple[Fix, ...]]:
        """`unsaved` has the texts of other files as they are now, since a fix may edit one."""
        from provekit_lsp.features import fixes  # Slow to import, as are all jobs.

        own = self.run_on(report, job(fixes.fixes_for, report, check), unsaved)
        if (model := self.model()) is None:
            return own
        from provekit_lsp.features.proposals import with_proposals

        start = partial(self.run_on, report, unsaved=unsaved)
        return with_proposals(model, start, report, check, own)

    def test_fixes(
        self, report: FileReport, case: TestCase, unsaved: Mapping[Path, bytes], verb: str = "Save"
    ) -> Task[tuple[Fix, ...]]:
        from provekit_lsp.features import witness_tests

        return self.run_on(report, job(witness_tests.test_fixes, case, verb), unsaved)

    def function_fixes(self, report: FileReport, function: FunctionReport) -> Task[tuple[Fix, ...]]:
        from provekit_lsp.features import fixes

        return self.run_on(report, job(fixes.function_fixes, report, function))

    def behaviours(
        self, report: FileReport, ref: str = "HEAD", known: Mapping[str, Behaviour] = {}
    ) -> Task[tuple[Behaviour, ...]]:
        """What became of each edited function since a commit. Outside git, there is none."""
        from provekit_lsp.features.falsify import history

        keys = {each.ref.name: each.key for each in report.functions}
        if not (self.user.replay and keys and any(map(is_repository, report.file.parents))):
            nothing: Task[tuple[Behaviour, ...]] = Task()
            nothing.finish(())
            return nothing
        work = job(history.behaviours, ref, keys, dict(known))
        comparison = self.run(work, report.file, priority=Priority.BACKGROUND)
        if (model := self.model()) is None:
            return comparison
        from provekit_lsp.features.review import intent, subject

        def describe(ref: Ref) -> "Task[subject.Subject | None]":
            return self.run_on(report, job(subject.describe, ref, Advice()))

        return intent.with_opinions(model, comparison, describe)

    def model(self) -> "ModelSession | None":
        """The model that the user has named, if any. All work shares its budget."""
        if not self.user.model and not os.environ.get("PROVEKIT_MODEL"):
            return None
        from provekit_lsp.features.review.session import open_model  # Slow to import.

        self._model = open_model(self.user, self._store, self._notify, self._model)
        return self._model

    def model_usage(self) -> "Usage | None":
        """What has been asked of a model so far, or None if nothing has."""
        usage = self._model.client.usage if self._model else None
        return usage if usage and (usage.calls or usage.cached) else None

    def _review(self) -> Review | None:
        if (model := self.model()) is None:
            return None
        from provekit_lsp.features.review.review import start_review

        return partial(start_review, model)
