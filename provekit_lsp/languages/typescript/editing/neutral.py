"""The value to give when there is nothing to compute."""

from collections.abc import Iterator

from tree_sitter import Node

from provekit_lsp.ir import code, types
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.typescript.editing.document import Document
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.parsing import dialect_of
from provekit_lsp.languages.typescript.frontend.types.idioms import type_of_value

_SCALARS: dict[Type, str] = {Basic.FLOAT: "0", Basic.INT: "0", Basic.BOOL: "false"}


def neutral_result(document: Document, function: Node) -> str | None:
    """What a function could return early: "" for a bare `return`, and None if that is unclear."""
    lowered = document.lowered(function)
    if nodes.member_name(function) == "constructor":
        return None
    if nodes.has_token(function, "*") or not any(_results(function)):
        return ""
    if lowered is None:
        return None
    if lowered.result is not None:
        return neutral(document, lowered.result)
    returns = (
        each for each in walk(lowered.body, into_closures=False) if isinstance(each, code.Return)
    )
    shown = (type_of_value(each.value) for each in returns if each.value is not None)
    # In TypeScript, a new kind of result would change the inferred type under the callers.
    is_typed = dialect_of(document.subject.ref.path) != "javascript"
    otherwise = Basic.ANY if is_typed else Basic.UNDEFINED
    return neutral(document, next((each for each in shown if each is not Basic.ANY), otherwise))


def neutral(document: Document, of: Type) -> str | None:
    options = types.options(of)
    match of:
        case _ if Basic.NONE in options:
            return "null"
        case _ if Basic.UNDEFINED in options:
            return "undefined"
        case Basic.STR:
            return document.style.string("")
        case types.Sequence():
            return "[]"
        case types.Map(kind=kind):
            return "{}" if kind == "object" else "new Map()"
        case types.Set():
            return "new Set()"
    return _SCALARS.get(of)


def renders(function: Node) -> bool:
    return any(each.type.startswith("jsx_") for each in _results(function))


def _results(function: Node) -> Iterator[Node]:
    body = nodes.field(function, "body")
    inside = nodes.descendants(body, skip=nodes.FUNCTIONS)
    returned = (nodes.parts(each) for each in inside if each.type == "return_statement")
    values = [each for parts in returned for each in parts]
    return map(nodes.bare, values if body.type == "statement_block" else [body])
