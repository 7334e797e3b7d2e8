"""What the uses of a value show about its type.

A clue is a pair of a place and a kind. A place is a name or `self.field`, with `[]` after it for
the items. A kind is a word that `guessing.weighing` reads, `is <class>`, or
`passed <callee> <position or keyword>`.
"""

import ast
import builtins
from collections.abc import Iterable, Iterator
from itertools import takewhile

from provekit_lsp.languages.python.reading.parsing import dotted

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
_ARITHMETIC = (ast.Sub, ast.Div, ast.FloorDiv, ast.Pow)
_BITWISE = (ast.LShift, ast.RShift, ast.BitAnd, ast.BitOr, ast.BitXor)
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def clues_in(body: Iterable[ast.AST], names: Iterable[str]) -> set[Clue]:
    """The clues about these names, up to where each is plainly rebound, and about fields."""
    reader = _Reader({name: name for name in names})
    for statement in body:
        for node in _in_order(statement):
            reader.read(node)
        if isinstance(statement, ast.Assign):
            reader.rebind(statement)
    return reader.finish()


def kind_of_literal(node: ast.AST | None) -> str:
    match node:
        case ast.Constant(None):
            return "none"
        case ast.Constant(value):
            return _LITERALS.get(type(value), "")
        case ast.UnaryOp(ast.USub(), operand):
            return kind_of_literal(operand)
        case ast.JoinedStr():
            return "str"
        case ast.List() | ast.ListComp():
            return "list"
        case ast.Tuple():
            return "sequence"
        case ast.Dict() | ast.DictComp():
            return "dict"
        case ast.Set() | ast.SetComp():
            return "set"
        case ast.Call(ast.Name("len" | "int" | "ord")):
            return "number"
    return ""


def _in_order(root: ast.AST) -> Iterator[ast.AST]:
    pending = [root]
    while pending:
        node = pending.pop()
        if not isinstance(node, ast.Name | ast.Constant):
            yield node
            pending.extend(reversed(list(ast.iter_child_nodes(node))))


