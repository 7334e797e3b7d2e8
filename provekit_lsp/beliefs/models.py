"""What libraries give in everyday use, which their declarations do not say."""

import tomllib
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

from provekit_lsp.ir.doubts import MODEL


@dataclass(frozen=True, slots=True)
class Model:
    """`gives` is `item`, `same`, `argument` or the name of a class with the holder's items."""

    quality: str
    gives: str
    of_argument: bool


class Models:
    def __init__(self, entries: dict[str, str]) -> None:
        found = ((key, MODEL.fullmatch(text)) for key, text in entries.items())
        self._models = {k: Model(it[1] or "", it[2] or "", bool(it[3])) for k, it in found if it}

    def find(self, names: list[str], count: int | None) -> Model | None:
        """`count` is that of a call's arguments."""
        endings = ("",) if count is None else (f"({count})", "()")
        keys = (name + ending for name in names for ending in endings)
        return next(filter(None, map(self._models.get, keys)), None)


def built_in(language: str) -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath(f"{language}.toml").read_text("utf-8"))


@lru_cache(maxsize=8)
def models_for(language: str, own: tuple[tuple[str, str], ...]) -> Models:
    return Models(built_in(language) | dict(own))
