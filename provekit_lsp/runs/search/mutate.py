"""Changes one thing in a witness, keeping to the types of its parameters."""

from collections.abc import Iterator
from dataclasses import replace

from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import Parameter, Passing
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.ir.values import (
    Arguments,
    Collection,
    Constructed,
    Mapping,
    Outside,
    Shared,
    Step,
    Value,
    Witness,
)
from provekit_lsp.runs.search.anatomy import unshared
from provekit_lsp.runs.search.generate import Generator
from provekit_lsp.runs.search.signatures import Signature, assemble, bind, value_type
from provekit_lsp.runs.search.well_typed import WellTyped

_MOST_STEPS = 10
_MOST_ITEMS = 12


class Mutator:
    def __init__(self, generator: Generator, well_typed: WellTyped) -> None:
        self._make = generator
        self._well_typed = well_typed
        self._signatures = generator.signatures
        self._random = generator.random

    def mutate(self, witness: Witness) -> Witness:
        self._make.begin()
        witness = unshared(witness)
        for _ in range(self._random.choice((1, 1, 1, 2, 3))):
            witness = self._change(witness)
        roll = self._random.random()
        if roll < 0.08:
            return self.aliased(witness)
        return _mirrored(witness) if roll > 0.85 else witness

    def with_each_option(self, witness: Witness) -> Iterator[Witness]:
        """Pass the optional arguments that were left out, one at a time."""
        self._make.begin()
        for arguments in self._options(self._signatures.of(witness.function), witness.arguments):
            yield replace(witness, arguments=arguments)
        if isinstance(receiver := witness.receiver, Constructed):
            for arguments in self._options(self._signatures.of(receiver.cls), receiver.arguments):
                yield replace(witness, receiver=replace(receiver, arguments=arguments))

    def _options(self, signature: Signature, arguments: Arguments) -> Iterator[Arguments]:
        bound = bind(signature, arguments)
        for parameter in signature:
            if parameter.name not in bound and parameter.default is not None:
                for value in self._telling_values(parameter):
                    yield assemble(signature, bound | {parameter.name: value})

    def _telling_values(self, parameter: Parameter) -> tuple[Value, ...]:
        options = types.options(parameter.type)
        if Basic.BOOL in options:
            return (parameter.default != code.Const(True),)
        if Basic.INT in options:
            return (0, 2)
        return (0.0, 2.0) if Basic.FLOAT in options else (self._make.value(parameter.type),)

    def _change(self, witness: Witness) -> Witness:
        signature = self._signatures.of(witness.function)
        if witness.then and (not signature or self._random.random() < 0.5):
            return replace(witness, then=self._calls_of_result(witness))
        if isinstance(witness.receiver, Constructed) and (
            not signature or self._random.random() < 0.55
        ):
            return replace(witness, receiver=self._object(witness.receiver))
        return replace(witness, arguments=self._arguments(signature, witness.arguments))

    def _calls_of_result(self, witness: Witness) -> tuple[Step, ...]:
        offered, steps = self._signatures.of_result(witness.function), list(witness.then)
        at = self._random.randrange(len(steps))
        if len(offered) > 1 and self._random.random() < 0.4:
            steps.insert(
                at + self._random.randrange(2), self._make.call_of_result(witness.function)
            )
        else:
            name, arguments = steps[at].name, steps[at].arguments
            steps[at] = Step(name, self._arguments(offered.get(name, ()), arguments))
        return tuple(steps[:_MOST_STEPS])

    def aliased(self, witness: Witness) -> Witness:
        """Pass one object in two places that are of the same kind."""
        values = [witness.receiver, *witness.arguments.positional]
        kinds = [_mutable_kind(value) for value in values]
        pairs = [
            (i, j) for j, kind in enumerate(kinds) for i in range(j) if kind and kind == kinds[i]
        ]
        if not pairs:
            return witness
        first, second = self._random.choice(pairs)
        fuller = max(values[first], values[second], key=lambda each: len(repr(each)))
        values[first] = values[second] = Shared("same", fuller)
        arguments = replace(witness.arguments, positional=tuple(values[1:]))
        return replace(witness, receiver=values[0], arguments=arguments)

    def _arguments(self, signature: Signature, arguments: Arguments) -> Arguments:
        bound = bind(signature, arguments)
        choices = [each for each in signature if each.passing is not Passing.KEYWORD_REST]
        if not choices:
            return arguments
        given = [each for each in choices if each.name in bound]
        parameter = self._random.choice(given if given and self._random.random() < 0.5 else choices)
        of = value_type(parameter)
        if parameter.name not in bound:
            bound[parameter.name] = self._make.named(parameter.name, of)
        elif parameter.default is not None and self._random.random() < 0.15:
            del bound[parameter.name]
        else:
            old = bound[parameter.name]
            peers = [value for value in bound.values() if type(value) is type(old) and value != old]
            copies = peers and self._random.random() < 0.12
            bound[parameter.name] = self._random.choice(peers) if copies else self._value(old, of)
        return assemble(signature, bound)

    def _value(self, value: Value, of: Type) -> Value:
        if isinstance(value, Outside):
            return value
        if self._random.random() < (0.08 if isinstance(value, Constructed) else 0.2):
            return self._make.value(of)
        of = self._well_typed.option_for(value, of)
        scalars = self._make.scalars
        anew = self._random.random() < 0.45
        match value:
            case bool() if not isinstance(of, types.Exactly):
                return not value
            case int() if not isinstance(of, types.Exactly):
                return scalars.integer() if anew else scalars.near_integer(value)
            case float() if not isinstance(of, types.Exactly):
                return scalars.number() if anew else scalars.near_number(value)
            case str() if not isinstance(of, types.Exactly):
                return scalars.string() if anew else scalars.near_string(value)
            case bytes():
                return scalars.near_string(value.decode("latin-1")).encode("latin-1", "replace")
            case Collection():
                return self._collection(value, of)
            case Mapping() if value.entries:
                return self._mapping(value, of)
            case Constructed():
                return self._object(value)
        return self._make.value(of)

    def _collection(self, value: Collection, of: Type) -> Value:
        items = list(value.items)
        item = of.item if isinstance(of, types.Sequence | types.Set) else Basic.ANY
        if not items:
            return Collection(value.kind, (self._make.value(item, 1),))
        at = self._random.randrange(len(items))
        roll = self._random.random()
        if isinstance(of, types.Tuple) and len(of.items) == len(items):
            items[at] = self._value(items[at], of.items[at])
        elif roll < 0.4:
            items[at] = self._value(items[at], item)
        elif roll < 0.55:
            items.append(self._value(items[at], item))
        elif roll < 0.65:
            items.insert(at, items[at])
        elif roll < 0.72:
            items.reverse()
        elif roll < 0.85:
            del items[at]
        else:
            del items[at:]
        return Collection(value.kind, tuple(items[:_MOST_ITEMS]))

    def _mapping(self, value: Mapping, of: Type) -> Value:
        entries = dict(value.entries)
        key = self._random.choice(value.entries)[0]
        roll = self._random.random()
        if isinstance(of, types.Record):
            member = self._random.choice(of.members) if of.members else None
            if member and member.name in entries:
                entries[member.name] = self._value(entries[member.name], member.type)
            elif member:
                entries[member.name] = self._make.value(member.type, 1)
        elif roll < 0.5:
            item = of.value if isinstance(of, types.Map) else Basic.ANY
            entries[key] = self._value(entries[key], item)
        elif roll < 0.8:
            entries[self._value(key, of.key if isinstance(of, types.Map) else Basic.STR)] = entries[
                key
            ]
        else:
            del entries[key]
        return Mapping(value.kind, tuple(entries.items()))

    def _object(self, value: Constructed) -> Constructed:
        signature = self._signatures.of(value.cls)
        steps = list(value.steps)
        roll = self._random.random()
        new = self._make.step(value.cls)
        if new is None or (signature and roll < 0.4):
            return replace(value, arguments=self._arguments(signature, value.arguments))
        at = self._random.randrange(len(steps)) if steps else 0
        roll = self._random.random()
        if not steps or roll < 0.35:
            steps.append(new)
        elif roll < 0.5:
            steps.insert(at, new)
        elif roll < 0.6:
            steps.insert(at, steps[at])
        elif roll < 0.72:
            del steps[at]
        else:
            parameters = self._signatures.of_step(value.cls, steps[at]) or ()
            steps[at] = replace(
                steps[at], arguments=self._arguments(parameters, steps[at].arguments)
            )
        return replace(value, steps=tuple(steps[:_MOST_STEPS]))


def _mirrored(witness: Witness) -> Witness:
    """Two points, vectors or ranges that are given as numbers, made the same."""
    given = witness.arguments.positional
    if len(given) not in (4, 6, 8) or not all(type(each) in (int, float) for each in given):
        return witness
    twice = given[: len(given) // 2] * 2
    return replace(witness, arguments=replace(witness.arguments, positional=twice))


def _mutable_kind(value: Value) -> object:
    match value:
        case Collection(kind) | Mapping(kind) if kind != "tuple":
            return kind
        case Constructed(cls):
            return cls
    return None