class _Reader:
    def __init__(self, places: dict[str, str]) -> None:
        self._places = places
        self._clues: set[Clue] = set()
        self._alike: set[tuple[str, str]] = set()
        self._keys: set[tuple[str, str]] = set()

    def finish(self) -> set[Clue]:
        """Values that are added or compared are alike, and a sequence's keys are integers."""
        clues = self._clues
        for container, key in self._keys:
            if {(container, "dict"), (container, "maybe dict"), (container, "tested")} & clues:
                continue
            if {(container, "sequence"), (container, "list"), (container, "str")} & clues:
                clues.add((key, "int"))
        pairs = self._alike | {(b, a) for a, b in self._alike}
        passed = {"number": "number", "int": "number", "float": "number", "str": "str"}
        return clues | {
            (b, to) for a, b in pairs for kind, to in passed.items() if (a, kind) in clues
        }

    def rebind(self, node: ast.Assign) -> None:
        """After `x = int(x)`, the uses of `x` say nothing about what was passed."""
        value = node.value
        keeps_type = isinstance(value, ast.BoolOp | ast.IfExp | ast.BinOp | ast.Subscript)
        if isinstance(value, ast.Call):
            callee = value.func
            copies = dotted(callee) in ("sorted", "list", "abs", "min", "max")
            keeps_type = copies or _METHODS.get(getattr(callee, "attr", "")) == "str"
            keeps_type = keeps_type and "split" not in getattr(callee, "attr", "")
        for name in map(dotted, node.targets):
            if self._places.get(name) == name and not keeps_type:
                del self._places[name]

    def read(self, node: ast.AST) -> None:
        match node:
            case ast.Call():
                self._call(node)
            case ast.Attribute(value, name):
                self._note(value, _METHODS.get(name, "other"))
            case ast.Subscript():
                self._subscript(node)
            case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
                self._arithmetic(left, operator, right)
            case ast.UnaryOp(ast.USub(), operand):
                self._note(operand, "number")
            case ast.Compare(left, operators, others):
                for a, comparison, b in zip([left, *others], operators, others, strict=False):
                    self._comparison(a, comparison, b)
            case ast.BoolOp(ast.Or(), [value, fallback]) if kind_of_literal(fallback) != "none":
                self._note(value, kind_of_literal(fallback))
            case ast.For(target, iterable):
                self._loop(target, iterable)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                for clause in node.generators:
                    self._loop(clause.target, clause.iter)
            case ast.Starred(value) | ast.YieldFrom(value):
                self._note(value, "iterable")
            case ast.Assign([ast.Tuple()], value):
                self._note(value, "sequence")
            case ast.Assign([ast.Name(name)], value):
                self._assignment(name, value)

    def _place(self, node: ast.AST) -> str:
        match node:
            case ast.Name(name):
                return self._places.get(name, "")
            case ast.Attribute(ast.Name("self"), name):
                return f"self.{name}"
            case ast.Subscript(value, key) if place := self._place(value):
                is_field = kind_of_literal(key) == "str"
                return "" if is_field else place if isinstance(key, ast.Slice) else place + "[]"
        return ""

    def _note(self, node: ast.AST, kind: str, suffix: str = "") -> None:
        if kind and (place := self._place(node)):
            self._clues.add((place + suffix, kind))

    def _assignment(self, name: str, value: ast.expr) -> None:
        if self._places.get(name) == name:
            if kind_of_literal(value) not in ("", "none"):
                self._clues.add((name, "assigned " + kind_of_literal(value)))
        elif place := self._place(value):
            self._places[name] = place
        else:
            self._places.pop(name, None)

    def _loop(self, target: ast.expr, iterable: ast.expr) -> None:
        match target, iterable:
            case ast.Tuple([_, item]), ast.Call(ast.Name("enumerate"), [inner, *_]):
                self._loop(item, inner)
            case ast.Tuple(items), ast.Call(ast.Name("zip"), inners):
                for item, inner in zip(items, inners, strict=False):
                    self._loop(item, inner)
            case ast.Name(name), _:
                self._note(iterable, "iterable")
                self._places[name] = (place := self._place(iterable)) and place + "[]"
            case _:
                self._note(iterable, "iterable")
                self._note(iterable, "sequence", "[]")

    def _call(self, node: ast.Call) -> None:
        callee, arguments = dotted(node.func), node.args
        if not isinstance(node.func, ast.Attribute):
            self._note(node.func, f"callable {len(arguments)}")
        for argument in arguments if callee in ("range", "zip", "divmod") else arguments[:1]:
            self._note(argument, _FUNCTIONS.get(callee, ""))
        match callee, arguments:
            case "isinstance", [value, classes]:
                for each in classes.elts if isinstance(classes, ast.Tuple) else [classes]:
                    self._note(value, f"is {dotted(each)}")
            case "sum" | "fsum" | "math.fsum", [items, *_]:
                self._note(items, "number", "[]")
            case "min" | "max", [items]:
                self._note(items, "iterable")
            case "min" | "max", [a, b]:
                self._like(a, b)
            case _, [items] if getattr(node.func, "attr", "") == "join":
                if kind_of_literal(getattr(node.func, "value", None)) == "str":
                    self._note(items, "iterable")
                    self._note(items, "str", "[]")
            case _, [*_, text] if getattr(node.func, "attr", "") in (
                "match",
                "search",
                "fullmatch",
            ):
                self._note(
                    arguments[1] if callee.startswith("re.") and arguments[1:] else text,
                    "maybe str",
                )
        keywords = [(each.arg, each.value) for each in node.keywords if each.arg]
        positional = takewhile(lambda each: not isinstance(each, ast.Starred), arguments)
        for slot, value in (
            [*enumerate(positional), *keywords] if callee not in vars(builtins) else ()
        ):
            self._note(value, callee and f"passed {callee} {slot}")
        if isinstance(node.func, ast.Attribute) and arguments:
            self._method_argument(node.func, arguments[0])

    def _method_argument(self, method: ast.Attribute, first: ast.expr) -> None:
        if _METHODS.get(method.attr) in ("str", "maybe str") and method.attr not in (
            "join",
            "format",
        ):
            if kind_of_literal(first) == "bytes":
                self._note(method.value, "bytes")
            elif method.attr not in (
                "zfill",
                "ljust",
                "rjust",
                "center",
                "expandtabs",
                "splitlines",
            ):
                self._note(first, "maybe str")

    def _subscript(self, node: ast.Subscript) -> None:
        key = node.slice
        if isinstance(key, ast.Slice):
            self._note(node.value, "sequence")
            for bound in filter(None, [key.lower, key.upper, key.step]):
                self._note(bound, "int")
        elif kind_of_literal(key) == "str":
            self._note(node.value, "dict")
        elif kind_of_literal(key) == "number" or isinstance(key, ast.BinOp):
            self._note(node.value, "sequence")
            for part in [key.left, key.right] if isinstance(key, ast.BinOp) else []:
                self._note(part, "int")
        else:
            self._note(node.value, "indexed")
            self._note(key, "key")
            self._keys.add((self._place(node.value), self._place(key)))
        if not isinstance(node.ctx, ast.Load):
            self._note(node.value, "changed")

    def _arithmetic(self, left: ast.expr, operator: ast.operator, right: ast.expr) -> None:
        kinds = {kind_of_literal(left), kind_of_literal(right)}
        formats = isinstance(operator, ast.Mod) and kind_of_literal(left) in ("str", "bytes")
        repeats = isinstance(operator, ast.Mult) and bool(
            kinds & {"str", "bytes", "list", "sequence"}
        )
        for operand in (left, right):
            if repeats or (isinstance(operator, _BITWISE) and "number" in kinds):
                self._note(operand, "int")
            elif isinstance(operator, _ARITHMETIC) and "str" not in kinds:
                self._note(operand, "number")
            elif isinstance(operator, ast.Mod | ast.Mult) and not formats:
                self._note(operand, "maybe number")
        if isinstance(operator, ast.Add):
            self._like(left, right)

    def _comparison(self, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> None:
        if isinstance(operator, ast.In | ast.NotIn):
            self._note(right, "tested")
            if isinstance(right, ast.Tuple | ast.List | ast.Set) and right.elts:
                self._note(left, kind_of_literal(right.elts[0]))
            elif kind_of_literal(right) == "str":
                self._note(left, "str")
        else:
            self._like(left, right)
            for operand in (left, right) if isinstance(operator, _ORDERINGS) else ():
                self._note(operand, "maybe number")

    def _like(self, a: ast.expr, b: ast.expr) -> None:
        for one, other in ((a, b), (b, a)):
            self._note(one, kind_of_literal(other))
            is_letter = isinstance(other, ast.Constant) and len(str(other.value)) == 1
            place = self._place(one)
            if is_letter and kind_of_literal(other) == "str" and place.endswith("[]"):
                self._clues.add((place.removesuffix("[]"), "maybe str"))
        self._alike.add((self._place(a), self._place(b)))
