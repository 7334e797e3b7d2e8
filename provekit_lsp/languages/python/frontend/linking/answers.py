"""Answer the questions that lowering asks through its `Context`."""

import ast
import re
from collections.abc import Callable

from provekit_lsp.ir.code import Parameter, Passing
from provekit_lsp.ir.program import Class, ExternalBinding
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.languages.frontend.memo import Recent, Traced
from provekit_lsp.languages.python.frontend.guessing.idioms import Clue, clues_in
from provekit_lsp.languages.python.frontend.linking.annotations import Annotations
from provekit_lsp.languages.python.frontend.linking.hierarchy import Hierarchy, plain_name
from provekit_lsp.languages.python.frontend.linking.names import Defined, Resolver
from provekit_lsp.languages.python.frontend.lowering import contracts
from provekit_lsp.languages.python.frontend.lowering.context import (
    Context,
    Inherited,
    Question,
    Topic,
)
from provekit_lsp.languages.python.frontend.lowering.functions import Functions, sketch
from provekit_lsp.languages.python.frontend.lowering.units import given_parameters
from provekit_lsp.languages.python.frontend.reading.files import File
from provekit_lsp.languages.python.frontend.reading.parsing import (
    dotted,
    parameters_of,
    parse_expression,
)
from provekit_lsp.languages.python.frontend.reading.pieces import parse_function
from provekit_lsp.languages.python.frontend.reading.symbols import (
    Assigned,
    ClassSymbol,
    FunctionSymbol,
)

_CLUES: Recent[bytes, dict[str, set[Clue]]] = Recent(1_000_000)
_SIGNATURES: Traced[object, Question, tuple[Parameter, ...]] = Traced(1_000_000)
_MAY_STATE_CONTRACTS = re.compile(rb"\b(pre|post)\b|lambda|require|ensure")
_OTHER_NAMES = {"IOError": "OSError", "EnvironmentError": "OSError"}


