"""The commands that lenses, links and the editors' own plugins run."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from lsprotocol import types

from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.falsify.api import falsify
from provekit_lsp.features.falsify.results import Named, Request, Result, Verdict
from provekit_lsp.features.falsify.results import Progress as Step
from provekit_lsp.features.html_report.page import render
from provekit_lsp.results.reports import FileReport, FunctionReport, ReportedCheck
from provekit_lsp.results.wording import statement
from provekit_lsp.server.actions import OUTDATED, Actions
from provekit_lsp.server.checker import Checker
from provekit_lsp.server.display.hover import explanation
from provekit_lsp.server.display.markup import one_line
from provekit_lsp.server.display.view import View
from provekit_lsp.server.documents import Document, Documents, Kill
from provekit_lsp.server.editor import Editor
from provekit_lsp.server.long_work import LongWork
from provekit_lsp.server.names import Command
from provekit_lsp.server.progress import Progress
from provekit_lsp.server.project import Project
from provekit_lsp.server.publisher import Publisher
from provekit_lsp.server.shelf import Shelved
from provekit_lsp.server.targets import Target, read_target

_CANCELLED = "ProveKit: the check of the workspace was cancelled."
_OUTCOMES = {Verdict.KILL: "found a failing input", Verdict.SURVIVED: "found no failing input"}


@dataclass(frozen=True, slots=True)
class _Subject:
    """What a target means. `checks` are those that it points at, or else all of the function's."""

    document: Document
    view: View
    function: FunctionReport
    checks: list[ReportedCheck]

    def file_name(self, suffix: str) -> str:
        return re.sub(r"[^\w.]", "", self.function.ref.name)[:80] + suffix


