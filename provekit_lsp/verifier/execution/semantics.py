"""What a language must spell out for the executor."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from provekit_lsp.ir import code
from provekit_lsp.ir.printer import Dialect
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.terms import Term
from provekit_lsp.verifier.execution.state.traits import Traits
from provekit_lsp.verifier.execution.state.values import NONE, UNDEFINED, Case, Value

if TYPE_CHECKING:
    from provekit_lsp.verifier.execution.library import Library
    from provekit_lsp.verifier.execution.machine import Machine
    from provekit_lsp.verifier.execution.state.arguments import Arguments


class Semantics(ABC):
    """The meaning of a language's operators. Every operand here is already evaluated."""

    dialect: Dialect
    library: Library
    traits: Traits

    @property
    def nothing(self) -> Value:
        """What a function gives when it returns no value."""
        return UNDEFINED if self.traits.has_undefined else NONE

    @abstractmethod
    def truth(self, m: Machine, case: Case) -> Term: ...

    @abstractmethod
    def operator(self, m: Machine, node: code.Operator, operands: list[Value]) -> Value: ...

    @abstractmethod
    def attribute(self, m: Machine, node: code.Attribute, target: Case, called: bool) -> Value:
        """Read from anything but an instance, a class or a module. The target is present."""

    @abstractmethod
    def set_attribute(self, m: Machine, name: str, target: Case, value: Value | None) -> None:
        """Write to anything but an instance, a class or a module. No value means deletion."""

    @abstractmethod
    def index(self, m: Machine, node: code.Index, target: Case, key: Value) -> Value: ...

    @abstractmethod
    def set_index(
        self, m: Machine, node: code.Index, target: Case, key: Value, value: Value | None
    ) -> None: ...

    @abstractmethod
    def entries(self, m: Machine, entries: list[tuple[Value | None, Value]]) -> Value:
        """A display of keys and values. An entry without a key is spread."""

    @abstractmethod
    def to_text(self, m: Machine, case: Case) -> Term: ...

    @abstractmethod
    def native(self, m: Machine, name: str, arguments: Arguments) -> Value | None:
        """Call a built-in that inspects types, which no library model can do. None if it is not."""

    def check_key(self, m: Machine, key: Case) -> None:  # noqa: B027
        """A value is used as the key of a map or set. In most languages any value can be."""

    def is_undefined(self, name: str) -> bool:
        """Whether an outside name is neither imported nor built in."""
        return False

    @abstractmethod
    def catches(self, handler: tuple[str, ...], exception: str) -> bool | None:
        """None when it cannot be told."""

    @abstractmethod
    def length(self, of: code.Expr) -> code.Expr: ...

    @abstractmethod
    def presence(self, of: code.Expr) -> code.Expr: ...


def comparison(left: code.Expr, name: str, right: code.Expr | int) -> code.Expr:
    other = code.Const(right) if isinstance(right, int) else right
    return code.Operator(name, (left, other), NO_SITE)
