"""Finds the guards around a statement."""

import ast

from provekit_lsp.ir.source import Span
from provekit_lsp.languages.guarding import Guard, Guarded
from provekit_lsp.languages.python.editing.document import Document
from provekit_lsp.languages.python.frontend.reading.parsing import Def

_LEAVES = ast.Return | ast.Raise | ast.Continue


def guarded(document: Document, statement: ast.stmt) -> Guarded:
    before: list[ast.If] = []
    start = 0
    for node in document.ancestors(statement):
        if isinstance(node, Def):
            start = document.span(node).start
            break
        if isinstance(node, ast.If) and node is not statement:
            before.append(node)
        if isinstance(node, ast.stmt):
            block = _block_of(document, node)
            before += [it for it in reversed(block[: block.index(node)]) if isinstance(it, ast.If)]
    block = _block_of(document, statement)
    after = [each for each in block[block.index(statement) + 1 :] if isinstance(each, ast.If)]
    return Guarded(
        document.text,
        start,
        Span(document.start_of(statement), document.span(statement).end),
        [_guard(document, each, statement) for each in before],
        [_guard(document, each, statement) for each in after],
    )


def _block_of(document: Document, node: ast.stmt) -> list[ast.stmt]:
    blocks = (getattr(document.parent(node), name, []) for name in ("body", "orelse", "finalbody"))
    return next((each for each in blocks if node in each), [node])


def _guard(document: Document, node: ast.If, guarding: ast.stmt) -> Guard:
    leaves = ""
    is_exit = len(node.body) == 1 and isinstance(node.body[0], _LEAVES) and not node.orelse
    if is_exit and node not in document.ancestors(guarding):
        span = document.span(node.body[0])
        written = document.text[span.start : span.end].decode()
        leaves = ast.unparse(node.body[0]) if "\n" in written else written
    return Guard(document.span(node), document.span(node.test), leaves)
