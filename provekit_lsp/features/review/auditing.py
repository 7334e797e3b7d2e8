"""Jobs for a harness: its context, its mechanical audit, and its confined run.

A harness only supplies the input. Whether the check held is seen by the runner's own probes, so
what the harness asserts can neither fake a gap nor hide one.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from provekit_lsp.engine.context import JobContext
from provekit_lsp.environment.sources import mentioning
from provekit_lsp.ir import code
from provekit_lsp.ir.advice import HarnessOutcome, HarnessRun
from provekit_lsp.ir.proofs import CheckId, Rule
from provekit_lsp.ir.runs import Cause, Failed, Options, Outcome, Returned, Script, Stopped
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.harness import harness_syntax_of
from provekit_lsp.languages.language import language_of
from provekit_lsp.languages.queries import queries_of
from provekit_lsp.llm.text import shorten
from provekit_lsp.runs.evidence.endings import ending
from provekit_lsp.runs.evidence.locate import Locator

_TEST_FILE = re.compile(r"(^|/)(tests?|__tests__)/|(^|/)test_[^/]*$|[._](test|spec)\.\w+$")
_MOST_TESTS = 3
_LINES_BEFORE, _LINES_AFTER = 8, 4
_LONGEST_TEST = 1500


def project_tests(context: JobContext, ref: Ref) -> tuple[str, ...]:
    """The lines around a few calls of the function in the project's tests."""
    return tuple(islice(_test_excerpts(context, _called_as(context, ref)), _MOST_TESTS))


def find_rigging(context: JobContext, ref: Ref, harness: str) -> str:
    """Completes "The harness ...", and is empty for one that may go on to the judge."""
    queries, text = queries_of(context.language), harness.encode(errors="replace")
    path = f"harness{context.language.suffixes[0]}"
    if not queries.parses(path, text):
        return "does not parse"
    found: dict[str, list[str]] = defaultdict(list)
    for match in queries.matches(path, text, harness_syntax_of(context.language).query):
        for kind, capture in match.items():
            found[kind].append(capture.text)
    name = _called_as(context, ref)
    if taken := {name, "assert", *_module_names(context, ref.path)}.intersection(found["bound"]):
        return f"defines its own {min(taken)}"
    if found["forbidden"]:
        return f"patches code or handles errors, in `{shorten(found['forbidden'][0], 40)}`"
    if name not in found["used"]:
        return f"never calls {name}"
    if found["constant"] or not found["assertion"]:
        return "has no assertion that depends on the call"
    return ""


def run_harness(context: JobContext, ref: Ref, check: CheckId, harness: str) -> HarnessRun:
    suggested = (check.claim,) if check.rule is Rule.SUGGESTED_CLAIM else ()
    runner = context.runner({ref: suggested})
    run = runner.script(Script(ref.path, harness, counted=ref), Options(fresh=True))
    outcome = run.outcome
    if isinstance(outcome, Stopped) and outcome.cause in (Cause.TIME, Cause.CLOCK, Cause.MEMORY):
        result, what = HarnessOutcome.TIMEOUT, ending(outcome)
    elif isinstance(outcome, Returned) and not run.calls:
        result, what = HarnessOutcome.HARNESS_ERROR, "never reached the function"
    elif isinstance(outcome, Returned):
        result, what = HarnessOutcome.PASS, "passed"
    elif run.calls and _breaks(context, ref, check, outcome):
        result, what = HarnessOutcome.ENCODING_GAP, f"`{shorten(harness)}` {ending(outcome)}"
    else:
        result, what = (
            HarnessOutcome.HARNESS_ERROR,
            f"says nothing about this: it {ending(outcome)}",
        )
    return HarnessRun(check, result, f"A model's harness {what}.", harness)


def _breaks(context: JobContext, ref: Ref, check: CheckId, outcome: Outcome) -> bool:
    if not isinstance(outcome, Failed) or outcome.rule is None or not outcome.place.path:
        return False
    if check.rule is Rule.SUGGESTED_CLAIM:
        return outcome.rule is Rule.POSTCONDITION and outcome.claim == check.claim
    calls = [place for place in outcome.calls if place.path]
    known = context.proof(ref).checks
    locator = Locator(context.project)
    return locator.check_id(outcome.rule, outcome.place, calls, outcome.claim, known) == check


def _module_names(context: JobContext, path: str) -> set[str]:
    """The names outside themselves that a file's functions use."""
    units = (context.project.unit(each.ref) for each in context.project.outline(path).units)
    nodes = walk(tuple(unit.function for unit in units if unit))
    return {node.name for node in nodes if isinstance(node, code.Global)}


def _called_as(context: JobContext, ref: Ref) -> str:
    unit = context.project.unit(ref)
    if unit and unit.owner and unit.function.role is code.Role.CONSTRUCTOR:
        ref = unit.owner
    return re.sub(r"#\d+$", "", ref.name).rpartition(".")[2]


def _test_excerpts(context: JobContext, name: str) -> Iterator[str]:
    call = re.compile(rf"\b{re.escape(name)}\(")
    for path in mentioning(context.sources, name):
        if _TEST_FILE.search(path) and language_of(path) == context.language:
            lines = (context.sources.read(path) or b"").decode(errors="replace").split("\n")
            shown = 0
            for number, line in enumerate(lines):
                if number >= shown and call.search(line):
                    start, shown = max(shown, number - _LINES_BEFORE), number + _LINES_AFTER + 1
                    yield "\n".join(lines[start:shown])[-_LONGEST_TEST:]
