"""The types that declarations give to expressions, without the prover."""

from collections import defaultdict

from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import own_parameters
from provekit_lsp.ir.program import Program, Unit
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.ir.walk import walk

_DEEPEST = 8


class DeclaredTypes:
    """Follows parameters, fields and variables that are set once. All else is `ANY`."""

    def __init__(self, program: Program, unit: Unit) -> None:
        self._program = program
        self.parameters: dict[str, code.Parameter] = {}
        self.values: dict[str, list[code.Expr]] = defaultdict(list)
        for node in walk(unit.function):
            if isinstance(node, code.Parameter):
                self.parameters[node.name] = node
            elif isinstance(node, code.Assign) and isinstance(node.target, code.Local):
                self.values[node.target.name].append(node.value)
        self.receiver = ""
        if unit.owner and own_parameters(unit.function) != unit.function.parameters:
            self.receiver = unit.function.parameters[0].name
            self.parameters[self.receiver] = code.Parameter(
                self.receiver, types.Instance(unit.owner)
            )

    def definition(self, expression: code.Expr) -> code.Expr:
        """What a variable stands for, if it is set once and is no parameter."""
        for _ in range(_DEEPEST):
            match expression:
                case code.Declared(value) | code.Sequenced((), value):
                    expression = value
                case code.Local(name) if (
                    name not in self.parameters and len(self.values[name]) == 1
                ):
                    expression = self.values[name][0]
        return expression

    def of(self, expression: code.Expr, depth: int = 0) -> Type:
        if depth > _DEEPEST:
            return Basic.ANY
        match expression:
            case code.Const(None):
                return Basic.NONE
            case code.Const(code.UNDEFINED):
                return Basic.UNDEFINED
            case code.Const(bool() | int() | float() | str() as value):
                return types.exactly(value)
            case code.Local(name) if name in self.parameters:
                return self.parameters[name].type
            case code.Local(name) if self.values[name]:
                return types.union(self.of(value, depth + 2) for value in self.values[name][:4])
            case code.Declared(_, declared):
                return declared
            case code.Attribute(target, name) | code.Index(target, code.Const(str(name))):
                owners = types.options(self.of(target, depth + 1))
                return types.union(self._member(owner, name) for owner in owners)
            case code.Call(code.Attribute(target, "get"), (key,)):
                found = self.of(code.Index(target, key, expression.site), depth + 1)
                return types.union([found, Basic.NONE])
            case code.Index(target):
                return types.union(map(_item, types.options(self.of(target, depth + 1))))
            case code.Sequenced(_, value):
                return self.of(value, depth + 1)
            case code.Conditional(_, first, second):
                return types.union([self.of(first, depth + 1), self.of(second, depth + 1)])
        return Basic.ANY

    def _member(self, owner: Type, name: str) -> Type:
        match owner:
            case types.Record(members):
                found = next((each for each in members if each.name == name), None)
                if found and found.optional:
                    return types.union([found.type, Basic.UNDEFINED])
                return found.type if found else types.NEVER
            case types.Instance(ref) if (cls := self._program.class_(ref)) and (
                field := cls.field(name)
            ):
                return field.type
            case types.Sequence() | Basic.STR if name == "length":
                return Basic.INT
        return _item(owner)


def _item(container: Type) -> Type:
    match container:
        case types.Map(_, item) | types.Sequence(item):
            return item
        case Basic.NONE | Basic.UNDEFINED:
            return types.NEVER
    return Basic.ANY
