"""Checks each principle's claim at the places that it matches.

A copy of the file gets a call to a marker at each place, so that the front end lowers the claim
in the right scope and under the right conditions. The calls then become assertions.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from enum import StrEnum
from typing import Any

from provekit_lsp.engine.context import JobContext
from provekit_lsp.engine.principles.matching import find_places
from provekit_lsp.engine.purity import has_effects
from provekit_lsp.engine.substitution import prove_substitute
from provekit_lsp.engine.workers.messages import Activity
from provekit_lsp.ir import code
from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.proofs import CheckResult, Proof, Rule, Suggestions, Verdict
from provekit_lsp.ir.source import Edit, Node, Span
from provekit_lsp.ir.values import Witness
from provekit_lsp.languages.language import Language
from provekit_lsp.languages.queries import QueryError, queries_of, with_marks
from provekit_lsp.rules.principles.principle import Fires, Principle, fill

_MARKER = "provekit_claim_"


class Outcome(StrEnum):
    PROVEN = "proven"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    UNREACHED = "unreached"
    """The prover found no way to the place."""
    ERROR = "error"


@dataclass(frozen=True, slots=True)
class Use:
    """One principle at one place. `problem` explains an error."""

    principle: Principle
    outline: Outline
    at: Span
    claim: str
    message: str
    outcome: Outcome = Outcome.ERROR
    witness: Witness | None = None
    problem: str = ""
    verdict: Verdict = Verdict.UNKNOWN

    @property
    def fires(self) -> bool:
        if self.principle.fires is Fires.PROVEN:
            return self.outcome is Outcome.PROVEN
        if self.principle.fires is Fires.UNPROVEN:
            return self.outcome in (Outcome.REFUTED, Outcome.UNDECIDED)
        # Only its callers can say what a private function is given.
        return self.outcome is Outcome.REFUTED and (self.outline.public or self.outline.escapes)


def check_uses(context: JobContext, principles: Iterable[Principle]) -> list[Use]:
    """Every use of the principles in the context's file, outside tests."""
    by_unit: dict[Outline, list[Use]] = defaultdict(list)
    for principle in principles:
        for use in _find_uses(context, principle):
            by_unit[use.outline].append(use)
    if not by_unit:
        return []
    # Markers count from 0 in each unit, so that a unit's cached proof survives edits to others.
    marked = {
        outline: {f"{_MARKER}{n}": use for n, use in enumerate(uses)}
        for outline, uses in by_unit.items()
    }
    marks = [_mark(context, *each) for uses in marked.values() for each in uses.items()]
    copy = context.with_text(context.path, with_marks(_text(context), marks))
    return [
        use for outline, uses in marked.items() for use in _decide(context, copy, outline, uses)
    ]


def _find_uses(context: JobContext, principle: Principle) -> Iterator[Use]:
    pattern = principle.pattern(context.language.name)
    if pattern is None:
        return
    try:
        places = find_places(queries_of(context.language), context.path, _text(context), pattern)
    except QueryError:
        # A query that names TypeScript's own syntax can match nothing in JavaScript.
        return
    for place in places:
        units = context.project.outline(context.path).units
        outline = next((it for it in reversed(units) if it.span.contains(place.at)), units[0])
        if not outline.is_test:
            brief = {name: " ".join(text.split()) for name, text in place.captures.items()}
            claim, message = fill(pattern.claim, place.captures), fill(principle.message, brief)
            yield Use(principle, outline, place.at, claim, message)


def _mark(context: JobContext, marker: str, use: Use) -> tuple[Edit, ...]:
    queries = queries_of(context.language)
    if not queries.parses(f"claim{context.language.suffixes[0]}", f"x = [({use.claim})]".encode()):
        return ()
    return queries.mark(context.path, _text(context), use.at, marker, use.claim)


def _decide(
    context: JobContext, copy: JobContext, outline: Outline, uses: Mapping[str, Use]
) -> Iterator[Use]:
    ref = outline.ref
    unit = copy.project.unit(ref)
    if unit is None or unit.broken or Activity("substitute", ref) in context.setup.failures:
        yield from (
            replace(use, problem="the function could not be checked") for use in uses.values()
        )
        return
    sites: dict[str, int] = {}
    function = _asserting(unit.function, context.language, sites)
    proof = Proof(ref)
    if sites:
        proof = prove_substitute(context, replace(unit, function=function), Suggestions())
    for marker, use in uses.items():
        if marker not in sites:
            problem = f"`{use.claim}` is no plain expression, or @at is no expression or statement"
            yield replace(use, problem=problem)
        elif proof.gave_up:
            yield replace(use, problem=proof.gave_up)
        else:
            node = Node(ref, sites[marker])
            found = [c for c in proof.checks if c.id.node == node and c.id.rule is Rule.ASSERTION]
            yield _with_outcome(use, found)


def _asserting(node: Any, language: Language, sites: dict[str, int]) -> Any:
    """Turn the markers under a node into assertions, noting the site of each that is usable."""
    if isinstance(node, tuple):
        return tuple(_asserting(item, language, sites) for item in node)
    if not is_dataclass(node) or isinstance(node, type):
        return node
    parts = {it.name: _asserting(getattr(node, it.name), language, sites) for it in fields(node)}
    match node := replace(node, **parts):
        case code.Call(code.Global(name), (claim, *rest), site) if name.startswith(_MARKER):
            value = rest[0] if rest else code.Const(None)
            if has_effects(language, claim):
                return value
            sites[name] = site
            return code.Sequenced((code.Check(claim, site, fatal=False),), value)
    return node


def _with_outcome(use: Use, results: Sequence[CheckResult]) -> Use:
    """A place in a closure or a `finally` block may have been checked several times."""
    for result in results:
        if result.verdict is Verdict.VIOLATED:
            witness = result.counterexamples[0].witness
            return replace(use, outcome=Outcome.REFUTED, witness=witness, verdict=result.verdict)
    if any(result.verdict is not Verdict.PROVEN for result in results):
        return replace(use, outcome=Outcome.UNDECIDED)
    if reached := next((result for result in results if not result.vacuous), None):
        return replace(use, outcome=Outcome.PROVEN, verdict=reached.verdict)
    return replace(use, outcome=Outcome.UNREACHED)


def _text(context: JobContext) -> bytes:
    return context.sources.read(context.path) or b""
