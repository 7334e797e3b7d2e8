"""All that lowering may know about the world outside one function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias, cast

from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic, Type

Topic: TypeAlias = Literal[
    "type",
    "external",
    "exceptions",
    "positions",
    "defined",
    "in class",
    "protocol",
    "field clues",
    "expected",
    "inherited",
]
Question: TypeAlias = tuple[Topic, str, str, str]
"""A topic, the file and the class in which it is asked, and the text that it is about."""


@dataclass(frozen=True, slots=True)
class Inherited:
    """The contracts of a base's method: each one's kind and text, and whether it is opaque.

    `names` are those in them that the base's module defines.
    """

    path: str
    parameters: tuple[str, ...]
    conditions: tuple[tuple[str, str, bool], ...]
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Context:
    """A lowered function is reused for as long as its questions get the same answers."""

    path: str
    class_name: str
    ask: Callable[[Question], object]
    calls_to_follow: int = 2

    @property
    def owner(self) -> Ref | None:
        return Ref(self.path, self.class_name) if self.class_name else None

    def type_of(self, annotation: str) -> Type:
        return cast(Type, self._about("type", annotation))

    def external(self, name: str) -> str:
        """The real dotted name of something from outside the project, and otherwise ""."""
        return cast(str, self._about("external", name)) if name else ""

    def exceptions(self, name: str) -> tuple[str, ...]:
        """The classes that a name stands for in a handler, with "?" for one that is not known."""
        return cast(tuple[str, ...], self._about("exceptions", name))

    def positions(self, name: str) -> tuple[str, ...]:
        """The attributes that a class pattern matches by position."""
        return cast(tuple[str, ...], self._about("positions", name))

    def is_defined(self, name: str) -> bool:
        return cast(bool, self._about("defined", name))

    def is_in_class(self, name: str) -> bool:
        return bool(self.class_name) and cast(bool, self._about("in class", name))

    def is_in_protocol(self) -> bool:
        return bool(self.class_name) and cast(bool, self._about("protocol", ""))

    def field_clues(self, name: str) -> tuple[tuple[str, str], ...]:
        """What the methods of the class show about the type of a field."""
        return cast(tuple[tuple[str, str], ...], self._about("field clues", name))

    def inherited(self, method: str) -> tuple[Inherited, ...]:
        found = self._about("inherited", method) if self.class_name else ()
        return cast(tuple[Inherited, ...], found)

    def expected_by(self, call: str) -> Type:
        """The type of a parameter in the project. `call` is a callee, then a position or a name."""
        if not self.calls_to_follow:
            return Basic.ANY
        return cast(Type, self._about("expected", f"{call} {self.calls_to_follow - 1}"))

    def _about(self, topic: Topic, text: str) -> object:
        return self.ask((topic, self.path, self.class_name, text))
