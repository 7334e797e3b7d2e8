"""The program to replay, as far as it is the same in every language."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, cast

from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir import types
from provekit_lsp.ir.code import Claim, Function, Role
from provekit_lsp.ir.program import Outline, Unit
from provekit_lsp.ir.replayable import Entry, Replayable
from provekit_lsp.ir.runs import Place
from provekit_lsp.ir.source import MODULE_UNIT, NO_SITE, Ref, Span
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import Language

Suggested = Mapping[Ref, Sequence[str]]
"""Postconditions from outside the source, to evaluate like stated ones."""


class Replaying(Protocol):
    def open(self, sources: Sources, project: Project, suggested: Suggested) -> Replayable: ...


def replaying_of(language: Language) -> Replaying:
    return cast(Replaying, language.part("replay"))


@dataclass(frozen=True, slots=True)
class Stated:
    """A claim and where it is written. An `inline` one is a leading assert, which runs anyway."""

    text: str
    span: Span
    inline: bool
    exception: str = "AssertionError"


@dataclass(frozen=True, slots=True)
class Contract:
    name_span: Span
    requires: tuple[Stated, ...]
    ensures: tuple[Stated, ...]


@dataclass(frozen=True, slots=True)
class Version:
    text: bytes
    suggestions: tuple[tuple[str, tuple[str, ...]], ...]


class Declarations:
    """Answers what a runner asks about units and classes, from the lowered program."""

    def __init__(self, sources: Sources, project: Project, suggested: Suggested) -> None:
        self.sources = sources
        self.project = project
        self._suggested = suggested
        self._outlines: dict[str, dict[Ref, Outline]] = {}

    def entry(self, ref: Ref) -> Entry | None:
        unit, outline = self.project.unit(ref), self._outline(ref)
        if unit is None or outline is None:
            return self._constructor(ref)
        name = ref.name.rpartition(".")[2]
        public = not name.startswith(("_", "#")) or name.endswith("__")
        place = Place(ref.path, outline.name_span)
        function = unit.function
        return Entry(ref, place, function.role, unit.owner, public, _must_return(function))

    def _constructor(self, ref: Ref) -> Entry | None:
        cls = self.project.class_(ref)
        if cls is None:
            return None
        outline = self._outline(cls.constructor) if cls.constructor else None
        if outline is not None:
            return Entry(ref, Place(outline.ref.path, outline.name_span), Role.CONSTRUCTOR, ref)
        name = re.escape(ref.name.rpartition(".")[2].partition("#")[0].encode())
        found = re.search(rb"\bclass\s+(%s)\b" % name, self.sources.read(ref.path) or b"")
        span = Span(*found.span(1)) if found else Span(0, 0)
        return Entry(ref, Place(ref.path, span), Role.CONSTRUCTOR, ref)

    def member(self, cls: Ref, name: str) -> Place | None:
        found = self.project.class_(cls)
        method = found.method(name) if found else None
        outline = self._outline(method) if method else None
        return Place(outline.ref.path, outline.name_span) if outline else None

    def invariants(self, cls: Ref) -> tuple[tuple[str, str], ...]:
        found = self.project.class_(cls)
        return tuple((ref.path, claim.text) for ref, claim in found.invariants) if found else ()

    def contracts(
        self, path: str, hint: re.Pattern[bytes], inline: re.Pattern[bytes]
    ) -> list[Contract]:
        """The contracts of a file. Only units whose text matches `hint` are lowered.

        A precondition is a leading assert if `inline` matches the start of its line.
        """
        text = self.sources.read(path) or b""
        suggested = dict(self.suggestions(path))
        found = []
        inherited = self.may_inherit_contracts(text)
        may_have_any = suggested or inherited or hint.search(text)
        for outline in self.project.outline(path).units if may_have_any else ():
            extra = suggested.get(outline.ref.name, ())
            hinted = bool(extra or hint.search(text, outline.span.start, outline.span.end))
            may_inherit = outline.ref.name.rpartition(".")[2] in inherited
            hinted = hinted or (may_inherit and self._may_inherit(outline.ref, hint))
            unit = (
                self.project.unit(outline.ref)
                if hinted and outline.ref.name != MODULE_UNIT
                else None
            )
            if unit is None:
                continue
            requires, ensures = (
                tuple(_stated(claim, unit, outline, text, inline) for claim in claims)
                for claims in (unit.function.requires, unit.function.ensures)
            )
            ensures += tuple(Stated(claim, outline.name_span, inline=False) for claim in extra)
            if requires or ensures:
                found.append(Contract(outline.name_span, requires, ensures))
        return found

    def may_inherit_contracts(self, text: bytes) -> frozenset[str]:
        """The names of the methods that may. To be sure takes each class, with its ancestors."""
        return frozenset()

    def _may_inherit(self, method: Ref, hint: re.Pattern[bytes]) -> bool:
        owner, _, name = method.name.rpartition(".")
        cls = self.project.class_(Ref(method.path, owner)) if owner else None
        bases = (Ref(each.path, f"{each.name}.{name}") for each in cls.ancestors) if cls else ()
        return any(
            hint.search(self.sources.read(each.ref.path) or b"", each.span.start, each.span.end)
            for each in filter(None, map(self._outline, bases))
        )

    def suggestions(self, path: str) -> tuple[tuple[str, tuple[str, ...]], ...]:
        suggested = self._suggested.items()
        return tuple((ref.name, tuple(texts)) for ref, texts in suggested if ref.path == path)

    def version(self, path: str) -> Version | None:
        """All that the image of a file is made from."""
        text = self.sources.read(path)
        return None if text is None else Version(text, self.suggestions(path))

    def _outline(self, ref: Ref) -> Outline | None:
        if ref.path not in self._outlines:
            units = self.project.outline(ref.path).units
            self._outlines[ref.path] = {outline.ref: outline for outline in units}
        return self._outlines[ref.path].get(ref)


def _stated(
    claim: Claim, unit: Unit, outline: Outline, text: bytes, inline: re.Pattern[bytes]
) -> Stated:
    if claim.site == NO_SITE:
        return Stated(claim.text, outline.name_span, inline=False)
    span = unit.sites[claim.site].shifted(outline.span.start)
    line_start = text.rfind(b"\n", 0, span.start) + 1
    return Stated(claim.text, span, inline.match(text, line_start) is not None, claim.exception)


_MAY_BE_ABSENT = (types.Basic.ANY, types.Basic.GENERIC, types.Basic.NONE, types.Basic.UNDEFINED)


def _must_return(function: Function) -> bool:
    if function.result is None or function.is_generator or function.stub:
        return False
    options = types.options(function.result)
    # An opaque name may be an alias of an optional type.
    doubtful = any(each in _MAY_BE_ABSENT or isinstance(each, types.Opaque) for each in options)
    return bool(options) and not doubtful
