"""Tells a lookup that demands a shape of its input from one whose guard or arithmetic is wrong."""

from enum import Enum, auto

from provekit_lsp.ir import code, types
from provekit_lsp.ir.program import ClassKind, FunctionBinding, Program
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk
from provekit_lsp.runs.evidence.defaults import access_path
from provekit_lsp.triage.flow import RECEIVER, Flow, Hop


class Demand(Enum):
    LENGTH = auto()
    FIXED_KEY = auto()
    CHOSEN_KEY = auto()


def demand_of(program: Program, flow: Flow, operation: object) -> Demand | None:
    """What a lookup demands of the caller, or nothing if the code itself is to blame."""
    match operation:
        case code.Index(container, key):
            pass
        case code.Call(code.Attribute(container, name), (key,)) if name in flow.conventions.lookups:
            pass
        case _:
            return None
    match _constant(key):
        case int(position):
            return Demand.LENGTH if _demands_length(flow, container, position) else None
        case str(name):
            is_expected = _is_guarded(flow, container, name) or _is_optional_key(
                flow, container, name
            )
            return Demand.FIXED_KEY if flow.is_from_caller(container) and not is_expected else None
    return Demand.CHOSEN_KEY if _forwards_key(program, flow, container, key) else None


def _constant(key: code.Expr) -> object:
    match key:
        case code.Const(value):
            return value
        case code.Operator("-", (code.Const(int(value)),)):
            return -value
    return None


def _demands_length(flow: Flow, container: code.Expr, position: int) -> bool:
    if flow.is_tested(container) or not flow.is_from_caller(container):
        return False
    match flow.last.declared.definition(container):
        case code.Call(code.Attribute(_, "exec" | "match")):
            return False  # The pattern, and not the caller, says which groups there are.
        case code.Call(code.Attribute(text, "split" | "rsplit"), (code.Const(separator), *_)) if (
            _is_looked_for(flow, separator, text)
        ):
            return False
    name = flow.name(flow.last, container)
    parameter = flow.last.declared.parameters.get(access_path(container))
    if name == RECEIVER or (parameter and parameter.passing is code.Passing.REST):
        return True
    if _is_untyped_row(flow, container):
        return True
    nodes = list(walk(flow.last.unit.function.body))
    unpacked = (node.value for node in nodes if isinstance(node, code.Unpack) and node.rest is None)
    if name and any(flow.name(flow.last, value) == name for value in unpacked):
        return True
    positions = [
        _constant(node.key)
        for node in nodes
        if isinstance(node, code.Index) and name and flow.name(flow.last, node.target) == name
    ]
    # Beside `point[1]`, `point[0]` is part of an arity and not a first item.
    return any(isinstance(each, int) and each not in (0, -1) for each in (position, *positions))


def _is_untyped_row(flow: Flow, row: code.Expr) -> bool:
    """Where no type says otherwise, an item that is read by position is a tuple."""
    rows: list[code.Expr] = [row.target] if isinstance(row, code.Index) else []
    if (name := flow.name(flow.last, row)) and name in flow.iterated:
        rows += (value for hop, value in flow.values[name] if hop is flow.last)
    given = (flow.last.declared.parameters.get(access_path(each)) for each in rows)
    return any(each and (each.guessed or each.type is Basic.ANY) for each in given)


def _is_looked_for(flow: Flow, separator: object, text: code.Expr) -> bool:
    """Whether a guard looks for the separator in something that the text was cut from."""
    sources = flow.sources(text)
    return any(
        _asked_key(flow, part) == separator and not sources.isdisjoint(flow.names(hop, part))
        for hop, test in flow.guards()
        for part in walk(test)
    )


def _is_guarded(flow: Flow, container: code.Expr, key: str) -> bool:
    """Whether the code asks for this key, or guards the lookup with a key that it never reads."""
    nodes = list(walk(flow.last.unit.function.body))
    if key in (_asked_key(flow, node) for node in nodes):
        return True
    match flow.last.operation:
        case code.Call(code.Attribute(_, "index" | "rindex")):
            return flow.is_tested(container)
    read = {key, *(_constant(node.key) for node in nodes if isinstance(node, code.Index))}
    guards = (_asked_key(flow, part) for _, test in flow.tests for part in walk(test))
    return len(read) == 1 and any(isinstance(asked, str) for asked in guards)


