"""Recognises the failures that an author intends, or leaves to the caller to avoid."""

import re
from dataclasses import dataclass

from provekit_lsp.analysis.evidence.defaults import access_path
from provekit_lsp.analysis.policy.flow import RECEIVER, Flow, dereferenced, limited_operands
from provekit_lsp.analysis.policy.lookups import demanded_by_lookup
from provekit_lsp.ir import code, types
from provekit_lsp.ir.customs import Customs
from provekit_lsp.ir.proofs import CheckId, Rule
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.values import Callback, Witness
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.protocol import Project
from provekit_lsp.replay.search.anatomy import numbers, parts, receiver_of
from provekit_lsp.replay.search.signatures import bind, own_parameters

_ABOUT_NUMBERS = (Rule.DOMAIN_ERROR, Rule.DIVISION_BY_ZERO, Rule.NON_TERMINATION)
_WHOLE_RECEIVER = {RECEIVER, (None, "self.items"), (None, "self.values")}
_TOO_GENERAL = ("Error", "Exception", "BaseException")


@dataclass(frozen=True)
class Case:
    """A real failure. `exceptions` names the class that it raises, and its bases."""

    program: Project
    customs: Customs
    check: CheckId
    flow: Flow
    witness: Witness
    exceptions: tuple[str, ...]


def excuse(case: Case) -> str:
    """Why a failure is no reason to interrupt, or nothing if it is one."""
    if not case.flow.frames:
        return ""
    if _is_documented(case):
        return "the function documents this exception"
    name = case.flow.entry.function.name.rpartition(".")[2]
    refusals = (rules for names, rules in case.customs.refusals.items() if re.search(names, name))
    if any(case.check.rule in rules for rules in refusals) and not case.flow.tests:
        return f"{name} is expected to fail this way"
    match case.flow.last.operation:
        case code.Call(code.Attribute(code.Attribute(), called)) if (
            called == name and not case.flow.tests
        ):
            return f"it wraps another {name}, and passes its refusal on"
    if case.check.rule in _ABOUT_NUMBERS and _demands_sign(case):
        return "it demands a sign that the code never tests"
    if case.check.rule in _ABOUT_NUMBERS and _misuses_an_option(case):
        return "the caller overrides a safe default, and the code never tests the value"
    if "UnicodeError" in case.exceptions:
        return "a codec refuses the text"
    if _is_internal(case.flow.entry.ref.path) and not _is_guarded(case):
        return "the module is private, so its needs go to its callers"
    receiver, entry = receiver_of(case.witness), case.flow.entry
    if receiver and receiver.cls != entry.owner and case.check.node.unit.path != entry.ref.path:
        return "it fails in a subclass, which is checked in its own file"
    if _only_forwards(case):
        return "it only passes its arguments on to a function that is checked in its own file"
    match case.check.rule:
        case Rule.INDEX_OUT_OF_RANGE | Rule.MISSING_KEY | Rule.EMPTY_SEQUENCE:
            return _lookup(case, case.flow.last.operation)
        case Rule.NULL_DEREFERENCE:
            return _absent_value(case)
        case Rule.UNPACK_MISMATCH:
            return _arity(case)
        case Rule.DOMAIN_ERROR if "SyntaxError" in case.exceptions:
            return _pattern(case.flow)
        case Rule.ASSERTION:
            return _assertion(case)
        case Rule.NON_TERMINATION:
            return _endless_loop(case)
    return ""


def _is_documented(case: Case) -> bool:
    documented = {
        name.rpartition(".")[2] for f in case.flow.frames for name in f.unit.function.raises
    }
    return any(name in documented for name in case.exceptions if name not in _TOO_GENERAL)


def _is_internal(path: str) -> bool:
    return any(re.match("_[^_]", part) for part in path.split("/"))


def _is_guarded(case: Case) -> bool:
    """Whether the code tries to rule the failure out, or the failure is not about its inputs."""
    operands = dereferenced(case.flow.last.operation)
    return not operands or any(map(case.flow.is_tested, operands))


def _only_forwards(case: Case) -> bool:
    flow, path = case.flow, case.flow.entry.ref.path
    outside = next((each.unit.ref for each in flow.frames if each.unit.ref.path != path), None)
    if outside is None or not any(
        o.public for o in case.program.outline(outside.path).units if o.ref == outside
    ):
        return False
    for frame in (each for each in flow.frames if each.unit.ref.path == path):
        if not isinstance(call := frame.operation, code.Call):
            return False
        given = [*call.arguments, *(value for _, value in call.keywords)]
        values = (each.value if isinstance(each, code.Spread) else each for each in given)
        if not all(flow.is_as_given(frame, value) for value in values):
            return False
    return not any(frame.unit.ref.path == path for frame, _ in flow.guards())


