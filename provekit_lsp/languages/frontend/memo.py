"""Bounded memory for front ends, which live as long as their process."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
Q = TypeVar("Q", bound=Hashable)
V = TypeVar("V")

VERSIONS_KEPT = 4
"""Enough for the saved text, the one before it, and the copies that a fix is tried on."""


class Recent(Generic[K, V]):
    """A map that forgets what was used longest ago, once its weights pass `capacity`.

    Of the entries that are a `version_of` one thing, it keeps only the last few. So a day of
    editing one function neither fills it nor pushes out the other functions.
    """

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._entries: OrderedDict[K, tuple[V, int, Hashable]] = OrderedDict()
        self._versions: dict[Hashable, list[K]] = {}
        self._lock = Lock()

    def get(self, key: K) -> V | None:
        with self._lock:
            entry = self._entries.get(key)
            if entry is None:
                return None
            self._entries.move_to_end(key)
            return entry[0]

    def put(self, key: K, value: V, weight: int = 1, version_of: Hashable = None) -> V:
        with self._lock:
            self._remove(key)
            self._entries[key] = (value, weight, version_of)
            self._room -= weight
            if version_of is not None:
                versions = self._versions.setdefault(version_of, [])
                versions.append(key)
                if len(versions) > VERSIONS_KEPT:
                    self._remove(versions[0])
            while self._room < 0 and len(self._entries) > 1:
                self._remove(next(iter(self._entries)))
        return value

    def latest(self, version_of: Hashable) -> V | None:
        with self._lock:
            keys = self._versions.get(version_of)
            return self._entries[keys[-1]][0] if keys else None

    def discard(self, key: K) -> None:
        with self._lock:
            self._remove(key)

    def _remove(self, key: K) -> None:
        _, weight, version_of = self._entries.pop(key, (None, 0, None))
        self._room += weight
        if version_of is not None:
            self._versions[version_of].remove(key)
            if not self._versions[version_of]:
                del self._versions[version_of]


class Traced(Generic[K, Q, V]):
    """Results that stay valid for as long as the questions they asked get the same answers."""

    def __init__(self, capacity: int) -> None:
        self._results: Recent[K, tuple[V, dict[Q, object]]] = Recent(capacity)

    def get(
        self,
        key: K,
        answer: Callable[[Q], object],
        compute: Callable[[Callable[[Q], object]], V],
        weight: int,
        version_of: Hashable,
    ) -> V:
        """`compute` may read only `key`, and what it asks through the function that it is given."""
        known = self._results.get(key)
        if known is not None and all(answer(asked) == was for asked, was in known[1].items()):
            return known[0]
        trace: dict[Q, object] = {}

        def ask(question: Q) -> object:
            trace[question] = answer(question)
            return trace[question]

        return self._results.put(key, (compute(ask), trace), weight, version_of)[0]
