"""What docstrings say: PEP 316 conditions, documented exceptions and the types of parameters."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from inspect import cleandoc

from provekit_lsp.ir.source import Span
from provekit_lsp.languages.python.frontend.reading.parsing import Parsed, parse_expression

_QUOTES = re.compile(rb"""([rRuU]?)(\"\"\"|'''|"|')(.*)\2""", re.DOTALL)
_LINE = re.compile(rb"^([ \t]*)(\S(?:[^\n]*\S)?)", re.MULTILINE)
_CONDITION = re.compile(rb":?(pre|post|inv)(?:\[[\w., ]*\])?::?(?!\S*[/:])[ \t]*")
_CLASS_NAME = re.compile(r"\b(?:[A-Z]\w*(?:Error|Exception|Warning|Exit|Interrupt|Iteration))\b")
_RAISES_SECTION = re.compile(r"^([ \t]*)(?:Raises?|Throws)(?::[ \t]*\n|[ \t]*\n\s*-{3,}\n)", re.M)
_RAISES_LINE = re.compile(r"^\s*(?:[:@](?:raises?|throws|except(?:ion)?)\b|[Rr]aises:)(.*)", re.M)
_RAISES_PROSE = re.compile(r"[^.]*\b(?:rais(?:es?|ed|ing)|throws?|thrown)\b[^.]*", re.IGNORECASE)
_TYPE_WORDS = {"string": "str", "integer": "int", "boolean": "bool", "number": "float"}
_TYPE_NOTATIONS = (
    r"^\s*[:@]type\s+{name}\s*:\s*(.+)",
    r"^\s*:param\s+(\S[^:\n]*?)\s+{name}\s*:",
    r"^\s*{name}\s*\(([^\n]+?)\)\s*:",
    r"^\s*(?:\w+, )*{name}(?:, \w+)* : (.+)",
)


@dataclass(frozen=True, slots=True)
class Condition:
    kind: str
    text: str
    span: Span


def conditions(parsed: Parsed, docstring: ast.Constant) -> Iterator[Condition]:
    """Each `pre:`, `post:` and `inv:` that stands at the docstring's own indentation.

    Deeper down, `post:` is more likely a parameter in a list of arguments.
    """
    span = parsed.span(docstring)
    quoted = _QUOTES.fullmatch(parsed.bytes_at(span))
    if quoted is None or not re.search(rb"pre|post|inv", quoted[3]):
        return
    body, offset = quoted[3], span.start + quoted.start(3)
    lines = list(_LINE.finditer(body))
    margin = min((len(line[1]) for line in lines if line.start()), default=0)
    if lines and not lines[0].start():
        margin = min(margin, docstring.col_offset) if _opens_block(lines[0]) else margin
    for index, line in enumerate(lines):
        keyword = _CONDITION.match(line[2])
        if keyword is None or (line.start() and len(line[1]) > margin):
            continue
        first = Span(line.start(2) + keyword.end(), line.end())
        parts = [first] if first.start < first.end else []
        parts += _indented_under(lines, index, margin, body)
        for part in _joined(parts, body) if parts else [Span(line.start(2), line.end())]:
            text = _decoded(body[part.start : part.end], raw=quoted[1].lower() == b"r")
            yield Condition(keyword[1].decode(), text if parts else "", part.shifted(offset))


def documented_exceptions(docstring: str) -> tuple[str, ...]:
    """The last names of the classes, with "*" where a section names none."""
    if not re.search("[Rr]ais|[Tt]hrow|except", docstring):
        return ()
    text = cleandoc(docstring) + "\n"
    names: list[str] = []
    for section in _RAISES_SECTION.finditer(text):
        entries = list(_section_entries(text[section.end() :], len(section[1]), "-" in section[0]))
        names += [name for entry in entries for name in _leading_names(entry)] or ["*"]
    for line in _RAISES_LINE.finditer(text):
        names += _leading_names(line[1].lstrip(": ")) or (["*"] if line[1].strip(": ") else [])
    for sentence in _RAISES_PROSE.findall(text) if len(text) < 10_000 else ():
        if not re.search(r"\b(not|never|without|instead of|rather than) (be )?rais", sentence):
            names += _CLASS_NAME.findall(sentence)
    return tuple(dict.fromkeys(names))


def documented_type(docstring: str, name: str) -> str:
    """A parameter's type in Sphinx, Google or NumPy style, respelt as an annotation."""
    if name not in docstring:
        return ""
    for notation in _TYPE_NOTATIONS:
        if found := re.search(notation.format(name=re.escape(name)), docstring, re.MULTILINE):
            text = re.sub(r",\s*(optional|default\b.*)|:\w+:|[`~]", "", found[1]).strip(" .")
            text = re.sub(r"\b(\w+) of (\w+?)s?\b", r"\1[\2]", text).replace(" or ", " | ")
            return re.sub(r"\w+", lambda word: _TYPE_WORDS.get(word[0], word[0]), text)
    return ""


def _opens_block(line: re.Match[bytes]) -> bool:
    return line[2].endswith(b":")


def _indented_under(
    lines: list[re.Match[bytes]], index: int, margin: int, body: bytes
) -> Iterator[Span]:
    for above, line in zip(lines[index:], lines[index + 1 :], strict=False):
        after_gap = body.count(b"\n", above.end(), line.start()) > 1
        if len(line[1]) <= margin or (after_gap and not _opens_block(above)):
            return
        yield Span(*line.span(2))


def _joined(lines: list[Span], body: bytes) -> Iterator[Span]:
    """One condition a line, except where a line cannot stand without its neighbour."""
    current = lines[0]
    for line in lines[1:]:
        whole = parse_expression(_decoded(body[current.start : current.end], raw=True))
        if whole is None or re.match(rb"(and|or|if|else)\b", body[line.start : line.end]):
            current = Span(current.start, line.end)
        else:
            yield current
            current = line
    yield current


def _decoded(text: bytes, *, raw: bool) -> str:
    source = text.decode("utf-8", "replace")
    if not raw:
        source = re.sub(r"""\\([\\"'])""", r"\1", source)
    return re.sub(r"[ \t]*\\?\n\s*", " ", source)


def _section_entries(text: str, margin: int, underlined: bool) -> Iterator[str]:
    lines = [line for line in text.split("\n") if line.strip()]
    level = len(lines[0]) - len(lines[0].lstrip()) if lines else 0
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        indent = len(line) - len(line.lstrip())
        if indent < level or following.strip().startswith("---"):
            return
        if indent == margin and not underlined and not _CLASS_NAME.search(line):
            return
        if indent == level:
            yield line.strip()


def _leading_names(entry: str) -> list[str]:
    head = re.sub(r":\w+:(?=`)|[`~*]|^- ", "", entry)
    listed = re.match(r"\s*([\w.]+(?:\s*(?:,|\||\bor\b)\s*[\w.]+)*)\s*(?::|$|-|if\b|when\b)", head)
    if listed is None:
        return _CLASS_NAME.findall(entry)
    names = [word.rpartition(".")[2] for word in re.findall(r"[\w.]*\w", listed[1])]
    return [name for name in names if name[0].isupper()]
