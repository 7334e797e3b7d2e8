"""All that lowering may learn from outside the text of its unit.

Every question goes through one function, so that a lowered unit can be kept for as long as the
answers stay the same.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Literal, TypeAlias, cast

from provekit_lsp.ir.code import Parameter
from provekit_lsp.ir.types import Type

Topic: TypeAlias = Literal["type", "typeof", "qualified", "package", "inherited", "locals"]
Question: TypeAlias = tuple[Topic, str, str, Hashable]
"""A topic, the namespace that asks, a name, and anything else that the topic needs."""


@dataclass(frozen=True, slots=True)
class Surroundings:
    ask: Callable[[Question], object]
    namespace: str = ""

    def named(self, name: str, arguments: tuple[Type, ...], room: int) -> Type:
        return cast(Type, self.ask(("type", self.namespace, name, arguments)))

    def of_value(self, name: str) -> Type:
        return cast(Type, self.ask(("typeof", self.namespace, name, ())))

    def qualified(self, name: str) -> str:
        if not self.namespace:
            return name
        return cast(str, self.ask(("qualified", self.namespace, name, ())))

    def package(self, name: str) -> str | None:
        """The dotted import that a name stands for: "" if the file defines it, None if nothing."""
        return cast(str | None, self.ask(("package", self.namespace, name, ())))

    def inherited_parameters(self, cls: str) -> tuple[Parameter, ...] | None:
        """What the constructor of a class's base takes, or None if that cannot be told."""
        return cast(tuple[Parameter, ...] | None, self.ask(("inherited", "", cls, ())))

    def module_locals(self) -> tuple[str, ...]:
        """The variables of the module that none of its functions can change."""
        return cast(tuple[str, ...], self.ask(("locals", "", "", ())))
