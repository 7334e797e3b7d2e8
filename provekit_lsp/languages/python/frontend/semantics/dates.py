"""Dates and spans of time. Of a `datetime`, only the fields are known: its zone is not."""

from dataclasses import replace
from datetime import MAXYEAR, date
from functools import reduce

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory, types
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.terms import ONE, ZERO, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Hazard
from provekit_lsp.verifier.execution.operations import amounts
from provekit_lsp.verifier.execution.operations.amounts import DATE, DATETIME, SPAN
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments
from provekit_lsp.verifier.execution.state.assumptions import PLAIN_DATES
from provekit_lsp.verifier.execution.state.values import Case, Value

_DAY = 86_400 * 10**6
_UNITS = {
    "days": _DAY,
    "seconds": 10**6,
    "microseconds": 1,
    "milliseconds": 1000,
    "minutes": 60 * 10**6,
    "hours": 3600 * 10**6,
    "weeks": 7 * _DAY,
}
_MOST_DAYS = 999_999_999
_OF_A_DAY = {"year": (1, MAXYEAR), "month": (1, 12), "day": (1, 31)}
_OF_A_TIME = {"hour": (0, 23), "minute": (0, 59), "second": (0, 59), "microsecond": (0, 999_999)}
_FIELDS = {DATE: _OF_A_DAY, DATETIME: _OF_A_DAY | _OF_A_TIME}


def attribute(m: Machine, target: Case, name: str) -> Value | None:
    if target.shape == SPAN and name == "days":
        return v.integer(theory.quotient(amounts.facet(m, target), t.integer(_DAY)))
    return v.integer(_field(m, target, name)) if name in _fields_of(target.shape) else None


def _fields_of(shape: object) -> dict[str, tuple[int, int]]:
    return next((fields for known, fields in _FIELDS.items() if known == shape), {})


def _field(m: Machine, target: Case, name: str) -> Term:
    year, month, day, found = (amounts.facet(m, target, each) for each in (*_OF_A_DAY, name))
    # One that this code made is valid only on the path that made it.
    m.fact_here(found, _within(found, *_fields_of(target.shape)[name]))
    m.fact_here(day, t.le(day, _days_in(year, month)))
    return found


def ordinals(m: Machine, left: Case, right: Case) -> tuple[Term, Term] | None:
    """What two dates, or two spans, are compared by."""
    if left.shape != right.shape or left.shape not in (DATE, SPAN):
        return None
    return _amount(m, left), _amount(m, right)


def _amount(m: Machine, case: Case) -> Term:
    amount = amounts.facet(m, case)
    if case.shape == DATE:
        if not m.ordinarily(PLAIN_DATES):
            m.may_throw()
        year = _field(m, case, "year")
        first, last = t.scale(365, t.sub(year, ONE)), t.scale(366, year)
        m.fact_here(amount, t.and_(t.lt(first, amount), t.le(amount, last)))
    return amount


def binary(m: Machine, name: str, left: Case, right: Case) -> Value | None:
    if (name, left.shape, right.shape) == ("+", SPAN, DATE):
        left, right = right, left
    combine = t.add if name == "+" else t.sub
    if name in "+-" and (left.shape, right.shape) == (DATE, SPAN):
        days = theory.quotient(_amount(m, right), t.integer(_DAY))
        ordinal = combine(_amount(m, left), days)
        _unless_too_far(m, _within(ordinal, 1, date.max.toordinal()))
        return amounts.made(m, DATE, "a date", amount=ordinal)
    if (name, left.shape, right.shape) == ("-", DATE, DATE):
        return _span(
            m, t.scale(_DAY, t.sub(_amount(m, left), _amount(m, right))), may_overflow=False
        )
    if name in "+-" and left.shape == right.shape == SPAN:
        return _span(m, combine(_amount(m, left), _amount(m, right)))
    return None


