"""An index of the words in a project's files, for finding who else may use a name."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence

from provekit_lsp.environment.sources import has_word, words_of

_SEARCHES_BEFORE_INDEXING = 30
"""Indexing costs about as much as this many plain searches, and one file seldom needs more."""

_SPARE_TEXTS = 100


class WordIndex:
    """It knows texts by their content, so the snapshots of a project can share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._searches = 0
        self._texts: set[bytes] = set()
        self._holders: defaultdict[bytes, list[bytes]] = defaultdict(list)

    def search(self, paths_by_text: Mapping[bytes, Sequence[str]], word: str) -> tuple[str, ...]:
        parts = words_of(word.encode("utf-8", "replace"))
        with self._lock:
            self._searches += 1
            if parts and self._searches > _SEARCHES_BEFORE_INDEXING:
                self._cover(paths_by_text)
                found = set.intersection(*(set(self._holders.get(part, ())) for part in parts))
            else:
                found = {text for text in paths_by_text if has_word(text, word)}
        return tuple(sorted(path for text in found for path in paths_by_text.get(text, ())))

    def _cover(self, wanted: Mapping[bytes, object]) -> None:
        if len(self._texts) > 2 * len(wanted) + _SPARE_TEXTS:
            self._texts.clear()
            self._holders.clear()
        if not self._texts.issuperset(wanted):
            for text in wanted.keys() - self._texts:
                self._texts.add(text)
                for word in words_of(text):
                    self._holders[word].append(text)
