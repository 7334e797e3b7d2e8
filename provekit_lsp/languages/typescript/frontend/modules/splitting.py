"""Cut a file into its top-level statements, so that each can be read and remembered alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from tree_sitter import Node

from provekit_lsp.ir.source import Span
from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.frontend.trees import span_of
from provekit_lsp.languages.typescript.frontend.nodes import field, is_signature, parts
from provekit_lsp.languages.typescript.frontend.scoping import names_in, parameters_of
from provekit_lsp.languages.typescript.frontend.wrappers import unwrap

_STARTER = re.compile(
    rb"^(?:/\*\*|@\w|(?:export|import|function|async|class|abstract|const|let|var|interface|type"
    rb"|enum|namespace|declare)\b|(?:module\.)?exports\b|[\w$]+\.prototype\b)",
    re.MULTILINE,
)
_ONLY_LEADS = re.compile(rb"(?s)/\*\*(?:(?!\*/).)*\*/\s*(?://[^\n]*\s*)*|@[^\n]*\s*")


@dataclass(frozen=True, slots=True)
class Layout:
    """`statements` include their JSDoc and overloads, and `comments` are those between them.

    `wrapper_names` are the parameters of a function that wraps the whole file.
    """

    statements: tuple[tuple[int, int], ...]
    comments: tuple[Span, ...]
    wrapper_names: tuple[str, ...] = ()


def split(root: Node, text: bytes) -> Layout:
    try:
        wrapper = None if root.is_error else unwrap(root)
        patterns = [] if wrapper is None else [each.pattern for each in parameters_of(wrapper)]
        names = tuple(name for pattern in patterns for name in names_in(pattern))
    except Refused:
        wrapper, names = None, ()
    nodes = root.children if wrapper is None else field(wrapper, "body").children[1:-1]
    statements = list(_statements(nodes, text))
    if root.has_error and wrapper is None:
        statements = _recovered(root, text, statements)
    return Layout(tuple(statements), _comments_between(nodes, statements), names)


def _statements(nodes: list[Node], text: bytes) -> Iterator[tuple[int, int]]:
    start, in_overloads = -1, False
    for node in nodes:
        kind = node.type
        if kind == "comment":
            if not in_overloads and text.startswith(b"/**", node.start_byte):
                start = node.start_byte
        elif kind != "hash_bang_line":
            start = node.start_byte if start < 0 else start
            in_overloads = is_signature(node)
            if not in_overloads:
                yield start, node.end_byte
                start = -1
    if in_overloads:
        yield start, nodes[-1].end_byte


def _recovered(root: Node, text: bytes, statements: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Cut the faulty stretch afresh at the margin, since an open brace swallows what follows it."""
    faulty = [node for node in root.children if node.has_error]
    if root.is_error or not faulty:
        low, high = 0, len(text)
    else:
        low, high = faulty[0].start_byte, faulty[-1].end_byte
    starts = _starts_at_the_margin(root, text)
    clean_starts = {start for start, _ in statements}
    low = max((start for start in starts if start <= low and start in clean_starts), default=0)
    high = min((s for s in starts if s >= high and s in clean_starts), default=len(text))
    cuts = [low, *(start for start in starts if low < start < high), high]
    return [
        *(span for span in statements if span[1] <= low),
        *((start, start + len(text[start:end].rstrip())) for start, end in pairwise(cuts)),
        *(span for span in statements if span[0] >= high),
    ]


def _starts_at_the_margin(root: Node, text: bytes) -> list[int]:
    starts: list[int] = []
    previous = -1
    for found in _STARTER.finditer(text):
        start = found.start()
        if _is_quoted(root, start):
            continue
        if previous < 0 or not _ONLY_LEADS.fullmatch(text, previous, start):
            starts.append(start)
        previous = start
    return starts


def _is_quoted(root: Node, offset: int) -> bool:
    node = root.descendant_for_byte_range(offset, offset + 1)
    if node is None or node.type not in ("comment", "string_fragment"):
        return False
    if node.type == "comment":
        return node.start_byte < offset
    return node.parent is not None and not node.parent.has_error and bool(parts(node.parent))


def _comments_between(nodes: list[Node], statements: list[tuple[int, int]]) -> tuple[Span, ...]:
    found = []
    index = 0
    for node in nodes:
        if node.type == "comment":
            start = node.start_byte
            while index < len(statements) and statements[index][1] <= start:
                index += 1
            if index == len(statements) or start < statements[index][0]:
                found.append(span_of(node))
    return tuple(found)
