"""Sample the loops of a run that has used up its steps, to see whether one of them is endless."""

from __future__ import annotations

import ast
import io
from collections import deque
from collections.abc import Callable, Iterator, Sized
from enum import Enum
from types import FrameType, FunctionType, ModuleType

from .. import endless
from ..link import Json
from .halts import Endless
from .sites import Site
from .slices import Slice, slice_of
from .snapshots import brief, fields_of

_MOST_NODES = 3000
_GROWING_ROUNDS = 40
_SCALARS = frozenset((int, float, str, bytes, bool, type(None)))


class _Opaque(Exception):
    """The state is too large, or part of it is hidden, so recurrence cannot be shown."""


class Watch:
    """`decisions` is appended to by the probes. `shared` gives the module variables that change."""

    def __init__(self, shared: Callable[[], dict[str, object]]) -> None:
        self.decisions: list[Json] = []
        self._shared = shared
        self._slices: dict[Site, Slice] = {}
        self._samples: dict[object, list[endless.Sample] | None] = {}
        self._marks: dict[object, int] = {}
        self._lengths: dict[Site, list[tuple[int, list[Json]]]] = {}
        self._callers: list[FrameType] = []

    def skip(self, site: Site, frame: FrameType) -> None:
        """A loop that starts under watch is not the one that used up the steps."""
        self._samples[site, id(frame)] = None

    def loop(self, site: Site, frame: FrameType) -> None:
        self._sample((site, id(frame)), site, frame)

    def call(self, site: Site, frame: FrameType) -> None:
        """Sample each call that runs within the last one sampled."""
        ancestors = set(_ancestors(frame))
        samples = self._samples.setdefault(site, [])
        while self._callers and self._callers[-1] not in ancestors:
            self._callers.pop()
        if samples is not None:
            del samples[len(self._callers) :]
        self._callers.append(frame)
        self._sample(site, site, frame)

    def round(self, site: Site, items: Sized) -> None:
        """A `for` loop never ends if every round, deciding alike, adds to the list it runs over."""
        rounds = self._lengths.setdefault(site, [])
        rounds.append((len(items), self._decisions_since(site)))
        if len(rounds) == _GROWING_ROUNDS and all(
            before[0] < after[0] and before[1] == after[1]
            for before, after in zip(rounds[1:], rounds[2:])
        ):
            raise Endless(site, endless.RECURS, [])

    def _decisions_since(self, key: object) -> list[Json]:
        start, self._marks[key] = self._marks.get(key, 0), len(self.decisions)
        return self.decisions[start:]

    def _sample(self, key: object, site: Site, frame: FrameType) -> None:
        samples = self._samples.setdefault(key, [])
        if samples is None or len(samples) >= endless.CHECKPOINTS[-1]:
            return
        if site not in self._slices:
            self._slices[site] = slice_of(_as_written(site))
        cut = self._slices[site]
        variables = {name: value for name, value in frame.f_locals.items() if name in cut.names}
        try:
            state = _State().of(variables, self._shared(), cut)
        except (_Opaque, RecursionError):
            self._samples[key] = None
            return
        samples.append(endless.Sample(state, self._decisions_since(key)))
        if len(samples) in endless.CHECKPOINTS:
            growable = [name for name in state if name not in cut.exposed]
            if verdict := endless.judge(samples, growable, cut.linear):
                shown = sorted(cut.feeding & variables.keys() - {"self"})[:4]
                raise Endless(site, verdict, [[name, brief(variables[name])] for name in shown])


def _is_constant(value: object) -> bool:
    if type(value) is tuple:
        return _SCALARS.issuperset(map(type, value))
    return type(value) in _SCALARS


def _ancestors(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _as_written(site: Site) -> ast.AST:
    """Parse the statement again, since its tree now holds probes."""
    text = site.source.text
    indent = text[text.rfind(b"\n", 0, site.start) + 1 : site.start].decode()
    wrapper = ast.parse(f"if 1:\n{indent or ' '}" + _indented(site.text, indent)).body[0]
    assert isinstance(wrapper, ast.If)
    return wrapper.body[0]


def _indented(statement: str, indent: str) -> str:
    return statement if indent else statement.replace("\n", "\n ")


class _State:
    """Describes values as `endless` expects them."""

    def __init__(self) -> None:
        self._left = _MOST_NODES
        self._seen: dict[int, object] = {}

    def of(self, variables: dict[str, object], shared: dict[str, object], cut: Slice) -> Json:
        state = {name: self._tree(value) for name, value in shared.items()}
        for name, value in variables.items():
            if name in cut.feeding or isinstance(value, (Iterator, io.IOBase)):
                state[name] = self._tree(value)
            elif type(value) in (list, deque, set, dict, bytearray):
                # It decides nothing, but emptying it or indexing past it would end the loop.
                state[name] = [len(value), [], None]  # type: ignore[arg-type]
        return state

    def _tree(self, value: object) -> Json:
        self._left -= 1
        if self._left < 0:
            raise _Opaque
        if type(value) is int or (type(value) is float and value - value == 0):
            return value
        if isinstance(value, (str, bytes, bytearray)):
            return [len(value), list(value[: endless.HEAD]), hash(repr(value))]
        if value is None or isinstance(value, (int, float, complex, range, Enum)):
            return repr(value)
        if id(value) in self._seen:
            return "shared"
        self._seen[id(value)] = value
        return self._container(value)

    def _container(self, value: object) -> Json:
        if isinstance(value, dict):
            return {"items": self._sequence(list(value.items()))}
        if isinstance(value, (list, tuple, deque, set, frozenset)):
            return self._sequence(list(value))
        if isinstance(value, FunctionType):
            cells = [cell for cell in value.__closure__ or () if "empty" not in repr(cell)]
            return {value.__qualname__: self._sequence([cell.cell_contents for cell in cells])}
        if isinstance(value, type):
            numbers = {k: v for k, v in vars(value).items() if type(v) in (int, float)}
            return {value.__qualname__: numbers}
        if isinstance(value, (Iterator, io.IOBase)) and not fields_of(value):
            return self._position(value)
        if isinstance(value, ModuleType):
            return value.__name__
        if hasattr(value, "__self__") and callable(value):
            return {getattr(value, "__name__", ""): self._tree(value.__self__)}
        if fields := fields_of(value):
            return {name: self._tree(field) for name, field in fields.items()}
        return repr(value)

    def _sequence(self, items: list[object]) -> Json:
        head = [self._tree(item) for item in items[: endless.HEAD]]
        rest = items[endless.HEAD :]
        if all(map(_is_constant, rest)):
            return [len(items), head, hash(tuple(rest))]
        is_short = len(rest) < _MOST_NODES // 10
        return [len(items), head, hash(repr(list(map(self._tree, rest)))) if is_short else None]

    def _position(self, value: object) -> str:
        if isinstance(value, (io.StringIO, io.BytesIO)):
            return f"at {value.tell()}"
        if type(value).__module__ == "builtins" and hasattr(value, "__length_hint__"):
            return f"{value.__length_hint__()} left"
        if getattr(value, "gi_frame", True) is None:
            return "finished"
        raise _Opaque
