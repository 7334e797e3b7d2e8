"""What every language's `Queries` does in the same way."""

from abc import ABC, abstractmethod
from functools import lru_cache

import tree_sitter
from tree_sitter import Language, Node, Query, QueryCursor

from provekit_lsp.ir.source import Edit, Span
from provekit_lsp.languages.frontend.trees import Trees, span_of, text_of
from provekit_lsp.languages.queries import Capture, Match, QueryError

_EXPRESSION = "[(expression) (primary_expression)] @it"


class TreeQueries(ABC):
    functions: frozenset[str]
    """The kinds of node that have a scope of their own."""

    @abstractmethod
    def trees(self, path: str) -> Trees: ...

    @abstractmethod
    def before_statement(self, text: bytes, node: Node, call: str) -> tuple[Edit, ...]:
        """Insertions that run `call` before a statement or block, and none for other nodes."""

    def matches(
        self, path: str, text: bytes, query: str, within: Span | None = None
    ) -> list[Match]:
        cursor = QueryCursor(_compile(self.trees(path).grammar, query))
        if within is not None:
            cursor.set_byte_range(within.start, within.end)
        return [
            {name: self._capture(nodes[0]) for name, nodes in captures.items()}
            for _, captures in cursor.matches(self._root(path, text))
        ]

    def parses(self, path: str, text: bytes) -> bool:
        return not self._root(path, text).has_error

    def tree(self, path: str, text: bytes, at: Span) -> str:
        return str(self._node(path, text, at))

    def mark(self, path: str, text: bytes, at: Span, name: str, argument: str) -> tuple[Edit, ...]:
        if any(match["it"].span == at for match in self.matches(path, text, _EXPRESSION, at)):
            # In `return(x)`, the name would run into the keyword.
            gap = " " if text[at.start - 1 : at.start].isalpha() else ""
            return insert(at.start, f"{gap}{name}(({argument}), ("), insert(at.end, "))")
        node = self._node(path, text, at)
        while node.parent is not None and span_of(node.parent) == at:
            node = node.parent
        return self.before_statement(text, node, f"{name}(({argument}))")

    def _root(self, path: str, text: bytes) -> Node:
        return self.trees(path).parse(path, text).root_node

    def _node(self, path: str, text: bytes, at: Span) -> Node:
        root = self._root(path, text)
        return root.named_descendant_for_byte_range(at.start, at.end) or root

    def _capture(self, node: Node) -> Capture:
        scopes, around = [], node.parent
        while around is not None:
            if around.type in self.functions:
                scopes.append(span_of(around))
            around = around.parent
        return Capture(span_of(node), text_of(node), tuple(scopes))


def insert(offset: int, text: str) -> Edit:
    return Edit(Span(offset, offset), text)


@lru_cache(maxsize=256)
def _compile(grammar: Language, query: str) -> Query:
    try:
        return Query(grammar, query)
    except tree_sitter.QueryError as error:
        raise QueryError(str(error)) from None
