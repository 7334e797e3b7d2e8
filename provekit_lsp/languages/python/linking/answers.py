"""Answer the questions that lowering asks through its `Context`."""

import ast
from collections.abc import Callable

from provekit_lsp.ir.program import Class, ExternalBinding
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.languages.python.guessing.clues import Clue, clues_in
from provekit_lsp.languages.python.linking.annotations import Annotations
from provekit_lsp.languages.python.linking.hierarchy import Hierarchy, plain_name
from provekit_lsp.languages.python.linking.names import Defined, Resolver
from provekit_lsp.languages.python.lowering.context import Question, Topic
from provekit_lsp.languages.python.reading.parsing import dotted, parse_expression
from provekit_lsp.languages.python.reading.pieces import parse_function
from provekit_lsp.languages.python.reading.symbols import Assigned, ClassSymbol
from provekit_lsp.languages.syntax.memo import Recent

_CLUES: Recent[bytes, set[Clue]] = Recent(1_000_000)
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

    def _field_clues(self, where: Ref, name: str) -> tuple[Clue, ...]:
        """Each clue's place is what follows the field's name: "" for the field itself."""
        file = self._resolver.modules.file(where.path)
        field = f"self.{name}"
        found: set[Clue] = set()
        for method in file.symbols.methods.get(where.name, ()) if file else ():
            assert file is not None
            text = file.piece(method).text
            if field.encode() in text and not file.facts(method).fault:
                clues = _clues(text)
                found |= {
                    (at[len(field) :], kind) for at, kind in clues if at.rstrip("[]") == field
                }
        return tuple(sorted(found))


def _clues(text: bytes) -> set[Clue]:
    known = _CLUES.get(text)
    if known is None:
        known = _CLUES.put(text, clues_in(parse_function(text)[1].body, ()), len(text))
    return known
