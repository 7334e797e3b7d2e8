"""What all work with one model shares: its client, its lessons and what the user has been told."""

import json
import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from provekit_lsp.engine.cache.store import Store
from provekit_lsp.engine.settings.user import UserSettings
from provekit_lsp.errors import SettingsError
from provekit_lsp.ir.digest import digest
from provekit_lsp.llm.client import ModelClient
from provekit_lsp.llm.faults import BadReply, ModelFault
from provekit_lsp.llm.roles.briefs import FunctionText
from provekit_lsp.llm.secrets import redact
from provekit_lsp.llm.settings import ModelSettings, ModelSettingsError, read_model_settings
from provekit_lsp.llm.text import shorten
from provekit_lsp.results.reports import Notice, NoticeKind

_MOST_LESSONS = 5


class ModelSession:
    def __init__(
        self, settings: ModelSettings, store: Store, notify: Callable[[Notice], None]
    ) -> None:
        self.client = ModelClient(settings, _Replies(store))
        self.store = store
        self.notify = notify
        self._lock = threading.Lock()
        self._first_bad_reply: BadReply | None = None

    def report(self, fault: ModelFault) -> None:
        """A model that garbles one reply garbles many, each in its own way. One is enough."""
        with self._lock:
            if isinstance(fault, BadReply):
                fault = self._first_bad_reply = self._first_bad_reply or fault
        self.notify(Notice(NoticeKind.ENVIRONMENT, f"{fault} No verdict depends on the model."))

    def learn(self, root: Path, language: str, gaps: Iterable[str]) -> None:
        """Keep the latest encoding gaps of a project for later prompts."""
        key = digest("lessons", 1, root, language)
        with self._lock:
            known = self._texts(key) or ()
            lessons = tuple(dict.fromkeys([*known, *(shorten(redact(gap), 300) for gap in gaps)]))
            if lessons != known:
                self.store.put(key, json.dumps(lessons[-_MOST_LESSONS:]).encode())

    def lessons_for(self, root: Path, function: FunctionText) -> tuple[str, ...]:
        """The lessons as they were when this text was first seen.

        Otherwise each new lesson would change every prompt, and unchanged code be sent again.
        """
        key = digest("lessons seen", 1, root, function)
        with self._lock:
            lessons = self._texts(key)
            if lessons is None:
                lessons = self._texts(digest("lessons", 1, root, function.language)) or ()
                self.store.put(key, json.dumps(lessons).encode())
        return lessons

    def _texts(self, key: str) -> tuple[str, ...] | None:
        stored = self.store.get(key)
        return None if stored is None else tuple(json.loads(stored))


def open_model(
    user: UserSettings, store: Store, notify: Callable[[Notice], None], last: ModelSession | None
) -> ModelSession | None:
    """Gives `last` again while it fits the settings, so that its budget carries on."""
    try:
        settings = read_model_settings(user.model, os.environ)
    except ModelSettingsError as error:
        raise SettingsError(f"{error}.") from None
    if last is not None:
        if last.client.settings == settings and last.store is store:
            return last
        last.client.close()
    return ModelSession(settings, store, notify) if settings else None


@dataclass(frozen=True)
class _Replies:
    store: Store

    def get(self, key: str) -> str | None:
        stored = self.store.get(key)
        return None if stored is None else stored.decode(errors="replace")

    def put(self, key: str, value: str) -> None:
        self.store.put(key, value.encode(errors="replace"))
        self.store.flush()  # It was paid for, and must outlive an interrupted check.
