"""Bounded memory for front ends, which live as long as their process."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
Q = TypeVar("Q", bound=Hashable)
V = TypeVar("V")


class Recent(Generic[K, V]):
    """A map that forgets what was used longest ago, once its weights pass `capacity`."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._entries: OrderedDict[K, tuple[V, int]] = OrderedDict()
        self._lock = Lock()

    def get(self, key: K) -> V | None:
        with self._lock:
            entry = self._entries.get(key)
            if entry is None:
                return None
            self._entries.move_to_end(key)
            return entry[0]

    def put(self, key: K, value: V, weight: int = 1) -> V:
        with self._lock:
            if key in self._entries:
                self._room += self._entries.pop(key)[1]
            self._entries[key] = (value, weight)
            self._room -= weight
            while self._room < 0 and len(self._entries) > 1:
                self._room += self._entries.popitem(last=False)[1][1]
        return value


class Traced(Generic[K, Q, V]):
    """Results that stay valid for as long as the questions they asked get the same answers."""

    def __init__(self, capacity: int) -> None:
        self._results: Recent[K, tuple[V, dict[Q, object]]] = Recent(capacity)

    def get(
        self,
        key: K,
        answer: Callable[[Q], object],
        compute: Callable[[Callable[[Q], object]], V],
        weight: int = 1,
    ) -> V:
        """`compute` may read only `key`, and what it asks through the function that it is given."""
        known = self._results.get(key)
        if known is not None and all(answer(asked) == was for asked, was in known[1].items()):
            return known[0]
        trace: dict[Q, object] = {}

        def ask(question: Q) -> object:
            trace[question] = answer(question)
            return trace[question]

        return self._results.put(key, (compute(ask), trace), weight)[0]
