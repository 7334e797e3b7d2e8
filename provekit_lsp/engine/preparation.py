"""The one build that runs may need first. It has a thread of its own, so no proof waits for it."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

from provekit_lsp.engine.tasks import Task
from provekit_lsp.engine.workers.host import Session
from provekit_lsp.results.reports import Notice, NoticeKind

_BUILDING = "Building the sandbox for Python runs. This happens once, and takes about a minute."


def sandbox_build(session: Session) -> Task[None] | None:
    """The build of Python's sandbox, unless it is done or not needed."""
    from provekit_lsp.runs.sandboxes import choice, wasm

    if not choice.uses_wasm(session.user.sandbox) or wasm.is_built():
        return None
    is_first = not _build.cache_info().currsize
    building = _build()
    if is_first:
        session.notify(Notice(NoticeKind.ENVIRONMENT, _BUILDING))
    waiting: Task[None] = Task()
    building.add_done_callback(lambda _: waiting.finish(None))
    return waiting


@cache
def _build() -> Future[str]:
    from provekit_lsp.runs.sandboxes import wasm

    return ThreadPoolExecutor(1).submit(wasm.build)