@dataclass(frozen=True)
class Commands:
    editor: Editor
    documents: Documents
    checker: Checker
    publisher: Publisher
    project: Project
    actions: Actions
    long_work: LongWork = field(default_factory=LongWork)

    async def execute(self, command: Command, arguments: Sequence[object]) -> str | None:
        """Show the outcome to the user, and return its text for the sake of scripts."""
        try:
            return await self._dispatch(command, arguments)
        except AnalysisError as error:
            self.editor.say(f"ProveKit: {error}", types.MessageType.Warning)
            return None

    async def _dispatch(self, command: Command, arguments: Sequence[object]) -> str | None:
        match command:
            case Command.CHECK_FILE:
                await self._check_file(read_target(arguments))
                return None
            case Command.CHECK_WORKSPACE:
                return await self._check_workspace()
            case Command.EXPLAIN:
                return await self._explain(read_target(arguments))
            case Command.SHOW_SMT:
                return await self._show_smt(read_target(arguments))
            case Command.RUN_WITNESS:
                return await self._run_witness(read_target(arguments))
            case Command.FALSIFY:
                return await self._falsify(read_target(arguments))
            case Command.DISMISS:
                self._dismiss(read_target(arguments))
                return None
            case Command.CANCEL:
                if not self.long_work.cancel():
                    raise AnalysisError("there is nothing to cancel.")
                return None
            case Command.SHOW_REPORT:
                return await self._show_report()
            case Command.CLEAR_CACHE:
                return await self._clear_cache()
            case Command.APPLY_FIX:
                await self._apply_fix(arguments)
                return None
            case Command.SHOW_TEST:
                await self.actions.show(arguments[0] if arguments else None)
                return None

    async def _check_file(self, target: Target) -> None:
        document = self._document(target)
        document.forced = True
        self.checker.submit(document)
        await self.checker.settled(document)

    async def _check_workspace(self) -> str:
        documents = await self._whole_workspace()
        return self._said(_CANCELLED if documents is None else f"ProveKit: {_tally(documents)}")

    async def _show_report(self) -> str:
        documents = await self._whole_workspace()
        if documents is None:
            return self._said(_CANCELLED)
        kept = [(each.view, each.shelved) for each in documents]
        reports = await asyncio.to_thread(lambda: [it for each in kept for it in _reports(*each)])
        folders = self.editor.folders()
        page = await asyncio.to_thread(
            render,
            reports,
            title=", ".join(folder.name for folder in folders),
            totals=_tally(documents),
            base=folders[0] if folders else None,
        )
        return str(await self.editor.show_file("report.html", page, external=True))

    async def _whole_workspace(self) -> list[Document] | None:
        if not self.editor.folders():
            raise AnalysisError("no folder is open.")
        return await self.long_work.unless_cancelled(self.project.check_whole())

    async def _explain(self, target: Target) -> str:
        subject = await self._subject(target)
        text = explanation(subject.view, subject.function)
        await self.editor.show_text(subject.file_name(".txt"), "text", text)
        return text

    async def _show_smt(self, target: Target) -> str:
        subject = await self._subject(target)
        if not subject.checks:
            raise AnalysisError(f"{subject.function.ref.name} has no checks.")
        report, ref = subject.view.report, subject.function.ref
        tasks = [self.checker.analysis.smt_text(report, ref, each.id) for each in subject.checks]
        queries = await asyncio.gather(*map(asyncio.wrap_future, tasks))
        text = "\n(reset)\n\n".join(
            f"; {check.rule}, {check.verdict}: {one_line(statement(check))}\n{query.strip()}\n"
            for check, query in zip(subject.checks, queries, strict=True)
        )
        await self.editor.show_text(subject.file_name(".smt2"), "lisp", text)
        return text

    async def _run_witness(self, target: Target) -> str:
        subject = await self._subject(target)
        check = next((check for check in subject.checks if check.witness), None)
        if check is None:
            raise AnalysisError("there is no witness here.")
        outcome = await asyncio.wrap_future(self.checker.analysis.rerun(subject.view.report, check))
        return self._said(one_line(outcome))

    async def _falsify(self, target: Target) -> str:
        document = self._document(target)
        if document.has_unchecked_text:
            self.checker.submit(document)
        await self.checker.settled(document)
        function = (await self._subject(target)).function
        request = Request(Named(document.path, function.ref.name), against=target.against)
        document.hunted.append(function.ref.name)
        self.publisher.publish_status(document)
        try:
            result = await self.long_work.unless_cancelled(self._hunt(request))
        finally:
            document.hunted.remove(function.ref.name)
            if self.documents.at(document.path) is document:
                self.publisher.publish_status(document)
        if result is None:
            return self._said("ProveKit: falsify was cancelled.")
        document.kills.pop(function.ref.name, None)
        if result.kill:
            kill = Kill(function.key, result.message, result.kill.case)
            document.kills[function.ref.name] = kill
        if self.documents.at(document.path) is document:
            self.publisher.publish(document)
        outcome = _OUTCOMES.get(result.verdict, "could not tell")
        return self._said(f"ProveKit {outcome}: {one_line(result.message)}")

    def _dismiss(self, target: Target) -> None:
        """One function's mark or, with the cursor in no marked function, all those of the file."""
        document = self._document(target)
        view, name = document.view, target.function
        if view and target.position:
            function = view.function_at(view.text.offset(target.position))
            name = function.report.ref.name if function and document.kill_of(function) else None
        if not document.kills:
            raise AnalysisError("Falsify has left no mark in this file.")
        if name is None:
            document.kills.clear()
        else:
            document.kills.pop(name, None)
        self.publisher.publish(document)

    async def _hunt(self, request: Request) -> Result:
        title = f"ProveKit: falsifying {request.target.name}"
        loop = asyncio.get_running_loop()
        with Progress(self.editor, title, cancellable=True) as bar:

            def on_progress(step: Step) -> None:
                loop.call_soon_threadsafe(bar.report, step.text, step.fraction)

            task = falsify(self.checker.analysis, request, on_progress=on_progress)
            return await asyncio.wrap_future(task)

    async def _clear_cache(self) -> str:
        await asyncio.to_thread(self.checker.analysis.clear_cache)
        self.checker.check_all()
        return self._said("ProveKit: the cache is cleared.")

    async def _apply_fix(self, arguments: Sequence[object]) -> None:
        edit = self.actions.edit_of(arguments[0] if arguments else None)
        if edit is None:
            raise AnalysisError(OUTDATED)
        params = types.ApplyWorkspaceEditParams(edit)
        await self.editor.ask(self.editor.server.workspace_apply_edit_async(params))
        await self.actions.show(arguments[0])

    def _document(self, target: Target) -> Document:
        document = self.documents.find(target.uri)
        if document is None:
            raise AnalysisError("open a Python, TypeScript or JavaScript file first.")
        document.unshelve()
        return document

    async def _subject(self, target: Target) -> _Subject:
        document = self._document(target)
        if document.view is None:
            await self.checker.settled(document)
        document.unshelve()
        view = document.view
        if view is None:
            raise AnalysisError(document.problem or "this file has not been checked.")
        offset = view.text.offset(target.position) if target.position else None
        named = (each for each in view.report.functions if each.ref.name == target.function)
        function = next(named, None) if offset is None else view.unit_at(offset)
        if function is None or (function.is_module and not function.checks):
            raise AnalysisError("put the cursor in a function that has been checked.")
        every = view.checks_of(function)
        chosen = [check for check in every if check.report.fingerprint == target.check]
        if offset is not None and not chosen:
            chosen = [check for check in view.checks_at(offset) if check.function is function]
        return _Subject(document, view, function, [check.report for check in chosen or every])

    def _said(self, message: str) -> str:
        self.editor.say(message)
        return message


def _reports(view: View | None, shelved: Shelved | None) -> list[FileReport]:
    return [view.report] if view else [shelved.report()] if shelved else []


def _tally(documents: list[Document]) -> str:
    findings = sum(1 for each in documents if each.view for _ in each.view.findings())
    findings += sum(each.shelved.findings for each in documents if each.shelved)
    return f"{_counted(findings, 'finding')} in {_counted(len(documents), 'file')}."


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