def call(m: Machine, name: str, arguments: Arguments) -> Value | None:
    if arguments.spread or arguments.untracked:
        return None
    if name == SPAN.name and (given := _whole_arguments(arguments, list(_UNITS))) is not None:
        return _span(m, reduce(t.add, (t.scale(_UNITS[k], it) for k, it in given.items()), ZERO))
    for shape in _FIELDS:
        method = name.removeprefix(f"{shape.name}.")
        receiver = arguments[0][0] if arguments.positional and len(arguments[0]) == 1 else None
        is_method = method != name and receiver is not None and receiver.shape == shape
        if name == shape.name:
            return _construct(m, shape, arguments, {})
        if receiver and is_method and method == "replace":
            own = {each: _field(m, receiver, each) for each in _OF_A_DAY}
            return _construct(
                m, shape, replace(arguments, positional=arguments.positional[1:]), own
            )
        if is_method and method == "isoformat" and arguments.are_plain(1):
            return m.unknown("a date as text", Basic.STR)
        if is_method and method == "weekday" and arguments.are_plain(1):
            return v.integer(theory.remainder(m.symbol(t.Sort.INT, "a weekday"), t.integer(7)))
    return None


def _construct(
    m: Machine, shape: types.Opaque, arguments: Arguments, own: dict[str, Term]
) -> Value | None:
    keywords = dict(arguments.keywords)
    zone = keywords.pop("tzinfo", None) if shape == DATETIME else None
    given = _whole_arguments(replace(arguments, keywords=keywords), list(_FIELDS[shape]))
    if given is None or not (own | given).keys() >= _OF_A_DAY.keys():
        return None
    fields = own | given
    limits = [_within(term, *_FIELDS[shape][name]) for name, term in given.items()]
    is_valid = t.and_(*limits, t.le(fields["day"], _days_in(fields["year"], fields["month"])))
    hazard = Hazard(
        Rule.DOMAIN_ERROR,
        "makes a date that is not in the calendar",
        goal="the date is in the calendar",
        exception="ValueError",
    )
    m.require(is_valid, arguments.site, hazard)
    if zone is not None:
        m.may_throw("TypeError", "taking the time zone", assumed=True)
    days = [fields[each] for each in _OF_A_DAY]
    if shape == DATE and is_valid is t.TRUE and all(each.is_literal for each in days):
        fields[amounts.AMOUNT] = t.integer(date(*(each.value for each in days)).toordinal())
    return amounts.made(m, shape, "a date", **fields)


def _whole_arguments(arguments: Arguments, names: list[str]) -> dict[str, Term] | None:
    given = dict(zip(names, arguments.positional, strict=False))
    if len(given) < len(arguments.positional) or not arguments.keywords.keys() <= {*names} - {
        *given
    }:
        return None
    terms = {name: v.sole(it.value, Basic.INT) for name, it in (given | arguments.keywords).items()}
    whole = {name: term for name, term in terms.items() if term is not None}
    return whole if len(whole) == len(terms) else None


def _span(m: Machine, microseconds: Term, *, may_overflow: bool = True) -> Value:
    if may_overflow:
        _unless_too_far(m, _within(microseconds, -_MOST_DAYS * _DAY, _MOST_DAYS * _DAY))
    return amounts.made(m, SPAN, "a span of time", amount=microseconds)


def _unless_too_far(m: Machine, is_near: Term) -> None:
    """Nobody guards against the year 10,000, so that is a condition and never a finding."""
    if m.state.decide(is_near) is not t.TRUE:
        m.unchecked("the date stays within the calendar", "OverflowError", assumed=True)
        m.throw_unless(is_near, "OverflowError")


def _within(term: Term, least: int, most: int) -> Term:
    return t.within(t.integer(least), term, t.integer(most + 1))


def _days_in(year: Term, month: Term) -> Term:
    def divides(divisor: int) -> Term:
        return t.eq(theory.remainder(year, t.integer(divisor)), ZERO)

    is_leap = t.and_(divides(4), t.or_(t.not_(divides(100)), divides(400)))
    is_short = t.or_(*(t.eq(month, t.integer(each)) for each in (4, 6, 9, 11)))
    february = t.ite(is_leap, t.integer(29), t.integer(28))
    return t.ite(t.eq(month, t.integer(2)), february, t.ite(is_short, t.integer(30), t.integer(31)))
