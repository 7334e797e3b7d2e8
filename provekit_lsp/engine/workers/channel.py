"""Messages between the main process and a worker. Both ends are ProveKit, so pickle is safe."""

import copyreg
import io
import pickle
import struct
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from operator import attrgetter, methodcaller
from typing import IO, Any

_HEADER = struct.Struct("!Q")
_PROTOCOL = pickle.HIGHEST_PROTOCOL


def send(stream: IO[bytes], message: object) -> None:
    buffer = io.BytesIO()
    _Pickler(buffer, _PROTOCOL).dump(message)
    body = buffer.getvalue()
    stream.write(_HEADER.pack(len(body)) + body)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    """The next message, still pickled. Raises `EOFError` once the other end is gone."""
    (length,) = _HEADER.unpack(_exactly(stream, _HEADER.size))
    return _exactly(stream, length)


def unpack(body: bytes) -> Any:
    return pickle.loads(body)


def _exactly(stream: IO[bytes], length: int) -> bytes:
    data = stream.read(length)
    if len(data) < length:
        raise EOFError
    return data


class _Reducers(dict[type, Callable[[Any], Any]]):
    """Pickle's own way with a slotted dataclass looks up its fields again for every instance."""

    def __missing__(self, kind: type) -> Callable[[Any], Any]:
        if issubclass(kind, type):
            raise KeyError(kind)
        self[kind] = methodcaller("__reduce_ex__", _PROTOCOL)
        if is_dataclass(kind) and "__slots__" in vars(kind):
            names = [field.name for field in fields(kind)]
            if len(names) > 1 and tuple(names) == getattr(kind, "__match_args__", ()):
                values = attrgetter(*names)
                self[kind] = lambda value: (kind, values(value))
        return self[kind]


class _Pickler(pickle.Pickler):
    dispatch_table = _Reducers(copyreg.dispatch_table)
