"""Shrinks a failing witness until no simpler one fails in the same way.

Every candidate must come earlier in the order of `complexity`, so shrinking ends, and the same
failure always gives the same witness. Steps and values are tried again after every success, since
a smaller value often lets another step go.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import TypeVar

from provekit_lsp.ir.values import Arguments, Collection, Constructed, Mapping, Shared, Witness
from provekit_lsp.runs.search.anatomy import (
    Part,
    children,
    complexity,
    numbers,
    parts,
    receiver_of,
    rewrite,
    unshared,
    with_children,
    with_steps,
)

T = TypeVar("T")

_BATCH = 16
_CANDIDATES_PER_RUN = 6
"""Most changes to a record break its type, and those need no run."""


def shrink(
    witness: Witness,
    failing: Callable[[Sequence[Witness]], Sequence[Witness]],
    budget: int,
    is_fair: Callable[[Witness], bool] = lambda _: True,
) -> Witness:
    """`failing` picks the candidates that still fail. At most `budget` fair ones are offered."""
    tried = {repr(witness)}
    most_tried = budget * _CANDIDATES_PER_RUN

    def fair_and_simpler(than: Witness) -> Iterator[Witness]:
        return filter(is_fair, takewhile(lambda _: len(tried) <= most_tried, _simpler(than, tried)))

    pending = fair_and_simpler(witness)
    while budget > 0 and (batch := list(islice(pending, min(_BATCH, budget)))):
        budget -= len(batch)
        if found := failing(batch):
            witness = min(found, key=complexity)
            pending = fair_and_simpler(witness)
    return witness


def _simpler(witness: Witness, tried: set[str]) -> Iterator[Witness]:
    limit = complexity(witness)
    for candidate in _candidates(witness):
        rank = complexity(candidate)
        if rank[:-1] < limit[:-1] and rank[-1] not in tried:
            tried.add(rank[-1])
            yield candidate


def _candidates(witness: Witness) -> Iterator[Witness]:
    shorter = []
    if receiver := receiver_of(witness):
        shorter = [with_steps(witness, steps) for steps in _shorter(receiver.steps)]
        yield from shorter
    yield unshared(witness)
    yield from _together(witness)
    yield from (each for each in _variants(witness) if isinstance(each, Witness))
    # Two deposits may only be needed because the withdrawal is large: change both at once.
    amounts = sorted({1, *map(abs, numbers(witness))})
    for candidate in shorter:
        yield from (_with_numbers(candidate, amount) for amount in amounts[:2] + amounts[-1:])
        yield from (each for each in _variants(candidate) if isinstance(each, Witness))
    for candidate in shorter:
        yield from _one_number_raised(candidate, sum(amounts))


def _together(witness: Witness) -> Iterator[Witness]:
    """Shrink equal values as one, since the failure may need them to stay equal."""
    yield _with_numbers(witness, 1)
    leaves = [p for p in parts(witness) if type(p) in (int, float, str) or isinstance(p, Shared)]
    for leaf in dict.fromkeys(each for each in leaves if leaves.count(each) > 1):
        for variant in _variants(leaf, within_shared=True):
            yield _substituted(witness, leaf, variant)


def _substituted(witness: Witness, old: Part, new: Part) -> Witness:
    return rewrite(witness, lambda part: new if type(part) is type(old) and part == old else part)


def _with_numbers(witness: Witness, amount: int | float) -> Witness:
    def change(part: Part) -> Part:
        return int(amount) if type(part) is int else float(amount) if type(part) is float else part

    return rewrite(witness, change)


def _one_number_raised(witness: Witness, amount: int | float) -> Iterator[Witness]:
    for number in dict.fromkeys(numbers(witness)):
        yield _substituted(witness, number, type(number)(amount))


def _variants(part: Part, *, within_shared: bool = False) -> Iterator[Part]:
    if isinstance(part, Shared) and not within_shared:
        return
    yield from _reductions(part)
    inner = list(children(part))
    for index, child in enumerate(inner):
        for variant in _variants(child):
            yield with_children(part, [*inner[:index], variant, *inner[index + 1 :]])


def _reductions(part: Part) -> Iterator[Part]:
    match part:
        case bool():
            yield False
        case int():
            yield from _smaller_integers(part)
        case float():
            yield from map(float, _smaller_integers(int(part)))
            yield from (float(int(part)), 0.5, *(round(part, digits) for digits in (1, 2, 4, 9)))
        case str():
            yield from ("".join(shorter) for shorter in _shorter(tuple(part)))
            yield "a" * len(part)
            yield from (part.replace(char, "a") for char in dict.fromkeys(part[:12]))
        case bytes():
            yield from map(bytes, _shorter(tuple(part)))
        case Collection(kind, items):
            yield from (Collection(kind, shorter) for shorter in _shorter(items))
        case Mapping(kind, entries):
            yield from (Mapping(kind, shorter) for shorter in _shorter(entries))
        case Constructed(cls, arguments, steps):
            yield from (Constructed(cls, arguments, shorter) for shorter in _shorter(steps))
        case Arguments(positional, keywords):
            yield from (Arguments(positional, shorter) for shorter in _shorter(keywords))
            yield from (Arguments(positional[:n], keywords) for n in range(len(positional)))
        case Witness(then=then, given=given):
            yield from (replace(part, given=shorter) for shorter in _shorter(given))
            yield from (replace(part, then=shorter) for shorter in _shorter(then))


def _smaller_integers(value: int) -> Iterator[int]:
    size, sign = abs(value), -1 if value < 0 else 1
    yield from (0, 1, 2, 3, size, sign, 2 * sign, 10)
    gap = size // 2
    for _ in range(12):
        yield sign * (size - gap)
        gap //= 2
    yield sign * 10 ** (len(str(size)) - 1)
    yield value - sign


def _shorter(items: tuple[T, ...]) -> Iterator[tuple[T, ...]]:
    """Leave out everything, then halves, quarters and so on down to single items."""
    size = len(items)
    while size:
        for start in range(0, len(items), size):
            yield items[:start] + items[start + size :]
        size //= 2
