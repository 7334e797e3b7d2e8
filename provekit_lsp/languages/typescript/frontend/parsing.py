"""Choose the grammar that fits a file, and parse with it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, TypeAlias

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Tree

from provekit_lsp.languages.frontend.trees import Trees
from provekit_lsp.languages.typescript.frontend.respelling import respelled, without_ampersands

Dialect: TypeAlias = Literal["typescript", "tsx", "javascript"]

_SUFFIX = re.compile(rb"!|\b(?:as|satisfies)\b|(?<!=)>(?=\s*[(`])")
_BEFORE_A_TEMPLATE = re.compile(rb"(?<!=)>(?=\s*`)")
_AFTER_A_TAG = re.compile(rb"[\w$)\]!]\s*(<)")
_LONGEST_TYPE = 4000
_SUFFIXED = ("non_null_expression", "call_expression", "instantiation_expression")
_LOOSE = frozenset(
    f"{kind}_expression"
    for kind in (
        "unary",
        "binary",
        "update",
        "await",
        "yield",
        "ternary",
        "new",
        "as",
        "satisfies",
        "assignment",
        "augmented_assignment",
    )
) | {"arrow_function", "type_assertion"}


def parse(path: str, text: bytes) -> Tree:
    return parse_as(dialect_of(path), text)[0]


def parse_as(dialect: Dialect, text: bytes) -> tuple[Tree, bytes]:
    """A tree with the language's own precedence, and the text that it is the tree of.

    TypeScript's grammar reads `a + b!.c` as `(a + b)!.c`, `!f<T>(x)` as `(!f)<T>(x)` and
    `a || b as T === c` as `(a || b) === c`, and the `<T>` of a tagged template as two comparisons,
    and reports no error. Such a `!`, `<T>` or cast does nothing at run time, so it becomes spaces.
    """
    parser = Parser(grammar(dialect))
    tree = parser.parse(text)
    if dialect != "javascript" and tree.root_node.has_error:
        rejected, text = text, respelled(tree.root_node, text)
        tree = tree if text == rejected else parser.parse(text)
    while tree.root_node.has_error and (mended := without_ampersands(tree.root_node, text)) != text:
        tree, text = parser.parse(mended), mended
    while dialect != "javascript" and (
        misleading := list(_types_of_tags(tree.root_node, text))
        or list(_misleading(tree.root_node, text))
    ):
        blanked = bytearray(text)
        for start, end in misleading:
            blanked[start:end] = re.sub(rb"[^\n]", b" ", text[start:end])
        text = bytes(blanked)
        tree = parser.parse(text)
    return tree, text


@cache
def trees_of(dialect: Dialect) -> Trees:
    """The latest trees of whole files, which every part of the language shares."""
    return Trees(grammar(dialect))


def dialect_of(path: str) -> Dialect:
    """TSX needs a grammar of its own, since `<T>x` is a cast in TypeScript and a tag there."""
    if path.endswith(".tsx"):
        return "tsx"
    return "typescript" if path.endswith((".ts", ".mts", ".cts")) else "javascript"


@cache
def grammar(dialect: Dialect) -> Language:
    if dialect == "javascript":
        return Language(tree_sitter_javascript.language())
    if dialect == "tsx":
        return Language(tree_sitter_typescript.language_tsx())
    return Language(tree_sitter_typescript.language_typescript())


def _types_of_tags(root: Node, text: bytes) -> Iterator[tuple[int, int]]:
    """As for the compiler, what can be read as type arguments before a template is read so."""
    parser = Parser(grammar("typescript"))
    for found in _BEFORE_A_TEMPLATE.finditer(text):
        token, end = root.descendant_for_byte_range(*found.span()), found.end()
        if token and token.parent and not (token.is_named or token.parent.type.startswith("jsx")):
            tags = _AFTER_A_TAG.finditer(text, max(end - _LONGEST_TYPE, 0), end)
            for start in reversed([each.start(1) for each in tags]):
                alias = parser.parse(b"type A = B" + text[start:end]).root_node
                # The grammar would take `a && b` for an intersection.
                is_logic = b"&&" in text[start:end] or b"||" in text[start:end]
                if alias.child_count == 1 and not (alias.has_error or is_logic):
                    yield start, end
                    break


def _misleading(root: Node, text: bytes) -> Iterator[tuple[int, int]]:
    for found in _SUFFIX.finditer(text):
        token = root.descendant_for_byte_range(*found.span())
        holder = None if token is None or token.is_named else token.parent
        if holder is not None and holder.type == "type_arguments":
            token, holder = holder, holder.parent
        if token is None or holder is None or (operand := holder.children[0]) == token:
            continue
        if holder.type in _SUFFIXED and operand.type in _LOOSE:
            yield token.byte_range
        elif token.type in ("as", "satisfies") and _is_weaker_than_a_cast(operand):
            yield token.start_byte, holder.end_byte


def _is_weaker_than_a_cast(node: Node) -> bool:
    operator = node.child_by_field_name("operator") if node.type == "binary_expression" else None
    return operator is not None and operator.type[0] in "&|^?=!"
