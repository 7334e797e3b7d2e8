"""Tree queries over Python."""

from tree_sitter import Node

from provekit_lsp.ir.source import Edit
from provekit_lsp.languages.frontend.trees import Trees
from provekit_lsp.languages.python.frontend.reading.parsing import TREES
from provekit_lsp.languages.queries import Queries
from provekit_lsp.languages.tree_queries import TreeQueries, insert


def create() -> Queries:
    return PythonQueries()


class PythonQueries(TreeQueries):
    functions = frozenset({"function_definition", "lambda"})

    def trees(self, path: str) -> Trees:
        return TREES

    def before_statement(self, text: bytes, node: Node, call: str) -> tuple[Edit, ...]:
        if not node.type.endswith(("_statement", "block", "module")):
            return ()
        start = node.start_byte
        lead = text[text.rfind(b"\n", 0, start) + 1 : start]
        return (insert(start, f"{call}; " if lead.strip() else f"{call}\n{lead.decode()}"),)
