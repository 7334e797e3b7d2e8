"""What Python's idioms show of a value's type.

A clue pairs a place, which is `[]` for each level of items, with a kind: a word that `weighing`
reads, `is <class>`, or `passed <callee> <position or keyword>`.
"""

import builtins
from collections.abc import Iterable, Iterator

from provekit_lsp.guessing.uses import Guesser, Uses
from provekit_lsp.ir import code

Clue = tuple[str, str]

_METHODS = {
    name: kind
    for kind, names in {
        "str": "split rsplit splitlines strip lstrip rstrip startswith endswith lower upper title"
        " capitalize casefold partition rpartition rfind rindex encode isdigit isalpha isalnum"
        " isspace isupper islower isdecimal zfill ljust rjust center expandtabs removeprefix"
        " removesuffix swapcase",
        "maybe str": "replace find join format",
        "bytes": "decode",
        "list": "append extend insert sort reverse",
        "deque": "popleft appendleft rotate",
        "dict": "items keys values setdefault popitem",
        "maybe dict": "get update",
        "set": "discard issubset issuperset union intersection difference",
        "maybe list": "pop remove clear copy add",
        "sequence": "index count",
        "int": "bit_length",
    }.items()
    for name in names.split()
}
_FUNCTIONS = {
    name: kind
    for kind, names in {
        "sequence": "len reversed random.choice",
        "iterable": "sorted list tuple set frozenset enumerate zip iter sum any all",
        "int": "range chr hex bin oct math.factorial math.comb math.gcd math.isqrt",
        "number": "abs round divmod math.sqrt math.log math.log2 math.log10 math.exp math.floor"
        " math.ceil math.sin math.cos math.acos math.asin math.pow sqrt log exp floor ceil",
        "str": "ord",
        "other": "next",
    }.items()
    for name in names.split()
}
_LITERALS = {bool: "bool", int: "number", float: "float", str: "str", bytes: "bytes"}
_ARITHMETIC = ("-", "/", "//", "**")
_BITWISE = ("<<", ">>", "&", "|", "^")
_ORDERINGS = ("<", "<=", ">", ">=")
_TAKE_NO_TEXT = ("join", "format", "zfill", "ljust", "rjust", "center", "expandtabs", "splitlines")


def clues_in(body: code.Block, names: Iterable[str]) -> dict[str, set[Clue]]:
    """The clues about these names, and about each field of `self` as "self.name"."""
    idioms = Idioms([*names, "self"], body)
    found = idioms.read(body)
    idioms.finish()
    fields = {f"self.{name}": uses for name, uses in found["self"].members.items()}
    return {name: set(_clues(uses, "")) for name, uses in (found | fields).items()}


def _clues(uses: Uses, place: str) -> Iterator[Clue]:
    yield from ((place, kind) for kind in _kinds(uses))
    for callee, slot in uses.passed_to:
        if (name := _dotted(callee)) and name not in vars(builtins) and slot != "":
            yield place, f"passed {name} {slot}"
    if uses.item:
        yield from _clues(uses.item, place + "[]")


def _kinds(uses: Uses) -> set[str]:
    return uses.kinds | {_METHODS.get(name, "other") for name in uses.members}


def _dotted(node: object) -> str:
    match node:
        case code.Local(name) | code.Global(name):
            return name
        case code.Attribute(target, name) if holder := _dotted(target):
            return f"{holder}.{name}"
    return ""


def _literal(node: object) -> str:
    match node:
        case code.Const(value):
            return "none" if value is None else _LITERALS.get(type(value), "")
        case code.Template():
            return "str"
        case code.Items(kind) | code.Comprehension(kind):
            return {"tuple": "sequence", "generator": ""}.get(kind, kind)
        case code.Entries():
            return "dict"
        case code.Call(code.Global("len" | "int" | "ord")):
            return "number"
    return ""


