"""What JavaScript's idioms show of a value's type.

A guess only steers witnesses, so it is better wide than wrong: where uses disagree, or show that
the author expects several kinds of value, it keeps `ANY` among its options.
"""

from __future__ import annotations

from provekit_lsp.guessing.uses import Guesser, Uses
from provekit_lsp.ir import code, types
from provekit_lsp.ir.types import Basic, Type, union
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.typescript.frontend.types import algebra, builtin


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ARRAY_CALLBACKS = _words(
    "map filter forEach find findIndex findLast some every flatMap reduce reduceRight sort"
)
_MEMBER_KINDS = {
    **dict.fromkeys(
        _ARRAY_CALLBACKS | _words("push pop shift unshift splice reverse join"), "array"
    ),
    **dict.fromkeys(_words("flat fill"), "array"),
    **dict.fromkeys(_words("length slice indexOf lastIndexOf includes concat at"), "sequence"),
    **dict.fromkeys(_words("toFixed toPrecision toExponential"), "number"),
    **dict.fromkeys(_words("call apply bind"), "function"),
    **dict.fromkeys(_words("toString valueOf hasOwnProperty constructor"), "present"),
    **dict.fromkeys(
        _words(
            """split trim trimStart trimEnd toLowerCase toUpperCase charAt charCodeAt codePointAt
            startsWith endsWith substring substr replace replaceAll match matchAll padStart padEnd
            repeat localeCompare normalize"""
        ),
        "string",
    ),
}
_ARITHMETIC = _words("- * / % ** & | ^ << >> >>> ~")
_ORDERINGS = _words("< <= > >=")
_EQUALITIES = _words("== != === !==")
_TYPEOF: dict[str, Type] = {**builtin.PRIMITIVES, "function": builtin.FUNCTION}
_MAX_DEPTH = 4


def guess(uses: Uses, depth: int = 0) -> Type:
    shape = _shape(uses, depth) if depth <= _MAX_DEPTH else Basic.ANY
    return union([shape, *uses.tested, *[Basic.ANY] * ("dispatched" in uses.kinds)])


def _shape(uses: Uses, depth: int) -> Type:
    named = {_MEMBER_KINDS.get(name, "record") for name in uses.members}
    kinds = (uses.kinds | named) - {"present", "dispatched"}
    item = Basic.ANY if uses.item is None else guess(uses.item, depth + 1)
    if "record" in kinds:
        return _record(uses, depth) if kinds <= {"record", "sequence", "array"} else Basic.ANY
    if "string" in kinds and kinds <= {"string", "sequence", "indexed", "iterable"}:
        return Basic.STR
    if kinds and kinds <= {"array", "sequence", "indexed", "iterable"} and kinds != {"indexed"}:
        if "array" not in kinds and item is Basic.STR:
            return union([Basic.STR, types.Sequence(item)])
        may_be_text = "array" not in kinds and item is Basic.ANY
        return union([types.Sequence(item), *[Basic.STR] * may_be_text])
    simple: dict[str, Type] = {"number": Basic.FLOAT, "function": builtin.FUNCTION}
    return simple.get(kinds.pop(), Basic.ANY) if len(kinds) == 1 else Basic.ANY


def _record(uses: Uses, depth: int) -> Type:
    members = []
    for name, member in uses.members.items():
        if _MEMBER_KINDS.get(name) != "present":
            of = guess(member, depth + 1)
            members.append(types.Member(name, of, Basic.UNDEFINED in types.options(of)))
    return algebra.opened(types.Record(tuple(members)))


def type_of_value(value: code.Expr) -> Type:
    """What a default, or a value that is stored in a field, suggests."""
    match value:
        case code.Const(constant):
            kinds = {bool: Basic.BOOL, int: Basic.FLOAT, float: Basic.FLOAT, str: Basic.STR}
            missing = Basic.NONE if constant is None else Basic.UNDEFINED
            return kinds.get(type(constant), missing)
        case code.Template():
            return Basic.STR
        case code.Items(_, items):
            return types.Sequence(union(map(type_of_value, items)) if items else Basic.ANY)
        case code.Closure():
            return builtin.FUNCTION
        case code.Regex():
            return types.Opaque("RegExp")
        case code.Operator(name) if name in _ARITHMETIC:
            return Basic.FLOAT
        case code.Operator(name) if name in _ORDERINGS | _EQUALITIES or name == "not":
            return Basic.BOOL
        case code.Call(code.Global("Map" | "Set" | "Date" | "Array" as name), construct=True):
            return builtin.builtin_type(name, ())
    return Basic.ANY


