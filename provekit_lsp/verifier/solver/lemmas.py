"""What the solver is told about the functions of `ir.theory`.

`shallow` lemmas are linear and leave text out, so they are quick and decide most checks. `deep`
ones add the full meaning. All of them are true, so leaving any out can only lose a proof.

Floats are reals with rounding. Rounding is monotone, so it never carries a result past a value
that a float can hold, and it errs by at most 2**-53 of the result. A product or a ratio may also
underflow. Overflow to infinity is assumed not to happen.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory
from provekit_lsp.ir.terms import ONE, ZERO, Sort, Term

ROUNDINGS = ("round", "round_small")
_TEXT = ("concat", "substring", "starts_with", "ends_with", "contains", "index_of", "matches")
_NONLINEAR = ("times", "ratio", "quotient", "remainder")
_RELATIVE_ERROR = Fraction(1, 2**53)
_UNDERFLOW = Fraction(1, 2**200)
"""Far more than the true 2**-1075, which is sound and keeps the solver's numbers short."""
_MOST_ANCHORS = 12
_LAST_CHARACTER = "\U0002ffff"


def shallow(term: Term) -> list[Term]:
    if term.op == "is_int":
        inside = (each for each in t.subterms(term.args) if each.free and each.op in ROUNDINGS)
        return [t.implies(t.is_whole(each.args[0]), t.is_whole(each)) for each in inside]
    found = list(_SHALLOW[term.op](term, *term.args)) if term.free and term.op in _SHALLOW else []
    if term.sort is Sort.STR and term.op != "ite":
        size = _length(term)
        if term.is_literal:
            return [t.eq(size, t.integer(len(term.value)))]
        found += [
            t.le(ZERO, size),
            t.eq(t.eq(size, ZERO), t.eq(term, t.string(""))),
        ]
    if term.op == "str_of":
        found.append(t.lt(_length(term), t.integer(theory.LONGEST)))
    return found


def deep(terms: list[Term], premises: Sequence[Term] = ()) -> list[Term]:
    """The lemmas that relate the terms of one query."""
    free = [term for term in terms if term.free]
    found = [lemma for term in free if term.op in _NONLINEAR for lemma in _nonlinear(term)]
    roundings = (term for term in free if term.op in ROUNDINGS)
    found += _ordered_roundings(terms, [r for r in roundings if t.eq(r, r.args[0]) not in premises])
    on_text = [term for term in free if term.op in _TEXT]
    if on_text and _looks_inside(terms):
        operands = (
            arg for term in on_text for arg in term.args[: 1 if term.op == "matches" else None]
        )
        compared = (arg for term in terms if term.op == "=" for arg in term.args)
        strings = dict.fromkeys(s for s in (*on_text, *operands, *compared) if s.sort is Sort.STR)
        found += [lemma for string in strings for lemma in _spelling(string)]
        found += map(_text_meaning, on_text)
    return found


def _looks_inside(terms: list[Term]) -> bool:
    """Whether a query depends on the text of strings, beyond their lengths."""
    for term in terms:
        if term.free and term.op in _TEXT[2:]:
            return True
        compares = term.op in ("=", "key.string") and t.string("") not in term.args
        if compares and any(arg.free and arg.op in _TEXT[:2] for arg in term.args):
            return True
    return False


def text_of(string: Term) -> Term:
    if string.is_literal and max(string.value, default="") <= _LAST_CHARACTER:
        return t.literal(string.value, Sort.TEXT)
    return t.free("text", Sort.TEXT, string)


def _length(string: Term) -> Term:
    return t.free("length", Sort.INT, string)


def _spelling(string: Term) -> Iterator[Term]:
    text = t.free("text", Sort.TEXT, string)
    yield t.make("=", Sort.BOOL, text, text_of(string))
    yield t.eq(t.make("str.len", Sort.INT, text), _length(string))
    yield t.eq(t.free("named", Sort.STR, text), string)


