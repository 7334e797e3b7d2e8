"""Jobs that test a model's expressions before anything relies on them."""

import re
from dataclasses import dataclass, replace

from provekit_lsp.engine.checking.units import examine
from provekit_lsp.engine.context import JobContext
from provekit_lsp.engine.purity import has_effects
from provekit_lsp.engine.substitution import prove_substitute
from provekit_lsp.ir import code, types
from provekit_lsp.ir.advice import Advice, SuggestedClaim
from provekit_lsp.ir.program import ClassBinding, ConstantBinding
from provekit_lsp.ir.proofs import CheckResult, Proof, Rule, Suggestions, Verdict
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.signals import phrasing_of

_LONGEST = 200

# A claim may be pinned into a docstring or a comment, and must not be able to end it.
_UNPINNABLE = re.compile(r"""\"\"\"|'''|\*/|/\*|\\""")

_PLAIN_VALUE = types.union(
    [Basic.INT, Basic.FLOAT, Basic.STR, Basic.NONE, types.Sequence(Basic.ANY)]
)


@dataclass(frozen=True)
class Flaw:
    """`problem` completes "The claim ..."."""

    problem: str
    repairable: bool = False


def vet_claim(context: JobContext, ref: Ref, text: str) -> Flaw | None:
    if flaw := flaw_in_expression(context, ref, text):
        return flaw
    alone = context.proof(ref)
    if not reads_result(context, ref, text) and alone.summary.pure:
        return Flaw("says nothing about the result")
    if holds_of_any_result(context, ref, text):
        return Flaw("is true whatever the function does")
    examined = examine(context, ref, Advice(claims=(SuggestedClaim(text, "", "model"),)))
    suggested, result = examined.proof, _result_of(examined.proof, text)
    broken = {each.id for each in examined.evidence.failures} if examined.evidence else set()
    if (
        result is None
        or result.vacuous
        or (result.verdict is Verdict.UNKNOWN and result.id not in broken)
    ):
        reason = suggested.gave_up or (result and result.reason) or "no run returns"
        return Flaw(f"could not be decided: {reason}", repairable=True)
    if _other_verdicts(suggested) != _other_verdicts(alone):
        return Flaw("can itself fail, or is too hard for the solver", repairable=True)
    return None


def flaw_in_expression(context: JobContext, ref: Ref, text: str) -> Flaw | None:
    if len(text) > _LONGEST or not text.isprintable() or _UNPINNABLE.search(text):
        return Flaw("is not one short line without comments or escapes", repairable=True)
    claim = context.project.claim(ref, text)
    if claim is None:
        return Flaw("is not an expression over the parameters and the result", repairable=True)
    if has_effects(context.language, claim.test):
        return Flaw("may have side effects")
    library = {*phrasing_of(context.language).pure, "math"}
    for node in walk(claim.test):
        if isinstance(node, code.Global) and node.name not in library:
            binding = context.project.binding(ref.path, node.name)
            if not isinstance(binding, ConstantBinding | ClassBinding):
                return Flaw(
                    f"names {node.name}, which is no parameter or constant", repairable=True
                )
    return None


def reads_result(context: JobContext, ref: Ref, text: str) -> bool:
    return code.RESULT in locals_in(context, ref, text)


def locals_in(context: JobContext, ref: Ref, text: str) -> set[str]:
    claim = context.project.claim(ref, text)
    return {node.name for node in walk(claim) if isinstance(node, code.Local)}


def holds_of_any_result(
    context: JobContext, ref: Ref, text: str, of: types.Type | None = None
) -> bool:
    """Whether a claim is proven of a body that does anything, and gives any value of a type."""
    unit = context.project.unit(ref)
    assert unit is not None
    function = unit.function
    result = of or function.result or _PLAIN_VALUE
    anything = code.Unknown("any result", type=result)
    body = (code.Havoc((), "any effect"), code.Return(anything, function.site))
    blank = replace(unit, function=replace(function, body=body, result=result, ensures=()))
    found = _result_of(prove_substitute(context, blank, Suggestions((text,))), text)
    return found is not None and found.verdict is Verdict.PROVEN


def _result_of(proof: Proof, text: str) -> CheckResult | None:
    suggested = (each for each in proof.checks if each.id.rule is Rule.SUGGESTED_CLAIM)
    return next((each for each in suggested if each.id.claim == text), None)


def _other_verdicts(proof: Proof) -> dict[object, Verdict]:
    return {c.id: c.verdict for c in proof.checks if c.id.rule is not Rule.SUGGESTED_CLAIM}
