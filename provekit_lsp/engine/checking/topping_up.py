"""Renews a method's search in brief, when all that changed is a sibling that it called on its way.

Each method's search calls those of its class that change the object. To repeat all of them in full
would make one edit cost as much as opening the file.
"""

from dataclasses import replace
from typing import TypeAlias

from provekit_lsp.engine.cache.traces import Answers, Traced
from provekit_lsp.ir import code
from provekit_lsp.ir.program import Program, Unit
from provekit_lsp.ir.proofs import Proof, Rule
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Step, Witness
from provekit_lsp.ir.walk import walk
from provekit_lsp.runs.evidence.facts import Evidence

Steps: TypeAlias = tuple[tuple[str, Ref], ...]
SHARE_FOR_STEPS = 0.04
_MOST_EDITED = 4
_OF_CODE = ("unit", "function")


def edited_steps(
    answers: Answers, program: Program, known: Traced[Evidence], proof: Proof
) -> Steps:
    """Those that changed since a search, or none if anything else did."""
    stale = [question for question, was in known.trace if answers.answer(question)[1] != was]
    unit = program.unit(proof.unit)
    has_promise = any(it.id.rule in (Rule.POSTCONDITION, Rule.INVARIANT) for it in proof.checks)
    if not stale or unit is None or has_promise or any(it[0] not in _OF_CODE for it in stale):
        return ()
    edited = {question[1] for question in stale}
    called = {node.name for node in walk(unit.function) if isinstance(node, code.Attribute)}
    asked = (
        answers.answer(question)[0] for question, _ in known.trace if question[0] == "changers"
    )
    steps = {it for each in asked for it in each if it[1] in edited and it[0] not in called}
    is_all = {ref for _, ref in steps} == edited - {proof.unit} and proof.unit not in edited
    return tuple(sorted(steps)) if is_all and len(edited) <= _MOST_EDITED else ()


def bears_on(program: Program, steps: Steps, known: Traced[Evidence]) -> bool:
    """Whether a search may go otherwise now: the steps write a field, and share one with its code.

    One that only calls other methods changes nothing that those, as steps of their own, do not.
    """
    names = {name.removesuffix("=") for name, _ in steps}
    if any(_calls(each.witness, names) for each in known.value.failures):
        return True
    edited = {ref for _, ref in steps}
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


def _calls(witness: Witness, names: set[str]) -> bool:
    return any(isinstance(each, Step) and each.name in names for each in walk(witness))


def topped_up(earlier: Evidence, found: Evidence, steps: Steps) -> Evidence:
    """A failure stands unless its witness calls what was edited."""
    names = {name.removesuffix("=") for name, _ in steps}
    kept = [each for each in earlier.failures if not _calls(each.witness, names)]
    new = [each for each in found.failures if all(each.id != it.id for it in kept)]
    attempts = tuple(it for it in earlier.attempts if all(it.id != each.id for each in new))
    return replace(earlier, failures=(*kept, *new), attempts=attempts, cacheable=found.cacheable)