def _lookup(case: Case, operation: object) -> str:
    match operation:
        case code.Index(container, key):
            return demanded_by_lookup(case.program, case.flow, container, key)
        case code.Call(
            code.Attribute(container, "pop" | "remove" | "get" | "at" | "index" | "rindex"), (key,)
        ):
            return demanded_by_lookup(case.program, case.flow, container, key)
        case code.Call(code.Attribute(template, "format")) if case.flow.is_from_caller(template):
            return "the caller's format string is refused"
        case code.Call(code.Attribute(_, name) | code.Global(name) | code.Local(name)) if (
            case.check.rule is Rule.MISSING_KEY
        ):
            # What a lookup such as `pwd.getpwuid` finds depends on the machine and the sandbox.
            return "" if name in ("pop", "remove", "move_to_end") else "a library refuses the key"
    return ""


def _absent_value(case: Case) -> str:
    flow = case.flow
    if any(isinstance(part, Callback) and part.echoes is not None for part in parts(case.witness)):
        return "the caller's function may not return what is expected of it"
    for operand in dereferenced(flow.last.operation):
        value = flow.last.declared.definition(operand)
        if reason := _unset_field(case, value) or _unset_state(case, operand):
            return reason
        if not case.customs.plain_objects and _is_untyped_item(flow, value):
            return "the caller stored None among items that have no type"
        if case.customs.plain_objects and (
            reason := _lookup(case, value) or _missing_field(flow, value)
        ):
            return reason
    return ""


def _is_untyped_item(flow: Flow, value: code.Expr) -> bool:
    """An item of a receiver that is itself a container, as a subclass of `dict` is."""
    if isinstance(value, code.Index):
        return flow.name(flow.last, value.target) == RECEIVER
    is_item = flow.name(flow.last, value) in flow.iterated
    return (
        is_item
        and {name for name in flow.sources(value) if name[0] is None} <= _WHOLE_RECEIVER
        and RECEIVER in flow.sources(value)
    )


def _unset_field(case: Case, value: code.Expr) -> str:
    """A field that another method sets up, as `connect` does a socket."""
    flow = case.flow
    name = flow.name(flow.last, value)
    if name is None or name[0] is not None or name == RECEIVER or name in flow.assigned:
        return ""
    is_tested = flow.is_tested(value) or any(name in flow.names(*test) for test in flow.guards())
    cls = flow.last.unit.owner and case.program.class_(flow.last.unit.owner)
    field = cls and cls.field(name[1].split(".")[1])
    is_declared = bool(field and not field.guessed and types.is_optional(field.type))
    return "" if is_tested or is_declared else "another method must set this field first"


def _unset_state(case: Case, value: code.Expr) -> str:
    """A factory's variables are the fields of the object that it returns."""
    flow = case.flow
    if not isinstance(value, code.Local) or not any(step.name for step in case.witness.then):
        return ""
    is_state = value.name in flow.entry.function.variables and flow.last.unit is flow.entry
    is_passed = value.name in flow.last.declared.parameters
    is_tested = any((flow.entry.ref, value.name) in flow.names(*test) for test in flow.guards())
    is_unset = is_state and not is_passed and not is_tested
    return "another method must set this variable first" if is_unset else ""


def _missing_field(flow: Flow, value: code.Expr) -> str:
    if isinstance(value, code.Attribute) and flow.is_from_caller(value):
        match flow.last.declared.definition(value.target):
            case code.Attribute(_, "groups"):
                return ""  # The pattern, and not the caller, says which groups there are.
        is_untyped = Basic.ANY in types.options(flow.last.declared.of(value))
        if is_untyped and not flow.is_tested(value):
            return "it demands a field that the code never tests"
    return ""


def _pattern(flow: Flow) -> str:
    """Text that is pasted into a pattern should be escaped, but a whole pattern may be refused."""
    call = flow.last.operation
    pattern = call.arguments[0] if isinstance(call, code.Call) and call.arguments else None
    is_pasted = pattern and isinstance(
        flow.last.declared.definition(pattern), code.Template | code.Operator
    )
    return "" if is_pasted else "a parser refuses the text"


