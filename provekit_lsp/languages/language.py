"""The languages, and how to reach each one's parts without loading the rest."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, TypeVar, cast

from provekit_lsp.languages.frontend.protocol import FrontEnd

if TYPE_CHECKING:
    from provekit_lsp.verifier.execution.semantics import Semantics

T_co = TypeVar("T_co", covariant=True)


class _Part(Protocol[T_co]):
    def create(self) -> T_co: ...


@dataclass(frozen=True, slots=True)
class Language:
    """A folder under `languages/`. Each part is a module of it with a `create()` function."""

    name: str
    suffixes: tuple[str, ...]

    def front_end(self) -> FrontEnd:
        return cast(FrontEnd, self.part("frontend.front_end"))

    def semantics(self) -> Semantics:
        return cast("Semantics", self.part("frontend.semantics"))

    def part(self, module: str) -> object:
        """This process's one instance of a part. Its protocol's module has a typed accessor."""
        return _create(f"{__package__}.{self.name}.{module}")


PYTHON = Language("python", (".py",))
TYPESCRIPT = Language("typescript", (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"))
LANGUAGES = (PYTHON, TYPESCRIPT)


def language_of(path: str) -> Language | None:
    return next((language for language in LANGUAGES if path.endswith(language.suffixes)), None)


@cache
def _create(module: str) -> object:
    return cast(_Part[object], import_module(module)).create()
