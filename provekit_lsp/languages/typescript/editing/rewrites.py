"""Repairs that change the failing expression itself."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Edit, Span
from provekit_lsp.languages.editing import Failure, FixKind, Repair
from provekit_lsp.languages.frontend.trees import span_of, text_of
from provekit_lsp.languages.typescript.editing import conditions
from provekit_lsp.languages.typescript.editing.document import (
    Document,
    ancestors,
    function_around,
    insertion,
    one_line,
)
from provekit_lsp.languages.typescript.editing.hazards import missing_values
from provekit_lsp.languages.typescript.editing.neutral import neutral_result
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.nodes import arguments_of, bare, field, parts

_LINKS = (*nodes.ACCESSES, "call_expression", "non_null_expression")
_GIVE_TEXT = ("toUpperCase", "toLowerCase", "trim", "toString", "join", "replace", "toFixed")
_GIVE_LISTS = ("map", "filter", "split", "flatMap")
_TAKE_ANYTHING = (
    "variable_declarator",
    "return_statement",
    "arrow_function",
    "arguments",
    "pair",
    "array",
    "template_substitution",
    "expression_statement",
    "parenthesized_expression",
    "assignment_expression",
    "jsx_expression",
)
_RECORDS = (
    "pair",
    "shorthand_property_identifier",
    "array",
    "template_substitution",
    "jsx_expression",
)
_SEEDS = {
    "+": "0",
    "*": "1",
    "Math.max": "-Infinity",
    "Math.min": "Infinity",
    "||": "false",
    "&&": "true",
}


def rewrites(document: Document, node: Node, failure: Failure) -> Iterator[Repair]:
    match failure.rule:
        case Rule.FALSY_DEFAULT:
            yield from _absence_test(node)
        case Rule.DIVISION_BY_ZERO if node.type == "binary_expression":
            yield from _share_of_nothing(node)
        case Rule.EMPTY_SEQUENCE:
            yield from _seed(node)
        case Rule.NULL_DEREFERENCE if node.type in _LINKS:
            yield from _unset_list(document, node)
            yield from _optional_chain(document, node)
        case Rule.NULL_DEREFERENCE | Rule.INDEX_OUT_OF_RANGE | Rule.MISSING_KEY:
            yield from _default(node, failure.rule)


def _absence_test(node: Node) -> Iterator[Repair]:
    """The mark may be on the `||`, on the test, or on the value that is tested."""
    for each in (node, _around(node)):
        operator = each.child_by_field_name("operator")
        if operator is not None and operator.type in ("||", "||="):
            new = operator.type.replace("|", "?")
            edits = (*_set_apart(each), Edit(span_of(operator), new))
            yield Repair(FixKind.ABSENCE_TEST, f"Use {new} in place of {operator.type}", edits)
            return
        if operator is not None and operator.type == "!":
            yield _compared(each, field(each, "argument"), "==")
            return
    tested = node.child_by_field_name("condition") if node.type == "ternary_expression" else node
    if tested is not None and bare(tested).type in (*nodes.ACCESSES, "identifier"):
        yield _compared(tested, tested, "!=")


def _compared(test: Node, value: Node, operator: str) -> Repair:
    new = f"{conditions.operand(value)} {operator} null"
    return Repair(FixKind.ABSENCE_TEST, f"Test {new} instead", (Edit(span_of(test), new),))


def _set_apart(default: Node) -> Iterator[Edit]:
    """`??` may not stand beside `||` or `&&` without parentheses."""
    neighbours = [each for each in parts(default) if _is_logical(each)]
    if default.type == "binary_expression":
        for each in [*neighbours, *([default] if _is_logical(default.parent) else [])]:
            yield from (insertion(each.start_byte, "("), insertion(each.end_byte, ")"))


def _is_logical(node: Node | None) -> bool:
    if node is None or node.type != "binary_expression":
        return False
    return field(node, "operator").type in ("&&", "||")


def _share_of_nothing(division: Node) -> Iterator[Repair]:
    """For one figure among several. A function that returns the quotient gets a guard instead."""
    divisor = nodes.dotted(field(division, "right"))
    if divisor and _is_one_figure(division):
        text = f"{divisor} === 0 ? 0 : {text_of(division)}"
        is_bare = division.parent is not None and division.parent.type in _TAKE_ANYTHING
        edit = Edit(span_of(division), text if is_bare else f"({text})")
        yield Repair(FixKind.SEED, f"Use 0 for {one_line(division)} when {divisor} is 0", (edit,))


def _is_one_figure(value: Node) -> bool:
    """Whether a value only fills a place in a record or a text, itself or under a name."""

    def is_in_record(part: Node) -> bool:
        return any(each.type in _RECORDS for each in ancestors(part))

    named = next((each for each in ancestors(value) if each.type == "variable_declarator"), None)
    function = function_around(value)
    if is_in_record(value) or named is None or function is None:
        return is_in_record(value)
    name = field(named, "name")
    uses = [it for it in nodes.descendants(function) if it.text == name.text and it != name]
    return bool(uses) and all(map(is_in_record, uses))


def _unset_list(document: Document, link: Node) -> Iterator[Repair]:
    """A variable that holds a list may be left out. Any other is better missed at once."""
    if re.fullmatch(r"process\.env\.\w+!?\.split", text_of(link)):
        variable = text_of(holder := parts(link)[0]).removesuffix("!")
        edit = Edit(span_of(holder), f"({variable} ?? {document.style.string('')})")
        yield Repair(FixKind.SEED, f"Treat an unset {variable} as empty", (edit,))


def _seed(call: Node) -> Iterator[Repair]:
    arguments = arguments_of(call)
    if len(arguments) != 1 or bare(arguments[0]).type not in nodes.FUNCTION_VALUES:
        return
    result = field(bare(arguments[0]), "body")
    while result.type in ("statement_block", "return_statement") and parts(result):
        result = parts(result)[-1]
    result = bare(result)
    operator = result.child_by_field_name("operator")
    callee = nodes.spoken(parts(result)[0]) if result.type == "call_expression" else ""
    seed = "[]" if callee.endswith(".concat") else _SEEDS.get(operator.type if operator else callee)
    # Text that is joined with `+` would come to start with "0".
    if seed is not None and not any(
        each.type.endswith("string") for each in nodes.descendants(result)
    ):
        edit = insertion(arguments[0].end_byte, f", {seed}")
        yield Repair(FixKind.SEED, f"Start the reduce from {seed}", (edit,))


def _optional_chain(document: Document, link: Node) -> Iterator[Repair]:
    holder, whole = parts(link)[0], link
    while (outer := whole.parent) is not None and outer.type in _LINKS and parts(outer)[0] == whole:
        whole = outer
    around = whole.parent or whole
    if link.type == "non_null_expression" or (
        around.child_by_field_name("left") == whole and ("assignment" in around.type)
    ):
        return
    # The `!` that promised a value goes, and so does the dot that `?.` replaces.
    start = parts(holder)[0].end_byte if holder.type == "non_null_expression" else holder.end_byte
    dot = nodes.child_of_type(link, ".")
    gap = document.text[holder.end_byte : dot.start_byte].decode() if dot else ""
    chained = Edit(Span(start, dot.end_byte if dot else holder.end_byte), f"{gap}?.")
    missing = nodes.spoken(holder)
    if (fallback := _fallback(document, whole)) is not None:
        edits = (chained, *_defaulted(whole, fallback))
        yield Repair(FixKind.HANDLE, f"Use {fallback} when {missing} is missing", edits)
    elif around.type in _TAKE_ANYTHING and around.type != "template_substitution":
        yield Repair(FixKind.HANDLE, f"Use ?. when {missing} is missing", (chained,))


def _fallback(document: Document, chain: Node) -> str | None:
    last = bare(parts(chain)[0] if chain.type == "call_expression" else chain)
    name = text_of(last.child_by_field_name("property") or last)
    around, function = chain.parent or chain, function_around(chain)
    if name in ("length", "size"):
        return "0"
    if name in _GIVE_TEXT or around.type == "template_substitution":
        return document.style.string("")
    if name in _GIVE_LISTS:
        return "[]"
    if around.type in ("return_statement", "arrow_function") and function is not None:
        value = neutral_result(document, function)
        return None if value in ("", "undefined") else value
    operator = around.child_by_field_name("operator")
    return "0" if operator is not None and operator.type in ("-", "*") else None


def _default(node: Node, rule: Rule) -> Iterator[Repair]:
    for value in missing_values(node, rule)[:1]:
        around = _around(value)
        operator = around.child_by_field_name("operator")
        is_sum = operator is not None and operator.type in ("+", "-", "*", "+=", "-=")
        fallback = "[]" if around.type in ("for_in_statement", "spread_element") else "0" * is_sum
        if fallback and not ("assignment" in around.type and field(around, "left") == value):
            title = f"Use {fallback} when {nodes.spoken(value)} is missing"
            yield Repair(FixKind.HANDLE, title, _defaulted(value, fallback))


def _defaulted(value: Node, fallback: str) -> tuple[Edit, ...]:
    if value.parent is not None and value.parent.type in _TAKE_ANYTHING:
        return (insertion(value.end_byte, f" ?? {fallback}"),)
    return insertion(value.start_byte, "("), insertion(value.end_byte, f" ?? {fallback})")


def _around(node: Node) -> Node:
    around = node.parent or node
    while around.type in nodes.TRANSPARENT and around.parent is not None:
        around = around.parent
    return around
