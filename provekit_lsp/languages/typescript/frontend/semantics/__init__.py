"""What JavaScript's operators mean, and when they fail."""

from __future__ import annotations

from pathlib import Path

from provekit_lsp.ir import code
from provekit_lsp.ir.printer import Dialect
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.terms import Term
from provekit_lsp.languages.language import TYPESCRIPT
from provekit_lsp.languages.typescript.frontend.semantics import (
    arithmetic,
    coercions,
    comparisons,
    natives,
    properties,
)
from provekit_lsp.verifier.execution.library import Library
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.semantics import Semantics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments
from provekit_lsp.verifier.execution.state.traits import Traits
from provekit_lsp.verifier.execution.state.values import Case, Value

_PURE = (
    *(f"{name}." for name in ("Math", "Number", "String", "Boolean", "BigInt", "Symbol", "JSON")),
    *(f"{name}." for name in ("console", "path", "RegExp", "Error", "TypeError", "RangeError")),
    *(f"{name}." for name in ("parseInt", "parseFloat", "isNaN", "isFinite", "structuredClone")),
    *(f"{name}." for name in ("encodeURIComponent", "decodeURIComponent", "encodeURI", "Date")),
    *(
        f"Object.{name}."
        for name in ("keys", "values", "entries", "is", "hasOwn", "getPrototypeOf")
    ),
    *("Object.prototype.", "Object.fromEntries.", "ArrayBuffer.isView.", "Buffer.isBuffer."),
)
_TOTAL = (
    *(f"console.{name}." for name in ("log", "info", "warn", "error", "debug", "trace")),
    *(f"{name}." for name in ("Error", "TypeError", "RangeError", "Symbol", "Date.now")),
    *("Math.", "ArrayBuffer.isView.", "Buffer.isBuffer."),
)
_WORDS = {
    "None": "null",
    "True": "true",
    "False": "false",
    "absent": "null or undefined",
    "not": "!",
    "and": "&&",
    "or": "||",
    "spread": "...",
    "super()": "super",
    "nan": "NaN",
    "inf": "Infinity",
    "re.Pattern": "RegExp",
    "a list": "an array",
    "a sequence": "an array",
    "a dict": "a Map",
    "a set": "a Set",
    "a bool": "a boolean",
    "an int": "a whole number",
}


def create() -> Semantics:
    return JavaScriptSemantics()


class JavaScriptSemantics(Semantics):
    dialect = Dialect(_WORDS, "{0} ? {1} : {2}")
    library = Library(
        TYPESCRIPT.front_end().open,
        TYPESCRIPT.suffixes[0],
        Path(__file__).parent.parent / "library",
        _PURE,
        _TOTAL,
    )
    traits = Traits(
        receiver="this",
        equal="===",
        unequal="!==",
        attribute_error="TypeError",
        longest=2**30,
        has_undefined=True,
        strict_arity=False,
        one_number_type=True,
        immutable_tuples=False,
        utf16=True,
        value_before_target=False,
        early_defaults=False,
        unbound_variables=False,
        binds_methods=False,
        multiple_inheritance=False,
        throws_anything=True,
        iterates_entries=True,
        maps_grow_in_loops=True,
    )

    def truth(self, m: Machine, case: Case) -> Term:
        return coercions.truth(m, case)

    def operator(self, m: Machine, node: code.Operator, operands: list[Value]) -> Value:
        if node.name in comparisons.NAMES:
            return comparisons.apply(m, node, operands)
        if node.name == "void":
            return v.UNDEFINED
        return arithmetic.apply(m, node, operands)

    def attribute(self, m: Machine, node: code.Attribute, target: Case, called: bool) -> Value:
        return properties.read_named(m, target, node.name, called)

    def set_attribute(self, m: Machine, name: str, target: Case, value: Value | None) -> None:
        properties.write(m, target, m.memory.constant(name), value)

    def index(self, m: Machine, node: code.Index, target: Case, key: Value) -> Value:
        return m.dispatch(key, lambda case: properties.read(m, target, case))

    def set_index(
        self, m: Machine, node: code.Index, target: Case, key: Value, value: Value | None
    ) -> None:
        properties.write(m, target, key, value)

    def entries(self, m: Machine, entries: list[tuple[Value | None, Value]]) -> Value:
        return properties.literal(m, entries).value

    def to_text(self, m: Machine, case: Case) -> Term:
        return coercions.to_text(m, case)

    def native(self, m: Machine, name: str, arguments: Arguments) -> Value | None:
        return natives.call(m, name, arguments)

    def catches(self, handler: tuple[str, ...], exception: str) -> bool | None:
        """A handler takes everything. Only `@throws` names classes."""
        return not handler or exception in handler

    def length(self, of: code.Expr) -> code.Expr:
        return code.Attribute(of, "length", NO_SITE)

    def presence(self, of: code.Expr) -> code.Expr:
        return code.Operator("!=", (of, code.Const(None)), NO_SITE)