def _arity(case: Case) -> str:
    flow, operation = case.flow, case.flow.last.operation
    is_demand = flow.is_from_caller(operation)
    if isinstance(operation, code.Unpack):
        is_first_item = operation.rest is not None and len(operation.names) == 2
        is_demand &= not is_first_item and not flow.is_tested(operation.value)
    return "it demands a number of items that the code never tests" if is_demand else ""


def _demands_sign(case: Case) -> bool:
    """Whether the failure takes a negative argument, and no guard looks at the operands."""
    is_negative = any(number < 0 for number in numbers(case.witness))
    operation = case.flow.last.operation
    inner_tests = walk(operation.body) if isinstance(operation, code.Loop) else ()
    is_expected = any(map(_tests_sign, inner_tests))
    return (
        is_negative
        and not is_expected
        and not any(map(case.flow.is_tested, limited_operands(operation)))
    )


def _tests_sign(node: object) -> bool:
    match node:
        case code.Operator("<" | "<=" | ">" | ">=", (_, code.Const(0))):
            return True
    return False


def _misuses_an_option(case: Case) -> bool:
    """Whether an untyped optional argument is itself the divisor, the step or the separator."""
    flow = case.flow
    if case.check.calls or case.check.rule is Rule.NON_TERMINATION:
        return False
    options = {
        each.name
        for each in flow.entry.function.parameters
        if each.default is not None and (each.guessed or Basic.ANY in types.options(each.type))
    }
    given = options & bind(own_parameters(flow.entry.function), case.witness.arguments).keys()
    operands = limited_operands(flow.last.operation)[-1:]
    return any(access_path(each) in given and not flow.is_tested(each) for each in operands)


def _assertion(case: Case) -> str:
    flow = case.flow
    check = flow.last.operation
    if not isinstance(check, code.Check):
        return ""
    if isinstance(check.test, code.Const):
        is_typed = all(
            p.type is not Basic.ANY and not p.guessed for p in flow.entry.function.parameters[1:]
        )
        return (
            "" if is_typed and flow.last.unit is flow.entry else "the assertion refuses the input"
        )
    read = (part for part in walk(check.test) if isinstance(part, code.Local | code.Attribute))
    is_input = all(_is_unchanged_input(flow, part) for part in read)
    if is_input and not _follows_a_change(flow, check) and flow.is_from_caller(check.test):
        return "the assertion states what the function needs of its caller"
    return ""


def _is_unchanged_input(flow: Flow, expression: code.Expr) -> bool:
    """A parameter or a field, as the entry got it or after a conversion such as `n = int(n)`."""
    value = flow.last.declared.definition(expression)
    name = flow.name(flow.last, value)
    if name is None:
        return isinstance(expression, code.Attribute) or access_path(expression).startswith("%")
    if access_path(value).partition(".")[0] not in flow.last.declared.parameters:
        return False
    return all(
        isinstance(new, code.Call) and [flow.name(frame, each) for each in new.arguments] == [name]
        if frame is flow.last
        else flow.is_as_given(frame, new)
        for frame, new in flow.values[name]
    )


def _follows_a_change(flow: Flow, check: code.Check) -> bool:
    names = flow.names(flow.last, check.test)
    for node in walk(flow.last.unit.function.body):
        if node is check:
            break
        match node:
            case code.Evaluate(code.Call() as change) | code.Assign(code.Index() as change):
                if not names.isdisjoint(flow.names(flow.last, change)):
                    return True
    return False


def _endless_loop(case: Case) -> str:
    loop = case.flow.last.operation
    if any(isinstance(part, Callback) for part in parts(case.witness)):
        return "the caller's function decides when it ends"
    if not isinstance(loop, code.Loop | code.ForEach):
        return ""
    inside = list(walk(loop.body, into_closures=False))
    has_exit = any(isinstance(node, code.Break | code.Return) for node in inside)
    is_unconditional = isinstance(loop, code.Loop) and isinstance(loop.test, code.Const)
    if any(isinstance(node, code.Suspend) for node in inside) and is_unconditional:
        return "the loop is endless on purpose"
    if is_unconditional and not has_exit:
        return "the loop is endless on purpose"
    test = loop.test if isinstance(loop, code.Loop) else loop.iterable
    changed = {
        case.flow.name(case.flow.last, n.target) for n in walk(loop) if isinstance(n, code.Assign)
    }
    read = case.flow.names(case.flow.last, test)
    waits = RECEIVER in read and read.isdisjoint(changed)
    return "the loop waits for other code to end it" if waits else ""
