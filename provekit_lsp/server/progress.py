"""The client's progress indicator, for work that turns out to be long."""

import asyncio
import uuid
from types import TracebackType
from typing import Self

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from provekit_lsp.server.editor import Editor

_SECONDS_BETWEEN_REPORTS = 0.1


class Progress:
    """Wraps work in the running task. If it is cancellable, the user's Cancel cancels that task."""

    def __init__(
        self, editor: Editor, title: str, *, delay: float = 0.0, cancellable: bool = False
    ) -> None:
        self._editor, self._title = editor, title
        self._delay, self._cancellable = delay, cancellable
        self._token = str(uuid.uuid4())
        self._bar = editor.server.work_done_progress
        self._begun = False
        self._reported_at = 0.0
        self._showing: asyncio.Task[None] | None = None

    def __enter__(self) -> Self:
        if self._editor.can.progress and (work := asyncio.current_task()):
            self._showing = self._editor.spawn(self._show(work))
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if self._showing:
            self._showing.cancel()
        if self._begun:
            self._begun = False
            self._bar.end(self._token, types.WorkDoneProgressEnd())

    def report(self, message: str, fraction: float | None = None) -> None:
        now = asyncio.get_running_loop().time()
        if self._begun and now - self._reported_at >= _SECONDS_BETWEEN_REPORTS:
            self._reported_at = now
            percentage = None if fraction is None else int(100 * min(fraction, 1))
            step = types.WorkDoneProgressReport(message=message, percentage=percentage)
            self._bar.report(self._token, step)

    async def _show(self, work: "asyncio.Task[object]") -> None:
        await asyncio.sleep(self._delay)
        try:
            await self._bar.create_async(self._token)
        except JsonRpcException:
            return
        # A client may ignore later percentages unless the first message has one.
        percentage = 0 if self._cancellable else None
        start = types.WorkDoneProgressBegin(
            title=self._title, cancellable=self._cancellable, percentage=percentage
        )
        self._bar.begin(self._token, start)
        self._begun = True
        if self._cancellable:
            self._bar.tokens[self._token].add_done_callback(lambda _: work.cancel())
