"""A job: everything about one function that a model may be told."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from provekit_lsp.engine.checking.units import examine
from provekit_lsp.engine.context import JobContext
from provekit_lsp.ir import code, types
from provekit_lsp.ir.advice import Advice
from provekit_lsp.ir.program import FunctionBinding, Outline, Unit
from provekit_lsp.ir.proofs import Proof, Verdict
from provekit_lsp.ir.runs import Cause, Options, Returned, Stopped
from provekit_lsp.ir.source import NO_SITE, Node, Ref, Span
from provekit_lsp.ir.values import Witness
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.conventions import conventions_of
from provekit_lsp.languages.printing import printer_of
from provekit_lsp.languages.signals import SignalKind, find_signals, phrasing_of
from provekit_lsp.llm.roles.briefs import CheckText, FunctionText
from provekit_lsp.llm.text import shorten
from provekit_lsp.results.reports import Finding
from provekit_lsp.runs.evidence.endings import ending
from provekit_lsp.runs.evidence.gather import signatures_for
from provekit_lsp.runs.search.edges import edges_of
from provekit_lsp.runs.search.well_typed import Fit, WellTyped
from provekit_lsp.triage.decide import decide

_LONGEST_SOURCE = 12_000
_MOST_RUNS = 8
_MOST_CALLEES = 10
_MOST_SIGNALS = 20


@dataclass(frozen=True)
class Checked:
    """`is_open` says that the solver has a witness which rests on something unknown."""

    finding: Finding
    text: CheckText
    is_open: bool

    @property
    def is_real_proof(self) -> bool:
        """A proof that needs no guard and is of no claim is not worth a request."""
        finding = self.finding
        return finding.verdict is Verdict.PROVEN and bool(finding.guards or finding.id.claim)


@dataclass(frozen=True)
class Subject:
    """`obstacle` says what keeps the runner from calling it, if a harness could help with that."""

    ref: Ref
    function: FunctionText
    signals: tuple[str, ...]
    known: tuple[str, ...]
    callees: tuple[str, ...]
    checks: tuple[Checked, ...]
    sample_runs: tuple[str, ...]
    obstacle: str


def describe(context: JobContext, ref: Ref, advice: Advice) -> Subject | None:
    """None for what is never sent: a test, a stub or a very long function."""
    outline, unit = outline_of(context, ref), context.project.unit(ref)
    too_long = outline.span.end - outline.span.start > _LONGEST_SOURCE
    if unit is None or unit.function.stub or outline.is_test or too_long:
        return None
    examined = examine(context, ref, advice)
    proof = examined.proof
    findings = decide(context.project, context.language, [examined])[ref]
    reasons = {claim.text: claim.reason for claim in examined.advice.claims}
    inexact = {c.id for c in proof.checks if c.counterexamples and not c.counterexamples[0].exact}
    checks = tuple(
        Checked(each, _check_text(context, n, each, reasons), each.id in inexact)
        for n, each in enumerate(findings, 1)
    )
    runs, obstacle = _sample_runs(context, proof)
    has_returned = bool(examined.evidence and examined.evidence.passed)
    stated = (claim.text for claim in unit.function.ensures)
    return Subject(
        ref=ref,
        function=_function_text(context, outline),
        signals=tuple(islice(_signals(context, outline), _MOST_SIGNALS)),
        known=tuple(dict.fromkeys((*stated, *proof.summary.ensures, *reasons))),
        callees=tuple(islice(_callee_contracts(context, unit), _MOST_CALLEES)),
        checks=checks,
        sample_runs=runs,
        obstacle=_unmakeable(context, unit) or ("" if has_returned else obstacle),
    )


def outline_of(context: JobContext, ref: Ref) -> Outline:
    return next(each for each in context.project.outline(ref.path).units if each.ref == ref)


def span_at(context: JobContext, node: Node) -> Span:
    outline, unit = outline_of(context, node.unit), context.project.unit(node.unit)
    if unit is None or node.site == NO_SITE:
        return outline.name_span
    return unit.sites[node.site].shifted(outline.span.start)


def text_at(context: JobContext, path: str, span: Span) -> str:
    return (context.sources.read(path) or b"")[span.start : span.end].decode(errors="replace")


def fair_inputs(context: JobContext, proof: Proof) -> list[Witness]:
    """The solver's samples, and the boundary cases next to the first."""
    well_typed = WellTyped(signatures_for(context.project, context.language, proof.unit.path))
    edges = islice(edges_of(proof.samples[0], ()), _MOST_RUNS) if proof.samples else ()
    distinct = {repr(each): each for each in chain(proof.samples[:3], edges, proof.samples[3:])}
    return [each for each in distinct.values() if well_typed.judge(each)[0] is not Fit.WRONG]


