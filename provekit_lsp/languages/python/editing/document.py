"""One function's syntax, with its places in the file and the means to write into it."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from functools import cached_property

from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.source import MODULE_UNIT, Edit, Span
from provekit_lsp.languages.editing import Subject
from provekit_lsp.languages.python.frontend.reading.parsing import Def, Located, Parsed
from provekit_lsp.languages.python.frontend.reading.pieces import parse_function

_ATOMS = (
    ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Constant | ast.List | ast.ListComp
)
_LOOSE = ast.BoolOp | ast.IfExp | ast.Lambda | ast.NamedExpr | ast.Compare | ast.Yield


class Document:
    def __init__(self, subject: Subject, outline: Outline) -> None:
        """Raises SyntaxError."""
        self.subject = subject
        self.ref = outline.ref
        self.text = subject.text
        self._start = outline.span.start
        self.root: Def | ast.Module
        if outline.ref.name == MODULE_UNIT:
            self._parsed = Parsed(self.text)
            self.root = self._parsed.tree
        else:
            piece = self.text[line_start(self.text, self._start) : outline.span.end]
            self._parsed, self.root = parse_function(piece)

    @staticmethod
    def of_function(subject: Subject) -> Document | None:
        units = subject.project.outline(subject.ref.path).units[1:]
        return _read(subject, next((each for each in units if each.ref == subject.ref), None))

    @staticmethod
    def around(subject: Subject, span: Span) -> Document | None:
        units = reversed(subject.project.outline(subject.ref.path).units)
        return _read(subject, next((each for each in units if each.span.contains(span)), None))

    def span(self, node: Located) -> Span:
        return self._parsed.span(node).shifted(self._start)

    def source(self, node: ast.expr) -> str:
        """On one line, and otherwise as it is written."""
        written = self._parsed.source(node)
        return ast.unparse(node) if "\n" in written else written

    def operand(self, node: ast.expr) -> str:
        """Fit to stand beside a comparison."""
        return f"({self.source(node)})" if isinstance(node, _LOOSE) else self.source(node)

    def atom(self, node: ast.expr) -> str:
        return self.source(node) if isinstance(node, _ATOMS) else f"({self.source(node)})"

    def node_at(self, span: Span) -> ast.expr | ast.stmt | None:
        """The smallest expression or statement that covers a span."""
        nodes = (each for each in self._parents if isinstance(each, ast.expr | ast.stmt))
        covering = [each for each in nodes if self.span(each).contains(span)]
        return min(
            reversed(covering), key=lambda n: self.span(n).end - self.span(n).start, default=None
        )

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._parents.get(node)

    def ancestors(self, node: ast.AST) -> list[ast.AST]:
        """The node itself, and then what is around it."""
        chain = [node]
        while parent := self._parents.get(chain[-1]):
            chain.append(parent)
        return chain

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(each for each in self.ancestors(node) if isinstance(each, ast.stmt))

    def function_of(self, node: ast.AST) -> Def | None:
        return next((each for each in self.ancestors(node) if isinstance(each, Def)), None)

    def indent_of(self, node: ast.stmt) -> str | None:
        """None if the statement does not start its line."""
        start = self.start_of(node)
        before = self.text[line_start(self.text, start) : start]
        return None if before.strip() else before.decode()

    def start_of(self, node: ast.stmt) -> int:
        decorators: list[ast.expr] = getattr(node, "decorator_list", [])
        if not decorators:
            return self.span(node).start
        return self.text.rfind(b"@", 0, self.span(decorators[0]).start)

    @cached_property
    def step(self) -> str:
        """One level of indentation, as this function or this file has it."""
        if isinstance(self.root, Def):
            outer, inner = self.indent_of(self.root), self.indent_of(self.root.body[0])
            if outer is not None and inner and inner.startswith(outer) and inner != outer:
                return inner.removeprefix(outer)
        return indentation_step(self.text)

    def before(self, node: ast.stmt, lines: Sequence[str]) -> tuple[Edit, ...]:
        """Insert lines above a statement and its comments. A tab at their start is one step."""
        if (indent := self.indent_of(node)) is None:
            return ()
        at = line_start(self.text, self.start_of(node))
        while at and self.text[line_start(self.text, at - 1) : at].startswith(
            f"{indent}#".encode()
        ):
            at = line_start(self.text, at - 1)
        return (Edit(Span(at, at), indented(lines, indent, self.step)),)

    def after(self, node: ast.stmt, lines: Sequence[str]) -> tuple[Edit, ...]:
        if (indent := self.indent_of(node)) is None:
            return ()
        at = line_end(self.text, self.span(node).end)
        return (Edit(Span(at, at), "\n" + indented(lines, indent, self.step).rstrip("\n")),)

    def fresh_name(self, wanted: str) -> str:
        taken = set(re.findall(r"\w+", self.text.decode("utf-8", "replace")))
        return unused_name(wanted, taken)

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST | None]:
        nodes = ast.walk(self.root)
        return {self.root: None} | {c: node for node in nodes for c in ast.iter_child_nodes(node)}


def line_start(text: bytes, offset: int) -> int:
    return text.rfind(b"\n", 0, offset) + 1


def line_end(text: bytes, offset: int) -> int:
    found = text.find(b"\n", offset)
    return len(text) if found < 0 else found


def indentation_step(text: bytes) -> str:
    found = re.search(rb"^(?:def|class|if|for|async) [^\n]*:\n+([ \t]+)\S", text, re.MULTILINE)
    return found[1].decode() if found else "    "


def indented(lines: Sequence[str], indent: str, step: str) -> str:
    def one(line: str) -> str:
        code = line.lstrip("\t")
        return indent + step * (len(line) - len(code)) + code if code else ""

    return "".join(one(line) + "\n" for line in lines)


def unused_name(wanted: str, taken: set[str]) -> str:
    names = (wanted if n == 1 else f"{wanted}_{n}" for n in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _read(subject: Subject, outline: Outline | None) -> Document | None:
    try:
        return Document(subject, outline) if outline else None
    except SyntaxError:
        return None
