"""Edits that change no behaviour: conditions in a docstring, and ignore comments."""

import ast
import re
from collections.abc import Sequence

from provekit_lsp.ir.source import Edit, Span
from provekit_lsp.languages.editing import Subject
from provekit_lsp.languages.python.editing.document import Document, indented, line_end, line_start
from provekit_lsp.languages.python.editing.hazards import substituted
from provekit_lsp.languages.python.frontend.reading.parsing import (
    TREES,
    Def,
    docstring_of,
    parse_expression,
)

_OPENING = re.compile(rb"""([rRuU]?)(\"\"\"|'''|"|')""")
_DIRECTIVE = re.compile(r"#\s*provekit:\s*ignore\[")


def contract_edits(
    document: Document, requires: Sequence[str], ensures: Sequence[str]
) -> tuple[Edit, ...]:
    function, unit = document.root, document.subject.project.unit(document.ref)
    if not isinstance(function, Def) or unit is None:
        return ()
    parameters = {each.name for each in unit.function.parameters}
    lines = []
    for kind, wanted, stated in (
        ("pre", requires, unit.function.requires),
        ("post", ensures, unit.function.ensures),
    ):
        known = {part for claim in stated for part in _parts(claim.text, parameters)}
        new = [text for text in wanted if not known.issuperset(_parts(text, parameters))]
        lines += [f"{kind}: {_standard(text, parameters)}" for text in new]
    return _into_docstring(document, function, list(dict.fromkeys(lines))) if lines else ()


def ignore_edits(subject: Subject, span: Span, rule: str, reason: str) -> tuple[Edit, ...]:
    text = subject.text
    start, end = line_start(text, span.start), line_end(text, span.start)
    for comment in subject.project.outline(subject.ref.path).comments:
        if start <= comment.span.start < end and (found := _DIRECTIVE.search(comment.text)):
            at = comment.span.start + len(comment.text[: found.end()].encode())
            return (Edit(Span(at, at), f"{rule}, "),)
    directive = f"# provekit: ignore[{rule}] {reason}"
    if _can_end_in_comment(subject, start - 1):
        indent = text[start:end][: -len(text[start:end].lstrip()) or None].decode()
        return (Edit(Span(start, start), f"{indent}{directive}\n"),)
    end = line_end(text, span.end)
    return (Edit(Span(end, end), f"  {directive}"),) if _can_end_in_comment(subject, end) else ()


def _can_end_in_comment(subject: Subject, end: int) -> bool:
    """Whether the line that ends here is neither continued nor inside a string."""
    if end <= 0:
        return True
    root = TREES.parse(subject.ref.path, subject.text).root_node
    node = root.descendant_for_byte_range(end, end + 1)
    while node is not None and node.type != "string":
        node = node.parent
    return node is None and subject.text[end - 1 : end] != b"\\"


def _standard(text: str, parameters: set[str]) -> str:
    """Other tools that read PEP 316 know the result as `__return__`."""
    tree = parse_expression(text)
    if tree is None or "result" in parameters or "result" not in text:
        return " ".join(text.split("\n"))
    return ast.unparse(substituted(tree, {"result": ast.Name("__return__")}))


def _parts(text: str, parameters: set[str]) -> list[str]:
    tree = parse_expression(_standard(text, parameters))
    match tree:
        case ast.BoolOp(ast.And(), values):
            return [part for each in values for part in _parts(ast.unparse(each), parameters)]
        case ast.Compare(left, operators, others):
            links = zip([left, *others], operators, others, strict=False)
            return [ast.unparse(ast.Compare(a, [operator], [b])) for a, operator, b in links]
    return [ast.unparse(tree) if tree else text]


def _into_docstring(document: Document, function: Def, lines: list[str]) -> tuple[Edit, ...]:
    docstring, indent = docstring_of(function), document.indent_of(function.body[0])
    if indent is None:
        return ()
    if docstring is None:
        escaped = [_escaped(line, '"""') for line in lines]
        return document.before(function.body[0], ['"""', *escaped, '"""'])
    span = document.span(docstring)
    opening = _OPENING.match(document.text, span.start)
    if opening is None or not document.text[: span.end].endswith(opening[2]):
        return ()
    quotes = opening[2].decode()[0] * 3
    body = document.text[opening.end() : span.end - len(opening[2])].decode().rstrip()
    if opening[1].lower() != b"r":
        lines = [_escaped(line, quotes) for line in lines]
    follows = re.match(r"\s*(pre|post)\b.*:", body.rpartition("\n")[2]) or not body
    added = ("\n" if follows else "\n\n") + indented(lines, indent, "") + indent + quotes
    ending = Edit(Span(opening.end() + len(body.encode()), span.end), added)
    return (ending,) if len(opening[2]) == 3 else (Edit(Span(*opening.span(2)), quotes), ending)


def _escaped(line: str, quotes: str) -> str:
    return line.replace("\\", "\\\\").replace(quotes, ("\\" + quotes[0]) * 3)
