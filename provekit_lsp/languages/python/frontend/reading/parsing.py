"""The two parsers. Tree-sitter cuts a file up, and CPython's own parser reads each part.

Tree-sitter is incremental and goes on after an error, but it gives some valid code the wrong shape
without complaint: `a ^ b & c`, `(y := a if b else c)`, `type(a).b = 1`. No proof can rest on that.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import TypeAlias

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from provekit_lsp.ir.source import Span
from provekit_lsp.languages.frontend.trees import Trees, text_of

GRAMMAR = Language(tree_sitter_python.language())
TREES = Trees(GRAMMAR)

Def: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
Located: TypeAlias = ast.expr | ast.stmt | ast.pattern | ast.excepthandler | ast.arg

_FILE_NAME = "<provekit>"
_OLDEST_HOST = (3, 11)
_GENERIC_HEADER = re.compile(rb"^[ \t]*(?:class|def|async def|type) +\w+ *\[", re.MULTILINE)
_MARKS = re.compile(rb"[()\[\]{},=]")

# The parser warns about the user's invalid escapes, which are none of our business.
warnings.filterwarnings("ignore", module=_FILE_NAME)


class Parsed:
    """A text and its tree. Offsets count from `origin`."""

    def __init__(self, text: bytes, origin: int = 0) -> None:
        """Raises SyntaxError, also for text that is too deep for the parser."""
        self.text = text
        self.origin = origin
        try:
            self.tree = _parse(text)
        except SyntaxError:
            self.tree = _parse_newer_syntax(text)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, 0, *(found.end() for found in re.finditer(b"\n", self.text))]

    def span(self, node: Located) -> Span:
        starts = self._line_starts
        start = starts[node.lineno] + node.col_offset
        end = starts[node.end_lineno or node.lineno] + (node.end_col_offset or 0)
        return Span(start - self.origin, end - self.origin)

    def bytes_at(self, span: Span) -> bytes:
        return self.text[span.start + self.origin : span.end + self.origin]

    def source(self, node: Located) -> str:
        return self.bytes_at(self.span(node)).decode("utf-8", "replace")


def parse_expression(text: str) -> ast.expr | None:
    """One expression, which may run over several lines, or None."""
    try:
        body = _parse(f"[{text}\n]".encode()).body
    except (SyntaxError, UnicodeError):
        return None
    match body:
        case [ast.Expr(ast.List([only]))] if not isinstance(only, ast.Starred):
            return only
    return None


def dotted(node: ast.AST | None) -> str:
    """`a.b.c` for a chain of names, and "" for anything else."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def callee_of(node: ast.expr) -> ast.expr:
    """What a decorator or a raised value names, whether or not it is called."""
    return node.func if isinstance(node, ast.Call) else node


def keyword_of(call: ast.expr, name: str) -> ast.expr | None:
    keywords = call.keywords if isinstance(call, ast.Call) else []
    return next((keyword.value for keyword in keywords if keyword.arg == name), None)


def docstring_of(node: Def | ast.ClassDef | ast.Module) -> ast.Constant | None:
    match node.body:
        case [ast.Expr(ast.Constant(str()) as docstring), *_]:
            return docstring
    return None


def parameters_of(arguments: ast.arguments) -> list[ast.arg]:
    every = [*arguments.posonlyargs, *arguments.args, arguments.vararg]
    return [each for each in [*every, *arguments.kwonlyargs, arguments.kwarg] if each]


def type_parameters(node: ast.AST) -> tuple[str, ...]:
    return tuple(getattr(node, "type_parameter_names", ()))


def is_private(name: str) -> bool:
    return name.startswith("_") and not (name.startswith("__") and name.endswith("__"))


def mangled(name: str, class_name: str) -> str:
    """The real name of `__private` inside a class."""
    owner = class_name.rpartition(".")[2].partition("#")[0].lstrip("_")
    private = name.startswith("__") and not name.endswith("__")
    return f"_{owner}{name}" if private and owner else name


def _parse(text: bytes) -> ast.Module:
    try:
        # Text, not bytes: the file is already decoded, whatever its coding line says.
        return ast.parse(text.decode(), _FILE_NAME, feature_version=_OLDEST_HOST)
    except (RecursionError, MemoryError):
        raise SyntaxError("too deeply nested") from None
    except ValueError as error:
        raise SyntaxError(str(error)) from None


