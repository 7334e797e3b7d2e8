"""Code actions: the fixes for what is under the cursor, and the commands that apply there."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from weakref import WeakKeyDictionary

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import Task, TestCase
from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.ir.source import Span
from provekit_lsp.results.reports import FileReport, Fix, FunctionReport
from provekit_lsp.server.checker import Checker
from provekit_lsp.server.display.diagnostics import Diagnostics
from provekit_lsp.server.display.markup import one_line
from provekit_lsp.server.display.view import PlacedCheck, PlacedFunction, View, overlaps
from provekit_lsp.server.documents import Document, Documents
from provekit_lsp.server.editor import Editor
from provekit_lsp.server.edits import workspace_edit
from provekit_lsp.server.names import Command
from provekit_lsp.server.targets import target_argument

OUTDATED = "The code has changed since this fix was tried. Save, and choose it again."

_MOST_CHECKS = 5
_OFFERS_KEPT = 200
_Kind = types.CodeActionKind
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Offer:
    fix: Fix
    document: Document
    report: FileReport
    function: FunctionReport
    kind: _Kind
    diagnostic: types.Diagnostic | None = None


class Actions:
    def __init__(
        self, editor: Editor, documents: Documents, checker: Checker, diagnostics: Diagnostics
    ) -> None:
        self._editor, self._documents = editor, documents
        self._checker, self._diagnostics = checker, diagnostics
        self._trials = _Trials(documents)
        self._offers: OrderedDict[int, _Offer] = OrderedDict()
        self._numbers = count(1)

    async def offer(
        self, params: types.CodeActionParams
    ) -> Sequence[types.CodeAction | types.Command]:
        document = self._documents.find(params.text_document.uri)
        if document is None or document.view is None:
            return []
        view, only = document.view, params.context.only
        span = view.text.span(params.range)
        checks = _checks_near(view, span)
        offers: list[_Offer] = []
        if _is_wanted(_Kind.QuickFix, only):
            offers += await self._quick_fixes(document, view, checks)
            offers += await self._tests(document, view, span)
        if _is_wanted(_Kind.RefactorRewrite, only):
            offers += await self._rewrites(document, view, span)
        distinct = {offer.fix.changes: offer for offer in reversed(offers)}
        offers = [offer for offer in offers if distinct[offer.fix.changes] is offer]
        offers.sort(key=lambda offer: not offer.fix.preferred)
        commands = [] if only else self._commands(document, view, span, checks)
        return [*filter(None, map(self._action, offers)), *commands]

    def resolve(self, action: types.CodeAction) -> types.CodeAction:
        if action.data is not None:
            action.edit = self.edit_of(action.data)
            if action.edit is None:
                raise JsonRpcException(OUTDATED, types.LSPErrorCodes.RequestFailed.value)
        return action

    def edit_of(self, number: object) -> types.WorkspaceEdit | None:
        offer = self._offers.get(number) if isinstance(number, int) else None
        return self._edit(offer) if offer else None

    async def show(self, number: object) -> None:
        """Open the file that an applied fix has added a test to, at that test."""
        offer = self._offers.get(number) if isinstance(number, int) else None
        if offer is None or offer.fix.shows is None or not self._editor.can.shows_documents:
            return
        start = types.Position(offer.fix.shows, 0)
        uri = self._documents.uri_of(offer.report.root / offer.fix.changes[0].path)
        params = types.ShowDocumentParams(uri, take_focus=True, selection=types.Range(start, start))
        await self._editor.ask(self._editor.server.window_show_document_async(params))

    async def _quick_fixes(
        self, document: Document, view: View, checks: list[PlacedCheck]
    ) -> list[_Offer]:
        async def for_check(check: PlacedCheck) -> list[_Offer]:
            fixes = await self._trials.result(
                document,
                view.report,
                check.report.fingerprint,
                lambda: self._checker.analysis.fixes(
                    view.report, check.report, self._documents.unsaved()
                ),
            )
            shown = self._diagnostics.of_finding(view, check) if check.report.is_shown else None
            return [
                _Offer(fix, document, view.report, check.function, _Kind.QuickFix, shown)
                for fix in fixes
            ]

        current = (check for check in checks if not view.is_edited(check.function))
        groups = await asyncio.gather(*map(for_check, current))
        return [offer for group in groups for offer in group]

    async def _tests(self, document: Document, view: View, span: Span) -> list[_Offer]:
        function = view.function_named_on(span)
        if function is None:
            return []
        offers = []
        for case, verb in _cases(document, function):
            unsaved = self._documents.unsaved()
            start = partial(self._checker.analysis.test_fixes, view.report, case, unsaved, verb)
            for fix in await self._trials.result(document, view.report, case, start):
                offers.append(_Offer(fix, document, view.report, function.report, _Kind.QuickFix))
        return offers

    async def _rewrites(self, document: Document, view: View, span: Span) -> list[_Offer]:
        function = view.function_named_on(span)
        if function is None or function.edited:
            return []
        fixes = await self._trials.result(
            document,
            view.report,
            function.report.ref,
            lambda: self._checker.analysis.function_fixes(view.report, function.report),
        )
        return [
            _Offer(fix, document, view.report, function.report, _Kind.RefactorRewrite)
            for fix in fixes
        ]

    def _commands(
        self, document: Document, view: View, span: Span, checks: list[PlacedCheck]
    ) -> list[types.CodeAction | types.Command]:
        """For editors whose hovers cannot hold commands, and those with no lenses at all."""
        if self._editor.can.command_links:
            return []
        titled = []
        if function := view.function_named_on(span):
            name = function.report.ref.name
            argument = target_argument(document.uri, name)
            titled += [(f"Explain {name}", Command.EXPLAIN, argument)]
            titled += [(f"Falsify {name}", Command.FALSIFY, argument)]
        for check in [each for each in checks if each.report.is_shown][:1]:
            name, fingerprint = check.function.ref.name, check.report.fingerprint
            argument = target_argument(document.uri, name, fingerprint)
            titled += [("Show the SMT-LIB", Command.SHOW_SMT, argument)]
            if check.report.witness:
                titled += [("Run the witness again", Command.RUN_WITNESS, argument)]
        return [
            types.Command(title=title, command=command.value, arguments=[argument])
            for title, command, argument in titled
        ]

    def _action(self, offer: _Offer) -> types.CodeAction | types.Command | None:
        can, title = self._editor.can, one_line(offer.fix.title)
        edit = self._edit(offer)
        if edit is None or not (can.action_literals or can.applies_edits):
            return None
        number = self._remember(offer)
        if not can.action_literals:
            return types.Command(title=title, command=Command.APPLY_FIX.value, arguments=[number])
        then = None
        if offer.fix.shows is not None and can.shows_documents:
            then = types.Command("Show the test", Command.SHOW_TEST.value, arguments=[number])
        return types.CodeAction(
            title=title,
            kind=offer.kind,
            diagnostics=[offer.diagnostic] if offer.diagnostic else None,
            is_preferred=offer.fix.preferred if can.preferred_actions else None,
            # An edit that is made when it is chosen fits whatever was typed in between.
            edit=None if can.resolves_edits else edit,
            data=number if can.resolves_edits else None,
            command=then,
        )

    def _edit(self, offer: _Offer) -> types.WorkspaceEdit | None:
        text = offer.document.text
        if text is None or View(offer.report, text).is_edited(offer.function):
            return None
        if not _fits_other_files(offer.fix, offer.report, self._documents):
            return None
        return workspace_edit(offer.fix, offer.report.root, self._documents, self._editor.can)

    def _remember(self, offer: _Offer) -> int:
        number = next(self._numbers)
        self._offers[number] = offer
        if len(self._offers) > _OFFERS_KEPT:
            self._offers.popitem(last=False)
        return number


_Started = dict[object, Task[tuple[Fix, ...]]]


class _Trials:
    """The fixes of each document's latest report. Editors ask at every move of the cursor."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._latest: WeakKeyDictionary[Document, tuple[FileReport, _Started]] = WeakKeyDictionary()

    async def result(
        self,
        document: Document,
        report: FileReport,
        key: object,
        start: Callable[[], Task[tuple[Fix, ...]]],
    ) -> tuple[Fix, ...]:
        latest = self._latest.get(document)
        if latest is None or latest[0] is not report:
            latest = self._latest[document] = (report, {})
        started = latest[1]
        try:
            # A cancelled request leaves the trial running for the request that follows it.
            if key in started:
                fixes = await asyncio.shield(asyncio.wrap_future(started[key]))
                if all(_fits_other_files(fix, report, self._documents) for fix in fixes):
                    return fixes
            started[key] = start()
            return await asyncio.shield(asyncio.wrap_future(started[key]))
        except AnalysisError as error:
            _log.warning("No fixes for %s: %s", report.path, error)
            return ()


