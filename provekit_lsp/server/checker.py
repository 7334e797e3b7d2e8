"""Starts checks, lets a newer one supersede an older, and publishes what comes back."""

import asyncio
import logging
from pathlib import Path

from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import Analysis, Priority, load_user_settings
from provekit_lsp.features.baseline import apply_baseline
from provekit_lsp.results.behaviour import Behaviour
from provekit_lsp.results.reports import FileReport, Notice, NoticeKind, Stage
from provekit_lsp.server.documents import Document, Documents, saved_data
from provekit_lsp.server.editor import Editor
from provekit_lsp.server.progress import Progress
from provekit_lsp.server.publisher import Publisher
from provekit_lsp.server.settings import user_overrides

_SECONDS_UNTIL_SLOW = 0.2
_SECONDS_UNTIL_PROGRESS = 1.0
_CLOSED_FILES_AT_ONCE = 8
_LEFT_OUT = "This file is excluded or ignored by its project. Use Check File to check it anyway."
_log = logging.getLogger(__name__)


class Checker:
    def __init__(self, editor: Editor, documents: Documents, publisher: Publisher) -> None:
        self._editor, self._documents, self._publisher = editor, documents, publisher
        self._loop = asyncio.get_running_loop()
        self._analysis: Analysis | None = None
        self._background_turns = asyncio.Semaphore(_CLOSED_FILES_AT_ONCE)

    @property
    def analysis(self) -> Analysis:
        """Raises while the user's settings are broken: defaults might allow what they forbid."""
        if self._analysis is None:
            user = load_user_settings(user_overrides(self._editor.options))
            self._analysis = Analysis(user, folders=self._editor.folders(), on_notice=self._notice)
            for document in self._documents:
                self._set_overlay(document)
        return self._analysis

    def submit(self, document: Document, *, typing: bool = False) -> None:
        """Check a document as the editor has it now, and then the files that use it."""
        differs = self._hand_in(document, document.text.data if document.text else None)
        self.check(document, typing=typing)
        if differs:
            self.check_dependants([document.path])

    def check(self, document: Document, *, typing: bool = False) -> None:
        """Check the text that was last submitted."""
        self._cancel(document)
        work = self._run(document, typing) if document.is_open else self._run_in_turn(document)
        document.check = self._editor.spawn(work)

    def check_all(self) -> None:
        for document in self._documents:
            self.check(document)

    def check_dependants(self, changed: list[Path]) -> None:
        self._editor.spawn(self._follow_change(changed))

    async def settled(self, document: Document) -> None:
        """Wait until no check of a document is under way, whichever one comes last."""
        while document.check and not document.check.done():
            await asyncio.wait([document.check])

    def drop(self, document: Document) -> None:
        """Take a document's results off show."""
        self._cancel(document)
        self._documents.remove(document)
        document.clear()
        if self._hand_in(document, None):
            self.check_dependants([document.path])
        self._publisher.publish(document)

    def reconfigure(self) -> None:
        """Read the user's settings and the workspace folders again."""
        if self._analysis is not None:
            user = load_user_settings(user_overrides(self._editor.options))
            self._analysis.reconfigure(user, self._editor.folders())

    def close(self) -> None:
        if self._analysis is not None:
            self._analysis.close()
            self._analysis = None

    async def _run_in_turn(self, document: Document) -> None:
        async with self._background_turns:
            await self._attempt(document, Priority.BACKGROUND, typing=False)

    async def _run(self, document: Document, typing: bool) -> None:
        title = f"ProveKit: checking {(document.file or document.path).name}"
        timer = self._loop.call_later(_SECONDS_UNTIL_SLOW, self._set_slow, document, True)
        try:
            with Progress(self._editor, title, delay=_SECONDS_UNTIL_PROGRESS):
                await self._attempt(document, Priority.INTERACTIVE, typing)
        finally:
            timer.cancel()
            self._set_slow(document, False)

    async def _attempt(self, document: Document, priority: Priority, typing: bool) -> None:
        this_check = asyncio.current_task()

        def accept(report: FileReport) -> None:
            if document.check is this_check and not (typing and _is_half_typed(document, report)):
                self._show(document, report)

        def hand_over(report: FileReport) -> None:
            self._loop.call_soon_threadsafe(accept, report)

        try:
            if not self._is_wanted(document):
                return self._refuse(document, _LEFT_OUT)
            # An early report cannot tell whether the text was half typed.
            previous = document.shown_text if document.is_open and not typing else None
            task = self.analysis.check(
                [document.path], on_report=hand_over, priority=priority, previous=previous
            )
            (report,) = await asyncio.wrap_future(task)
            if document.is_open and not typing:
                document.comparison = self._editor.spawn(self._compare(document, report))
        except AnalysisError as error:
            self._editor.complain_once(str(error))
            self._refuse(document, str(error))

    async def _compare(self, document: Document, report: FileReport) -> None:
        """With HEAD, once the verdicts are out."""
        known = {name: each for name, (_, each) in document.behaviours.items()}
        found: tuple[Behaviour, ...] = ()
        try:
            if self._editor.settings.compare_with_head:
                found = await asyncio.wrap_future(self.analysis.behaviours(report, known=known))
        except AnalysisError as error:
            _log.info("%s was not compared with HEAD: %s", report.path, error)
        keys = {each.ref.name: each.key for each in report.functions}
        behaviours = {each.function: (keys.get(each.function, ""), each) for each in found}
        if behaviours != document.behaviours:
            document.behaviours = behaviours
            self._publisher.publish(document)

    def compare_again(self) -> None:
        """What was compared with the last commit, or falsified against it, no longer stands."""
        for document in (each for each in self._documents if each.is_open):
            document.kills.clear()
            self.check(document)

    def _is_wanted(self, document: Document) -> bool:
        if document.forced or document.path != document.file:
            return True
        return self.analysis.workspace(document.path).includes(document.path)

    def _show(self, document: Document, report: FileReport) -> None:
        try:
            report = apply_baseline(report)
        except AnalysisError as error:
            self._editor.complain_once(str(error))
        self._editor.withdraw_complaint(document.problem)
        document.show(report, self._editor.can.encoding)
        if document.early:
            self._publisher.publish_diagnostics(document)
            return
        self._publisher.publish(document)
        if report.stage is Stage.MODEL and (usage := self.analysis.model_usage()):
            self._editor.log(f"Model use so far: {usage}")

    def _refuse(self, document: Document, problem: str) -> None:
        document.clear(problem)
        self._publisher.publish(document)

    def _set_slow(self, document: Document, slow: bool) -> None:
        if document.slow != slow:
            document.slow = slow
            self._publisher.publish_status(document)

    def _cancel(self, document: Document) -> None:
        for task in filter(None, (document.check, document.comparison)):
            task.cancel()
        document.check = document.comparison = None

    def _hand_in(self, document: Document, text: bytes | None) -> bool:
        """Give the analysis a text, or None for the one on disk. Says if that is a change."""
        before, document.submitted = document.submitted, text
        self._set_overlay(document)
        if (before is None) == (text is None):
            return before != text
        # What the analysis last read from disk is unknown, but a change there is reported to us.
        return saved_data(document.file) != (text if before is None else before)

    def _set_overlay(self, document: Document) -> None:
        if self._analysis is not None:
            text = None if document.submitted is None else document.submitted.decode()
            self._analysis.set_overlay(document.path, text)

    async def _follow_change(self, changed: list[Path]) -> None:
        others = [each for each in self._documents if [each.path] != changed]
        # Open files go first, since finding the others may mean reading the whole workspace.
        await self._check_affected(changed, [each for each in others if each.is_open])
        await self._check_affected(changed, [each for each in others if not each.is_open])

    async def _check_affected(self, changed: list[Path], among: list[Document]) -> None:
        if not among:
            return
        paths = [each.path for each in among]
        try:
            paths = await asyncio.wrap_future(self.analysis.dependants(changed, paths))
        except AnalysisError as error:
            _log.warning("Checking every file, since dependants were not found: %s", error)
        for document in filter(None, map(self._documents.at, paths)):
            self.check(document)

    def _notice(self, notice: Notice) -> None:
        self._loop.call_soon_threadsafe(self._editor.complain_once, notice.message)


def _is_half_typed(document: Document, report: FileReport) -> bool:
    """The last good results are worth more than none while a line is being finished."""

    def errors(of: FileReport) -> int:
        return sum(notice.kind is NoticeKind.SYNTAX_ERROR for notice in of.notices)

    return document.view is not None and errors(report) > errors(document.view.report)
