"""Reading a TOML table strictly, with messages that say what to change."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NoReturn

from provekit_lsp.engine.files.decoding import Unreadable, normalize
from provekit_lsp.errors import SettingsError

VERSION = 1


def parse_toml(file: Path, text: bytes) -> dict[str, Any]:
    import tomllib  # Most folders have no settings, and start-up time counts.

    try:
        return tomllib.loads(text.decode())
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{file}: not valid TOML: {error}") from None


def read_text(file: Path) -> bytes | None:
    """A settings file's text, or None if there is none."""
    try:
        return normalize(file.name, file.read_bytes()) if file.is_file() else None
    except OSError as error:
        raise SettingsError(f"{file}: cannot be read: {error.strerror}") from None
    except Unreadable as error:
        raise SettingsError(f"{file}: cannot be read: {error}") from None


def suggestion(word: str, known: Collection[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word.lower().replace("_", "-"), known, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(sorted(known))}."


class Table:
    """Typed access to settings. `origin` is the file or other source that messages name."""

    def __init__(self, values: Mapping[str, object], origin: str, prefix: str = "") -> None:
        self.values = values
        self._origin = origin
        self._prefix = prefix

    def refuse(self, key: str, problem: str) -> NoReturn:
        raise SettingsError(f"{self._origin}: `{self._prefix}{key}` {problem}")

    def check_version(self) -> None:
        version = self.number("version", VERSION, 1, 10**6)
        if version > VERSION:
            self.refuse(
                "version", f"is {version:g}, and this ProveKit reads up to {VERSION}. Upgrade it."
            )

    def allow_only(self, known: Collection[str], noun: str = "setting") -> None:
        for key in self.values:
            if key not in known:
                self.refuse(key, f"is not a {noun}. {suggestion(key, known)}")

    def flag(self, key: str, default: bool) -> bool:
        value = self.values.get(key, default)
        if not isinstance(value, bool):
            self.refuse(key, f"must be true or false, not {value!r}.")
        return value

    def number(self, key: str, default: float, least: float, most: float) -> float:
        value = self.values.get(key, default)
        if isinstance(value, bool) or not isinstance(value, int | float):
            self.refuse(key, f"must be a number, not {value!r}.")
        if not least <= value <= most:
            self.refuse(key, f"must be from {least:g} to {most:g}, not {value!r}.")
        return float(value)

    def text(self, key: str) -> str:
        value = self.values.get(key, "")
        if not isinstance(value, str):
            self.refuse(key, f"must be a string, not {value!r}.")
        return value

    def choice(self, key: str, known: Collection[str]) -> str:
        value = self.values[key]
        if not isinstance(value, str) or value not in known:
            self.refuse(key, f"cannot be {value!r}. {suggestion(str(value), known)}")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        value = self.values.get(key, [])
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            self.refuse(key, f'must be a list of strings, such as ["a", "b"], not {value!r}.')
        return tuple(value)

    def table(self, key: str) -> "Table":
        value = self.values.get(key, {})
        if not isinstance(value, Mapping):
            self.refuse(key, f"must be a table, headed [{self._prefix}{key}].")
        return Table(value, self._origin, f"{self._prefix}{key}.")
