"""The argument of a command: a file, and perhaps a place or a function in it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from provekit_lsp.server.names import Command


@dataclass(frozen=True, slots=True)
class Target:
    """Lenses name the `function`, which stays right when lines move. `check` is a fingerprint."""

    uri: str
    position: types.Position | None = None
    function: str | None = None
    check: str | None = None
    against: str | None = None


def read_target(arguments: Sequence[object]) -> Target:
    match arguments:
        case [{"uri": str(uri), **rest}]:
            texts = (_text(name, rest.get(name)) for name in ("function", "check", "against"))
            return Target(uri, _position(rest.get("position")), *texts)
    raise JsonRpcInvalidParams('The command takes one argument: {"uri": ..., "position": ...}.')


def target_argument(uri: str, function: str, check: str | None = None) -> dict[str, str]:
    return {"uri": uri, "function": function} | ({"check": check} if check else {})


def command_uri(command: Command, argument: dict[str, str]) -> str:
    # VS Code decodes the query twice, which would undo the escapes of the URI inside it.
    payload = json.dumps([argument]).replace("%", r"\u0025")
    return f"command:{command}?{quote(payload, safe='')}"


def _text(name: str, given: object) -> str | None:
    if given is None or isinstance(given, str):
        return given
    raise JsonRpcInvalidParams(f'"{name}" must be a string.')


def _position(given: object) -> types.Position | None:
    match given:
        case None:
            return None
        case {"line": int(line), "character": int(character)} if min(line, character) >= 0:
            return types.Position(line, character)
    raise JsonRpcInvalidParams("A position has a line and a character, both counted from 0.")
