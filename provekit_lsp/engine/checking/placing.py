"""Gives findings their positions, and fingerprints that do not depend on them."""

from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b

from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.source import Node, Ref, Span
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.results.positions import Lines, Location
from provekit_lsp.results.reports import Finding, Related, ReportedCheck


class Placer:
    """Locates nodes in one view of a project."""

    def __init__(self, project: Project, sources: Sources) -> None:
        self._project = project
        self._sources = sources
        self._lines: dict[str, Lines] = {}
        self._outlines: dict[str, dict[Ref, Outline]] = {}

    def place(self, entry: Outline, findings: Iterable[Finding]) -> tuple[ReportedCheck, ...]:
        """A unit's findings in source order."""
        return self.place_at(entry, [(self._mark(entry, each), each) for each in findings])

    def place_at(
        self, entry: Outline, marked: Iterable[tuple[Span, Finding]]
    ) -> tuple[ReportedCheck, ...]:
        text = self._sources.read(entry.ref.path) or b""
        seen: Counter[bytes] = Counter()
        checks = []
        for span, finding in sorted(marked, key=lambda pair: (pair[0].start, pair[0].end)):
            identity = _identity(entry.ref, finding, text[span.start : span.end])
            seen[identity] += 1
            fingerprint = blake2b(b"%b %d" % (identity, seen[identity]), digest_size=10)
            trail = ((self.locate(node), label) for node, label in finding.trail)
            checks.append(
                ReportedCheck(
                    **vars(finding),
                    location=self.location(entry.ref.path, span),
                    fingerprint=fingerprint.hexdigest(),
                    related=tuple(Related(place, label) for place, label in trail if place),
                )
            )
        return tuple(checks)

    def locate(self, node: Node) -> Location | None:
        span = self._span(node)
        return None if span is None else self.location(node.unit.path, span)

    def location(self, path: str, span: Span) -> Location:
        return self.lines(path).locate(path, span)

    def lines(self, path: str) -> Lines:
        if path not in self._lines:
            self._lines[path] = Lines(self._sources.read(path) or b"")
        return self._lines[path]

    def _mark(self, entry: Outline, finding: Finding) -> Span:
        in_this_file = finding.mark.unit.path == entry.ref.path
        return (in_this_file and self._span(finding.mark)) or entry.name_span

    def _span(self, node: Node) -> Span | None:
        path = node.unit.path
        if path not in self._outlines:
            exists = self._sources.read(path) is not None
            units = self._project.outline(path).units if exists else ()
            self._outlines[path] = {outline.ref: outline for outline in units}
        outline = self._outlines[path].get(node.unit)
        unit = None if outline is None else self._project.unit(node.unit)
        if outline is None or unit is None or not 0 <= node.site < len(unit.sites):
            return None
        return unit.sites[node.site].shifted(outline.span.start)


def _identity(entry: Ref, finding: Finding, marked: bytes) -> bytes:
    """Sites are left out, since a new line higher up in the function renumbers them."""
    check = finding.id
    names = (entry.path, entry.name, finding.rule, check.node.unit.name, check.claim)
    words = "\0".join(names).encode("utf-8", "replace") + b"\0" + marked
    return b"".join(words.split())