class Idioms(Guesser):
    def __init__(self, names: Iterable[str], body: code.Block) -> None:
        super().__init__(names)
        self._unconditional = {id(each.value) for each in body if isinstance(each, code.Assign)}
        self._alike: list[tuple[Uses, Uses]] = []
        self._keys: list[tuple[Uses, Uses]] = []

    def finish(self) -> None:
        """Values that are added or compared are alike, and a sequence's keys are integers."""
        for container, key in self._keys:
            kinds = _kinds(container)
            if kinds & {"sequence", "list", "str"} and not kinds & {"dict", "maybe dict", "tested"}:
                key.kinds.add("int")
        passed = {"number": "number", "int": "number", "float": "number", "str": "str"}
        for uses, kinds in [(b, _kinds(a)) for a, b in self._alike]:
            uses.kinds.update(passed[kind] for kind in kinds & passed.keys())

    def reassigned(self, name: str, value: code.Expr) -> None:
        if _literal(value) not in ("", "none"):
            self.tracked[name].kinds.add("assigned " + _literal(value))
        match value:
            case code.Call(code.Global("sorted" | "list" | "abs" | "min" | "max")):
                pass
            case code.Call(code.Attribute(_, m)) if _METHODS.get(m) == "str" and "split" not in m:
                pass
            case (
                code.Logical() | code.Conditional() | code.Operator() | code.Index() | code.Slice()
            ):
                pass
            case _ if id(value) in self._unconditional:
                self.stop_tracking(name, value)

    def see(self, node: object) -> None:
        match node:
            case code.Call():
                self._call(node)
            case code.Index(target, key):
                self._index(target, key)
            case code.Slice(target, start, stop, step):
                self.note(target, "sequence")
                for bound in (start, stop, step):
                    self.note(bound, "int")
            case code.Assign(code.Index(target) | code.Slice(target)) | code.Delete(
                code.Index(target)
            ):
                self.note(target, "changed")
            case code.Operator("-", (operand,)):
                self.note(operand, "number")
            case code.Operator(name, (left, right)):
                self._operator(name, left, right)
            case code.Logical("or", value, fallback) if _literal(fallback) != "none":
                self.note(value, _literal(fallback))
            case (
                code.ForEach(iterable=call, body=body)
                | code.Comprehension(iterable=call, body=body)
            ):
                self._pairs(call, body)
            case code.Items(_, items):
                for each in items:
                    self.note(each.value if isinstance(each, code.Spread) else None, "iterable")
            case code.Suspend(_, code.Spread(value)):
                self.note(value, "iterable")
            case code.Unpack(_, value):
                self.note(value, "sequence")

    def _pairs(self, call: code.Expr, body: code.Block) -> None:
        match call, body:
            case code.Call(code.Global("enumerate"), (inner, *_)), (code.Unpack((_, name)), *_):
                self.tracked[name] = self.note(inner, "iterable").items()
            case code.Call(code.Global("zip"), inners), (code.Unpack(names), *_):
                for name, inner in zip(names, inners, strict=False):
                    self.tracked[name] = self.note(inner, "iterable").items()

    def _call(self, node: code.Call) -> None:
        callee, arguments = _dotted(node.callee), node.arguments
        for argument in arguments if callee in ("range", "zip", "divmod") else arguments[:1]:
            self.note(argument, _FUNCTIONS.get(callee, ""))
        for argument in arguments:
            self.note(argument.value if isinstance(argument, code.Spread) else None, "iterable")
        match callee, arguments:
            case "isinstance", (value, classes):
                for each in classes.items if isinstance(classes, code.Items) else [classes]:
                    self.note(value, f"is {_dotted(each)}")
            case "sum" | "fsum" | "math.fsum", (items, *_):
                self.note(items, "").items().kinds.add("number")
            case "min" | "max", (items,):
                self.note(items, "iterable")
            case "min" | "max", (a, b):
                self._like(a, b)
        if not isinstance(node.callee, code.Attribute):
            self.note(node.callee, f"callable {len(arguments)}")
        elif arguments:
            self._method(node.callee, arguments, is_re=callee.startswith("re."))

    def _method(self, method: code.Attribute, given: tuple[code.Expr, ...], is_re: bool) -> None:
        if method.name == "join" and _literal(method.target) == "str":
            self.note(given[0], "iterable").items().kinds.add("str")
        elif method.name in ("match", "search", "fullmatch"):
            self.note(given[1] if is_re and given[1:] else given[-1], "maybe str")
        elif _METHODS.get(method.name) in ("str", "maybe str") and method.name not in _TAKE_NO_TEXT:
            is_bytes = _literal(given[0]) == "bytes"
            self.note(*((method.target, "bytes") if is_bytes else (given[0], "maybe str")))

    def _index(self, target: code.Expr, key: code.Expr) -> None:
        parts = key.operands if isinstance(key, code.Operator) and key.operands[1:] else ()
        if _literal(key) == "str":
            self.note(target, "dict")
        elif _literal(key) == "number" or parts:
            self.note(target, "sequence")
            for part in parts:
                self.note(part, "int")
        else:
            self._keys.append((self.note(target, "indexed"), self.note(key, "key")))

    def _operator(self, name: str, left: code.Expr, right: code.Expr) -> None:
        if name in ("in", "not in"):
            self.note(right, "tested")
            first = right.items[0] if isinstance(right, code.Items) and right.items else right
            self.note(
                left, _literal(first) if first is not right or _literal(right) == "str" else ""
            )
            return
        if name in (*_ORDERINGS, "==", "!=", "is", "is not", "+", "+="):
            self._like(left, right)
        plain = name if name in _ORDERINGS else name.removesuffix("=")
        kinds = {_literal(left), _literal(right)}
        formats = plain == "%" and _literal(left) in ("str", "bytes")
        repeats = plain == "*" and bool(kinds & {"str", "bytes", "list", "sequence"})
        for operand in (left, right):
            if repeats or (plain in _BITWISE and "number" in kinds):
                self.note(operand, "int")
            elif plain in _ARITHMETIC and "str" not in kinds:
                self.note(operand, "number")
            elif plain in ("%", "*", *_ORDERINGS) and not formats:
                self.note(operand, "maybe number")

    def _like(self, a: code.Expr, b: code.Expr) -> None:
        for one, other in ((a, b), (b, a)):
            uses = self.note(one, _literal(other))
            self._alike.append((uses, self.note(other, "")))
            if (
                isinstance(other, code.Const)
                and _literal(other) == "str"
                and len(str(other.value)) == 1
            ):
                holders = [self.uses(one.target)] if isinstance(one, code.Index) else []
                for holder in (*holders, *self.tracked.values()):
                    if holder and holder.item is uses:
                        holder.kinds.add("maybe str")
