"""A principle, and its file format."""

import json
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from provekit_lsp.ir.proofs import Rule

VERSION = 1

PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
"""In a claim or a message, the text of a capture."""

_ID = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
_LONGEST_ID = 60

T = TypeVar("T")


class PrincipleError(ValueError):
    """A principle that cannot be used. The text says why."""


class Fires(StrEnum):
    """What must become of the claim for a principle to be reported."""

    REFUTED = "refuted"
    UNPROVEN = "unproven"
    PROVEN = "proven"


@dataclass(frozen=True, slots=True)
class Pattern:
    """A principle in one language. docs/principles.md explains each field."""

    language: str
    query: str
    claim: str
    before: str
    after: str
    also: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Principle:
    id: str
    message: str
    patterns: tuple[Pattern, ...]
    fires: Fires = Fires.REFUTED
    enabled: bool = True
    learned: bool = False

    def pattern(self, language: str) -> Pattern | None:
        return next((each for each in self.patterns if each.language == language), None)


def parse(text: str) -> Principle:
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise PrincipleError(f"it is not valid TOML: {error}") from None
    version = _take(table, "version", int)
    if version != VERSION:
        raise PrincipleError(
            f"it has version {version}, and this ProveKit reads version {VERSION}: upgrade ProveKit"
            if version > VERSION
            else f"version must be {VERSION}"
        )
    languages = [key for key, value in table.items() if isinstance(value, dict)]
    principle = Principle(
        id=_id(_take(table, "id", str)),
        message=_take(table, "message", str),
        patterns=tuple(_pattern(language, table.pop(language, {})) for language in languages),
        fires=_fires(_take(table, "fires", str, Fires.REFUTED)),
        enabled=_take(table, "enabled", bool, True),
        learned=_take(table, "learned", bool, False),
    )
    _refuse_the_rest(table)
    if not principle.patterns:
        raise PrincipleError("it needs a table for a language, such as [python]")
    return principle


def render(principle: Principle) -> str:
    """The file that `parse` reads back as the same principle."""
    lines = [f"version = {VERSION}"]
    for key in ("id", "message", "fires", "enabled", "learned"):
        lines.append(f"{key} = {_literal(getattr(principle, key))}")
    for pattern in principle.patterns:
        lines += ["", f"[{pattern.language}]"]
        for key in ("query", "also", "unless", "claim", "before", "after"):
            if (value := getattr(pattern, key)) != ():
                lines.append(f"{key} = {_literal(value)}")
    return "\n".join(lines) + "\n"


def fill(template: str, captures: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda found: captures.get(found[1], found[0]), template)


def _pattern(language: str, table: dict[str, object]) -> Pattern:
    try:
        query, claim, before, after = (
            _take(table, key, str) for key in ("query", "claim", "before", "after")
        )
        also, unless = (_queries(table, key) for key in ("also", "unless"))
        _refuse_the_rest(table)
    except PrincipleError as error:
        raise PrincipleError(f"in [{language}], {error}") from None
    return Pattern(language, query, claim, before, after, also, unless)


def _queries(table: dict[str, object], key: str) -> tuple[str, ...]:
    queries = _take(table, key, list, [])
    if not all(isinstance(query, str) for query in queries):
        raise PrincipleError(f"{key} must be a list of strings")
    return tuple(queries)


def _id(name: str) -> str:
    if not _ID.fullmatch(name) or len(name) > _LONGEST_ID:
        raise PrincipleError(f"id must be a few lower-case words joined by hyphens, not {name!r}")
    if name in set(Rule):
        raise PrincipleError(f"id {name} is the name of a built-in rule")
    return name


def _fires(name: str) -> Fires:
    if name not in set(Fires):
        raise PrincipleError(f"fires must be one of {', '.join(Fires)}, not {name!r}")
    return Fires(name)


def _take(table: dict[str, object], key: str, kind: type[T], default: T | None = None) -> T:
    value = table.pop(key, default)
    if value is None:
        raise PrincipleError(f"{key} is missing")
    if not isinstance(value, kind):
        names = {"str": "a string", "int": "a number", "bool": "true or false", "list": "a list"}
        raise PrincipleError(f"{key} must be {names[kind.__name__]}")
    return value


def _refuse_the_rest(table: Mapping[str, object]) -> None:
    if table:
        raise PrincipleError(f"{next(iter(table))} is not a field of a principle")


def _literal(value: object) -> str:
    """JSON's strings, booleans and arrays are also TOML's. Programs read better unescaped."""
    is_program = isinstance(value, str) and value.endswith("\n") and "'''" not in value
    if is_program and str(value).replace("\n", "").isprintable():
        return f"'''\n{value}'''"
    return json.dumps(value, ensure_ascii=False)
