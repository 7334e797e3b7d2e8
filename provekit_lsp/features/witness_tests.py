"""Offers a witness as a test in the project's own framework."""

import re
from collections.abc import Sequence
from dataclasses import replace

from provekit_lsp.engine.context import JobContext
from provekit_lsp.features.repair_trials import is_at
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.runs import Cause, Failed, Options, Returned, Script, Stopped
from provekit_lsp.ir.source import apply_edits
from provekit_lsp.ir.values import Witness
from provekit_lsp.languages.editing import MENDING, FixKind, Subject, TestCase, editing_of
from provekit_lsp.languages.language import Language
from provekit_lsp.results.reports import FileChange, Fix, ReportedCheck
from provekit_lsp.runs.search.explore import OPTIONS

_CLAIMS = (Rule.POSTCONDITION, Rule.SUGGESTED_CLAIM, Rule.INVARIANT)
_STRING = re.compile(r"""b?'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_LITERAL = re.compile(
    r"(?:[\s\0\[\]{}(),:]|[\w$]+: "
    r"|None|True|False|set\(|null|undefined|true|false|new Map|new Set)*+"
)


def witness_test(
    context: JobContext,
    subject: Subject,
    check: ReportedCheck,
    repairs: Sequence[Fix],
    *,
    can_run: bool,
) -> tuple[Fix, ...]:
    """The test of a finding, unless it exists. A repair that mends says which result is right."""
    witness, rule, editing = check.witness, check.id.rule, editing_of(context.language)
    if witness is None or rule is Rule.NON_TERMINATION:
        return ()
    if witness.function != subject.ref:
        text = context.sources.read(witness.function.path) or b""
        subject = Subject(context.project, context.sources, witness.function, text)
    claims = (check.id.claim,) if rule in _CLAIMS else ()
    if rule is Rule.NON_EXHAUSTIVE:
        claims = (editing.result_is_present,)
    case = TestCase(witness, check.rule.replace("-", " "), claims=claims)
    if can_run:
        case = _with_outcomes(context, case, repairs)
    # Nothing else says what is wrong with the value that such a default gives.
    if rule is Rule.FALSY_DEFAULT and not case.expected:
        return ()
    if witness.given and not (can_run and _fails_with_mocks(context, subject, check, witness)):
        return ()
    if can_run and not witness.given and _reaches_outside(context, witness):
        return ()
    fix = _fix(context.language, subject, [case], "Add the witness", once=True)
    return (fix,) if fix else ()


def test_fixes(context: JobContext, case: TestCase, verb: str) -> tuple[Fix, ...]:
    text = context.sources.read(context.path) or b""
    subject = Subject(context.project, context.sources, case.witness.function, text)
    fix = tests_fix(context.language, subject, [case], verb, once=True)
    return (fix,) if fix else ()


def tests_fix(
    language: Language,
    subject: Subject,
    cases: Sequence[TestCase],
    verb: str,
    *,
    once: bool = False,
) -> Fix | None:
    """With `once`, None if the tests exist. Mocks that were not rehearsed are never written."""
    if any(case.witness.given for case in cases):
        return None
    return _fix(language, subject, cases, verb, once=once)


def is_literal(returned: Returned) -> bool:
    numbers_are_plain = all(number[-1].isdigit() for number in returned.result.numbers)
    return numbers_are_plain and bool(_LITERAL.fullmatch(_STRING.sub("", returned.result.template)))


def _with_outcomes(context: JobContext, case: TestCase, repairs: Sequence[Fix]) -> TestCase:
    (now,) = context.runner().run([case.witness], OPTIONS)
    if isinstance(now.outcome, Failed):
        case = replace(case, crash=now.outcome.exception)
    mend = next((it for it in repairs if it.kind in (*MENDING, FixKind.ABSENCE_TEST)), None)
    if mend is None or case.claims:
        return case
    (change,) = mend.changes
    mended = context.with_text(change.path, apply_edits(change.text or b"", change.edits))
    (run,) = mended.runner().run([case.witness], OPTIONS)
    if not isinstance(result := run.outcome, Returned):
        return case
    is_news = not (isinstance(now.outcome, Returned) and now.outcome.result.matches(result.result))
    is_steady = not (run.unsteady or run.guessed or case.witness.then)
    is_known = is_news and is_steady and is_literal(result)
    return replace(case, refusable=False, expected=result.result.text if is_known else "")


def _reaches_outside(context: JobContext, witness: Witness) -> bool:
    """A call whose answer nothing reads, such as a write, is not among what a witness is given."""
    (run,) = context.runner().run([witness], Options())
    return isinstance(run.outcome, Stopped) and run.outcome.cause is Cause.BLOCKED


def _fails_with_mocks(
    context: JobContext, subject: Subject, check: ReportedCheck, witness: Witness
) -> bool:
    """Without stand-ins a run stops at the real outside, which a test must never reach."""
    rehearsal = editing_of(context.language).rehearsal(subject, witness)
    path = subject.ref.path
    mocked = context.with_text(path, subject.text + rehearsal.appended.encode())
    outcome = mocked.runner().script(Script(path, rehearsal.script), Options()).outcome
    return isinstance(outcome, Failed) and is_at(check, outcome)


def _fix(
    language: Language, subject: Subject, cases: Sequence[TestCase], verb: str, *, once: bool
) -> Fix | None:
    file = editing_of(language).tests(subject, cases)
    if file is None or (once and file.repeats):
        return None
    change = FileChange(file.path, subject.sources.read(file.path), file.edits)
    text = apply_edits(change.text or b"", file.edits)
    line = text.count(b"\n", 0, max(text.rfind(file.opening.encode()), 0))
    title = f"{verb} as a {file.framework} test in {file.path}"
    return Fix(FixKind.TEST, title, (change,), shows=line)
