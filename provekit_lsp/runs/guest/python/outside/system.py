"""What the standard library gets from the machine: files, folders, variables and arguments."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable
from typing import Any

from ..sites import ROOT
from . import choices
from .guard import Model
from .stand_ins import TEXT, Connection, Document, StandIn, is_stand_in

_FILES = "it tried to read a file"
_FILE_NAME = "a.txt"
_GUEST = __name__.partition(".")[0]


def models() -> dict[tuple[str, str], Model]:
    table: dict[str, Model] = {
        "io.open _io.open codecs.open pathlib.open": _open,
        "pathlib.read_text": lambda *_, **__: _contents(),
        "pathlib.read_bytes": lambda *_: _contents().encode(),
        "genericpath.exists genericpath.isfile genericpath.isdir pathlib.exists pathlib.is_file "
        "pathlib.is_dir": _exists,
        "posix.listdir": lambda *_, **__: _listing(_FILE_NAME),
        "os.walk": lambda _, top, *__, **___: iter([(top, [], _listing(_FILE_NAME))]),
        "glob.glob glob.iglob": lambda _, pattern, **__: _listing(_matching(pattern)),
        "pathlib.iterdir pathlib.glob pathlib.rglob": _paths,
        "json.load json.loads yaml.load yaml.safe_load tomllib.load tomllib.loads": _parse,
        "_sqlite3.connect psycopg.connect psycopg2.connect pymysql.connect": _connect,
        "ssl.create_default_context": _without_certificates,
        "argparse.parse_args": _parse_arguments,
        "builtins.input": lambda *_: _stand_in("it tried to read input"),
    }
    named = ((name.split("."), model) for names, model in table.items() for name in names.split())
    return {(package, name): model for (package, name), model in named}


def _stand_in(reason: str, kind: type[StandIn] = StandIn) -> StandIn:
    choices.touch(reason)
    return kind(choices.here(), reason)


def _contents() -> str:
    choices.guess(_FILES)
    return (TEXT, "")[choices.choose(choices.here(), repr(TEXT), "''")]


def _open(_: object, path: object, mode: str = "r", *__: object, **___: object) -> io.IOBase:
    choices.touch(_FILES)
    text = _contents() if "r" in mode else ""
    return io.BytesIO(text.encode()) if "b" in mode else io.StringIO(text)


def _exists(*_: object, **__: object) -> bool:
    choices.guess(_FILES)
    return not choices.choose(choices.here(), "True", "False", ordinary=False)


def _listing(name: str) -> list[str]:
    choices.touch(_FILES)
    return [] if choices.choose(choices.here(), repr([name]), "[]") else [name]


def _matching(pattern: object) -> str:
    return str(pattern).replace("**/", "").replace("*", "a").replace("?", "a")


def _paths(_: object, folder: Any, pattern: str = _FILE_NAME, **__: object) -> object:
    return iter([folder / name for name in _listing(_matching(pattern))])


def _parse(real: Callable[..., object], source: Any, *given: object, **named: object) -> object:
    is_buffer = type(source) in (io.StringIO, io.BytesIO)
    if is_stand_in(source) or (source.getvalue() if is_buffer else source) in (TEXT, TEXT.encode()):
        return _stand_in(choices.current.touched or _FILES, Document)
    return real(source, *given, **named)


def _connect(real: Callable[..., object], *given: object, **named: object) -> object:
    if given and type(given[0]) is str and given[0] == ":memory:":
        return real(*given, **named)
    return _stand_in("it tried to open a database", Connection)


def _without_certificates(*_: object, **__: object) -> object:
    """To read them takes as long as a hundred runs, and no run opens a connection."""
    ssl = sys.modules["ssl"]
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _parse_arguments(real: Any, parser: Any, *_: object, **__: object) -> object:
    """Every option is given, unless the witness leaves out one that has no default."""
    choices.guess("it reads its command line")
    parsed = sys.modules["argparse"].Namespace(**parser._defaults)
    for action in parser._actions:
        if type(action.choices) is dict and hasattr(action, "add_parser") and action.choices:
            names = [repr(each) for each in action.choices]
            index = choices.choose(f"{choices.here()}.{action.dest}", *names, ordinary=False)
            name, command = list(action.choices.items())[index]
            vars(parsed).update(vars(_parse_arguments(real, command)), **{action.dest: name})
        else:
            vars(parsed).setdefault(action.dest, _argument(action))
    return parsed


def _argument(action: Any) -> object:
    call = f"{choices.here()}.{action.dest}"
    if action.nargs == 0:
        is_given = choices.choose(call, repr(action.default), repr(action.const), ordinary=False)
        return action.const if is_given else action.default
    if not action.required and action.default is not None:
        is_text = isinstance(action.default, str) and callable(action.type)
        return action.type(action.default) if is_text else action.default
    if not action.required and action.nargs == "*" and not action.option_strings:
        return _listing("1")
    if not action.required and choices.choose(call, "...", "None", word=action.dest):
        return None
    value = next(iter(action.choices)) if action.choices else _converted(action.type)
    if type(action.nargs) is int or action.nargs in ("*", "+"):
        value = [value] * (action.nargs if type(action.nargs) is int else 1)
    return [value] if type(action).__name__ == "_AppendAction" else value


def _converted(convert: Any) -> object:
    is_plain = convert in (None, str, int, float) or getattr(convert, "__name__", "") == "Path"
    return (convert or str)("1") if is_plain else _stand_in("it reads its command line")


class _Environment(type(os.environ)):  # type: ignore[misc]
    """The project finds a variable set, unless it has a default or the witness says otherwise."""

    def get(self, name: str, default: object = None) -> object:
        if not self._is_open(name):
            return super().get(name, default)
        return default if default is not None or self._is_unset(name) else self._made_up(name)

    def __contains__(self, name: object) -> bool:
        if not self._is_open(name) or choices.current.loading:
            return bool(super().__contains__(name))
        return not self._is_unset(name)

    def __getitem__(self, name: str) -> object:
        return self._made_up(name) if self._is_open(name) else super().__getitem__(name)

    def _is_open(self, name: object) -> bool:
        caller = sys._getframe(2)
        while caller.f_back and (
            caller.f_code is os.getenv.__code__ or caller.f_globals["__name__"].startswith(_GUEST)
        ):
            caller = caller.f_back
        is_own = caller.f_code.co_filename.startswith(ROOT)
        is_set = type(name) is not str or self.encodekey(name) in self._data
        return is_own and choices.current.allowed and not is_set

    def _is_unset(self, name: object) -> bool:
        return bool(choices.choose(f"os.getenv({name!r})", "...", "None"))

    def _made_up(self, name: object) -> StandIn:
        return _stand_in(f"it reads the environment variable {name!r}")


def model_environment() -> None:
    os.environ.__class__ = _Environment