def _is_optional_key(flow: Flow, container: code.Expr, key: str) -> bool:
    options = types.options(flow.last.declared.of(container))
    members = (each for of in options if isinstance(of, types.Record) for each in of.members)
    return any(each.optional and each.name == key for each in members)


def _asked_key(flow: Flow, node: object) -> object:
    match node:
        case code.Operator("in" | "not in", (code.Const(key), code.Local() | code.Attribute())):
            return key
        case code.Call(code.Attribute(_, name), (code.Const(key), *_)) if (
            name in flow.conventions.key_tests
        ):
            return key
    return None


def _forwards_key(program: Program, flow: Flow, container: code.Expr, key: code.Expr) -> bool:
    # When the caller passes both, a test of the key alone cannot be meant to keep it in range.
    is_passed = flow.is_from_caller(container) and not flow.inputs.isdisjoint(flow.measured(key))
    if flow.is_tested(container, by_owner=not is_passed) or (flow.is_tested(key) and not is_passed):
        return False
    if not flow.is_from_caller(key):
        is_fixed_range = not flow.iterated.isdisjoint(flow.sources(key))
        return is_fixed_range and flow.is_from_caller(container)
    # An indexer, such as pandas' `iloc`, is as long as the object that it belongs to.
    match container:
        case code.Attribute(whole, "iloc" | "iat"):
            container = whole
    if not flow.measured(key).isdisjoint(flow.measured(container)):
        return False
    if _starts_empty(flow, container):
        return False
    if flow.is_from_caller(container) and not _is_class_constant(program, flow, container):
        return True
    # A table of the code's own should cover every key that the code itself narrows down.
    return not any(_narrows(program, flow, hop, part) for hop, part in flow.expressions_behind(key))


def _is_class_constant(program: Program, flow: Flow, container: code.Expr) -> bool:
    owner = flow.last.unit.owner
    cls = program.class_(owner) if owner and isinstance(container, code.Attribute) else None
    names = (f"self.{name}" for name, _ in cls.constants) if cls else ()
    return flow.name(flow.last, container) in [(None, each) for each in names]


def _starts_empty(flow: Flow, container: code.Expr) -> bool:
    match flow.last.declared.definition(container):
        case code.Entries(entries=()):
            return True
        case code.Call(code.Global(name) | code.Attribute(_, name), ()):
            return name in flow.conventions.map_classes
    return False


def _narrows(program: Program, flow: Flow, hop: Hop, part: object) -> bool:
    match part:
        case code.Operator("%" | "//" | "&") | code.Conditional():
            return True
        case code.Call(code.Attribute(_, "get"), (_, code.Const(str()))):
            return True
        case code.Call(code.Attribute(_, "group" | "groups" | "groupdict" | "exec" | "match")):
            return True
        case code.Call(code.Global(name) | code.Attribute(_, name)) if (
            name in flow.conventions.clamps
        ):
            return True
        case code.Call(code.Global(name)):
            binding = program.binding(hop.unit.ref.path, name)
            callee = program.unit(binding.ref) if isinstance(binding, FunctionBinding) else None
            results = (
                n.value
                for n in walk(callee.function.body if callee else ())
                if isinstance(n, code.Return)
            )
            return any(isinstance(result, code.Const | code.Conditional) for result in results)
        case code.Local() | code.Attribute():
            options = types.options(hop.declared.of(part))
            return bool(options) and all(_is_finite(program, option) for option in options)
    return False


def _is_finite(program: Program, of: types.Type) -> bool:
    if isinstance(of, types.Instance) and (cls := program.class_(of.cls)):
        return cls.kind in (ClassKind.ENUM, ClassKind.VALUE_ENUM)
    return isinstance(of, types.Exactly) or of is Basic.BOOL