class Answers:
    def __init__(
        self, resolver: Resolver, hierarchy: Hierarchy, class_of: Callable[[Ref], Class | None]
    ) -> None:
        self._resolver = resolver
        self._hierarchy = hierarchy
        self._class_of = class_of
        self._known: dict[Question, object] = {}
        self._topics: dict[Topic, Callable[[Ref, str], object]] = {
            "type": self._type,
            "external": lambda where, name: resolver.external(where.path, name),
            "defined": lambda where, name: resolver.is_defined(where.path, name),
            "protocol": lambda where, _: hierarchy.is_protocol(where),
            "exceptions": self._exceptions,
            "positions": self._positions,
            "in class": self._is_in_class,
            "field clues": self._field_clues,
            "expected": self._expected,
            "inherited": self._inherited,
        }

    def answer(self, question: Question) -> object:
        if question not in self._known:
            topic, path, class_name, text = question
            self._known[question] = self._topics[topic](Ref(path, class_name), text)
        return self._known[question]

    def _type(self, where: Ref, text: str) -> Type:
        try:
            return Annotations(self._resolver, self._hierarchy).read(where, parse_expression(text))
        except RecursionError:
            return Basic.ANY

    def _exceptions(self, where: Ref, name: str) -> tuple[str, ...]:
        match self._resolver.resolve(where.path, name) if name else None:
            case Defined(ref, Assigned(ast.Tuple(items))) if items:
                return tuple(self._exception(ref.path, dotted(each)) for each in items)
        return (self._exception(where.path, name),)

    def _exception(self, path: str, name: str) -> str:
        match self._resolver.resolve(path, name) if name else None:
            case Defined(ref, ClassSymbol()):
                return plain_name(ref)
            case ExternalBinding(real) if (last := real.rpartition(".")[2])[:1].isupper():
                return _OTHER_NAMES.get(last, last)
        return "?"

    def _positions(self, where: Ref, name: str) -> tuple[str, ...]:
        meaning = self._resolver.resolve(where.path, name)
        if not isinstance(meaning, Defined):
            return ()
        for symbol in filter(None, map(self._hierarchy.symbol, self._hierarchy.order(meaning.ref))):
            if "__match_args__" in symbol.members.symbols:
                items = getattr(symbol.members.value("__match_args__"), "elts", [])
                plain = all(isinstance(each, ast.Constant) for each in items)
                return tuple(str(each.value) for each in items) if plain else ()
        cls = self._class_of(meaning.ref)
        return tuple(each.name for each in cls.fields if each.generated) if cls else ()

    def _is_in_class(self, where: Ref, name: str) -> bool:
        symbol = self._hierarchy.symbol(where)
        return symbol is not None and name in symbol.members.symbols

    def _inherited(self, where: Ref, name: str) -> tuple[Inherited, ...]:
        """PEP 316 always hands contracts down. Of the libraries only icontract does, from DBC."""
        found = []
        for ref in self._hierarchy.order(where)[1:]:
            file, symbol = self._resolver.modules.file(ref.path), self._hierarchy.symbol(ref)
            method = symbol.members.only(name) if symbol else None
            if not file or not isinstance(method, FunctionSymbol) or file.facts(method).fault:
                continue
            text = file.piece(method).text
            if _MAY_STATE_CONTRACTS.search(text):
                is_dbc = "icontract.DBC" in self._hierarchy.foreign_bases(ref)
                context = Context(ref.path, ref.name, self.answer)
                found.append(_contracts_of(context, text, with_libraries=is_dbc, file=file))
        return tuple(each for each in found if each.conditions)

    def _expected(self, where: Ref, text: str) -> Type:
        callee, slot, calls_to_follow = text.split()
        path, function = self._function(where, callee)
        file = self._resolver.modules.file(path)
        if file is None or function is None or file.facts(function).fault:
            return Basic.ANY
        source, depth = file.piece(function).text, int(calls_to_follow)

        def read(ask: Callable[[Question], object]) -> tuple[Parameter, ...]:
            return given_parameters(Context(path, function.owner, ask, depth), source)

        key, place = (path, function.owner, source, depth), (path, function.name, depth)
        parameters = _SIGNATURES.get(key, self.answer, read, len(source), place)
        named = [
            each for each in parameters if each.passing not in (Passing.REST, Passing.KEYWORD_REST)
        ]
        positional = [each for each in named if each.passing is not Passing.KEYWORD]
        types = {str(index): each.type for index, each in enumerate(positional)}
        return (types | {each.name: each.type for each in named}).get(slot, Basic.ANY)

    def _function(self, where: Ref, callee: str) -> tuple[str, FunctionSymbol | None]:
        """What a call of a function, of a class or of a method of `self` runs."""
        holder, _, name = callee.partition(".")
        if holder != "self":
            match self._resolver.resolve(where.path, callee):
                case Defined(ref, FunctionSymbol() as function):
                    return ref.path, function
                case Defined(ref, ClassSymbol()):
                    where, name = ref, "__init__"
                case _:
                    return where.path, None
        for ref in self._hierarchy.order(where) if where.name else ():
            symbol = self._hierarchy.symbol(ref)
            if symbol and isinstance(method := symbol.members.only(name), FunctionSymbol):
                return ref.path, method
        return where.path, None

    def _field_clues(self, where: Ref, name: str) -> tuple[Clue, ...]:
        """Each clue's place is what follows the field's name: "" for the field itself."""
        file = self._resolver.modules.file(where.path)
        field = f"self.{name}"
        found: set[Clue] = set()
        for method in file.symbols.methods.get(where.name, ()) if file else ():
            assert file is not None
            text = file.piece(method).text
            if field.encode() in text and not file.facts(method).fault:
                found |= _clues(text, Ref(where.path, method.name)).get(field, set())
        return tuple(sorted(found))


def _contracts_of(context: Context, text: bytes, with_libraries: bool, file: File) -> Inherited:
    parsed, node = parse_function(text)
    stated = contracts.stated_conditions(Functions(context, parsed), parsed, node)
    kept = [
        each
        for each in stated
        if each.source == "" or (with_libraries and each.source == "icontract")
    ]
    words = {word for each in kept for word in re.findall(r"\w+", each.text)}
    return Inherited(
        context.path,
        tuple(each.arg for each in parameters_of(node.args)),
        tuple((each.kind, each.text, each.opaque) for each in kept),
        tuple(sorted(words & file.symbols.module.symbols.keys())),
    )


def _clues(text: bytes, method: Ref) -> dict[str, set[Clue]]:
    known = _CLUES.get(text)
    if known is None:
        body = sketch(*parse_function(text), method.name.rpartition(".")[0])
        known = _CLUES.put(text, clues_in(body, ()), len(text), method)
    return known
