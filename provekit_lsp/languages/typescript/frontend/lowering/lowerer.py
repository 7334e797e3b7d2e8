"""Tie the kinds of lowering together."""

from tree_sitter import Node

from provekit_lsp.ir import code
from provekit_lsp.languages.typescript.frontend.lowering.context import Context
from provekit_lsp.languages.typescript.frontend.lowering.expressions import lower_expression
from provekit_lsp.languages.typescript.frontend.lowering.functions import lower_closure
from provekit_lsp.languages.typescript.frontend.lowering.statements import (
    lower_block,
    lower_statement,
)


class Lowerer(Context):
    def expression(self, node: Node) -> code.Expr:
        with self.draft.nesting:
            return lower_expression(self, node)

    def statement(self, node: Node) -> code.Block:
        with self.draft.nesting:
            return lower_statement(self, node)

    def block(self, statements: list[Node]) -> code.Block:
        return lower_block(self, statements)

    def closure(self, node: Node) -> code.Expr:
        with self.draft.nesting:
            return lower_closure(self, node)
