"""Work in progress, as its caller sees it."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from enum import IntEnum
from itertools import count
from typing import Any, TypeVar

T = TypeVar("T")
U = TypeVar("U")


class Priority(IntEnum):
    """Lower goes first."""

    INTERACTIVE = 0
    NORMAL = 1
    BACKGROUND = 2
    SPARE = 3
    """Only for a worker that would otherwise be idle."""


class Task(Future[T]):
    """A future that can be cancelled at any time before it is done, even while it runs."""

    def __init__(self) -> None:
        super().__init__()
        # `concurrent.futures.wait` only sees a cancellation once it has been announced.
        self.add_done_callback(lambda it: it.cancelled() and it.set_running_or_notify_cancel())

    def finish(self, value: T) -> None:
        with suppress(InvalidStateError):
            self.set_result(value)

    def fail(self, error: BaseException) -> None:
        with suppress(InvalidStateError):
            self.set_exception(error)

    def own(self, step: "Task[Any]") -> None:
        """Cancel a step when this task ends."""
        self.add_done_callback(lambda _: step.cancel())

    def follow(self, step: "Task[U]", then: Callable[[U], None]) -> None:
        """Go on with a step's result. Its failure ends this task, and this task's end ends it."""

        def resume(_: "Future[Any]") -> None:
            if step.cancelled():
                self.cancel()
            elif not self.done():
                try:
                    then(step.result())
                except Exception as error:
                    self.fail(error)

        self.own(step)
        step.add_done_callback(resume)

    def map(self, convert: Callable[[T], U]) -> "Task[U]":
        mapped: Task[U] = Task()
        mapped.follow(self, lambda value: mapped.finish(convert(value)))
        return mapped


def gather(steps: Sequence[Task[T]]) -> Task[list[T]]:
    """All the results, in order. One step's failure or cancellation ends the others."""
    whole: Task[list[T]] = Task()
    finished = count(1)

    def note(_: object) -> None:
        if next(finished) == len(steps):
            whole.finish([step.result() for step in steps])

    for step in steps:
        whole.follow(step, note)
    if not steps:
        whole.finish([])
    return whole
