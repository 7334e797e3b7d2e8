"""Tree queries over TypeScript and JavaScript."""

from tree_sitter import Node

from provekit_lsp.ir.source import Edit
from provekit_lsp.languages.frontend.trees import Trees
from provekit_lsp.languages.queries import Queries
from provekit_lsp.languages.tree_queries import TreeQueries, insert
from provekit_lsp.languages.typescript.frontend.parsing import dialect_of, trees_of

_STATEMENT_LISTS = frozenset({"program", "statement_block", "switch_case", "switch_default"})


def create() -> Queries:
    return TypeScriptQueries()


class TypeScriptQueries(TreeQueries):
    functions = frozenset(
        {
            "arrow_function",
            "function_declaration",
            "function_expression",
            "generator_function",
            "generator_function_declaration",
            "method_definition",
        }
    )

    def trees(self, path: str) -> Trees:
        return trees_of(dialect_of(path))

    def before_statement(self, text: bytes, node: Node, call: str) -> tuple[Edit, ...]:
        if node.type == "statement_block":
            return (insert(node.start_byte + 1, f"{call};"),)
        if not node.type.endswith(("_statement", "_declaration", "program")):
            return ()
        if node.parent is None or node.parent.type in _STATEMENT_LISTS:
            return (insert(node.start_byte, f";{call};"),)
        return insert(node.start_byte, f"{{{call};"), insert(node.end_byte, "}")
