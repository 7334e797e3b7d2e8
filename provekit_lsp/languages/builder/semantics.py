"""What a language must spell out for the builder."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from provekit_lsp.ir import code
from provekit_lsp.ir.printer import Dialect
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.terms import Term
from provekit_lsp.languages.builder.values import NONE, UNDEFINED, Case, Value
from provekit_lsp.languages.language import Language

if TYPE_CHECKING:
    from provekit_lsp.languages.builder.arguments import Arguments
    from provekit_lsp.languages.builder.library import Library
    from provekit_lsp.languages.builder.machine import Machine


def semantics_of(language: Language) -> Semantics:
    return cast(Semantics, language.part("semantics"))


@dataclass(frozen=True, slots=True, kw_only=True)
class Traits:
    """The choices that a language makes, where the builder knows both ways."""

    receiver: str
    equal: str
    unequal: str
    attribute_error: str
    """What a member of an absent value raises."""
    longest: int
    """Proofs assume that every collection is shorter."""
    has_undefined: bool
    """Whether there is a second absent value, which stands in for whatever is missing."""
    strict_arity: bool
    """Whether calls and unpacking fail on a wrong count."""
    one_number_type: bool
    """Whether whole numbers are floats too."""
    immutable_tuples: bool
    utf16: bool
    value_before_target: bool
    """The order in which an assignment is evaluated."""
    early_defaults: bool
    """Whether a default is made once, when its function is defined."""
    unbound_variables: bool
    """Whether a variable that only a branch sets has no value on other paths."""
    binds_methods: bool
    """Whether a method keeps its receiver when read. If not, any function gets one when called."""
    multiple_inheritance: bool
    throws_anything: bool
    iterates_entries: bool
    """Whether a loop over a map gets its entries, rather than its keys."""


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

    @abstractmethod
    def catches(self, handler: tuple[str, ...], exception: str) -> bool | None:
        """None when it cannot be told."""

    @abstractmethod
    def length(self, of: code.Expr) -> code.Expr: ...

    @abstractmethod
    def presence(self, of: code.Expr) -> code.Expr: ...

    def string_literal(self, text: str) -> str:
        """A string as the units that the language counts and indexes."""
        return text


def comparison(left: code.Expr, name: str, right: code.Expr | int) -> code.Expr:
    other = code.Const(right) if isinstance(right, int) else right
    return code.Operator(name, (left, other), NO_SITE)
