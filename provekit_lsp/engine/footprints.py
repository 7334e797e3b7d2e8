"""The text that a unit's runs depend on, so that an edit elsewhere in a file does not redo them.

That is the functions which the runs entered, and the surroundings of each file that they read: all
but the bodies of its functions.
"""

import re
from collections.abc import Iterator

from provekit_lsp.engine.inert_parts import is_repeated, without_inert_parts
from provekit_lsp.environment.sources import Sources, mentioning
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.runs import Runner
from provekit_lsp.ir.source import MODULE_UNIT, Ref, Span
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import Language, language_of

_BRACKET = re.compile(rb"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|[(\[{}\])]|=>""")
_CALLED = re.compile(rb"([\w$]+)\s*\(|@([\w$]+)")
_NAME = re.compile(rb"(?<![.\w$])[A-Za-z_$][\w$]*")
_NO_VARIABLES = frozenset(
    b"""self this None True False null undefined true false if else for in of is not and or try
    except catch const let var new async await return raise throw as with""".split()
)
_PROSE = re.compile(rb"""(?ms)^[ \t]*(?:r?("{3}|'{3}).*?\1$|/\*\*.*?\*/$|(?:# |//)[^\n]*)""")
"""Documentation and comments on lines of their own, which often show a call."""
_BLANK_LINES = re.compile(
    rb"""(?P<string>(\"{3}|'{3}|`).*?\2)|(?<![ \t])[ \t]*\n(?:[ \t]*\n)*""", re.DOTALL
)
_BY_COMPUTED_NAME = re.compile(
    rb"\b(getattr\(self|globals\(|this\[|vars\(|dir\()|Visitor|Handler\)"
)
_LAZY = re.compile(rb"\byield\b")


class Footprints:
    """Digests without positions. They stay the same when code only moves up or down."""

    def __init__(self, language: Language, sources: Sources, project: Project) -> None:
        self._language = language
        self._sources = sources
        self._project = project
        self._functions: dict[str, dict[Ref, Outline]] = {}

    def entered(self, runner: Runner, entry: Ref) -> list[Ref]:
        """The functions whose `function` digests count, beside the `surroundings` of its files."""
        files, places = {entry.path, *runner.files()}, runner.entered()
        if places is None:
            return sorted({entry, *(ref for path in files for ref in self._outlines(path))})
        found = {entry}
        for place in places:
            outlines = self._outlines(place.path).values() if place.path in files else ()
            found.update(o.ref for o in outlines if _overlap(o.span, place.span))
        return sorted(found)

    def function(self, ref: Ref) -> str:
        outline = self._outlines(ref.path).get(ref)
        text = self._sources.read(ref.path) or b""
        return digest(text[outline.span.start : outline.span.end]) if outline else ""

    def surroundings(self, path: str) -> str:
        text, outlines = self._sources.read(path), list(self._outlines(path).values())
        if text is None or not outlines or self._project.outline(path).syntax_errors:
            return digest(text)
        text = without_inert_parts(text, self._language)
        named = () if _BY_COMPUTED_NAME.search(text) else outlines
        unused = {each.ref for each in named if self._is_unused(text, each)}
        whole = [each.span for each in outlines if each.ref in unused]
        outlines, everything = [each for each in outlines if each.ref not in unused], outlines
        bodies = [Span(heading_end(text, each), each.span.end) for each in outlines]
        comments = self._project.outline(path).comments
        remarks = [each.span for each in comments if not each.text.startswith("/**")]
        rest = b"".join(_between(text, sorted((*bodies, *whole, *remarks))))
        compact = _BLANK_LINES.sub(lambda found: found["string"] or b"\n", rest).strip()
        top_level = b" ".join(_between(text, sorted(each.span for each in everything)))
        decorators = (text[each.span.start : each.name_span.start] for each in outlines)
        called = _called_lines(text, outlines, b" ".join((top_level, *decorators)))
        # Calling a generator enters nothing until it is drained.
        lazy = [bool(_LAZY.search(text, body.start, body.end)) for body in bodies]
        return digest(compact, called, lazy)

    def _is_unused(self, text: bytes, outline: Outline) -> bool:
        """Whether nothing names a function but its definition, so that adding it changes no run."""
        name = text[outline.name_span.start : outline.name_span.end]
        # A decorator, or a call in a default, runs when the function is defined.
        heading = text[outline.span.start : heading_end(text, outline)]
        is_plain = name[:2] != b"__" and b"@" not in heading and heading.count(b"(") <= 1
        if not (is_plain and name.decode(errors="replace").isidentifier()) or is_repeated(
            text, name
        ):
            return False
        return len(mentioning(self._sources, name.decode())) == 1

    def _outlines(self, path: str) -> dict[Ref, Outline]:
        if path not in self._functions:
            is_code = language_of(path) == self._language and self._sources.read(path) is not None
            units = self._project.outline(path).units if is_code else ()
            self._functions[path] = {o.ref: o for o in units if o.ref.name != MODULE_UNIT}
        return self._functions[path]


def heading_end(text: bytes, outline: Outline) -> int:
    """Where a function's parameters end, or else its name."""
    depth = 0
    for token in _BRACKET.finditer(text, outline.name_span.end, outline.span.end):
        depth += (token[0] in b"([{") - (token[0] in b")]}")
        if depth == 0 and token[0] in (b")", b"=>"):
            return token.end()
    return outline.name_span.end


def _called_lines(text: bytes, outlines: list[Outline], top_level: bytes) -> list[bytes]:
    """Whether top-level code runs at all depends on what the functions that it calls change.

    Only their lines that name something of the module can tell. If they do run, they are entered.
    """
    by_name: dict[bytes, list[bytes]] = {}
    for each in outlines:
        body = text[each.name_span.end : each.span.end]
        by_name.setdefault(each.ref.name.partition(".")[0].partition("#")[0].encode(), []).append(
            body
        )
    found, pending = [], [re.sub(rb"\bclass\s+[\w$]+", b"", top_level)]
    while pending:
        for names in _CALLED.findall(_PROSE.sub(b"", pending.pop())):
            bodies = by_name.pop(names[0] or names[1], [])
            found += bodies
            pending += bodies
    shared = {b"global", b"cls", *_NAME.findall(_PROSE.sub(b"", top_level))} - _NO_VARIABLES
    shared.update(each.ref.name.partition("#")[0].encode() for each in outlines)
    lines = (line for body in found for line in body.splitlines())
    return [line for line in lines if not shared.isdisjoint(_NAME.findall(line))]


def _between(text: bytes, gaps: list[Span]) -> Iterator[bytes]:
    at = 0
    for gap in (*gaps, Span(len(text), len(text))):
        yield text[at : max(at, gap.start)]
        at = max(at, gap.end)


def _overlap(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end
