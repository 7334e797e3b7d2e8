"""Guess a parameter's type from what the lowered function does with it.

A guess only steers witnesses, so it is better wide than wrong: where uses disagree, or show that
the author expects several kinds of value, it keeps `ANY` among its options.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from provekit_lsp.ir import code, types
from provekit_lsp.ir.types import Basic, Type, union
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.typescript.types import algebra, builtin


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


@dataclass(slots=True)
class Usage:
    """What is done with one value. `tested` holds the types that the code checks it for."""

    kinds: set[str] = field(default_factory=set)
    tested: dict[Type, None] = field(default_factory=dict)
    members: dict[str, Usage] = field(default_factory=dict)
    item: Usage | None = None

    def member(self, name: str) -> Usage:
        return self.members.setdefault(name, Usage())

    def items(self) -> Usage:
        self.item = self.item or Usage()
        return self.item

    def guess(self, depth: int = 0) -> Type:
        shape = self._shape(depth) if depth <= _MAX_DEPTH else Basic.ANY
        is_open = "dispatched" in self.kinds
        return union([shape, *self.tested, *[Basic.ANY] * is_open])

    def _shape(self, depth: int) -> Type:
        named = {_MEMBER_KINDS.get(name, "record") for name in self.members}
        kinds = (self.kinds | named) - {"present", "dispatched"}
        item = Basic.ANY if self.item is None else self.item.guess(depth + 1)
        if "record" in kinds:
            return self._record(depth) if kinds <= {"record", "sequence", "array"} else Basic.ANY
        if "string" in kinds and kinds <= {"string", "sequence", "indexed", "iterated"}:
            return Basic.STR
        if kinds and kinds <= {"array", "sequence", "indexed", "iterated"} and kinds != {"indexed"}:
            if "array" not in kinds and item is Basic.STR:
                return union([Basic.STR, types.Sequence(item)])
            may_be_text = "array" not in kinds and item is Basic.ANY
            return union([types.Sequence(item), *[Basic.STR] * may_be_text])
        simple: dict[str, Type] = {"number": Basic.FLOAT, "function": builtin.FUNCTION}
        return simple.get(kinds.pop(), Basic.ANY) if len(kinds) == 1 else Basic.ANY

    def _record(self, depth: int) -> Type:
        members = []
        for name, usage in self.members.items():
            if _MEMBER_KINDS.get(name) != "present":
                of = usage.guess(depth + 1)
                members.append(types.Member(name, of, Basic.UNDEFINED in types.options(of)))
        return algebra.opened(types.Record(tuple(members)))


def usages(names: list[str], body: code.Block) -> dict[str, Usage]:
    observer = _Observer({name: Usage() for name in names})
    found = dict(observer.tracked)
    everything = list(walk(body))
    observer.assignments.update(
        node.target.name
        for node in everything
        if isinstance(node, code.Assign)
        and isinstance(node.target, code.Local)
        and node.value != code.Const(code.UNDEFINED)
    )
    for node in everything:
        observer.see(node)
    return found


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


@dataclass(slots=True)
class _Observer:
    tracked: dict[str, Usage]
    assignments: Counter[str] = field(default_factory=Counter)
    replaced: dict[int, str] = field(default_factory=dict)

    def see(self, node: object) -> None:
        match node:
            case code.Attribute() | code.Index():
                self._usage(node)
            case code.Operator(name, operands):
                self._operator(name, operands)
            case code.Call():
                self._call(node)
            case code.Assign(code.Local(name), value):
                self._assign(name, value)
            case code.ForEach(name=name, iterable=items) | code.Unpack((name, *_), items):
                if (usage := self._note(items, "iterated")) is not None:
                    names = node.names[: node.rest] if isinstance(node, code.Unpack) else (name,)
                    self.tracked.update(dict.fromkeys(names, usage.items()))
            case code.Logical(name, left, right):
                self._test(left, is_default=name != "and")
                if name != "and" and isinstance(right, code.Const):
                    self._expect(left, type_of_value(right))
            case code.Conditional(code.Operator("===", (held, code.Const(code.UNDEFINED))), given):
                self._expect(held, type_of_value(given))
            case code.Branch(test) | code.Conditional(test):
                self._test(test)
        # A variable that is given another value says no more about the one that was passed.
        if id(node) in self.replaced:
            self.tracked.pop(self.replaced.pop(id(node)), None)

    def _usage(self, value: code.Expr) -> Usage | None:
        match value:
            case code.Local(name):
                return self.tracked.get(name)
            case code.Sequenced(_, inner) | code.Declared(inner):
                return self._usage(inner)
            case code.Attribute(target, name):
                holder = self._usage(target)
                return holder and holder.member(name)
            case code.Index(target, key):
                is_position = isinstance(key, code.Const) and isinstance(key.value, int)
                holder = self._note(target, "sequence" if is_position else "indexed")
                return holder and holder.items()
            case code.Conditional(
                code.Operator("===", (held, code.Const(code.UNDEFINED))), _, kept
            ):
                return self._usage(kept) if held == kept else None
        return None

    def _note(self, value: code.Expr, kind: str) -> Usage | None:
        usage = self._usage(value)
        if usage is not None:
            usage.kinds.add(kind)
        return usage

    def _expect(self, value: code.Expr, *expected: Type) -> None:
        if (usage := self._usage(value)) is not None:
            usage.tested.update(dict.fromkeys(expected))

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
            self._note(operands[0], "dispatched")
        elif name in _EQUALITIES:
            self._comparison(name, *operands)
            self._comparison(name, *operands[::-1])
        elif name in _ARITHMETIC or (
            name in (*_ORDERINGS, "+") and (len(operands) == 1 or any(map(_is_number, operands)))
        ):
            for operand in operands:
                self._note(operand, "number")

    def _comparison(self, name: str, subject: code.Expr, other: code.Expr) -> None:
        if not isinstance(other, code.Const):
            return
        if isinstance(subject, code.Operator) and subject.name == "typeof":
            self._expect(subject.operands[0], _TYPEOF.get(str(other.value), Basic.ANY))
            if other.value != "undefined":
                self._note(subject.operands[0], "dispatched")
        elif other.value in (None, code.UNDEFINED) and name in ("==", "!="):
            self._expect(subject, Basic.NONE, Basic.UNDEFINED)
        else:
            self._expect(subject, type_of_value(other))

    def _call(self, call: code.Call) -> None:
        self._note(call.callee, "function")
        match call.callee:
            case code.Attribute(code.Global("Math")):
                for argument in call.arguments:
                    if not isinstance(argument, code.Spread):
                        self._note(argument, "number")
                    elif (usage := self._note(argument.value, "iterated")) is not None:
                        usage.items().kinds.add("number")
            case code.Attribute(code.Global("Array"), "isArray") if call.arguments:
                self._note(call.arguments[0], "dispatched")
            case code.Attribute(target, name) if name in _ARRAY_CALLBACKS and call.arguments:
                holder, callback = self._usage(target), call.arguments[0]
                position = int(name.startswith("reduce"))
                if holder is not None and isinstance(callback, code.Closure):
                    for parameter in callback.function.parameters[position : position + 1]:
                        self.tracked[parameter.name] = holder.items()

    def _assign(self, name: str, value: code.Expr) -> None:
        if name not in self.tracked:
            if self.assignments[name] == 1 and (usage := self._usage(value)) is not None:
                self.tracked[name] = usage
            return
        inside = list(walk(value))
        reads_itself = any(isinstance(each, code.Local) and each.name == name for each in inside)
        if reads_itself and isinstance(value, code.Call):
            self.replaced[id(inside[-1])] = name
        elif isinstance(value, code.Call | code.Local | code.Attribute | code.Items):
            self.tracked[name].kinds.add("dispatched")


def _is_number(value: code.Expr) -> bool:
    if isinstance(value, code.Attribute):
        return value.name == "length"
    return type_of_value(value) is Basic.FLOAT
