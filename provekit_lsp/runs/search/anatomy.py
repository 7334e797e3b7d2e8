"""Takes witnesses apart, puts them together again, and orders them by simplicity."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias, TypeVar, cast

from provekit_lsp.ir.values import (
    Arguments,
    Callback,
    Collection,
    Constructed,
    Mapping,
    Shared,
    Source,
    Step,
    Value,
    Witness,
)

Part: TypeAlias = Value | Arguments | Step | Witness
P = TypeVar("P", bound=Part)

LARGEST_ORDINARY = 2**53
SMALLEST_ORDINARY = 1e-12


def children(part: Part) -> Sequence[Part]:
    match part:
        case Collection(_, items):
            return items
        case Mapping(_, entries):
            return [half for entry in entries for half in entry]
        case Arguments(positional, keywords):
            return [*positional, *(value for _, value in keywords)]
        case Constructed(_, arguments, steps):
            return [arguments, *steps]
        case Step(_, arguments):
            return [arguments]
        case Callback(value) | Shared(_, value):
            return [value]
        case Witness(_, arguments, receiver, then):
            return [arguments, receiver, *then]
    return ()


def with_children(part: P, new: Sequence[Part]) -> P:
    """The inverse of `children`."""
    values = cast(tuple[Value, ...], tuple(new))
    calls = cast(tuple[Arguments, ...], values)
    built: Part = part
    match part:
        case Collection(kind):
            built = Collection(kind, values)
        case Mapping(kind):
            built = Mapping(kind, tuple(zip(values[::2], values[1::2], strict=True)))
        case Arguments(positional, keywords):
            named = zip((name for name, _ in keywords), values[len(positional) :], strict=True)
            built = Arguments(values[: len(positional)], tuple(named))
        case Constructed(cls):
            built = Constructed(cls, calls[0], cast(tuple[Step, ...], values[1:]))
        case Step(name, _, access):
            built = Step(name, calls[0], access)
        case Callback(_, echoes, is_async):
            built = Callback(values[0], echoes, is_async)
        case Shared(name):
            built = Shared(name, values[0])
        case Witness(function, given=given):
            then = cast(tuple[Step, ...], values[2:])
            built = Witness(function, calls[0], values[1], then, given)
    return cast(P, built)


def parts(part: Part) -> Iterator[Part]:
    yield part
    for child in children(part):
        yield from parts(child)


def rewrite(part: P, change: Callable[[Part], Part]) -> P:
    """Apply `change` to every part, innermost first."""
    inner = children(part)
    rebuilt = with_children(part, [rewrite(child, change) for child in inner]) if inner else part
    return cast(P, change(rebuilt))


def unshared(witness: Witness) -> Witness:
    return rewrite(witness, lambda part: part.value if isinstance(part, Shared) else part)


def numbers(part: Part) -> list[int | float]:
    found = (each for each in parts(part) if isinstance(each, int | float))
    return [each for each in found if not isinstance(each, bool)]


def is_extreme(part: Part) -> bool:
    sizes = map(abs, numbers(part))
    return any(not n <= LARGEST_ORDINARY or 0 < n < SMALLEST_ORDINARY for n in sizes)


def receiver_of(witness: Witness) -> Constructed | None:
    receiver = witness.receiver.value if isinstance(witness.receiver, Shared) else witness.receiver
    return receiver if isinstance(receiver, Constructed) else None


def with_steps(witness: Witness, steps: Sequence[Step]) -> Witness:
    receiver = receiver_of(witness)
    if receiver is None:
        return witness
    changed = replace(receiver, steps=tuple(steps))
    return rewrite(witness, lambda part: changed if part == receiver else part)


def with_elided_receiver(witness: Witness) -> Witness:
    """For a message alone: the constructor's arguments are left out."""
    receiver = receiver_of(witness)
    if receiver is None or receiver.arguments == Arguments():
        return witness
    elided = replace(receiver, arguments=Arguments((Source("…"),)))
    return rewrite(witness, lambda part: elided if part == receiver else part)


def step_count(witness: Witness) -> int | None:
    """The length of a call sequence, without the constructor."""
    receiver = receiver_of(witness)
    return len(receiver.steps) + 1 if receiver else None


def complexity(witness: Witness) -> tuple[bool, bool, int, bool, int, float, str]:
    """Sorts the witness that a person would rather read first. No two witnesses tie."""
    found = numbers(witness)
    everything = list(parts(witness))
    texts = [part for part in everything if isinstance(part, str | bytes)]
    oddness = sum(char not in "a" for text in texts if isinstance(text, str) for char in text)
    return (
        is_extreme(witness),
        any(n % 1 for n in found),
        sum(isinstance(part, Step) for part in everything) + len(witness.given),
        any(n < 0 for n in found),
        len(everything) + sum(map(len, texts)) + sum(len(repr(n)) for n in found if n % 1),
        sum(min(abs(n), 2.0**900) for n in found) + oddness + sum(p is True for p in everything),
        repr(witness),
    )
