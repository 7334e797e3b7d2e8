"""A whole number as text, and back."""

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.terms import Sort, Term
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import AsClaim, Hazard
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.values import Value


def text_of(m: Machine, number: Term) -> Term:
    text = t.free("numeral", Sort.STR, number)
    m.out.reasons[text.op] = "a value as text"
    m.fact(text, t.and_(t.le(t.ONE, theory.length(text)), _reads_as(text, number)))
    return text


def parsed(m: Machine, text: Term) -> Value:
    """`int(text)`. Of the texts that it takes, only those that `str` makes are known."""
    number = _value(text)
    m.out.reasons[number.op] = "the result of `int`"
    if isinstance(m.purpose, AsClaim):
        hazard = Hazard(Rule.DOMAIN_ERROR, "reads text that is no number", exception="ValueError")
        m.require(_is_numeral(text), m.site, hazard)
    else:
        m.may_throw()
    return v.integer(number)


def _reads_as(text: Term, number: Term) -> Term:
    return t.and_(_is_numeral(text), t.eq(_value(text), number))


def _is_numeral(text: Term) -> Term:
    return t.free("numeral_valid", Sort.BOOL, text)


def _value(text: Term) -> Term:
    return t.free("numeral_value", Sort.INT, text)
