"""Whether a witness is a call that a person could make. A wrongly typed one is never a finding."""

from collections.abc import Iterable
from enum import IntEnum
from operator import itemgetter

from provekit_lsp.ir import types
from provekit_lsp.ir.code import UNDEFINED, Const, Parameter, Passing
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.ir.values import (
    Arguments,
    Callback,
    Collection,
    Constructed,
    EnumMember,
    Mapping,
    Outside,
    Shared,
    Source,
    Value,
    Witness,
)
from provekit_lsp.runs.search.signatures import Signature, Signatures, bind, is_optional, value_type

Kind = tuple[str, str]
"""A place in a witness, such as the items of one argument, and the kind of value that is there."""

Shape = frozenset[Kind]
"""The kinds of value in a witness that no declared type vouches for."""

MADE_UP = "made up"
"""The kind of a value deep in a declared type, where that type could not be spelled out."""


class Fit(IntEnum):
    WRONG = 0
    POSSIBLE = 1
    """No type says otherwise."""
    GUESSED = 2
    """The code shows the type, by a default, its documentation or its uses."""
    DECLARED = 3


class WellTyped:
    def __init__(self, signatures: Signatures) -> None:
        self._signatures = signatures
        self._loose: set[Kind] = set()
        self._is_declared = False

    def judge(self, witness: Witness) -> tuple[Fit, Shape]:
        self._loose = set()
        fits = [self._call(self._signatures.of(witness.function), witness.arguments, "")]
        receiver = _unwrapped(witness.receiver)
        if isinstance(receiver, Constructed):
            fits.append(self._object(receiver))
        elif receiver is not None and not isinstance(receiver, EnumMember):
            fits.append(Fit.WRONG)
        for step in witness.then:
            signature = self._signatures.of_result(witness.function).get(step.name, ())
            fits.append(self._call(signature, step.arguments, f"result.{step.name}".rstrip(".")))
        return min(fits), frozenset(self._loose)

    def admits(self, witness: Witness) -> bool:
        return self.judge(witness)[0] is not Fit.WRONG

    def option_for(self, value: Value, of: Type) -> Type:
        """The alternative of a union that fits a value best."""
        return self._best(value, of, "")[0]

    def _best(self, value: Value, of: Type, place: str) -> tuple[Type, Fit, set[Kind]]:
        """Each alternative is tried once, or nested unions would take exponential time."""
        kept, tried = self._loose, []
        for option in types.options(of) or (Basic.ANY,):
            self._loose = set()
            tried.append((option, fit := self._fit(value, option, place), self._loose))
            if fit is Fit.DECLARED:
                break
        self._loose = kept
        return max(tried, key=itemgetter(1))

    def _call(self, signature: Signature, arguments: Arguments, callee: str) -> Fit:
        bound = bind(signature, arguments)
        worst, outer = Fit.DECLARED, self._is_declared
        for name in bound.keys() - {each.name for each in signature}:
            worst = Fit.POSSIBLE
            self._note(bound[name], f"{callee}({name})")
        for parameter in signature:
            if parameter.name not in bound or parameter.passing is Passing.KEYWORD_REST:
                omissible = Basic.UNDEFINED in types.options(parameter.type)
                worst = worst if is_optional(parameter) or omissible else Fit.WRONG
                continue
            value, place = bound[parameter.name], f"{callee}({parameter.name})"
            self._is_declared = not parameter.guessed and parameter.type is not Basic.ANY
            fit = self._fit(value, value_type(parameter), place)
            self._is_declared = outer
            if parameter.guessed and (
                _contradicts_default(value, parameter) or _lacks_a_member(value, parameter.type)
            ):
                return Fit.WRONG
            if parameter.guessed:
                is_absent = value is None or value is UNDEFINED
                if fit is not Fit.WRONG or not is_absent:
                    least = Fit.GUESSED if isinstance(value, Outside) else Fit.POSSIBLE
                    fit = min(max(fit, least), Fit.GUESSED)
                if not is_absent:
                    self._note(value, place)
            worst = min(worst, fit)
        return worst

    def _object(self, value: Constructed) -> Fit:
        fits = [self._call(self._signatures.of(value.cls), value.arguments, value.cls.name)]
        for step in value.steps:
            signature = self._signatures.of_step(value.cls, step)
            fits.append(self._call(signature or (), step.arguments, step.name))
        return min(fits)

    def _fit(self, value: Value, of: Type, place: str) -> Fit:
        value = _unwrapped(value)
        match of, value:
            case types.Opaque() | types.Instance(), Outside():
                # A run knows when it has leant on such a value.
                return Fit.DECLARED
            case types.Union(), _:
                _, fit, loose = self._best(value, of, place)
                self._loose |= loose
                return fit
            case Basic.ANY | Basic.GENERIC | types.Opaque(), _:
                return self._undescribed(value, of, place)
            case Basic(), _:
                return _verdict(of in _basic_types(value))
            case types.Exactly(literal), _:
                return _verdict(value == literal and (type(value) is bool) == (of.of is Basic.BOOL))
            case types.Sequence(is_iterator=True), _ if getattr(value, "kind", "") != "iterator":
                return Fit.WRONG
            case types.Sequence(_, kind), bytes() | str():
                return _verdict(kind == "bytes" if isinstance(value, bytes) else _holds_text(of))
            case types.Sequence(item) | types.Set(item), Collection(_, items):
                return self._all(((each, item) for each in items), place + "[]")
            case types.Tuple(members), Collection(_, items) if len(members) == len(items):
                return self._all(zip(items, members, strict=True), place + "[]")
            case types.Map(key, item, wanted), Mapping(made, entries):
                if wanted in ("ordered", "defaultdict") and made == "dict":
                    return self._undescribed(value, of, place)
                keys = self._all(((each, key) for each, _ in entries), place + "{key}")
                return min(keys, self._all(((each, item) for _, each in entries), place + "{}"))
            case types.Record(fields), Mapping(_, entries):
                return self._record(fields, dict(entries), place)
            case types.Instance(cls), Constructed() if self._is_a(value.cls, cls):
                return self._object(value)
            case types.Instance(cls), EnumMember():
                return _verdict(value.cls == cls)
            case types.Callable(is_async=True), Callback(is_async=False):
                return Fit.WRONG
            case types.Callable(_, result), Callback(answer, None):
                return self._fit(answer, result, place + "()")
            case types.Callable(), Callback():
                return self._undescribed(value, of, place)
            case _, Source() | Outside():
                return self._undescribed(value, of, place)
        return Fit.WRONG

    def _all(self, pairs: Iterable[tuple[Value, Type]], place: str) -> Fit:
        return _worst(self._fit(value, of, place) for value, of in pairs)

    def _record(self, members: tuple[types.Member, ...], given: dict[Value, Value], at: str) -> Fit:
        # A tag tells the alternatives of a union apart, so it is looked at first.
        return _worst(
            self._fit(given[member.name], member.type, f"{at}.{member.name}")
            if member.name in given
            else _verdict(member.optional)
            for member in sorted(members, key=lambda it: type(it.type) is not types.Exactly)
        )

    def _undescribed(self, value: Value, of: Type, place: str) -> Fit:
        if value is None or value is UNDEFINED:
            return Fit.WRONG
        if isinstance(value, Outside):
            return Fit.GUESSED
        known = self._signatures.conventions.library_values
        if isinstance(of, types.Opaque) and value in known.get(of.name, ()):
            if isinstance(value, Mapping):
                # A type that is too deep to spell out is an `object` too, and may have fields.
                self._note(value, place)
            return Fit.DECLARED
        if self._is_declared and of is not Basic.GENERIC and "." in place.rpartition(")")[2]:
            self._loose.add((place, MADE_UP))
        self._note(value, place)
        return (
            min(self._object(value), Fit.POSSIBLE)
            if isinstance(value, Constructed)
            else Fit.POSSIBLE
        )

    def _note(self, value: Value, place: str) -> None:
        match value := _unwrapped(value):
            case Collection(kind, items):
                self._loose.add((place, kind))
                for item in items:
                    self._note(item, place + "[]")
            case Mapping(kind, entries):
                self._loose.add((place, kind))
                for _, item in entries:
                    self._note(item, place + "{}")
            case Outside():
                pass
            case Callback(result, None):
                self._note(result, place + "()")
            case Constructed(cls) | EnumMember(cls):
                self._loose.add((place, cls.name))
            case _:
                is_number = type(value) in (int, float)
                self._loose.add((place, "number" if is_number else type(value).__name__))

    def _is_a(self, cls: Ref, base: Ref) -> bool:
        found = self._signatures.program.class_(cls)
        is_heir = found is not None and base in found.ancestors
        return cls == base or is_heir or cls in self._signatures.stand_ins(base)


