"""The world that a run sees: a pinned clock and random numbers, and no way to change anything.

The kernel is what confines a run. The audit hook here only names the operation, for the user.
"""

from __future__ import annotations

import datetime
import gc
import io
import os
import random
import sys
import time
from collections.abc import Callable
from typing import Any

from . import probes
from .halts import Stop
from .tasks import use_virtual_time

_EPOCH = 1_700_000_000.0
_MOST_OUTPUT = 1 << 20
# In WASI, O_RDWR has the bit of O_RDONLY.
_WRITING = (os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC) & ~os.O_RDONLY
_OPERATIONS = {
    "open a socket": "socket.__new__ socket.getaddrinfo socket.gethostbyname socket.gethostbyaddr",
    "start a process": "subprocess.Popen os.system os.exec os.fork os.forkpty os.posix_spawn",
    "start a thread": "_thread.start_new_thread _thread.start_joinable_thread",
    "send a signal": "os.kill os.killpg signal.pthread_kill",
    "read input": "builtins.input",
    "change a file": "os.remove os.rename os.mkdir os.rmdir os.chmod os.chown os.link os.symlink "
    "os.truncate os.utime os.chdir tempfile.mkstemp tempfile.mkdtemp",
}
_BLOCKED = {
    event: operation for operation, events in _OPERATIONS.items() for event in events.split()
}


class World:
    """`blocked` names the first operation that the run was refused."""

    def __init__(self, readable: list[str]) -> None:
        self.blocked = ""
        self.hosts_user_code = False
        self.now = _EPOCH
        self._read_clock = False
        self._written = 0
        self._seed = 0
        self._first_draws: dict[int, float] = {}
        self._readable = tuple(readable)
        self._pin_clock()
        self._pin_randomness()
        self.pin_libraries()
        sys.stdout = sys.stderr = io.TextIOWrapper(_Sink(self._count), "utf-8", write_through=True)
        sys.addaudithook(self._audit)

    def reset(self, seed: int) -> None:
        self.blocked, self._read_clock, self._written, self._seed = "", False, 0, seed
        self.now = _EPOCH + seed * 40_000_003.25
        if seed not in self._first_draws:
            self._first_draws[seed] = random.Random(seed).random()
        random.seed(seed)

    def was_unsteady(self) -> bool:
        """Whether the run read the clock or drew a number. It can be asked only once."""
        return self._read_clock or random.random() != self._first_draws[self._seed]

    def set_aside(self) -> tuple[dict[str, Any], Any]:
        """Give top-level code the same world whenever it runs."""
        state = dict(vars(self)), random.getstate()
        self.reset(0)
        return state

    def restore(self, state: tuple[dict[str, Any], Any]) -> None:
        vars(self).update(state[0])
        random.setstate(state[1])

    def _tick(self) -> float:
        """Each reading is later than the last, so that a loop which waits for the clock ends."""
        self._read_clock = True
        self.now += 1 / 1024
        return self.now

    def sleep(self, seconds: float) -> None:
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        self.now += seconds

    def _pin_clock(self) -> None:
        def or_now(convert: Callable[[float], object]) -> Callable[..., object]:
            return lambda seconds=None: convert(self._tick() if seconds is None else seconds)

        for name in ("time", "monotonic", "perf_counter", "process_time"):
            setattr(time, name, self._tick)
            setattr(time, f"{name}_ns", _Plain(lambda: int(self._tick() * 1e9)))
        for name in ("localtime", "gmtime", "ctime"):
            setattr(time, name, _Plain(or_now(getattr(time, name))))
        strftime = time.strftime
        time.strftime = _Plain(lambda form, at=None: strftime(form, at or time.localtime()))
        time.sleep = self.sleep  # type: ignore[assignment]
        _replace(datetime.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(self._tick(), tz))
        _replace(datetime.datetime, "utcnow", lambda cls: cls.fromtimestamp(self._tick()))
        _replace(datetime.date, "today", lambda cls: cls.fromtimestamp(self._tick()))

    def _pin_randomness(self) -> None:
        seed = random.Random.seed

        def seed_or_draw(generator: random.Random, a: Any = None, version: int = 2) -> None:
            seed(generator, random.getrandbits(64) if a is None else a, version)

        os.urandom = random._urandom = random.randbytes  # type: ignore[attr-defined]
        random.Random.seed = seed_or_draw  # type: ignore[method-assign,assignment]

    def pin_libraries(self) -> None:
        """Adapt the libraries that are too slow to import before they are needed."""
        if "asyncio" in sys.modules:
            use_virtual_time(sys.modules["asyncio"], lambda: self.now, self.sleep)

    def _count(self, size: int) -> None:
        self._written += size
        if self._written > _MOST_OUTPUT:
            raise probes.halt(Stop("blocked", "it wrote more than 1 MB of output"))

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.hosts_user_code:
            return
        if event in _BLOCKED:
            self._refuse(_BLOCKED[event])
        elif event == "open" and not isinstance(arguments[0], int):
            if arguments[2] & _WRITING:
                self._refuse("write a file")
            self._read(arguments[0])
        elif event in ("os.listdir", "os.scandir"):
            self._read(arguments[0] or ".")
        elif event == "sqlite3.connect" and arguments[0] != ":memory:":
            self._refuse("open a database")

    def _read(self, path: Any) -> None:
        name = os.fsdecode(path)
        if not name.startswith(self._readable):
            if name.endswith(".py") and sys._getframe(2).f_globals["__name__"] == "tokenize":
                # A traceback's or `inspect`'s look at the source, which goes on without it.
                raise Refused("it tried to read a file")
            self._refuse("read a file")

    def _refuse(self, operation: str) -> None:
        self.blocked = self.blocked or operation
        raise Refused(f"it tried to {operation}")


class Refused(PermissionError):
    """An ordinary error, since libraries are ready for those when they look around on import."""


class _Plain:
    """A function that, like a built-in one, does not become a method when a class holds it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)


class _Sink(io.RawIOBase):
    name = "<stdout>"

    def __init__(self, count: Callable[[int], None]) -> None:
        self._count = count

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def write(self, data: Any) -> int:
        self._count(len(data))
        return len(data)


def _replace(cls: type, name: str, method: Callable[..., object]) -> None:
    """Set a class method of a built-in type. A subclass would show in `type()` and `repr()`."""
    gc.get_referents(vars(cls))[0][name] = classmethod(method)
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
