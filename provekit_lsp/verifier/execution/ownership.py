"""Which of a class's fields only its own methods can change."""

from collections.abc import Iterator

from provekit_lsp.ir import code
from provekit_lsp.ir.walk import walk

_READ_OR_COPY = (
    *("len", "list", "tuple", "set", "sorted", "sum", "min", "max", "any", "all", "bool", "str"),
    *("repr", "print", "deque"),
)
_GIVE_A_COPY = ("slice", "copy", "concat", "map", "filter", "split", "toSorted", "toReversed")
_GIVE_THE_RECEIVER = ("sort", "reverse", "fill", "copyWithin", "valueOf")
_PASS_THE_RECEIVER = 3
"""A callback with this many parameters is handed the array itself."""


def shared_fields(function: code.Function) -> set[str]:
    """Those whose very object other code may hold. Only uses known to be harmless are not."""
    nodes = list(walk(function.body))
    harmless = {id(each) for node in nodes for each in _looked_at(node)}
    dropped = {id(node.value) for node in nodes if isinstance(node, code.Evaluate)}
    for node in nodes:
        match node:
            case code.Call(code.Attribute(holder, name), given) if (
                name in _GIVE_THE_RECEIVER and id(node) not in dropped
            ) or any(map(_may_take_receiver, given)):
                harmless.discard(id(holder))
    return {n.name for n in nodes if isinstance(n, code.Attribute) and id(n) not in harmless}


def fields_of_others(function: code.Function) -> set[str]:
    """Those that the function may change on anything but its own receiver."""
    is_method = function.role not in (code.Role.STATIC, code.Role.CLASS_METHOD)
    receiver = function.parameters[0].name if is_method and function.parameters else ""
    nodes = list(walk(function.body))
    read = {id(each) for node in nodes for each in _read(node)}
    return {
        node.name
        for node in nodes
        if isinstance(node, code.Attribute)
        and not (isinstance(node.target, code.Local) and node.target.name == receiver)
        and id(node) not in read
    }


def _read(node: object) -> Iterator[object]:
    """The operands that a node neither changes nor hands out."""
    match node:
        case code.Operator(name, operands) if name not in ("+=", "*=", "|=", "&=", "-=", "^="):
            yield from operands
        case code.Branch(value) | code.Conditional(value) | code.Check(value):
            yield value
        case code.Loop(_, value) | code.Spread(value) | code.Attribute(value, "length" | "size"):
            yield value
        case code.ForEach(iterable=value) | code.Comprehension(iterable=value):
            yield value
        case code.Call(code.Global(name), given) if name in _READ_OR_COPY:
            yield from given
        case code.Template(parts):
            yield from parts


def _looked_at(node: object) -> Iterator[object]:
    """The operands that a node may change, but does not hand out."""
    yield from _read(node)
    match node:
        case code.Index(value) | code.Slice(value) | code.Attribute(value):
            yield value
        case code.Assign(code.Attribute() as target, value) if _is_new(value):
            yield target


def _is_new(value: code.Expr) -> bool:
    match value:
        case code.Declared(inner):
            return _is_new(inner)
        case code.Conditional(_, then, otherwise):
            return _is_new(then) and _is_new(otherwise)
        case code.Call(code.Global(name)):
            return name in _READ_OR_COPY and name not in ("min", "max")
        case code.Call(code.Attribute(_, name)):
            return name in _GIVE_A_COPY
        case code.Operator(name):
            return name in ("+", "*")
    return isinstance(value, code.Items | code.Comprehension | code.Slice | code.Const)


def _may_take_receiver(argument: code.Expr) -> bool:
    return (
        isinstance(argument, code.Closure)
        and len(argument.function.parameters) >= _PASS_THE_RECEIVER
    )
