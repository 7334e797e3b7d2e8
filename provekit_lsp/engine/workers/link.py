"""How a job reaches the main process."""

from collections.abc import Callable
from queue import SimpleQueue
from typing import IO, Concatenate, ParamSpec, TypeVar, cast

from provekit_lsp.engine.workers import channel
from provekit_lsp.errors import Abandoned

H = TypeVar("H")
P = ParamSpec("P")
T = TypeVar("T")


class Link:
    """The worker's end of the pipe. It calls a method of the job's host, such as `Host.read`."""

    def __init__(self, messages: SimpleQueue[bytes], outbox: IO[bytes]) -> None:
        self._messages = messages
        self._outbox = outbox

    def ask(self, method: Callable[Concatenate[H, P], T], *arguments: P.args, **_: P.kwargs) -> T:
        channel.send(self._outbox, ("ask", method, arguments))
        wanted, answer = channel.unpack(self._messages.get())
        if not wanted:
            raise Abandoned
        return cast(T, answer)

    def tell(
        self, method: Callable[Concatenate[H, P], None], *arguments: P.args, **_: P.kwargs
    ) -> None:
        """The same, without waiting."""
        channel.send(self._outbox, ("tell", method, arguments))