def _cases(document: Document, function: PlacedFunction) -> Iterator[tuple[TestCase, str]]:
    """The input that falsified a function, and its old and new result if it has changed."""
    if (kill := document.kill_of(function)) and kill.case:
        yield kill.case, "Save"
    if (behaviour := document.behaviour_of(function)) and behaviour.call:
        for side, result in behaviour.literals:
            case = TestCase(behaviour.call, "result", result, refusable=False)
            yield case, f"Pin the {side} result, {result},"


def _fits_other_files(fix: Fix, report: FileReport, documents: Documents) -> bool:
    """A test's name and imports depend on all of its file, so any change there outdates it."""
    others = (change for change in fix.changes if change.path != report.path)
    return all(documents.text_of(report.root / each.path) == each.text for each in others)


def _checks_near(view: View, span: Span) -> list[PlacedCheck]:
    """The findings on the cursor's lines, and on a function's own line its unmet needs too."""
    lines = view.text.whole_lines(span)
    near = [finding for finding in view.findings() if overlaps(finding.span, lines)]
    near.sort(key=lambda finding: not overlaps(finding.span, span))
    if function := view.function_named_on(span):
        near += [
            check
            for check in view.checks_of(function.report)
            if check not in near
            and (check.report.is_shown or check.report.verdict is Verdict.REQUIRES)
        ]
    return near[:_MOST_CHECKS]


def _is_wanted(kind: _Kind, only: Sequence[str] | None) -> bool:
    """Kinds form a tree: `refactor` asks for `refactor.rewrite` too."""
    return not only or any(kind == asked or kind.value.startswith(asked + ".") for asked in only)