def _function_text(context: JobContext, outline: Outline) -> FunctionText:
    lines = text_at(context, outline.ref.path, outline.span).split("\n")
    numbered = tuple(f"{number} {line}" for number, line in enumerate(lines, 1))
    result = phrasing_of(context.language).result
    return FunctionText(context.language.name, outline.ref.name, numbered, result)


def _signals(context: JobContext, outline: Outline) -> Iterator[str]:
    path = outline.ref.path
    text = context.sources.read(path) or b""
    signals = find_signals(context.language, path, text, outline.span)
    for signal in sorted(signals, key=lambda each: each.kind is SignalKind.NAME):
        line = text.count(b"\n", outline.span.start, signal.span.start) + 1
        yield f"line {line}, {signal.kind}: {shorten(signal.text)}"


def _callee_contracts(context: JobContext, unit: Unit) -> Iterator[str]:
    for ref in dict.fromkeys(_callees(context, unit)):
        summary, callee = context.derived.summary(ref), context.project.unit(ref)
        clauses = [f"requires {each}" for each in summary.requires]
        clauses += [f"ensures {each}" for each in summary.ensures]
        if callee is not None and clauses:
            parameters = ", ".join(each.name for each in callee.function.parameters)
            yield f"{ref.name}({parameters}) {'; '.join(clauses)}"


def _callees(context: JobContext, unit: Unit) -> Iterator[Ref]:
    owner = unit.owner and context.project.class_(unit.owner)
    receiver = unit.function.parameters[0].name if owner and unit.function.parameters else ""
    for node in walk(unit.function.body):
        match node:
            case code.Call(callee=code.Global(name)):
                if isinstance(
                    found := context.project.binding(unit.ref.path, name), FunctionBinding
                ):
                    yield found.ref
            case code.Call(callee=code.Attribute(code.Local(target), name)) if target == receiver:
                if owner and (method := owner.method(name)):
                    yield method


def _check_text(
    context: JobContext, number: int, finding: Finding, reasons: dict[str, str]
) -> CheckText:
    operation = text_at(context, finding.mark.unit.path, span_at(context, finding.mark))
    return CheckText(
        id=number,
        rule=str(finding.rule),
        operation=shorten(operation),
        goal=finding.id.claim or finding.goal,
        verdict=finding.verdict.value,
        reason=reasons.get(finding.id.claim, ""),
        witness=finding.witness_text,
        runs=(finding.replay_note,) if finding.replay_note else (),
    )


def _unmakeable(context: JobContext, unit: Unit) -> str:
    """A run that is given a stand-in may return, but only by a path that never uses it."""
    makeable = conventions_of(context.language).library_values
    for parameter in unit.function.parameters if context.user.replay else ():
        for option in types.options(parameter.type):
            if isinstance(option, types.Opaque) and option.name not in makeable:
                return f"it cannot make a {option.name} for {parameter.name}"
    return ""


def _sample_runs(context: JobContext, proof: Proof) -> tuple[tuple[str, ...], str]:
    """What a few calls did and, if none returned, what stood in their way."""
    if not context.user.replay or not proof.checks:
        return (), ""
    witnesses = fair_inputs(context, proof)[:_MOST_RUNS]
    outcomes = [run.outcome for run in context.runner().run(witnesses, Options())]
    spelling = printer_of(context.language)
    lines = tuple(
        f"{shorten(spelling.witness(context.project, witness))} {ending(outcome)}"
        for witness, outcome in zip(witnesses, outcomes, strict=True)
    )
    hopeless = (Cause.UNCONFINED, Cause.NOT_LOADED)
    if any(
        isinstance(it, Returned) or (isinstance(it, Stopped) and it.cause in hopeless)
        for it in outcomes
    ):
        return lines, ""
    return lines, lines[0] if lines else "its arguments could not be built"
