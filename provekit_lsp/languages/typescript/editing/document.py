"""A file's syntax, and the means to write statements into it."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from tree_sitter import Node

from provekit_lsp.ir.code import Function
from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.source import Edit, Span
from provekit_lsp.languages.editing import Subject
from provekit_lsp.languages.frontend.trees import span_of, text_of
from provekit_lsp.languages.typescript.editing.style import Style
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.parsing import parse

_INDENT = re.compile(rb"[ \t]+")
_STATEMENT_LISTS = ("program", "statement_block", "switch_case", "switch_default")


class Document:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.text = subject.text
        self.style = Style.of(self.text)
        path = subject.ref.path
        self._root = parse(path, self.text).root_node
        self._units = subject.project.outline(path).units[1:]
        self.outline = next((each for each in self._units if each.ref == subject.ref), None)

    def node_at(self, span: Span) -> Node:
        return self._root.named_descendant_for_byte_range(span.start, span.end) or self._root

    def function(self) -> Node | None:
        """The subject's own."""
        return None if self.outline is None else self._function_of(self.outline)

    def lowered(self, function: Node) -> Function | None:
        """The lowered form of a function that is a unit."""
        for each in self._units:
            if each.span.contains(span_of(function)) and self._function_of(each) == function:
                unit = self.subject.project.unit(each.ref)
                return None if unit is None else unit.function
        return None

    def indent_at(self, offset: int) -> str:
        found = _INDENT.match(self.text, self.line_start(offset))
        return found[0].decode() if found else ""

    def line_start(self, offset: int) -> int:
        return self.text.rfind(b"\n", 0, offset) + 1

    def starts_its_line(self, offset: int) -> bool:
        return not self.text[self.line_start(offset) : offset].strip()

    def fresh_name(self, wish: str) -> str:
        taken = set(re.findall(r"[\w$]+", self.text.decode("utf-8", "replace")))
        return unused_name(wish, taken)

    def before(self, anchor: Node, lines: Sequence[str]) -> tuple[Edit, ...]:
        """Run some lines before a statement, or before the expression that is an arrow's body."""
        start, holder = anchor.start_byte, anchor.parent or anchor
        if holder.type not in _STATEMENT_LISTS:
            return self._braced(anchor, lines)
        if not self.starts_its_line(start):
            return (insertion(start, " ".join(line.strip() for line in lines) + " "),)
        while (above := anchor.prev_sibling) and above.type == "comment":
            if not self.starts_its_line(above.start_byte):
                break
            anchor = above
        block = self.style.lines(lines, self.indent_at(start))
        return (insertion(self.line_start(anchor.start_byte), block),)

    def at_the_end(self, body: Node, lines: Sequence[str]) -> tuple[Edit, ...]:
        closing = body.end_byte - 1
        if not self.starts_its_line(closing):
            return (insertion(closing, f"\n{' '.join(lines)} "),)
        block = self.style.lines([f"\t{line}" for line in lines], self.indent_at(closing))
        return (insertion(self.line_start(closing), block),)

    def _braced(self, anchor: Node, lines: Sequence[str]) -> tuple[Edit, ...]:
        lead = anchor.prev_sibling or anchor
        holder = anchor.parent or anchor
        indent, is_value = self.indent_at(holder.start_byte), holder.type == "arrow_function"
        block = self.style.lines([f"\t{line}" for line in lines], indent)
        opening = f" {{\n{block}{indent}{self.style.step}{'return ' * is_value}"
        closing = f"{self.style.semicolon * is_value}\n{indent}}}"
        if lead.type == "comment":
            return ()
        return Edit(Span(lead.end_byte, anchor.start_byte), opening), insertion(
            anchor.end_byte, closing
        )

    def _function_of(self, outline: Outline) -> Node | None:
        for node in ancestors(self.node_at(outline.name_span)):
            if node.type in nodes.CLASSES or node.type == "class_body":
                return None
            inside = (node, *nodes.descendants(node, skip=nodes.FUNCTIONS))
            if found := next((each for each in inside if each.type in nodes.FUNCTIONS), None):
                return found if outline.span.contains(span_of(found)) else None
        return None


def ancestors(node: Node | None) -> Iterator[Node]:
    """The node itself, and then what is around it."""
    while node is not None:
        yield node
        node = node.parent


def function_around(node: Node) -> Node | None:
    return next((each for each in ancestors(node.parent) if each.type in nodes.FUNCTIONS), None)


def insertion(offset: int, text: str) -> Edit:
    return Edit(Span(offset, offset), text)


def unused_name(wish: str, taken: set[str]) -> str:
    names = (f"{wish}{number if number > 1 else ''}" for number in count(1))
    return next(name for name in names if name not in taken)


def rewritten(node: Node, replacements: Sequence[tuple[Node, str]]) -> str:
    """A node's text with some nodes under it replaced. Those must not overlap."""
    text, parts, copied = node.text or b"", [], 0
    for inner, new in sorted(replacements, key=lambda each: each[0].start_byte):
        parts += [text[copied : inner.start_byte - node.start_byte].decode(), new]
        copied = inner.end_byte - node.start_byte
    return "".join([*parts, text[copied:].decode()])


def one_line(node: Node) -> str:
    return nodes.spoken(node, whole=True) if "\n" in text_of(node) else text_of(node)
