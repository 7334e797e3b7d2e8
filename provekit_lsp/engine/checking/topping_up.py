"""Renews a function's search in brief, when an edit changed only code that it calls.

Each method's search calls those of its class that change the object. To repeat all of them in full
would make one edit cost as much as opening the file.
"""

from dataclasses import dataclass

from provekit_lsp.engine.cache.traces import Answers, Traced
from provekit_lsp.ir import code
from provekit_lsp.ir.program import Program, Unit
from provekit_lsp.ir.proofs import Proof, Rule
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Step
from provekit_lsp.ir.walk import walk
from provekit_lsp.runs.evidence.facts import Evidence
from provekit_lsp.runs.search.changers import Methods

AFTER_EDIT = ("is_after_edit",)
"""A top-up asks this, so that it does not hold for a check such as the command line's."""
SHARE_FOR_STEPS, SHARE_FOR_CALLEES = 0.04, 0.15
_OF_CODE = ("unit", "function")


@dataclass(frozen=True)
class TopUp:
    """`steps` are the only methods to call on the way, if nothing but those was edited."""

    earlier: Traced[Evidence]
    steps: Methods
    share: float


def top_up_of(
    answers: Answers, program: Program, known: Traced[Evidence], proof: Proof
) -> TopUp | None:
    """None if the function itself changed, or has a promise, which any change may break."""
    stale = [question for question, was in known.trace if answers.answer(question)[1] != was]
    unit = program.unit(proof.unit)
    has_promise = any(it.id.rule in (Rule.POSTCONDITION, Rule.INVARIANT) for it in proof.checks)
    if unit is None or has_promise or ("unit", proof.unit) in stale:
        return None
    edited = {question[1] for question in stale if question[0] in _OF_CODE}
    called = {node.name for node in walk(unit.function) if isinstance(node, code.Attribute)}
    asked = (answers.answer(it)[0] for it, _ in known.trace if it[0] == "changers")
    steps = {it for each in asked for it in each if it[1] in edited and it[0] not in called}
    is_all = all(question[0] in _OF_CODE for question in stale) and steps
    if not (is_all and {ref for _, ref in steps} == edited and edited.isdisjoint(proof.followed)):
        return TopUp(known, (), SHARE_FOR_CALLEES)
    ordered = tuple(sorted(steps))
    return TopUp(known, ordered, SHARE_FOR_STEPS if _bears_on(program, ordered, known) else 0)


def _bears_on(program: Program, steps: Methods, known: Traced[Evidence]) -> bool:
    """Whether a search may go otherwise now: the steps write a field, and share one with its code.

    One that only calls other methods changes nothing that those, as steps of their own, do not.
    """
    names = {name.removesuffix("=") for name, _ in steps}
    parts = (part for each in known.value.failures for part in walk(each.witness))
    if any(isinstance(each, Step) and each.name in names for each in parts):
        return True
    edited: set[Ref] = {ref for _, ref in steps}
    units = [unit for ref in edited if (unit := program.unit(ref))]
    written = {name for unit in units if _writes(unit) for name in _fields(unit)}
    entered = {question[1] for question, _ in known.trace if question[0] == "function"} - edited
    others = (program.unit(ref) for ref in entered if written)
    return any(not written.isdisjoint(_fields(each)) for each in others if each and each.owner)


def _fields(unit: Unit) -> set[str]:
    reads = (node for node in walk(unit.function.body) if isinstance(node, code.Attribute))
    return {node.name for node in reads if _is_own(unit, node)}


def _is_own(unit: Unit, node: object) -> bool:
    receiver = [each.name for each in unit.function.parameters[:1]]
    return isinstance(node, code.Attribute) and getattr(node.target, "name", "") in receiver


def _writes(unit: Unit) -> bool:
    for node in walk(unit.function.body):
        match node:
            case code.Assign(code.Attribute() | code.Index() | code.Slice()) | code.Delete():
                return True
            case code.Call(code.Attribute(holder)) if _is_own(unit, holder):
                return True
    return False