class Idioms(Guesser):
    follows_first_of_many = False

    def see(self, node: object) -> None:
        match node:
            case code.Index(target, key):
                is_position = isinstance(key, code.Const) and isinstance(key.value, int)
                self.note(target, "sequence" if is_position else "indexed")
            case code.Operator(name, operands):
                self._operator(name, operands)
            case code.Call():
                self._call(node)
            case code.Unpack(names, items) if self.uses(items):
                item = self.note(items, "iterable").items()
                self.tracked.update(dict.fromkeys(names[: node.rest], item))
            case code.Logical(name, left, right):
                self._test(left, is_default=name != "and")
                if name != "and" and isinstance(right, code.Const):
                    self._expect(left, type_of_value(right))
            case code.Conditional(code.Operator("===", (held, code.Const(code.UNDEFINED))), given):
                self._expect(held, type_of_value(given))
            case code.Branch(test) | code.Conditional(test):
                self._test(test)

    def _expect(self, value: code.Expr, *expected: Type) -> None:
        self.note(value, "").tested.update(dict.fromkeys(expected))

    def _test(self, value: code.Expr, is_default: bool = True) -> None:
        """A test of truth shows that the value may be missing, unless it is a number's."""
        if isinstance(value, code.Logical):
            self._test(value.right, is_default)
        elif not (isinstance(value, code.Attribute) and value.name in ("length", "size")):
            self._expect(value, Basic.UNDEFINED)

    def _operator(self, name: str, operands: tuple[code.Expr, ...]) -> None:
        if name == "not":
            self._test(operands[0])
        elif name == "instanceof":
            self.note(operands[0], "dispatched")
        elif name in _EQUALITIES:
            self._comparison(name, *operands)
            self._comparison(name, *operands[::-1])
        elif name in _ARITHMETIC or (
            name in (*_ORDERINGS, "+") and (len(operands) == 1 or any(map(_is_number, operands)))
        ):
            for operand in operands:
                self.note(operand, "number")

    def _comparison(self, name: str, subject: code.Expr, other: code.Expr) -> None:
        if not isinstance(other, code.Const):
            return
        if isinstance(subject, code.Operator) and subject.name == "typeof":
            self._expect(subject.operands[0], _TYPEOF.get(str(other.value), Basic.ANY))
            if other.value != "undefined":
                self.note(subject.operands[0], "dispatched")
        elif other.value in (None, code.UNDEFINED) and name in ("==", "!="):
            self._expect(subject, Basic.NONE, Basic.UNDEFINED)
        else:
            self._expect(subject, type_of_value(other))

    def _call(self, call: code.Call) -> None:
        self.note(call.callee, "function")
        match call.callee:
            case code.Attribute(code.Global("Math")):
                for argument in call.arguments:
                    if not isinstance(argument, code.Spread):
                        self.note(argument, "number")
                    else:
                        self.note(argument.value, "iterable").items().kinds.add("number")
            case code.Attribute(code.Global("Array"), "isArray") if call.arguments:
                self.note(call.arguments[0], "dispatched")
            case code.Attribute(target, name) if name in _ARRAY_CALLBACKS and call.arguments:
                holder, callback = self.uses(target), call.arguments[0]
                position = int(name.startswith("reduce"))
                if holder is not None and isinstance(callback, code.Closure):
                    for parameter in callback.function.parameters[position : position + 1]:
                        self.tracked[parameter.name] = holder.items()

    def reassigned(self, name: str, value: code.Expr) -> None:
        reads_itself = any(isinstance(n, code.Local) and n.name == name for n in walk(value))
        if reads_itself and isinstance(value, code.Call):
            self.stop_tracking(name, value)
        elif isinstance(value, code.Call | code.Local | code.Attribute | code.Items):
            self.tracked[name].kinds.add("dispatched")


def _is_number(value: code.Expr) -> bool:
    if isinstance(value, code.Attribute):
        return value.name == "length"
    return type_of_value(value) is Basic.FLOAT
