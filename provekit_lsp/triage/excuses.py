"""Recognises the failures that an author intends, or leaves to the caller to avoid."""

import re

from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import own_parameters
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.values import Callback, Constructed, Source
from provekit_lsp.ir.walk import walk
from provekit_lsp.runs.evidence.defaults import access_path
from provekit_lsp.runs.search.anatomy import numbers, parts, receiver_of
from provekit_lsp.runs.search.signatures import bind
from provekit_lsp.triage.case import Case
from provekit_lsp.triage.flow import RECEIVER, Flow, dereferenced, limited_operands
from provekit_lsp.triage.lookups import Demand, demand_of

_LOOKUPS = (Rule.INDEX_OUT_OF_RANGE, Rule.MISSING_KEY, Rule.EMPTY_SEQUENCE)
_ABOUT_NUMBERS = (Rule.DOMAIN_ERROR, Rule.DIVISION_BY_ZERO, Rule.NON_TERMINATION)
_TOO_GENERAL = ("Error", "Exception", "BaseException")


def is_protocol_refusal(case: Case) -> bool:
    refusals = case.conventions.refusals.items()
    rules = (rule for names, rules in refusals if re.search(names, case.name) for rule in rules)
    return case.check.rule in rules and not case.flow.tests


def is_in_private_module(case: Case) -> bool:
    parts = case.flow.entry.ref.path.split("/")
    return any(re.match("_[^_]", part) for part in parts) and not _is_guarded(case)


def is_in_subclass(case: Case) -> bool:
    receiver, entry = receiver_of(case.witness), case.flow.entry
    is_elsewhere = case.check.node.unit.path != entry.ref.path
    return receiver is not None and receiver.cls != entry.owner and is_elsewhere


def is_answered_elsewhere(case: Case) -> bool:
    """That file has the finding already, unless this one hands it the failing value."""
    flow = case.flow
    if not case.comes_of_an_answer or case.check.node.unit.path == flow.entry.ref.path:
        return False
    operands = dereferenced(flow.last.operation)[:1]
    is_handed = bool(operands) and flow.is_as_given(flow.last, operands[0])
    return not (is_handed and flow.hops[-2].unit.ref.path == flow.entry.ref.path)


def reads_unresolved_field(case: Case) -> bool:
    declared = case.flow.last.declared
    fields = (each for each in _absent_values(case) if isinstance(each, code.Attribute))
    return any(
        isinstance(declared.of(each.target), types.Record) and declared.of(each) == types.NEVER
        for each in fields
    )


def is_documented(case: Case) -> bool:
    documented = {
        name.rpartition(".")[2] for f in case.flow.hops for name in f.unit.function.raises
    }
    return any(name in documented for name in case.exceptions if name not in _TOO_GENERAL)


def _is_guarded(case: Case) -> bool:
    """Whether the code tries to rule the failure out, or the failure is not about its inputs."""
    operands = dereferenced(case.flow.last.operation)
    return not operands or any(map(case.flow.is_tested, operands))


def only_forwards(case: Case) -> bool:
    flow, path = case.flow, case.flow.entry.ref.path
    outside = next((each.unit.ref for each in flow.hops if each.unit.ref.path != path), None)
    if outside is None or not any(
        o.public for o in case.program.outline(outside.path).units if o.ref == outside
    ):
        return False
    for hop in (each for each in flow.hops if each.unit.ref.path == path):
        if not isinstance(call := hop.operation, code.Call):
            return False
        given = [*call.arguments, *(value for _, value in call.keywords)]
        values = (each.value if isinstance(each, code.Spread) else each for each in given)
        if not all(flow.is_as_given(hop, value) for value in values):
            return False
    targets = (each.target for each in walk(flow.entry.function) if isinstance(each, code.Assign))
    changes = any(isinstance(each, code.Attribute | code.Index) for each in targets)
    return not changes and not any(hop.unit.ref.path == path for hop, _ in flow.guards())


def demands(wanted: Demand, case: Case) -> bool:
    """In JavaScript a failed lookup gives undefined, and the failure comes where that is used."""
    is_lookup = case.check.rule in _LOOKUPS
    operations = [case.flow.last.operation] if is_lookup else []
    operations += _absent_values(case) if case.conventions.plain_objects else []
    return any(demand_of(case.program, case.flow, each) is wanted for each in operations)


def has_callers_format(case: Case) -> bool:
    match case.flow.last.operation:
        case code.Call(code.Attribute(template, "format")):
            is_refusal = case.check.rule in (*_LOOKUPS, Rule.TYPE_ERROR)
            return is_refusal and case.flow.is_from_caller(template)
    return False