def is_argument(kind: Kind) -> bool:
    """Whether it is an argument of the call or of its result's methods, not of the receiver."""
    return kind[0].startswith(("(", "result."))


def _contradicts_default(value: Value, parameter: Parameter) -> bool:
    """A default that is a text or a number is better evidence than any use."""
    match parameter.default:
        case Const(str() | bytes()):
            return isinstance(value, Collection | Mapping | int | float)
        case Const(int() | float()):
            return isinstance(value, Collection | Mapping | str | bytes)
    return False


def _lacks_a_member(value: Value, of: Type) -> bool:
    """Leaving out a field that the code reads would pass undefined without evidence."""
    records = [each for each in types.options(of) if isinstance(each, types.Record)]
    if not isinstance(value, Mapping) or not records:
        return False
    given = dict(value.entries)
    return all(
        any(not m.optional and m.name not in given for m in each.members) for each in records
    )


def _unwrapped(value: Value) -> Value:
    return value.value if isinstance(value, Shared) else value


def _worst(fits: Iterable[Fit]) -> Fit:
    worst = Fit.DECLARED
    for fit in fits:
        if (worst := min(worst, fit)) is Fit.WRONG:
            break
    return worst


def _verdict(fits: bool) -> Fit:
    return Fit.DECLARED if fits else Fit.WRONG


def _holds_text(of: types.Sequence) -> bool:
    return of.kind in ("sequence", "iterable") and of.item in (Basic.STR, Basic.ANY, Basic.GENERIC)


def _basic_types(value: Value) -> tuple[Basic, ...]:
    match value:
        case None:
            return (Basic.NONE,)
        case bool():
            return (Basic.BOOL,)
        case int():
            return (Basic.INT, Basic.FLOAT)
        case float():
            return (Basic.FLOAT,) if value - value == 0 else ()
        case str():
            return (Basic.STR,)
    return (Basic.UNDEFINED,) if value is UNDEFINED else ()
