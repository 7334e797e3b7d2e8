"""Renews a function's search in brief, when an edit changed only code that it calls.

Each method's search calls those of its class that change the object. To repeat all of them in full
would make one edit cost as much as opening the file.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from provekit_lsp.engine.cache.traces import Answers, Traced
from provekit_lsp.ir import code
from provekit_lsp.ir.program import FunctionBinding, Program, Unit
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
    edited: set[Ref] = {question[1] for question in stale if question[0] in _OF_CODE}
    entered = {question[1] for question, _ in known.trace if question[0] == "function"}
    own = _called_from(program, unit, entered)
    is_of_code = all(question[0] in _OF_CODE for question in stale)
    if not (is_of_code and edited.isdisjoint((*own, *proof.followed))):
        return TopUp(known, (), SHARE_FOR_CALLEES)
    # Only the calls on the way to the function have changed.
    asked = (answers.answer(it)[0] for it, _ in known.trace if it[0] == "steps")
    steps = {it for each in asked for it in each if it[1] in edited}
    only = tuple(sorted(steps)) if {ref for _, ref in steps} == edited else ()
    parts = (part for each in known.value.failures for part in walk(each.witness))
    if any(isinstance(each, Step) for each in parts):
        return TopUp(known, (), SHARE_FOR_STEPS)
    # What no run entered was only read for ideas of what to pass.
    tried = edited & {*entered, *(ref for _, ref in steps)}
    written = {name for it in _units(program, tried) if _writes(it) for name in _fields(it)}
    users = (it for it in _units(program, own) if it.function.role is not code.Role.CONSTRUCTOR)
    read = {name for it in users for name in _fields(it)}
    return TopUp(known, only, SHARE_FOR_STEPS if written & read else 0)


def _called_from(program: Program, unit: Unit, entered: set[Ref]) -> list[Ref]:
    """The entered functions that its code names, and so on. Special methods need no name."""
    by_name: dict[str, list[Ref]] = {}
    for ref in sorted(entered):
        name = ref.name.rpartition(".")[2].partition("#")[0].removesuffix("=")
        is_special = name.startswith("__") or name == "constructor"
        by_name.setdefault("" if is_special else name, []).append(ref)
    found = [unit.ref, *by_name.pop("", ())]
    for each in _units(program, found):
        for node in walk(each.function) if by_name else ():
            if isinstance(node, code.Global):
                binding = program.binding(each.ref.path, node.name)
                found += by_name.pop(
                    binding.ref.name if isinstance(binding, FunctionBinding) else node.name, ()
                )
            elif isinstance(node, code.Attribute):
                found += by_name.pop(node.name, ())
    return found


def _units(program: Program, refs: Iterable[Ref]) -> Iterator[Unit]:
    return filter(None, map(program.unit, refs))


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
