"""Jobs that hold a model's assumption about a call against the solver and against runs."""

from collections.abc import Iterator

from provekit_lsp.engine.context import JobContext
from provekit_lsp.features.review.subject import fair_inputs, span_at
from provekit_lsp.features.review.vetting import flaw_in_expression, holds_of_any_result, locals_in
from provekit_lsp.ir import code
from provekit_lsp.ir.runs import Failed, Options
from provekit_lsp.ir.source import NO_SITE, Node, Ref, Site
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.harness import harness_syntax_of
from provekit_lsp.languages.printing import printer_of
from provekit_lsp.languages.queries import queries_of, with_marks
from provekit_lsp.languages.signals import phrasing_of

_WATCHER = "provekit_assumption"


def unknown_calls(context: JobContext, ref: Ref) -> tuple[str, ...]:
    """The callees, as written, that a witness may rest on."""
    pure = phrasing_of(context.language).pure
    callees = dict.fromkeys(name for name, _ in _calls(context, ref))
    blamed = " ".join(check.reason for check in context.proof(ref).checks)
    return tuple(it for it in callees if it.rpartition(".")[2] not in pure or it in blamed)


def flaw_in_assumption(context: JobContext, ref: Ref, callee: str, text: str) -> str:
    """Completes "The assumption ...", and is empty for one that nothing speaks against."""
    if flaw := flaw_in_expression(context, ref, text):
        return flaw.problem
    names = locals_in(context, ref, text)
    if code.RESULT not in names or any(not name.startswith("%") for name in names):
        return "must be about the call's result and nothing else"
    if _no_number_fits(context, ref, text):
        return "can never hold"
    return _contradicting_run(context, ref, callee, text)


def _no_number_fits(context: JobContext, ref: Ref, text: str) -> bool:
    """The prover would grant `x > 0 and x < 0` to some object with odd comparisons.

    With a test of the type, or a length, it sees a contradiction by itself.
    """
    nodes = list(walk(context.project.claim(ref, text)))
    constants = {type(node.value) for node in nodes if isinstance(node, code.Const)}
    is_plain = not any(isinstance(node, code.Call | code.Attribute | code.Index) for node in nodes)
    is_numeric = is_plain and constants <= {int, float}
    opposite = phrasing_of(context.language).negation.format(text)
    numbers = (Basic.INT, Basic.FLOAT)
    return is_numeric and all(holds_of_any_result(context, ref, opposite, of) for of in numbers)


def _contradicting_run(context: JobContext, ref: Ref, callee: str, text: str) -> str:
    """Run a copy in which each of those calls hands its result to a watcher."""
    if not context.user.replay:
        return ""
    source, queries = context.sources.read(ref.path) or b"", queries_of(context.language)
    spans = [span_at(context, Node(ref, at)) for name, at in _calls(context, ref) if name == callee]
    marks = [queries.mark(ref.path, source, span, _WATCHER, "0") for span in spans]
    watcher = harness_syntax_of(context.language).watcher.format(name=_WATCHER, condition=text)
    watched = context.with_text(ref.path, with_marks(source, marks) + b"\n" + watcher.encode())
    proof = context.proof(ref)
    models = [example.witness for check in proof.checks for example in check.counterexamples]
    witnesses = [*fair_inputs(context, proof), *models]
    for witness, run in zip(witnesses, watched.runner().run(witnesses, Options()), strict=True):
        if isinstance(run.outcome, Failed) and _WATCHER in run.outcome.message:
            call = printer_of(context.language).witness(context.project, witness)
            return f"is false when {call} is run"
    return ""


def _calls(context: JobContext, ref: Ref) -> Iterator[tuple[str, Site]]:
    """Each call of a dotted name, with the site of its value: that of the `await`, if any."""
    unit = context.project.unit(ref)
    nodes = list(walk(unit.function.body)) if unit else []
    awaited = {id(node.value): node.site for node in nodes if isinstance(node, code.Suspend)}
    for node in nodes:
        if isinstance(node, code.Call) and node.site != NO_SITE and (name := _dotted(node.callee)):
            yield name, awaited.get(id(node), node.site)


def _dotted(callee: code.Expr) -> str:
    match callee:
        case code.Global(name) | code.Local(name) if not name.startswith("%"):
            return name.partition("#")[0]
        case code.Attribute(target, name) if owner := _dotted(target):
            return f"{owner}.{name}"
    return ""
