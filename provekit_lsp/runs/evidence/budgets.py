"""Spends runs where something is unproven, and a failure would be shown."""

from collections.abc import Collection, Set

from provekit_lsp.ir import code
from provekit_lsp.ir.program import Program, Unit
from provekit_lsp.ir.proofs import CheckId, CheckResult, Proof, Rule, Verdict
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.walk import walk
from provekit_lsp.runs.evidence.defaults import defaultings
from provekit_lsp.runs.search.explore import Budget

_PROMISES = (Rule.POSTCONDITION, Rule.INVARIANT)
_CONTRACTS = (*_PROMISES, Rule.ASSERTION, Rule.PRECONDITION)
_SELDOM_INTENDED = (
    Rule.NON_TERMINATION,
    Rule.DIVISION_BY_ZERO,
    Rule.DOMAIN_ERROR,
    Rule.EMPTY_SEQUENCE,
    Rule.FALSY_DEFAULT,
    Rule.TYPE_ERROR,
    Rule.CHANGED_WHILE_ITERATING,
)
_SHRINKING_OPERATORS = ("/", "//", ">>", "/=", "//=", ">>=")

_BOUNDARIES = Budget(runs=16, patience=0)
_UNFOLLOWED_CODE = Budget(runs=160, patience=24)
_OPEN_CHECKS = Budget(runs=400, patience=64)
_LIKELY_BUGS = Budget(runs=700, patience=200)
_OPEN_CONTRACTS = Budget(runs=2000, patience=700)
_OPEN_PROMISES = Budget(runs=3000, patience=3000)


def is_worth_running(unit: Unit, proof: Proof, *, public: bool) -> bool:
    if unit.function.stub or unit.function.role is code.Role.MODULE:
        return False
    if not public:
        # What the outside answers is no more up to the callers of a private function.
        return any(c.id.rule is Rule.UNCHECKED for c in proof.checks) or any(
            c.verdict is Verdict.PROVEN or c.id.rule in _PROMISES or c.always for c in proof.checks
        )
    return bool(proof.checks or proof.gave_up) or _may_hide_failures(unit)


def budget_for(
    program: Program,
    unit: Unit,
    proof: Proof,
    broken: Collection[CheckId],
    risky: Set[Ref],
    *,
    public: bool,
) -> Budget:
    """`broken` are the checks with a known failing run, and `risky` is that of the unit's hints."""
    if any(each.inevitable and each.id in broken for each in proof.checks):
        return _BOUNDARIES  # No input gets past it.
    unsettled = [each for each in proof.checks if _is_open(each) and each.id not in broken]
    rules = {each.id.rule for each in unsettled}
    if public and defaultings(program, unit):
        rules.add(Rule.FALSY_DEFAULT)
    if any(map(_builds_a_pattern, walk(unit.function.body))):
        rules.add(Rule.DOMAIN_ERROR)
    if rules.intersection(_PROMISES):
        return _OPEN_PROMISES
    if not public:
        return _BOUNDARIES
    if rules.intersection(_CONTRACTS) or (rules and unit.function.requires):
        return _OPEN_CONTRACTS
    unfollowed = risky - {unit.ref, *proof.followed}
    if rules.intersection(_SELDOM_INTENDED) or any(ref.path == unit.ref.path for ref in unfollowed):
        return _LIKELY_BUGS
    if proof.gave_up or any(map(_is_promising, unsettled)):
        return _OPEN_CHECKS
    return _UNFOLLOWED_CODE if unsettled or broken or _may_hide_failures(unit) else _BOUNDARIES


def wants_large_numbers(unit: Unit, proof: Proof) -> bool:
    """They matter to a contract at any size, and take a loop that divides round many times."""
    if unit.function.requires or any(check.id.rule in _CONTRACTS for check in proof.checks):
        return True
    loops = (
        node for node in walk(unit.function.body) if isinstance(node, code.Loop | code.ForEach)
    )
    operators = (node for loop in loops for node in walk(loop) if isinstance(node, code.Operator))
    is_logarithmic = any(
        isinstance(node, code.Attribute) and node.name.startswith("log")
        for node in walk(unit.function.body)
    )
    return is_logarithmic or any(operator.name in _SHRINKING_OPERATORS for operator in operators)


def _builds_a_pattern(node: object) -> bool:
    match node:
        case code.Call(code.Global("RegExp"), (pattern, *_)):
            return not isinstance(pattern, code.Const | code.Regex)
    return False


def _is_open(check: CheckResult) -> bool:
    """A check that holds for well-typed input cannot be broken by a fair run."""
    is_suspect = bool(check.reason) and check.id.rule in _SELDOM_INTENDED
    is_settled = check.verdict is Verdict.PROVEN or (check.guessed and not is_suspect)
    return not is_settled and check.id.rule not in (Rule.SUGGESTED_CLAIM, Rule.FALSY_DEFAULT)


def _is_promising(check: CheckResult) -> bool:
    """Nearly every use of an unknown value is unproven, and nearly none of them can fail."""
    return check.id.rule not in (Rule.NULL_DEREFERENCE, Rule.UNCHECKED) or bool(
        check.counterexamples
    )


def _may_hide_failures(unit: Unit) -> bool:
    hiding = (code.Call, code.Unknown, code.Logical, code.Conditional, code.Branch)
    return any(isinstance(node, hiding) for node in walk(unit.function.body))
