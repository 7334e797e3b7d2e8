"""A worker's view of the cache, with the entries that it used last kept decoded."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from time import perf_counter
from typing import Any, TypeVar

from provekit_lsp.engine.cache.traces import Answers, Traced, Tracer, holds
from provekit_lsp.engine.workers.host import Host
from provekit_lsp.engine.workers.link import Link
from provekit_lsp.engine.workers.messages import Activity
from provekit_lsp.ir.codec import CodecError, decode, encode
from provekit_lsp.ir.digest import digest
from provekit_lsp.languages.frontend.memo import Recent

T = TypeVar("T")

_DECODED_BYTES = 8 * 2**20


class Taken(BaseException):
    """Another worker is computing this. No handler of ordinary errors catches it."""


class Memo:
    """Lives as long as its worker, or until the cache is cleared."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._decoded: Recent[str, Traced[Any]] = Recent(_DECODED_BYTES)

    def get(
        self,
        key: str,
        answers: Answers,
        activity: Activity,
        compute: Callable[[Tracer], T],
        modules: Iterable[str],
    ) -> Traced[T]:
        """`compute` may read only what `key` covers, and what it asks of its tracer.

        It needs `modules`, which a hit does not.
        """
        known = self.recall(key)
        if known is not None and holds(known.trace, answers):
            return known
        # The entry before the last is kept too, since an edit is so often undone.
        latest, earlier = self._link.ask(Host.fetch, [key, _earlier(key)])
        for data in (latest, earlier):
            stored = self._remember(key, activity, data)
            if stored is not None and stored != known and holds(stored.trace, answers):
                if data is earlier and earlier and latest:
                    self._keep(key, earlier, latest)
                return stored
        self._remember(key, activity, latest)
        # Slow imports come before the deadline starts, or a short one would kill every function.
        for module in modules:
            import_module(module)
        if not self._link.ask(Host.begin, activity):
            raise Taken
        tracer, started = Tracer(answers), perf_counter()
        try:
            value = compute(tracer)
            entry = Traced(value, tracer.trace, digest(key, tracer.trace), perf_counter() - started)
            if entry.repeatable:
                data = encode(entry)
                self._decoded.put(key, entry, len(data), activity)
                self._keep(key, data, latest)
        finally:
            self._link.tell(Host.end)
        return entry

    def _keep(self, key: str, data: bytes, replaced: bytes | None) -> None:
        self._link.tell(Host.keep, key, data)
        if replaced is not None:
            self._link.tell(Host.keep, _earlier(key), replaced)

    def recall(self, key: str) -> Traced[Any] | None:
        """The entry that this worker saw last, which may no longer hold."""
        return self._decoded.get(key)

    def latest(self, activity: Activity) -> Traced[Any] | None:
        """The last entry for this work that this worker saw, under any key."""
        return self._decoded.latest(activity)

    def prefetch(self, keys: Mapping[str, Activity]) -> None:
        """One message for a whole file is much cheaper than one for each function."""
        missing = [key for key in keys if self.recall(key) is None]
        if missing:
            for key, data in zip(missing, self._link.ask(Host.fetch, missing), strict=True):
                self._remember(key, keys[key], data)

    def _remember(self, key: str, activity: Activity, data: bytes | None) -> Traced[Any] | None:
        with suppress(CodecError):
            if data is not None and isinstance(entry := decode(data), Traced):
                return self._decoded.put(key, entry, len(data), activity)
        return None


def _earlier(key: str) -> str:
    return digest(key, "earlier")