def _text_meaning(term: Term) -> Term:
    first = text_of(term.args[0])
    if term.op == "matches":
        surely, possibly = (
            t.make("str.in_re", Sort.BOOL, first, t.make(each.value, Sort.TEXT))
            for each in term.args[2:]
        )
        return t.and_(t.implies(surely, term), t.implies(term, possibly))
    if term.op == "substring":
        start, count = term.args[1:]
        inside = t.and_(
            t.le(ZERO, start), t.le(ZERO, count), t.le(t.add(start, count), _length(term.args[0]))
        )
        return t.implies(
            inside, t.eq(text_of(term), t.make("str.substr", Sort.TEXT, first, start, count))
        )
    second = text_of(term.args[1])
    if term.op == "concat":
        return t.eq(text_of(term), t.make("str.++", Sort.TEXT, first, second))
    if term.op == "index_of":
        return t.eq(term, t.make("str.indexof", Sort.INT, first, second, ZERO))
    if term.op == "contains":
        return t.eq(term, t.make("str.contains", Sort.BOOL, first, second))
    return t.eq(
        term,
        t.make(
            "str.prefixof" if term.op == "starts_with" else "str.suffixof", Sort.BOOL, second, first
        ),
    )


def _concat(joined: Term, left: Term, right: Term) -> Iterator[Term]:
    yield t.eq(_length(joined), t.add(theory.length(left), theory.length(right)))


def _substring(part: Term, text: Term, start: Term, count: Term) -> Iterator[Term]:
    size = theory.length(text)
    inside = t.and_(t.le(ZERO, start), t.le(ZERO, count), t.le(t.add(start, count), size))
    yield t.implies(inside, t.eq(_length(part), count))


def _search(found: Term, text: Term, part: Term) -> Iterator[Term]:
    sizes = theory.length(part), theory.length(text)
    yield t.implies(found, t.and_(t.le(*sizes), t.implies(t.eq(*sizes), t.eq(text, part))))
    yield t.implies(t.or_(t.eq(sizes[0], ZERO), t.eq(text, part)), found)


def _index_of(index: Term, text: Term, part: Term) -> Iterator[Term]:
    fits = t.and_(t.le(ZERO, index), t.le(t.add(index, theory.length(part)), theory.length(text)))
    yield t.ite(theory.search("contains", text, part), fits, t.eq(index, t.integer(-1)))


def _signs(result: Term, left: Term, right: Term) -> Iterator[Term]:
    def positive(term: Term) -> Term:
        return t.lt(ZERO, term)

    zero = t.or_(t.eq(left, ZERO), t.eq(right, ZERO))
    yield t.ite(
        zero,
        t.eq(result, ZERO),
        t.ite(t.eq(positive(left), positive(right)), positive(result), t.lt(result, ZERO)),
    )


def _times(product: Term, left: Term, right: Term) -> Iterator[Term]:
    yield from _signs(product, left, right)
    for factor, other in ((left, right), (right, left)):
        yield t.implies(t.and_(t.le(ZERO, factor), t.le(ONE, other)), t.le(factor, product))
        yield t.implies(t.and_(t.le(ZERO, factor), t.le(other, ONE)), t.le(product, factor))


def _ratio(ratio: Term, left: Term, right: Term) -> Iterator[Term]:
    yield t.implies(t.ne(right, ZERO), t.and_(*_signs(ratio, left, right)))
    bounded = t.and_(
        t.eq(t.le(left, right), t.le(ratio, ONE)), t.eq(t.le(right, left), t.le(ONE, ratio))
    )
    yield t.implies(t.lt(ZERO, right), bounded)
    yield t.implies(t.and_(t.le(ZERO, left), t.le(ONE, right)), t.le(ratio, left))


def _quotient(quotient: Term, left: Term, right: Term) -> Iterator[Term]:
    small = t.ite(
        t.lt(left, right), t.eq(quotient, ZERO), t.and_(t.le(ONE, quotient), t.le(quotient, left))
    )
    negative = t.and_(t.le(left, quotient), t.lt(quotient, ZERO))
    yield t.implies(t.lt(ZERO, right), t.ite(t.le(ZERO, left), small, negative))


def _remainder(rest: Term, left: Term, right: Term) -> Iterator[Term]:
    yield t.implies(t.lt(ZERO, right), t.within(ZERO, rest, right))
    yield t.implies(t.lt(right, ZERO), t.and_(t.lt(right, rest), t.le(rest, ZERO)))
    yield t.implies(t.within(ZERO, left, right), t.eq(rest, left))
    yield t.implies(t.and_(t.le(ZERO, left), t.lt(ZERO, right)), t.le(rest, left))