def is_library_lookup(case: Case) -> bool:
    """What a lookup such as `pwd.getpwuid` finds depends on the machine and the sandbox."""
    match case.flow.last.operation:
        case code.Call(code.Attribute(_, name) | code.Global(name) | code.Local(name)):
            is_plain = name in (*case.conventions.lookups, "move_to_end")
            return case.check.rule is Rule.MISSING_KEY and not is_plain
    return False


def gives_naive_time(case: Case) -> bool:
    """A witness's times have no zone, where a project's may all have one."""
    times = (it.text for it in parts(case.witness) if isinstance(it, Source))
    is_operator = isinstance(case.flow.last.operation, code.Operator)
    is_refused = case.check.rule is Rule.TYPE_ERROR and is_operator
    return is_refused and "offset-naive" in case.ending and any("datetime(" in it for it in times)


def has_odd_callback(case: Case) -> bool:
    echoes = (part.echoes for part in parts(case.witness) if isinstance(part, Callback))
    return case.check.rule is Rule.NULL_DEREFERENCE and any(each is not None for each in echoes)


def reads_unset_field(case: Case) -> bool:
    read = case.flow.last.operation
    if case.check.rule is Rule.TYPE_ERROR and isinstance(read, code.Attribute):
        is_own = case.flow.name(case.flow.last, read.target) == RECEIVER
        return is_own and not _is_declared(case, read.name)
    return any(_is_unset_field(case, value) for value in _absent_values(case))


def reads_untested_field(case: Case) -> bool:
    values = _absent_values(case) if case.conventions.plain_objects else ()
    return any(_is_missing_field(case, value) for value in values)


def lacks_a_wrappers_argument(case: Case) -> bool:
    function = case.flow.entry.function
    rest = {it.name for it in function.parameters if it.passing is code.Passing.KEYWORD_REST}
    read = (part for value in _absent_values(case) for part in walk(value))
    is_own = bool(function.wrapped) and case.flow.last.unit is case.flow.entry
    return is_own and any(isinstance(each, code.Local) and each.name in rest for each in read)


def _absent_values(case: Case) -> list[code.Expr]:
    last = case.flow.last
    operands = dereferenced(last.operation) if case.check.rule is Rule.NULL_DEREFERENCE else ()
    return [last.declared.definition(operand) for operand in operands]


def _is_unset_field(case: Case, value: code.Expr) -> bool:
    """A field that another method sets up, as `connect` does a socket."""
    flow = case.flow
    is_of_this = access_path(value).partition(".")[0] == "this"
    if is_of_this and flow.last.unit.owner is None:
        return True  # A framework binds the methods of a plain object, as Vue does.
    name = flow.name(flow.last, value)
    if name is None or name[0] is not None or name == RECEIVER or name in flow.assigned:
        return False
    is_tested = flow.is_tested(value) or any(name in flow.names(*test) for test in flow.guards())
    return not (is_tested or _is_declared(case, name[1].split(".")[1]))


def _is_declared(case: Case, name: str) -> bool:
    owner = case.flow.last.unit.owner
    cls = case.program.class_(owner) if owner else None
    field = cls.field(name) if cls else None
    return field is not None and not field.guessed and field.type is not Basic.ANY


def _is_missing_field(case: Case, value: code.Expr) -> bool:
    flow = case.flow
    if not isinstance(value, code.Attribute) or not flow.is_from_caller(value):
        return False
    match value.target:
        case code.Conditional(otherwise=fallback) | code.Logical(right=fallback):
            if isinstance(fallback, code.Items | code.Entries):
                return False  # The function's own fallback lacks the field.
    holder = flow.last.declared.of(value.target)
    cls = case.program.class_(holder.cls) if isinstance(holder, types.Instance) else None
    if cls and cls.method(value.name):
        return False
    match flow.last.declared.definition(value.target):
        case code.Attribute(_, "groups"):
            return False  # The pattern, and not the caller, says which groups there are.
    is_untyped = Basic.ANY in types.options(flow.last.declared.of(value))
    return is_untyped and not flow.is_tested(value, by_owner=False)


def demands_arity(case: Case) -> bool:
    flow, operation = case.flow, case.flow.last.operation
    match operation:
        case code.Call(code.Global("ord"), (letter,)) if case.check.rule is Rule.TYPE_ERROR:
            return flow.is_from_caller(letter) and not flow.is_tested(letter)
        case code.Call(_, given, _, keywords) if case.check.rule is Rule.TYPE_ERROR:
            # It passes on what it got, as `*args` or `**kwargs`.
            passed = (*given, *(value for _, value in keywords))
            spread = (each.value for each in passed if isinstance(each, code.Spread))
            is_passed_on = any(flow.is_as_given(flow.last, each) for each in spread)
            return is_passed_on and "argument" in case.ending
    is_demand = case.check.rule is Rule.UNPACK_MISMATCH and flow.is_from_caller(operation)
    if isinstance(operation, code.Unpack):
        is_first_item = operation.rest is not None and len(operation.names) == 2
        is_demand &= not is_first_item and not flow.is_tested(operation.value)
    return is_demand


