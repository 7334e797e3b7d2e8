"""What a guest says to the host, whichever sandbox carries it."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

Json = Any

LOAD_SECONDS = 20.0


class HostLink(ABC):
    def __init__(self) -> None:
        self.answers: dict[str, Json] = {}
        self.is_asking = False

    @abstractmethod
    def receive(self) -> Json: ...

    @abstractmethod
    def send(self, **message: Json) -> None: ...

    def post(self, **message: Json) -> None:
        """Send a message that may wait for later ones."""
        self.send(**message)

    def ask(self, question: str) -> Json:
        """The host's answer about a file of the project, which holds for this process's life."""
        if question not in self.answers:
            self.is_asking = True
            try:
                self.send(ask=question)
                self.answers[question] = self.receive()["answer"]
            finally:
                self.is_asking = False
        return self.answers[question]


class Timers(Protocol):
    """Limits on a run's processor time."""

    def watch(self, on_overrun: Callable[[], None], on_stall: Callable[[str], None]) -> None:
        """Where the sandbox can, it calls these before it ends a run by force."""

    def arm(self, seconds: float) -> None: ...

    def disarm(self) -> None: ...


def stopped(cause: str, detail: str) -> Json:
    return {"kind": "stopped", "cause": cause, "detail": detail}


def line_of(message: Json) -> str:
    # The first line feed ends whatever a killed child left half written.
    return f"\n{json.dumps(message)}\n"