def _nonlinear(term: Term) -> Iterator[Term]:
    left, right = term.args

    def product(a: Term, b: Term) -> Term:
        return t.make("*", term.sort, a, b)

    if term.op == "times":
        yield t.eq(term, product(left, right))
    elif term.op == "ratio":
        yield t.implies(t.ne(right, ZERO), t.eq(product(term, right), left))
    else:
        quotient, rest = (t.free(name, Sort.INT, left, right) for name in ("quotient", "remainder"))
        yield t.implies(t.ne(right, ZERO), t.eq(left, t.add(product(quotient, right), rest)))
        yield from _remainder(rest, left, right)


def _bitwise(result: Term, left: Term, right: Term) -> Iterator[Term]:
    negative = t.lt(left, ZERO), t.lt(right, ZERO)
    yield t.eq(t.lt(result, ZERO), theory.ON_TRUTHS[result.op](*negative))
    both = t.not_(t.or_(*negative))
    if result.op == "bit_and":
        yield from (t.implies(t.le(ZERO, side), t.le(result, side)) for side in (left, right))
        return
    yield t.implies(both, t.le(result, t.add(left, right)))
    if result.op == "bit_or":
        yield t.implies(both, t.le(t.max_(left, right), result))
        yield from (t.implies(t.lt(side, ZERO), t.le(side, result)) for side in (left, right))
    for bits in (1, 8, 16, 24, 32):
        limit = t.integer(2**bits)
        yield t.implies(t.and_(both, t.lt(left, limit), t.lt(right, limit)), t.lt(result, limit))


def _rounding(result: Term, exact: Term) -> Iterator[Term]:
    error = t.scale(_RELATIVE_ERROR, t.to_real(t.abs_(exact)))
    if result.op == "round_small":
        error = t.add(error, t.real(_UNDERFLOW))
    close = t.and_(t.le(t.sub(exact, error), result), t.le(result, t.add(exact, error)))
    if exact.sort is Sort.INT:
        small = t.and_(t.le(t.integer(-theory.SAFE), exact), t.le(exact, t.integer(theory.SAFE)))
        yield t.ite(
            small, t.eq(result, exact), t.and_(close, t.le(t.integer(theory.SAFE), t.abs_(result)))
        )
        return
    yield close
    for anchor in (ZERO, ONE):
        yield _anchored(result, anchor)


def _anchored(result: Term, anchor: Term) -> Term:
    exact = result.args[0]
    return t.and_(
        t.implies(t.le(exact, anchor), t.le(result, anchor)),
        t.implies(t.le(anchor, exact), t.le(anchor, result)),
    )


def _ordered_roundings(terms: list[Term], roundings: list[Term]) -> Iterator[Term]:
    roundings = roundings[:_MOST_ANCHORS]
    if not roundings:
        return
    constants = [term for term in terms if term.is_literal and _is_float(term)]
    inputs = [term for term in terms if term.op == "float_of"]
    anchors = [*constants[:_MOST_ANCHORS], *inputs[:_MOST_ANCHORS], *roundings]
    integers = [term.args[0] for term in terms if term.op == "to_real"][:_MOST_ANCHORS]
    has_integers = bool(integers) or any(term.op in ("is_int", "to_int") for term in terms)
    for result in roundings:
        yield from (_anchored(result, anchor) for anchor in anchors if anchor is not result)
        if result.sort is Sort.REAL and has_integers:
            below = t.floor(result.args[0])
            for integer in (*integers, below, t.add(below, ONE)):
                yield t.implies(
                    t.le(t.abs_(integer), t.integer(theory.SAFE)), _anchored(result, integer)
                )
    for first, second in combinations(roundings, 2):
        for a, b in ((first, second), (second, first)):
            yield t.implies(t.le(a.args[0], b.args[0]), t.le(a, b))


def _is_float(term: Term) -> bool:
    is_number = term.sort in (Sort.INT, Sort.REAL) and term.value not in (0, 1, -1)
    return (
        is_number
        and _UNDERFLOW < abs(term.value) < 2**1023
        and term.value != _RELATIVE_ERROR
        and float(term.value) == term.value
    )


_SHALLOW: dict[str, Callable[..., Iterator[Term]]] = {
    "concat": _concat,
    "substring": _substring,
    "index_of": _index_of,
    "times": _times,
    "ratio": _ratio,
    "quotient": _quotient,
    "remainder": _remainder,
    **dict.fromkeys(theory.SEARCHES, _search),
    **dict.fromkeys(theory.BITWISE, _bitwise),
    **dict.fromkeys(ROUNDINGS, _rounding),
}
INTERPRETED = frozenset((*_SHALLOW, "matches"))