def demands_sign(case: Case) -> bool:
    """Whether the failure takes a negative argument, and no guard looks at the operands."""
    if "OverflowError" in case.exceptions:
        return False
    is_negative = case.check.rule in _ABOUT_NUMBERS and any(
        number < 0 for number in numbers(case.witness)
    )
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


def misuses_an_option(case: Case) -> bool:
    """Whether an untyped optional argument is itself the divisor, the step or the separator."""
    flow = case.flow
    if case.check.calls or case.check.rule not in (Rule.DOMAIN_ERROR, Rule.DIVISION_BY_ZERO):
        return False
    options = {
        each.name
        for each in flow.entry.function.parameters
        if each.default is not None and (each.guessed or Basic.ANY in types.options(each.type))
    }
    given = options & bind(own_parameters(flow.entry.function), case.witness.arguments).keys()
    operands = limited_operands(flow.last.operation)[-1:]
    return any(access_path(each) in given and not flow.is_tested(each) for each in operands)


def asserts_precondition(case: Case) -> bool:
    flow, check = case.flow, case.flow.last.operation
    if not isinstance(check, code.Check) or case.check.rule is not Rule.ASSERTION:
        return False
    match check.test:
        case code.Attribute(code.Global()) | code.Operator(
            "is not", (code.Attribute(code.Global()), code.Const(None))
        ):  # A setting is up to whoever deploys the code.
            return flow.last.unit.function.role is not code.Role.MODULE
    read = (part for part in walk(check.test) if isinstance(part, code.Local | code.Attribute))
    is_input = all(_is_unchanged_input(flow, part) for part in read)
    return is_input and not _follows_a_change(flow, check) and flow.is_from_caller(check.test)


def _is_unchanged_input(flow: Flow, expression: code.Expr) -> bool:
    """A parameter or a field, as the entry got it or after a conversion such as `n = int(n)`."""
    value = flow.last.declared.definition(expression)
    name = flow.name(flow.last, value)
    if name is None:
        return isinstance(expression, code.Attribute) or access_path(expression).startswith("%")
    if access_path(value).partition(".")[0] not in flow.last.declared.parameters:
        return False
    return all(
        isinstance(new, code.Call) and [flow.name(hop, each) for each in new.arguments] == [name]
        if hop is flow.last
        else flow.is_as_given(hop, new)
        for hop, new in flow.values[name]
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


def needs_another_row(case: Case) -> bool:
    """Whether a callee's precondition is about a made-up row, which no code on the way looks at."""
    if case.check.rule is not Rule.PRECONDITION:
        return False
    made = (it.cls for it in parts(case.witness) if isinstance(it, Constructed))
    rows = [cls for ref in made if (cls := case.program.class_(ref)) and cls.columns]
    named = set(re.findall(r"\.(\w+)", case.check.claim))
    bodies = (hop.unit.function.body for hop in case.flow.hops)
    used = {node.name for body in bodies for node in walk(body) if isinstance(node, code.Attribute)}
    return any(cls.field(name) for cls in rows for name in named - used)


def ends_by_callback(case: Case) -> bool:
    has_callback = any(isinstance(part, Callback) for part in parts(case.witness))
    return case.check.rule is Rule.NON_TERMINATION and has_callback


def is_endless_on_purpose(case: Case) -> bool:
    loop = case.flow.last.operation
    if not isinstance(loop, code.Loop) or not isinstance(loop.test, code.Const):
        return False
    inside = list(walk(loop.body, into_closures=False))
    has_exit = any(isinstance(node, code.Break | code.Return) for node in inside)
    sleeps = any(isinstance(node, code.Attribute) and node.name == "sleep" for node in inside)
    return not has_exit or sleeps or any(isinstance(node, code.Suspend) for node in inside)


def waits_for_other_code(case: Case) -> bool:
    flow, loop = case.flow, case.flow.last.operation
    if case.check.rule is not Rule.NON_TERMINATION or not isinstance(
        loop, code.Loop | code.ForEach
    ):
        return False
    changed = {flow.name(flow.last, n.target) for n in walk(loop) if isinstance(n, code.Assign)}
    read = flow.names(flow.last, loop.test if isinstance(loop, code.Loop) else loop.iterable)
    return RECEIVER in read and read.isdisjoint(changed)
