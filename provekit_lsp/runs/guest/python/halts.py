"""The exceptions by which the runner ends a run. `except Exception` catches none of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .sites import Site

WAITS_IN_VAIN = "it waits for something that never happens"


class Halt(BaseException):
    pass


class Stop(Halt):
    """The run proves nothing. `cause` is a value of the host's `Cause`."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause
        self.detail = detail


class Endless(Halt):
    def __init__(self, site: Site, verdict: str, values: list[list[str]]) -> None:
        self.site = site
        self.verdict = verdict
        self.values = values


class Broken(Halt):
    """A stated claim is false. `place` is None for a precondition, whose place is the call."""

    def __init__(
        self, rule: str, claim: str, place: list[object] | None, values: list[list[str]]
    ) -> None:
        self.rule = rule
        self.claim = claim
        self.place = place
        self.values = values
