"""Renews a method's search in brief, when all that changed is a sibling that it called on its way.

Each method's search calls those of its class that change the object. To repeat all of them in full
would make one edit cost as much as opening the file.
"""

from dataclasses import replace
from typing import TypeAlias

from provekit_lsp.engine.cache.traces import Answers, Traced
from provekit_lsp.ir import code
from provekit_lsp.ir.program import Program
from provekit_lsp.ir.proofs import Proof, Rule
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Step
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


def topped_up(earlier: Evidence, found: Evidence, steps: Steps) -> Evidence:
    """A failure stands unless its witness calls what was edited."""
    names = {name.removesuffix("=") for name, _ in steps}
    kept = [
        each
        for each in earlier.failures
        if not any(isinstance(it, Step) and it.name in names for it in walk(each.witness))
    ]
    new = [each for each in found.failures if all(each.id != it.id for it in kept)]
    attempts = tuple(it for it in earlier.attempts if all(it.id != each.id for each in new))
    return replace(earlier, failures=(*kept, *new), attempts=attempts, cacheable=found.cacheable)
