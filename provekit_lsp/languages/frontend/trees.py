"""Syntax trees, re-parsed only where a file has changed."""

from collections.abc import Iterator

from tree_sitter import Language, Node, Parser, Tree

from provekit_lsp.ir.source import Span
from provekit_lsp.languages.frontend.memo import Recent

_KEPT_BYTES = 1_000_000
"""A tree takes about 30 times the memory of its text."""


class Trees:
    """The latest tree of each recently read file, for one grammar."""

    def __init__(self, grammar: Language) -> None:
        self.grammar = grammar
        self._latest: Recent[str, tuple[bytes, Tree]] = Recent(_KEPT_BYTES)

    def parse(self, path: str, text: bytes) -> Tree:
        """The tree of `text`. The path only says which earlier tree is worth starting from."""
        latest = self._latest.get(path)
        if latest is not None and latest[0] == text:
            return latest[1]
        parser = Parser(self.grammar)
        tree = None
        if latest is not None and not latest[1].root_node.has_error:
            tree = parser.parse(text, _edited(latest[1], latest[0], text))
        # Error recovery depends on the earlier tree, and a result must not depend on history.
        if tree is None or tree.root_node.has_error:
            tree = parser.parse(text)
        self._latest.put(path, (text, tree), len(text) + 1)
        return tree


def span_of(node: Node) -> Span:
    return Span(node.start_byte, node.end_byte)


def text_of(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def syntax_errors(root: Node) -> Iterator[Node]:
    """The outermost nodes that the grammar rejected or had to make up, in source order."""
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        faulty = [] if node.is_error else [child for child in node.children if child.has_error]
        if not faulty:
            yield node
        pending.extend(reversed(faulty))


def changed_part(old: bytes, new: bytes) -> tuple[int, int, int]:
    """Where two texts begin to differ, and where they stop in the old and in the new one."""
    start = _common_prefix(old, new)
    kept = _common_prefix(old[start:][::-1], new[start:][::-1])
    return start, len(old) - kept, len(new) - kept


def _edited(tree: Tree, old: bytes, new: bytes) -> Tree:
    start, old_end, new_end = changed_part(old, new)
    edited = tree.copy()
    edited.edit(
        start, old_end, new_end, _point(old, start), _point(old, old_end), _point(new, new_end)
    )
    return edited


def _common_prefix(a: bytes, b: bytes) -> int:
    low, high = 0, min(len(a), len(b))
    while low < high:
        middle = (low + high + 1) // 2
        if a[low:middle] == b[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def _point(text: bytes, offset: int) -> tuple[int, int]:
    return text.count(b"\n", 0, offset), offset - text.rfind(b"\n", 0, offset) - 1
