"""Read a witness out of the solver's model, and say in terms exactly which input it is."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import count

from provekit_lsp.ir import code, theory, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir import values as v
from provekit_lsp.ir.code import Passing
from provekit_lsp.ir.procedure import Input, Procedure
from provekit_lsp.ir.program import Class, ClassKind, Program
from provekit_lsp.ir.terms import Sort, Term
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.solver.smtlib import Concrete

_NAMES = (
    *(name for name, _ in theory.PAYLOADS.values()),
    *(slot.at(0) for slot in Slot),
    *("kind", "member", "length", "is_zero"),
)
_IS_INPUT = re.compile(rf"in\d.*|option_.*|{'|'.join(_NAMES)}").fullmatch
_LONGEST = 2000
_DEEPEST = 6
_UNSEEN = 10**9
"""Where the handles of objects start that the model does not mention."""


class Unbuildable(Exception):
    """No call can be written for this model."""


def is_input(term: Term) -> bool:
    return term.free and term.stamp == 0 and _IS_INPUT(term.op) is not None


def questions(terms: Iterable[Term]) -> list[Term]:
    """The terms whose values describe the inputs."""
    found: dict[Term, None] = {}
    for term in terms:
        if is_input(term):
            found.update(dict.fromkeys((term, *term.args)))
        if term.free and term.sort is Sort.STR:
            found.update(dict.fromkeys((term, t.free("text", Sort.TEXT, term))))
    return list(found)


class Reader:
    """`pins` hold of the witness and of no other input, as far as the procedure can tell.

    The witness is not `faithful` if it stands in for an object whose fields were invented.
    """

    def __init__(
        self,
        program: Program,
        procedure: Procedure,
        model: dict[Term, Concrete],
        strings: dict[str, int],
        share: bool,
    ) -> None:
        self.pins: list[Term] = []
        self.faithful = True
        self._program, self._procedure, self._share = program, procedure, share
        self._table: dict[tuple[Concrete | None, ...], Concrete] = {
            (term.op, *(model[arg] for arg in term.args)): value
            for term, value in model.items()
            if term.free and all(arg in model for arg in term.args)
        }
        self._ids = strings
        self._texts: dict[Concrete, str] = {number: text for text, number in strings.items()}
        self._objects: dict[tuple[Concrete, Type], v.Value] = {}
        self._unseen = count(_UNSEEN)

    def witness(self) -> v.Witness:
        procedure = self._procedure
        receiver = self._input(procedure.receiver) if procedure.receiver else None
        return v.Witness(procedure.unit, self._arguments(procedure.inputs), receiver)

    def _arguments(self, inputs: tuple[Input, ...]) -> v.Arguments:
        needed = list(inputs)
        while needed and self._can_omit(needed[-1]):
            needed.pop()
        positional: list[v.Value] = []
        keywords: list[tuple[str, v.Value]] = []
        for each in needed:
            passing = each.parameter.passing
            if passing is Passing.KEYWORD and self._can_omit(each):
                continue
            value = self._input(each)
            if passing is Passing.KEYWORD:
                keywords.append((each.parameter.name, value))
            elif passing is Passing.REST and isinstance(value, v.Collection):
                positional += value.items
            elif passing is Passing.KEYWORD_REST and isinstance(value, v.Mapping):
                keywords += [(str(key), item) for key, item in value.entries]
            elif passing in (Passing.REST, Passing.KEYWORD_REST):
                self.faithful = False
            else:
                positional.append(value)
        return v.Arguments(tuple(positional), tuple(keywords))

    def _can_omit(self, given: Input) -> bool:
        parameter = given.parameter
        optional = parameter.default is not None or parameter.passing in (
            Passing.REST,
            Passing.KEYWORD_REST,
        )
        return optional and given.built_from is None and (given.handle.op,) not in self._table

    def _input(self, given: Input) -> v.Value:
        of = given.parameter.type
        if given.built_from is not None and isinstance(of, types.Instance):
            return v.Constructed(of.cls, self._arguments(given.built_from))
        return self._value(given.handle, self._table.get((given.handle.op,)), of, 0)

    def _value(self, handle: Term, number: Concrete | None, of: Type, depth: int) -> v.Value:
        if depth > _DEEPEST:
            raise Unbuildable
        match of:
            case Basic.ANY | Basic.GENERIC:
                return self._anything(handle, number)
            case Basic():
                return self._scalar(handle, number, of)
            case types.Exactly(value):
                return value
            case types.Union(options) if options:
                name = theory.choice_name(of)
                absent = [
                    at for at, each in enumerate(options) if each in (Basic.UNDEFINED, Basic.NONE)
                ]
                chosen = _index(self._table.get((name, number), (absent or [0])[-1]), len(options))
                self.pins.append(t.eq(t.free(name, Sort.INT, handle), t.integer(chosen)))
                return self._value(handle, number, options[chosen], depth)
            case types.Callable(_, result, is_async):
                given = self._value(t.integer(next(self._unseen)), None, result, depth + 1)
                return v.Callback(given, is_async=is_async)
        return self._object(handle, number, of, depth + 1)

    def _anything(self, handle: Term, number: Concrete | None) -> v.Value:
        """Never None or undefined, which a witness passes only on the evidence of a type."""
        by_kind: dict[object, Basic] = {theory.KINDS[of]: of for of in (Basic.STR, Basic.BOOL)}
        whole = Basic.FLOAT if self._procedure.utf16 else Basic.INT
        of = by_kind.get(self._table.get(("kind", number)), whole)
        is_zero = self._table.get(("is_zero", number))
        if of is whole and is_zero is not None:
            self._table[theory.PAYLOADS[of][0], number] = int(not is_zero)
        self.pins.append(theory.has_kind(handle, theory.KINDS[of]))
        return self._scalar(handle, number, of)

    def _scalar(self, handle: Term, number: Concrete | None, of: Basic) -> v.Value:
        if of not in theory.PAYLOADS:
            return None if of is Basic.NONE else code.UNDEFINED
        term = theory.payload(handle, of)
        found = self._table.get((term.op, number))
        if of is Basic.STR:
            text = "" if found is None else self._text(found)
            self.pins.append(t.eq(term, t.string(text)))
            return (
                text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
                if self._procedure.utf16
                else text
            )
        if of is Basic.BOOL:
            self.pins.append(term if found else t.not_(term))
            return bool(found)
        amount = Fraction(found if isinstance(found, int | Fraction) else 0)
        if of is Basic.NON_FINITE or abs(amount) >= 2**1023:
            raise Unbuildable
        value = int(amount) if of is Basic.INT else float(amount)
        self.pins.append(t.eq(term, t.number(Fraction(value), term)))
        is_whole = self._procedure.utf16 and value % 1 == 0 and abs(amount) <= theory.SAFE
        return int(value) if is_whole else value

    def _text(self, identity: Concrete) -> str:
        if identity not in self._texts:
            size = self._table.get(("length", identity), 1)
            text = self._table.get(("text", identity))
            if not isinstance(size, int) or not 0 <= size <= _LONGEST:
                raise Unbuildable
            if not isinstance(text, str) or len(text) != size:
                text = next((each for each in _words(size) if each not in self._texts.values()), "")
            self._texts[identity] = text
        return self._texts[identity]

    def _object(self, handle: Term, number: Concrete | None, of: Type, depth: int) -> v.Value:
        cls = self._program.class_(of.cls) if isinstance(of, types.Instance) else None
        if cls is not None and cls.kind in (ClassKind.ENUM, ClassKind.VALUE_ENUM) and cls.constants:
            chosen = _index(self._table.get(("member", number), 0), len(cls.constants))
            self.pins.append(t.eq(theory.member_index(handle), t.integer(chosen)))
            return v.EnumMember(cls.ref, cls.constants[chosen][0])
        if not self._share or not isinstance(number, int):
            self.pins.append(t.eq(handle, t.integer(next(self._unseen))))
            return self._contents(handle, number, of, cls, depth)
        self.pins.append(t.eq(handle, t.integer(number)))
        if (number, of) not in self._objects:
            self.faithful &= all(known != number for known, _ in self._objects)
            contents = self._contents(handle, number, of, cls, depth)
            self._objects[number, of] = v.Shared(f"shared{len(self._objects) or ''}", contents)
        return self._objects[number, of]

    def _contents(
        self, handle: Term, number: Concrete | None, of: Type, cls: Class | None, depth: int
    ) -> v.Value:
        def part(slot: Slot, key: Term, concrete: Concrete | None, declared: Type) -> v.Value:
            inner = t.free(slot.at(0), Sort.INT, handle, key)
            return self._value(
                inner, self._table.get((slot.at(0), number, concrete)), declared, depth
            )

        def named(slot: Slot, name: str, declared: Type) -> v.Value:
            return part(slot, theory.string_key(t.string(name)), self._key_of(name), declared)

        match of:
            case types.Sequence(item, kind) if kind != "iterable":
                size = self._pin_size(handle, self._size(number))
                return _sequence(
                    kind, [part(Slot.ITEM, t.integer(at), at, item) for at in range(size)]
                )
            case types.Sequence():
                return v.Collection("list", ())
            case types.Tuple(items):
                found = (part(Slot.ITEM, t.integer(at), at, each) for at, each in enumerate(items))
                return v.Collection("list" if self._procedure.utf16 else "tuple", tuple(found))
            case types.Set(item):
                keys = self._keys(handle, number, Slot.HAS, item)
                return v.Collection("set", tuple(value for value, _, _ in keys))
            case types.Map(key, value, kind) if kind != "defaultdict":
                plain = kind == "object"
                keys = self._keys(
                    handle,
                    number,
                    Slot.HAS_FIELD if plain else Slot.HAS,
                    Basic.STR if plain else key,
                )
                slot = Slot.FIELD if plain else Slot.ENTRY
                entries = tuple(
                    (each, part(slot, term, concrete, value)) for each, term, concrete in keys
                )
                return v.Mapping(v.mapping_kind(of), entries)
            case types.Record(members):
                plain = self._procedure.utf16
                slots = (Slot.HAS_FIELD, Slot.FIELD) if plain else (Slot.HAS, Slot.ENTRY)
                pairs = ((each, named(slots[1], each.name, each.type)) for each in members)
                kept = [
                    (each.name, value)
                    for each, value in pairs
                    if self._is_kept(handle, number, slots[0], each, value)
                ]
                return v.Mapping("object" if plain else "dict", tuple(kept))
        if cls is None or cls.abstract:
            raise Unbuildable
        has_code = cls.foreign or cls.method("__post_init__") or cls.kind is ClassKind.PLAIN
        if cls.constructor or (has_code and not cls.takes_fields):
            self.faithful = False
        fields = (field for field in cls.fields if field.generated)
        return v.Constructed(
            cls.ref,
            v.Arguments((), tuple((f.name, named(Slot.FIELD, f.name, f.type)) for f in fields)),
        )

    def _is_kept(
        self,
        handle: Term,
        number: Concrete | None,
        slot: Slot,
        member: types.Member,
        value: v.Value,
    ) -> bool:
        if not member.optional:
            return True
        unmentioned = self._procedure.utf16 and value is not code.UNDEFINED
        kept = (
            bool(self._table.get((slot.at(0), number, self._key_of(member.name)), unmentioned))
            or unmentioned
        )
        has = t.free(slot.at(0), Sort.BOOL, handle, theory.string_key(t.string(member.name)))
        self.pins.append(has if kept else t.not_(has))
        return kept

    def _key_of(self, name: str) -> Concrete:
        return "key.string", self._ids.get(name, -1)

    def _size(self, number: Concrete | None) -> int:
        size = self._table.get((Slot.SIZE.at(0), number), 0)
        if not isinstance(size, int) or not 0 <= size <= _LONGEST:
            raise Unbuildable
        return size

    def _pin_size(self, handle: Term, size: int) -> int:
        self.pins.append(t.eq(t.free(Slot.SIZE.at(0), Sort.INT, handle), t.integer(size)))
        return size

    def _keys(
        self, handle: Term, number: Concrete | None, slot: Slot, of: Type
    ) -> list[tuple[v.Value, Term, Concrete | None]]:
        """The keys that the model has, and enough others to make up its size."""
        mentioned = [
            (key[2], there) for key, there in self._table.items() if key[:2] == (slot.at(0), number)
        ]
        found: dict[Term, tuple[v.Value, Term, Concrete | None]] = {}
        absent = []
        for concrete, there in mentioned:
            value = self._key(concrete, of)
            if value is None and there:
                raise Unbuildable
            if value is not None and there:
                found[_key_term(value)] = (value, _key_term(value), concrete)
            elif value is not None:
                absent.append(_key_term(value))
        fillers: Iterator[str | int] = (
            _words(1)
            if of in (Basic.STR, Basic.ANY)
            else iter(range(_LONGEST if of in (Basic.INT, Basic.FLOAT) else 0))
        )
        while len(found) < self._size(number) and (filler := next(fillers, None)) is not None:
            if _key_term(filler) not in absent:
                found.setdefault(_key_term(filler), (filler, _key_term(filler), None))
        self._pin_size(handle, len(found))
        for key in (*found, *absent):
            has = t.free(slot.at(0), Sort.BOOL, handle, key)
            self.pins.append(has if key in found else t.not_(has))
        return list(found.values())

    def _key(self, concrete: Concrete | None, of: Type) -> str | int | float | None:
        match concrete:
            case ("key.string", identity) if of not in (Basic.INT, Basic.FLOAT):
                return self._text(identity)
            case ("key.number", int() | Fraction() as amount) if of is not Basic.STR:
                return int(amount) if amount % 1 == 0 else float(amount)
        return None


def _index(found: Concrete, size: int) -> int:
    """Any number out of range means the last option."""
    return found if isinstance(found, int) and 0 <= found < size else size - 1


def _words(size: int) -> Iterator[str]:
    return (letter * size for letter in "abcdefghijklmnopqrstuvwxyz")


def _key_term(value: str | int | float) -> Term:
    return (
        theory.string_key(t.string(value))
        if isinstance(value, str)
        else theory.number_key(t.real(value))
    )


def _sequence(kind: str, items: list[v.Value]) -> v.Value:
    if kind != "bytes":
        return v.Collection(
            "tuple" if kind == "tuple" else "deque" if kind == "deque" else "list", tuple(items)
        )
    numbers = [item for item in items if isinstance(item, int) and 0 <= item < 256]
    if len(numbers) < len(items):
        raise Unbuildable
    return bytes(numbers)
