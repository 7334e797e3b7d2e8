"""Choose the grammar that fits a file, and parse with it."""

from functools import cache
from typing import Literal, TypeAlias

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Parser, Tree

from provekit_lsp.languages.syntax.trees import Trees

Dialect: TypeAlias = Literal["typescript", "tsx", "javascript"]


def parse(path: str, text: bytes) -> Tree:
    return Parser(grammar(dialect_of(path))).parse(text)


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
