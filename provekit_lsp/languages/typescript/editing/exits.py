"""Finds the guards around a statement."""

from tree_sitter import Node

from provekit_lsp.languages.frontend.trees import span_of
from provekit_lsp.languages.guarding import Guard, Guarded
from provekit_lsp.languages.typescript.editing.document import (
    Document,
    ancestors,
    function_around,
    one_line,
)
from provekit_lsp.languages.typescript.frontend.nodes import field, parts

_LEAVES = ("return_statement", "throw_statement", "continue_statement")


def guarded(document: Document, statement: Node) -> Guarded:
    function = function_around(statement)
    before: list[Guard] = []
    for node in ancestors(statement):
        if node == function:
            break
        if node.type == "if_statement" and node != statement:
            before.append(Guard(span_of(node), span_of(_test_of(node))))
        before += [_guard(it) for it in reversed(_beside(node)) if it.end_byte <= node.start_byte]
    after = [_guard(each) for each in _beside(statement) if each.start_byte >= statement.end_byte]
    start = function.start_byte if function else 0
    return Guarded(document.text, start, span_of(statement), before, after)


def _beside(node: Node) -> list[Node]:
    if node.parent is None or node.parent.type != "statement_block":
        return []
    return [each for each in parts(node.parent) if each.type == "if_statement"]


def _guard(node: Node) -> Guard:
    then = field(node, "consequence")
    body = parts(then) if then.type == "statement_block" else [then]
    is_exit = len(body) == 1 and body[0].type in _LEAVES
    leaves = one_line(body[0]) if is_exit and not node.child_by_field_name("alternative") else ""
    return Guard(span_of(node), span_of(_test_of(node)), leaves.removesuffix(";"))


def _test_of(node: Node) -> Node:
    condition = field(node, "condition")
    return next(iter(parts(condition)), condition)
