"""Makes values of a type, and the calls that take them."""

from collections.abc import Iterator
from random import Random

from provekit_lsp.ir import types
from provekit_lsp.ir.code import UNDEFINED, Passing, Role
from provekit_lsp.ir.program import ClassKind, Unit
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
    Step,
    Value,
    Witness,
    mapping_kind,
)
from provekit_lsp.runs.search.anatomy import receiver_of, with_steps
from provekit_lsp.runs.search.scalars import Scalars
from provekit_lsp.runs.search.signatures import (
    Bound,
    Signature,
    Signatures,
    assemble,
    is_optional,
    value_type,
)

ENUMS = (ClassKind.ENUM, ClassKind.VALUE_ENUM)
_AS_INTS = (3, 5, 7, 10)
_DEEPEST = 4
_LENGTHS = (0, 1, 1, 2, 2, 3, 4)
_STEP_COUNTS = (0, 0, 1, 1, 2, 3, 5, 7)
_LIKELIEST_KEYS = 6
_MOST_PARTS = 12


class Generator:
    def __init__(self, signatures: Signatures, scalars: Scalars) -> None:
        self.signatures = signatures
        self.scalars = scalars
        self.random: Random = scalars.random
        self.subclasses: dict[Ref, list[Ref]] = {}
        self._customs = signatures.conventions
        self._theme: Type = Basic.INT
        self._used: dict[Type, list[Value]] = {}
        self._plain = False
        self._naming = "value"
        self._deepest_object = _DEEPEST
        self.is_all_outside = False
        """Whether every value without a type comes from outside, as injected services do."""
        self.from_outside: frozenset[str] = frozenset()
        """The entry's parameters that have no type, and for which no plain value has served."""

    def witness(self, unit: Unit, *, theme: Type | None = None) -> Witness:
        """A random call. With a `theme`, the plainest call that gives untyped values that type."""
        self.begin(theme)
        receiver = self.receiver(unit) if needs_receiver(unit) else None
        arguments = self.arguments(self.signatures.of(unit.ref), outside=self.from_outside)
        calls = self.random.choice((1, 1, 2, 3))
        is_factory = bool(self.signatures.of_result(unit.ref))
        then = tuple(self.call_of_result(unit.ref) for _ in range(calls if is_factory else 0))
        return Witness(unit.ref, arguments, receiver, then)

    def call_of_result(self, factory: Ref) -> Step:
        offered = list(self.signatures.of_result(factory).items())
        name, signature = self.random.choice(offered) if offered[1:] else offered[0]
        return Step(name, self.arguments(signature))

    def begin(self, theme: Type | None = None) -> None:
        """Start a witness. Its untyped values lean to one type, and its values to repeating."""
        self._theme = theme or self._plausible()
        self._plain = theme is not None
        self._used = {}

    def receiver(self, unit: Unit) -> Value:
        assert unit.owner is not None
        made = self._instance(unit.owner, 0)
        if not isinstance(made, Constructed) or self._plain:
            return made
        steps = (self.step(made.cls) for _ in range(self.random.choice(_STEP_COUNTS)))
        return Constructed(made.cls, made.arguments, tuple(step for step in steps if step))

    def after_each_step(self, witness: Witness) -> Iterator[Witness]:
        """The call after one step with the plainest arguments, for each method in turn."""
        receiver = receiver_of(witness)
        for method in self.signatures.steps(receiver.cls) if receiver else ():
            self.begin(self._customs.plausible[0])
            step = Step(method.name, self.arguments(method.signature, 1), method.access)
            yield with_steps(witness, [step])

    def step(self, cls: Ref, depth: int = 1) -> Step | None:
        methods = self.signatures.steps(cls)
        if not methods:
            return None
        method = self.random.choice(methods)
        return Step(method.name, self.arguments(method.signature, depth), method.access)

    def arguments(
        self, signature: Signature, depth: int = 0, outside: frozenset[str] = frozenset()
    ) -> Arguments:
        optional = sum(map(is_optional, signature))
        share = 0 if self._plain else min(0.6, 1.5 / max(optional, 1)) / (1 + depth)
        bound: Bound = {}
        for parameter in signature:
            wanted = parameter.default is None or self.random.random() < share
            if wanted and parameter.passing is not Passing.KEYWORD_REST:
                is_loose = parameter.guessed and self.is_all_outside and not is_optional(parameter)
                is_outside = is_loose or parameter.name in outside
                of = types.Opaque("") if is_outside else value_type(parameter)
                bound[parameter.name] = self.named(parameter.name, of, depth)
        return assemble(signature, bound)

    def named(self, name: str, of: Type, depth: int = 0) -> Value:
        """A value for a parameter or a field, after which one from outside is named."""
        outer, self._naming = self._naming, name if name.isidentifier() else "props"
        value = self.value(of, depth)
        self._naming = outer
        return value

    def value(self, of: Type, depth: int = 0) -> Value:
        match of:
            case Basic():
                return self._basic(of, depth)
            case types.Exactly(value):
                return value
            case types.Union(options):
                return self.value(self._option(options, depth), depth)
            case types.Sequence(_, "bytes"):
                return self.scalars.string().encode("utf-8", "replace")
            case types.Sequence(item, is_iterator=True):
                return Collection("iterator", self._items(item, depth))
            case types.Sequence(item, kind):
                items = self._items(item, depth)
                return Collection(kind if kind == "tuple" or kind == "deque" else "list", items)
            case types.Set(item):
                return Collection("set", tuple(dict.fromkeys(self._keys(item, depth))))
            case types.Tuple(members):
                return Collection("tuple", tuple(self.value(each, depth + 1) for each in members))
            case types.Map(key, item, kind):
                entries = {each: self.value(item, depth + 1) for each in self._keys(key, depth)}
                return Mapping(mapping_kind(of), tuple(entries.items()))
            case types.Record(fields):
                return self._record(fields, depth)
            case types.Instance(cls):
                return self._instance(cls, depth + 1)
            case types.Callable(parameters, result, is_async):
                if parameters and parameters[0] == result and self.random.random() < 0.7:
                    return Callback(echoes=0, is_async=is_async)
                return Callback(self.value(result, depth + 1), is_async=is_async)
            case types.Opaque(name):
                known = self._customs.library_values.get(name)
                return self.random.choice(known) if known else Outside(self._naming, name)

    def _basic(self, of: Basic, depth: int) -> Value:
        match of:
            case Basic.NONE:
                return None
            case Basic.UNDEFINED:
                return UNDEFINED
            case Basic.BOOL:
                return self.random.random() < 0.5
            case Basic.ANY if self.is_all_outside:
                return Outside(self._naming)
            case Basic.ANY | Basic.GENERIC:
                return self.value(self._loose_type(of, depth), depth)
        used = self._used.setdefault(of, [])
        if used and not self._plain and self.random.random() < 0.3:
            return self.random.choice(used)
        used.append(self._scalar(of, len(used)))
        return used[-1]

    def _scalar(self, of: Basic, position: int) -> Value:
        if of is Basic.STR:
            return "abc"[position % 3] if self._plain else self.scalars.string()
        if of is Basic.INT:
            return position % 3 + 1 if self._plain else self.scalars.integer()
        number = position % 3 + 1.0 if self._plain else self.scalars.number()
        # Callers pass ints for floats all the time.
        is_int = not self._plain and number in _AS_INTS
        return int(number) if is_int else number

    def _loose_type(self, of: Basic, depth: int) -> Type:
        if of is Basic.GENERIC or depth > 1:
            return Basic.STR if self._theme is Basic.STR else Basic.INT
        if self._plain or self.random.random() < 0.5:
            return self._theme
        return self._plausible()

    def _plausible(self) -> Type:
        likeliest_first = self._customs.plausible
        return likeliest_first[int(self.random.random() ** 1.7 * len(likeliest_first))]

    def _option(self, options: tuple[Type, ...], depth: int) -> Type:
        absent = [each for each in options if each in (Basic.NONE, Basic.UNDEFINED)]
        present = [each for each in options if each not in absent]
        chance = 1.0 if depth >= _DEEPEST - 1 else 0.0 if self._plain else 0.25
        if not present or (absent and self.random.random() < chance):
            return self.random.choice(absent or [Basic.NONE])
        makeable = [each for each in present if not self._is_vague(each)]
        if makeable and (self._plain or self.random.random() < 0.8):
            return self.random.choice(makeable)
        return self.random.choice(present)

    def _is_vague(self, of: Type) -> bool:
        unmakeable = isinstance(of, types.Opaque) and of.name not in self._customs.library_values
        return unmakeable or of is Basic.ANY

    def _items(self, of: Type, depth: int) -> tuple[Value, ...]:
        length = 0 if depth >= _DEEPEST else 2 if self._plain else self.random.choice(_LENGTHS)
        if of is Basic.ANY and not self.is_all_outside:
            of = self._loose_type(of, depth + 1)
        return tuple(self.value(of, depth + 1) for _ in range(length))

    def _keys(self, of: Type, depth: int) -> tuple[Value, ...]:
        literals = self.scalars.hints.strings[:_LIKELIEST_KEYS]
        if of in (Basic.STR, Basic.ANY) and literals and self.random.random() < 0.5:
            return tuple(each for each in literals if self.random.random() < 0.6)
        return self._items(Basic.STR if of is Basic.ANY else of, depth)

    def _record(self, members: tuple[types.Member, ...], depth: int) -> Value:
        share = 0 if self._plain or depth >= _DEEPEST else min(0.6, 2.5 / max(len(members), 1))
        chosen = [each for each in members if not each.optional or self.random.random() < share]
        entries = tuple((each.name, self.named(each.name, each.type, depth + 1)) for each in chosen)
        return Mapping("object" if self._customs.plain_objects else "dict", entries)

    def _instance(self, ref: Ref, depth: int) -> Value:
        cls = self.signatures.program.class_(ref)
        if cls is None or depth > self._deepest_object:
            return Outside(self._naming, ref.name)
        if cls.kind in ENUMS and cls.constants:
            return EnumMember(ref, self.random.choice(cls.constants)[0])
        if cls.abstract:
            self.find_subclasses(ref)
        heirs = self.subclasses.get(ref)
        if not heirs and not self._plain and self.random.random() < 0.3 and depth <= 1:
            heirs = self.signatures.stand_ins(ref)
        ref = self.random.choice(heirs or [ref])
        outer = self._deepest_object
        # A service takes services, which take more. Beyond its own, they are stand-ins.
        if sum(1 + len(self._parts(each)) for each in self._parts(ref)) > _MOST_PARTS:
            self._deepest_object = min(outer, depth + 1)
        arguments = self.arguments(self.signatures.of(ref), depth)
        self._deepest_object = outer
        wants_step = depth == 1 and not self._plain and self.random.random() < 0.2
        step = self.step(ref, depth + 1) if wants_step else None
        return Constructed(ref, arguments, (step,) if step else ())

    def _parts(self, ref: Ref) -> list[Ref]:
        """The classes of the objects that a constructor must be given."""
        needed = (each.type for each in self.signatures.of(ref) if each.default is None)
        return [each.cls for each in needed if isinstance(each, types.Instance)]

    def find_subclasses(self, ref: Ref, keeping: Ref | None = None) -> None:
        """From now on, build subclasses in place of a class: those that inherit `keeping`."""
        if ref not in self.subclasses:
            self.subclasses[ref] = self.signatures.stand_ins(ref, keeping)


def needs_receiver(unit: Unit) -> bool:
    return unit.owner is not None and unit.function.role in (Role.METHOD, Role.GETTER, Role.SETTER)
