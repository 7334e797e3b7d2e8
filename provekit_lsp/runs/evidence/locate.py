"""Turns the places where runs fail into the nodes and checks that results are about."""

from collections.abc import Iterable, Sequence

from provekit_lsp.ir import code
from provekit_lsp.ir.proofs import CheckId, CheckResult, Rule, Verdict
from provekit_lsp.ir.runs import Place
from provekit_lsp.ir.source import NO_SITE, Node, Ref, Site, Span
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.frontend.protocol import Project

_LOOKUPS = (Rule.INDEX_OUT_OF_RANGE, Rule.EMPTY_SEQUENCE, Rule.MISSING_KEY)
_TESTS = (code.Branch, code.Conditional, code.Return, code.Local, code.Global)


def operations(function: code.Function) -> dict[Site, object]:
    """The operation at each site. One that can fail wins over a test or a name at the same site."""
    found: dict[Site, object] = {}
    for node in walk(function):
        site = getattr(node, "site", NO_SITE)
        if site != NO_SITE and (site not in found or isinstance(found[site], _TESTS)):
            found[site] = node
    return found


class Locator:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._spans: dict[str, dict[Ref, Span]] = {}
        self._operations: dict[Ref, dict[Site, object]] = {}
        self._nodes: dict[Place, list[Node]] = {}

    def check_id(
        self,
        rule: Rule,
        place: Place,
        calls: Sequence[Place],
        claim: str,
        known: Iterable[CheckResult],
    ) -> CheckId | None:
        """The prover's check that fails at a place, or a new one if it has none there."""
        nodes = self.nodes(place)
        if not nodes:
            return None
        chain = tuple(dict.fromkeys(found[0] for call in calls if (found := self.nodes(call))))
        fitting = [
            check
            for check in known
            if _same_failure(check.id, rule, claim) and self._is_at(check, nodes, place, chain)
        ]
        if not fitting:
            return CheckId(rule, nodes[0], chain, claim)
        return max(
            fitting, key=lambda c: (c.id.node in nodes, len(c.id.calls), c.id.rule is rule)
        ).id

    def _is_at(
        self, check: CheckResult, nodes: list[Node], place: Place, chain: tuple[Node, ...]
    ) -> bool:
        is_on_the_way = all(call in chain for call in check.id.calls)
        if check.verdict is Verdict.PROVEN:
            # A proof is withdrawn only for the very operation and calls that it covers.
            units = {call.unit for call in (*check.id.calls, check.id.node)}
            is_covered = (
                all(call.unit in units for call in chain) and chain[:1] == check.id.calls[:1]
            )
            return check.id.node in nodes and is_on_the_way and is_covered
        span = self.span(check.id.node)
        is_near = check.id.node.unit == nodes[0].unit and _overlap(span, place.span) > 0.3
        is_exact_elsewhere = span != place.span and self.span(nodes[0]) == place.span
        if check.id.rule is Rule.MISSING_AWAIT:
            # It is marked on the operand, and the run fails at the operation.
            is_in_unit = check.id.node.unit == nodes[0].unit
            return is_in_unit and place.span.contains(span) and is_on_the_way
        is_whole = check.id.rule in (Rule.FALSY_DEFAULT, Rule.ASSERTION, Rule.NON_TERMINATION)
        is_here = check.id.node in nodes or (is_near and (is_whole or not is_exact_elsewhere))
        return is_here and is_on_the_way

    def nodes(self, place: Place) -> list[Node]:
        """The nodes whose spans fit a place best, operations first."""
        if place not in self._nodes:
            self._nodes[place] = self._find(place)
        return self._nodes[place]

    def _find(self, place: Place) -> list[Node]:
        ref = self.unit_at(place)
        if ref is None:
            return []
        found = self._operations_of(ref)
        scores = {site: _overlap(self.span(Node(ref, site)), place.span) for site in found}
        best = max(scores.values(), default=0.0)
        sites = [site for site, score in scores.items() if score == best > 0]
        return [
            Node(ref, site) for site in sorted(sites, key=lambda s: isinstance(found[s], _TESTS))
        ]

    def unit_at(self, place: Place) -> Ref | None:
        spans = self._spans_of(place.path)
        around = (ref for ref, span in spans.items() if span.contains(place.span))
        return min(
            around,
            key=lambda ref: (spans[ref].end - spans[ref].start, ref.name[0] == "<"),
            default=None,
        )

    def span(self, node: Node) -> Span:
        unit = self._project.unit(node.unit)
        start = self._spans_of(node.unit.path).get(node.unit)
        if unit is None or start is None or not 0 <= node.site < len(unit.sites):
            return Span(0, 0)
        return unit.sites[node.site].shifted(start.start)

    def _spans_of(self, path: str) -> dict[Ref, Span]:
        if path not in self._spans:
            self._spans[path] = {each.ref: each.span for each in self._project.outline(path).units}
        return self._spans[path]

    def _operations_of(self, ref: Ref) -> dict[Site, object]:
        if ref not in self._operations:
            unit = self._project.unit(ref)
            self._operations[ref] = operations(unit.function) if unit else {}
        return self._operations[ref]


def _same_failure(check: CheckId, rule: Rule, claim: str) -> bool:
    if check.rule is Rule.SUGGESTED_CLAIM:
        return False
    is_same_claim = not claim or not check.claim or check.claim.split() == claim.split()
    return is_same_claim and (check.rule is rule or (check.rule in _LOOKUPS and rule in _LOOKUPS))


def _overlap(first: Span, second: Span) -> float:
    """The share of their joint extent that two spans have in common."""
    common = min(first.end, second.end) - max(first.start, second.start)
    return max(common, 0) / max(max(first.end, second.end) - min(first.start, second.start), 1)