def _parse_newer_syntax(text: bytes) -> ast.Module:
    older, generics = in_older_syntax(text)
    tree = _parse(older)
    for each in ast.walk(tree) if generics else ():
        if isinstance(each, Def | ast.ClassDef):
            vars(each)["type_parameter_names"] = generics.get(each.lineno, ())
    return tree


def in_older_syntax(text: bytes) -> tuple[bytes, dict[int, list[str]]]:
    """Rewrite the syntax of Python 3.12 and later in place. Also gives type parameters, by line."""
    text = without_type_defaults(text)
    older = bytearray(text)
    generics: dict[int, list[str]] = {}
    for node in _descendants(Parser(GRAMMAR).parse(text).root_node):
        if node.has_error:
            continue
        if (parameters := node.child_by_field_name("type_parameters")) is not None:
            words = (re.search(r"\w+", text_of(each)) for each in parameters.named_children)
            names = [each[0] for each in words if each]
            generics[text.count(b"\n", 0, node.start_byte) + 1] = names
            _remove_brackets(older, parameters)
        elif node.type == "type_alias_statement":
            _alias_as_assignment(older, node)
        elif node.type == "except_clause":
            _bracket_exceptions(older, node)
        elif _is_newer_string(node):
            _string_as_call(older, node)
    return bytes(older), generics


def without_type_defaults(text: bytes) -> bytes:
    """Blank the `= int` of `class Box[T = int]`, which the grammar does not have yet."""
    plain = bytearray(text)
    for header in _GENERIC_HEADER.finditer(text):
        depth, start = 1, None
        for mark in _MARKS.finditer(text, header.end()):
            depth += (mark[0] in b"([{") - (mark[0] in b")]}")
            if start is not None and (depth == 0 or (depth == 1 and mark[0] == b",")):
                _blank(plain, start, mark.start())
                start = None
            elif depth == 1 and mark[0] == b"=":
                start = mark.start()
            if depth == 0:
                break
    return bytes(plain)


def _descendants(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(node.named_children)


def _blank(text: bytearray, start: int, end: int) -> None:
    text[start:end] = re.sub(rb"[^\n]", b" ", bytes(text[start:end]))


def _remove_brackets(text: bytearray, node: Node) -> None:
    _blank(text, node.start_byte, node.end_byte)
    part = bytes(text[node.start_byte : node.end_byte])
    text[node.start_byte : node.end_byte] = re.sub(rb" \n|\n\n", lambda _: b"\\\n", part)


def _alias_as_assignment(text: bytearray, node: Node) -> None:
    left = node.child_by_field_name("left")
    name = re.match(rb"(\w+)\s*(\[|$)", left.text or b"") if left else None
    if left and name:
        _remove_brackets(text, left)
        text[node.start_byte : node.start_byte + len("type")] = b"    "
        text[node.start_byte : node.start_byte + len(name[1])] = name[1]


def _bracket_exceptions(text: bytearray, clause: Node) -> None:
    """Turn `except A, B:` into `except(A,B):`, which is as long."""
    caught = clause.children_by_field_name("value")
    if len(caught) > 1:
        start, end = caught[0].start_byte - 1, caught[-1].end_byte
        listed = bytes(text[start:end])
        if listed.startswith(b" ") and b", " in listed:
            text[start:end] = b"(" + listed[1:].replace(b", ", b",", 1) + b")"


def _is_newer_string(node: Node) -> bool:
    if node.type not in ("string", "concatenated_string") or b"{" not in (node.text or b""):
        return False
    if node.parent is not None and node.parent.type == "concatenated_string":
        return False
    return parse_expression(text_of(node)) is None


def _string_as_call(text: bytearray, node: Node) -> None:
    """Turn `f"{a} {b}"` into `0( a,  b,)`, which no real code holds and which keeps `a` and `b`."""
    kept = list(_interpolated(node))
    _blank(text, node.start_byte, node.end_byte)
    for part in kept:
        text[part.start_byte : part.end_byte + 1] = (part.text or b"") + b","
    text[node.start_byte : node.start_byte + 2] = b"0("
    text[node.end_byte - 1] = ord(")")


def _interpolated(node: Node) -> Iterator[Node]:
    expression = node.child_by_field_name("expression")
    for child in node.named_children:
        yield from [child] if child == expression else _interpolated(child)
