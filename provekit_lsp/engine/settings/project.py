"""A project's settings, from provekit.toml or pyproject.toml's [tool.provekit].

A cloned repository is untrusted, so nothing here can run code, reach a network or name a place
to write to.
"""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from provekit_lsp.engine.settings.reading import Table, parse_toml, read_text, suggestion
from provekit_lsp.engine.settings.user import USER_KEYS
from provekit_lsp.errors import SettingsError
from provekit_lsp.ir.doubts import MODEL, MODEL_KEY
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.results.reports import Severity
from provekit_lsp.rules.principles.principle import PrincipleError
from provekit_lsp.rules.principles.registry import Registry, load_registry

SETTINGS_FILE = "provekit.toml"
_PYPROJECT = "pyproject.toml"
_OUR_TABLE = re.compile(rb"^[ \t]*(\[+[ \t]*)?tool[ \t]*\.[ \t]*[\"']?provekit\b", re.MULTILINE)
_KEYS = ("version", "exclude", "effort", "timeout", "rules", "principles", "outside")
_NO_PRINCIPLES = Registry()
_LEVELS = {
    "error": Severity.ERROR,
    "warning": Severity.WARNING,
    "information": Severity.INFORMATION,
    "off": Severity.NONE,
}


@dataclass(frozen=True)
class Settings:
    """`effort` scales the solver's and the search's budgets. `timeout` is seconds a function."""

    exclude: tuple[str, ...] = ()
    effort: float = 1.0
    timeout: float = 30.0
    severities: tuple[tuple[str, Severity], ...] = ()
    principles_enabled: tuple[str, ...] = ()
    principles_disabled: tuple[str, ...] = ()
    registry: Registry = _NO_PRINCIPLES
    outside: tuple[tuple[str, str], ...] = ()


def load_settings(root: Path) -> Settings:
    file = settings_file(root)
    try:
        registry = load_registry(root)
    except PrincipleError as error:
        raise SettingsError(str(error)) from None
    return (
        Settings(registry=registry)
        if file is None
        else _parse(file, read_text(file) or b"", registry)
    )


def has_settings(folder: Path) -> bool:
    return settings_file(folder) is not None


def settings_file(folder: Path) -> Path | None:
    """The file that holds a folder's settings. A pyproject.toml without ours is never parsed."""
    if os.path.isfile(folder / SETTINGS_FILE):
        return folder / SETTINGS_FILE
    try:
        text = read_text(folder / _PYPROJECT)
    except SettingsError:
        return None
    return folder / _PYPROJECT if text and _OUR_TABLE.search(text) else None


@lru_cache(maxsize=32)
def _parse(file: Path, text: bytes, registry: Registry) -> Settings:
    table = Table(parse_toml(file, text), str(file))
    if file.name == _PYPROJECT or list(table.values) == ["tool"]:
        table = table.table("tool").table("provekit")
    table.check_version()
    for key in table.values:
        if key in USER_KEYS:
            table.refuse(
                key, "can only be set by the user: in their config file, a flag or the environment."
            )
    table.allow_only(_KEYS)
    principles = table.table("principles")
    principles.allow_only(("enable", "disable"))
    return Settings(
        exclude=table.texts("exclude"),
        effort=table.number("effort", Settings.effort, 0.01, 100),
        timeout=table.number("timeout", Settings.timeout, 0.1, 3600),
        severities=_severities(table.table("rules"), registry),
        principles_enabled=_principle_ids(principles, "enable", registry),
        principles_disabled=_principle_ids(principles, "disable", registry),
        registry=registry,
        outside=_models(table.table("outside")),
    )


def _models(table: Table) -> tuple[tuple[str, str], ...]:
    for key in table.values:
        if not MODEL_KEY.fullmatch(key):
            table.refuse(key, 'must be a dotted name in quotes, such as "crm.find_customer()".')
        if not (table.text(key) and MODEL.fullmatch(table.text(key))):
            table.refuse(key, "must start with optional, rows, count or present, or name a class.")
    return tuple((key, table.text(key)) for key in sorted(table.values))


def _principle_ids(table: Table, key: str, registry: Registry) -> tuple[str, ...]:
    for name in table.texts(key):
        if name not in registry.taken:
            table.refuse(
                key, f"names `{name}`, which is no principle. {suggestion(name, registry.taken)}"
            )
    return table.texts(key)


def _severities(rules: Table, registry: Registry) -> tuple[tuple[str, Severity], ...]:
    rules.allow_only([*(rule.value for rule in Rule), *registry.taken], "rule")
    return tuple((rule, _LEVELS[rules.choice(rule, _LEVELS)]) for rule in sorted(rules.values))
