"""Weighs the solver's answers for one unit against its runs, check by check."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from textwrap import shorten

from provekit_lsp.ir import code
from provekit_lsp.ir.advice import HarnessOutcome
from provekit_lsp.ir.doubts import Sign
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.proofs import CheckId, CheckResult, Proof, Rule, Verdict
from provekit_lsp.ir.runs import BrokenExample
from provekit_lsp.ir.source import MODULE_UNIT, Node
from provekit_lsp.ir.values import Witness
from provekit_lsp.languages.conventions import conventions_of
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import Language
from provekit_lsp.languages.printing import printer_of
from provekit_lsp.results.reports import Confidence, Finding, Replay, Severity
from provekit_lsp.runs.evidence.defaults import falsy_default_applies
from provekit_lsp.runs.evidence.facts import Evidence, Failure
from provekit_lsp.runs.evidence.gather import signatures_for
from provekit_lsp.runs.search.anatomy import step_count, with_elided_receiver
from provekit_lsp.runs.search.well_typed import WellTyped
from provekit_lsp.triage import messages
from provekit_lsp.triage.blame import blamed
from provekit_lsp.triage.case import Case
from provekit_lsp.triage.confidence import Support, confidence
from provekit_lsp.triage.doubts import with_doubts
from provekit_lsp.triage.examined import Examined
from provekit_lsp.triage.flow import Flow
from provekit_lsp.triage.severity import fails_whatever_the_input, rule_on
from provekit_lsp.triage.ways import ways_of

_LONGEST_EXAMPLE = 120
_LONGEST_CALL = 200
_OF_A_VALUE = (Rule.NULL_DEREFERENCE, Rule.NON_EXHAUSTIVE)
_FROM_OUTSIDE = re.compile(
    r"the call to `|whatever runs |a context manager|an exception|the type of `"
    r"|(?:the|an) argument (?:`.*` )?of a callback|`[^`]*`$"
)
"""The reasons that name a value which the function is handed, or reads from a module or a class."""


class UnitFindings:
    """`home` is the file that shows the findings, if it is not the unit's."""

    def __init__(
        self, project: Project, language: Language, examined: Examined, home: str = ""
    ) -> None:
        self._home = home
        self._project = project
        self._language = language
        self._examined = examined
        self._evidence = examined.evidence or Evidence()
        self._failures = {failure.id: failure for failure in self._evidence.failures}

    def all(self) -> list[Finding]:
        checks = self._examined.proof.checks
        findings = [finding for result in checks for finding in self._of_check(result)]
        known = {result.id for result in checks}
        for failure in self._evidence.failures:
            if failure.id not in known and not failure.flaky:
                text = messages.failure_of(failure)
                result = CheckResult(failure.id, Verdict.UNKNOWN, "", text)
                found = self._reproduced(result, failure)
                # An excused failure still keeps the function from its tick.
                excused = f"Requires another input than one that {text}."
                is_shown = found.verdict is Verdict.VIOLATED
                findings.append(found if is_shown else replace(found, message=excused))
        findings += map(self._of_example, self._evidence.examples)
        findings += (found for each in self._examined.reached for found in self._reached(each))
        seen = {each.mark for each in findings if each.replay is Replay.REPRODUCED}
        kept = (it for it in findings if it.rule != Rule.UNCHECKED or it.mark not in seen)
        weighed = [self._with_confidence(finding) for finding in kept]
        name = self._examined.outline.ref.name.partition("#")[0]
        doubts = self._examined.doubts
        if doubts and self._evidence.passed and not self._unit.function.parameters:
            # With no input and nothing from outside, the runs took the only branch there is.
            doubts = tuple(each for each in doubts if each.sign is not Sign.ONE_BRANCH)
        return with_doubts(weighed, doubts, "this code" if name == MODULE_UNIT else name)

    @cached_property
    def _unit(self) -> Unit:
        unit = self._project.unit(self._examined.outline.ref)
        assert unit is not None
        return unit

    def _reached(self, failure: Failure) -> Iterator[Finding]:
        """It is weighed as the entrance's, whose callers are the ones to be judged."""
        ref, own = failure.witness.function, self._examined.outline.ref
        outlines = (each for each in self._project.outline(ref.path).units if each.ref == ref)
        for outline in outlines:
            entrance = Examined(outline, Proof(ref), Evidence((failure,)))
            found = UnitFindings(self._project, self._language, entrance, own.path).all()
            yield from (each for each in found if each.verdict is Verdict.VIOLATED)

    def _of_check(self, result: CheckResult) -> Iterator[Finding]:
        failure = self._failures.get(result.id)
        if result.id.rule is Rule.FALSY_DEFAULT and not falsy_default_applies(
            self._project, result
        ):
            return
        if failure and failure.flaky:
            reason = "it failed with one clock and random seed, and not with others"
            yield self._standing(result, Verdict.UNKNOWN, reason=reason)
        elif failure:
            found = self._reproduced(result, failure)
            yield found
            if result.verdict is Verdict.PROVEN:
                yield self._gap(result, f"{found.witness_text} {failure.ending}", found)
        elif result.verdict is Verdict.PROVEN:
            yield from self._proven(result)
        elif result.verdict is Verdict.VIOLATED:
            yield self._unreproduced(result)
        elif result.fails_on_every_call and not self._evidence.passed:
            yield self._on_every_call(result)
        else:
            verdict = Verdict.REQUIRES if _is_up_to_the_outside(result) else result.verdict
            standing = self._standing(result, verdict, reason=result.reason)
            yield self._with_runs_held(standing)

    def _on_every_call(self, result: CheckResult) -> Finding:
        found = self._failing(result, Witness(self._unit.ref), None)
        found = replace(found, witness=None, witness_text="")
        if found.severity is Severity.NONE:
            return found
        message = f"Every call of {self._unit.ref.name.partition('#')[0]} {result.failure}."
        is_module = self._unit.function.role is code.Role.MODULE
        return found if is_module else replace(found, message=message, evidence="every-call")

    def _with_runs_held(self, finding: Finding) -> Finding:
        """A stated contract that no run broke. This is never a proof."""
        passed = self._evidence.passed
        is_stated = finding.rule in (Rule.POSTCONDITION, Rule.INVARIANT)
        if not (is_stated and passed and finding.verdict is Verdict.UNKNOWN):
            return finding
        runs = f"{passed:,} run{'s' * (passed != 1)}"
        message = f"{finding.goal} held on {runs}. It is not proven because of {finding.reason}."
        return replace(finding, message=message, replay_note=f"It held on {runs}.")

    def _of_example(self, example: BrokenExample) -> Finding:
        mark = Node(self._unit.ref, self._unit.function.site)
        source, stated, actual = (
            shorten(text, _LONGEST_EXAMPLE, placeholder="…")
            for text in (example.source, example.stated, example.actual)
        )
        return Finding(
            id=CheckId(Rule.EXAMPLE, mark, (), source),
            rule=Rule.EXAMPLE,
            verdict=Verdict.VIOLATED,
            severity=Severity.ERROR,
            confidence=Confidence.HIGH,
            message=f"The example {source} {actual}, where its documentation says {stated}.",
            mark=mark,
            goal=f"{source} gives {stated}",
            replay=Replay.REPRODUCED,
        )

    def _proven(self, result: CheckResult) -> Iterator[Finding]:
        if result.vacuous:
            reason = "no input meets the premises of its proof"
            yield replace(
                self._standing(result, Verdict.UNKNOWN, reason=reason),
                rule=Rule.VACUOUS_PROOF,
                severity=Severity.NONE if self._examined.outline.is_test else Severity.INFORMATION,
                message=f"The proof that {result.goal} is vacuous: no input gets here.",
            )
            return
        proven = self._standing(result, result.verdict)
        run = next((it for it in self._examined.advice.harnesses if it.check == result.id), None)
        if run is not None:
            proven = replace(proven, replay_note=run.detail)
        yield replace(proven, replay=Replay.AGREES) if self._evidence.passed else proven
        if run is not None and run.outcome is HarnessOutcome.ENCODING_GAP:
            yield self._gap(result, run.detail.removesuffix("."), proven)

    def _gap(self, result: CheckResult, run: str, finding: Finding) -> Finding:
        return replace(
            finding,
            rule=Rule.ENCODING_GAP,
            verdict=Verdict.UNKNOWN,
            severity=Severity.INFORMATION,
            message=f"A run contradicts the solver's proof that {result.goal}: {run}.",
            reason="the solver's model of the code differs from the code",
        )

    def _standing(self, result: CheckResult, verdict: Verdict, *, reason: str = "") -> Finding:
        mark = self._mark(result.id, on_call=False)
        obstacle = "" if self._evidence.passed else self._evidence.obstacle
        return Finding(
            id=result.id,
            rule=result.id.rule,
            verdict=verdict,
            severity=Severity.NONE,
            confidence=Confidence.MEDIUM,
            message=messages.standing(verdict, result, requires=result.requires, reason=reason),
            mark=mark,
            trail=messages.trail(result.id, mark) if result.id.calls else (),
            goal=result.goal,
            reason=reason,
            replay_note=obstacle and f"The run stopped: {obstacle}.",
            guards=result.guards if verdict is Verdict.PROVEN else (),
            assumptions=result.assumptions if verdict is not Verdict.UNKNOWN else (),
            requires=result.requires or (result.goal if verdict is Verdict.REQUIRES else ""),
        )

    def _reproduced(self, result: CheckResult, failure: Failure) -> Finding:
        if failure.values[:1] and failure.values[0][1] == "null":
            # The solver calls whatever it knows nothing of undefined.
            said = f"{failure.values[0][0]} is "
            result = replace(
                result, failure=result.failure.replace(f"{said}undefined", f"{said}null")
            )
        finding = self._failing(result, failure.witness, failure)
        same = (each for each in result.counterexamples if each.witness == failure.witness)
        return replace(
            finding,
            replay=Replay.REPRODUCED,
            replay_note=f"The run {failure.ending}.",
            values=failure.values or next((each.values for each in same), ()),
        )

    def _unreproduced(self, result: CheckResult) -> Finding:
        example = result.counterexamples[0]
        is_module = self._unit.function.role is code.Role.MODULE
        if not is_module and not self._well_typed.admits(example.witness):
            return self._standing(
                result, Verdict.REQUIRES, reason="no fair input is known to break it"
            )
        finding = replace(self._failing(result, example.witness, None), values=example.values)
        attempt = next((each for each in self._evidence.attempts if each.id == result.id), None)
        if attempt is None:
            return finding
        finding = replace(finding, replay_note=f"The run {attempt.ending}.")
        if not attempt.refuted or result.latent:
            return finding
        finding = replace(finding, replay=Replay.NOT_REPRODUCED)
        if finding.severity is Severity.NONE:
            return finding
        if attempt.harmless:
            reason = "the solver's input made no difference to the outcome"
            return self._standing(result, Verdict.UNKNOWN, reason=reason)
        return replace(
            finding,
            verdict=Verdict.UNKNOWN,
            severity=Severity.INFORMATION,
            message=f"The solver says that {finding.witness_text} {result.failure}, "
            f"but the run {attempt.ending}.",
            reason="the solver's input did not fail when it was run",
        )

    @cached_property
    def _well_typed(self) -> WellTyped:
        return WellTyped(signatures_for(self._project, self._language, self._unit.ref.path))

    def _failing(self, result: CheckResult, witness: Witness, failure: Failure | None) -> Finding:
        conventions = conventions_of(self._language)
        exceptions = conventions.exceptions.get(result.id.rule, ())
        if failure:
            exceptions = (failure.exception, *failure.bases) if failure.exception else ()
        flow = Flow(self._project, conventions, self._unit, result.id, witness)
        outline, ending = self._examined.outline, failure.ending if failure else ""
        case = Case(
            self._project, conventions, result.id, flow, witness, exceptions, outline, ending
        )
        ruling = rule_on(case, result, is_entrance=bool(self._home))
        is_module = self._unit.function.role is code.Role.MODULE
        printer = printer_of(self._language)
        text = "" if is_module else printer.witness(self._project, witness, self._home)
        shown = replace(
            self._standing(result, Verdict.REQUIRES, reason=ruling.reason),
            witness=None if is_module else witness,
            witness_text=text,
            steps=step_count(witness),
            trimmed_from=failure.trimmed_from if failure else None,
            triage=ruling.name,
        )
        if ruling.severity is Severity.NONE:
            return shown
        if witness.given and len(text) > _LONGEST_EXAMPLE:
            # Such a call cannot be pasted anyway, and its receiver's services bury the cause.
            text = printer.witness(self._project, with_elided_receiver(witness), self._home)
        message = messages.violation(
            _abridged(text) or "This code",
            result.failure,
            witness.given,
            is_reproduced=failure is not None,
            steps=shown.steps,
            trimmed_from=shown.trimmed_from,
        )
        mark = self._mark(result.id, on_call=fails_whatever_the_input(case, always=result.always))
        return replace(
            shown,
            verdict=Verdict.VIOLATED,
            severity=ruling.severity,
            message=" ".join(filter(None, (message, self._remark(result.id, ruling.reason)))),
            mark=mark,
            trail=messages.trail(result.id, mark) + self._stated_at(result.id),
            requires=result.requires,
            ways=ways_of(
                Flow(self._project, conventions, self._unit, result.id, Witness(witness.function))
            ),
        )

    def _remark(self, check: CheckId, reason: str) -> str:
        suggested = (
            each.reason for each in self._examined.advice.claims if each.text == check.claim
        )
        return next(suggested, "") or (reason and f"{reason[0].upper()}{reason[1:]}.")

    def _mark(self, check: CheckId, *, on_call: bool) -> Node:
        """The failing operation, or the last call before it that is in the entry's file."""
        if self._home:
            return blamed(self._project, check)
        if on_call and check.calls:
            return check.calls[0]
        entry = self._examined.outline.ref
        mark = Node(entry, self._unit.function.site)
        for node in (*check.calls, check.node):
            if node.unit.path != entry.path:
                break
            mark = node
        return mark

    def _stated_at(self, check: CheckId) -> tuple[tuple[Node, str], ...]:
        """Where the callee states a broken precondition, if it is in the same file."""
        if check.rule is not Rule.PRECONDITION:
            return ()
        outlines = self._project.outline(check.node.unit.path).units
        likeliest = sorted(outlines, key=lambda each: check.node.unit.name not in each.callers)
        return tuple(
            (Node(unit.ref, claim.site), "the precondition is stated here")
            for outline in likeliest
            if (unit := self._project.unit(outline.ref))
            for claim in unit.function.requires
            if claim.text == check.claim and claim.site >= 0
        )[:1]

    def _with_confidence(self, finding: Finding) -> Finding:
        advice = self._examined.advice
        judgement = next((each for each in advice.judgements if each.check == finding.id), None)
        gaps = (run.check for run in advice.harnesses if run.outcome is HarnessOutcome.ENCODING_GAP)
        # A judge may doubt that a suggested claim was meant, but not a failure that was seen.
        is_settled = finding.replay is Replay.REPRODUCED and finding.rule != Rule.SUGGESTED_CLAIM
        support = Support(
            finding.replay,
            self._evidence.passed,
            is_vacuous=finding.rule == Rule.VACUOUS_PROOF,
            is_doubted=bool(judgement and judgement.doubts) and not is_settled,
            is_contradicted=finding.id in gaps,
            rests_on_model=finding.verdict is Verdict.REQUIRES
            and any(text in finding.requires for _, text in advice.assumptions),
        )
        if finding.rule == Rule.ENCODING_GAP:
            support = Support(is_contradicted=True)
        level, reason = confidence(support)
        is_unreproduced_warning = (
            finding.severity is Severity.WARNING and finding.replay is not Replay.REPRODUCED
        )
        return replace(
            finding,
            confidence=level,
            confidence_reason=reason,
            judge_note=judgement.note if judgement else "",
            severity=Severity.INFORMATION
            if support.is_doubted and is_unreproduced_warning
            else finding.severity,
        )


def _abridged(call: str) -> str:
    """The failure is told after the call, and must stay in sight. The hover has the whole call."""
    return call if len(call) <= _LONGEST_CALL else f"{call[:_LONGEST_EXAMPLE].rstrip(', ')} …)"


def _is_up_to_the_outside(result: CheckResult) -> bool:
    """With no evidence that an outside value is ever missing, it is assumed to be there."""
    is_of_a_value = result.id.rule in _OF_A_VALUE and not result.counterexamples
    return is_of_a_value and _FROM_OUTSIDE.match(result.reason) is not None
