"""Library objects that never change, and are known by a few numbers: dates, spans and decimals."""

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import types
from provekit_lsp.ir.terms import Sort, Term
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.values import Case, Value

DECIMAL = types.Opaque("decimal.Decimal")
DATE = types.Opaque("datetime.date")
DATETIME = types.Opaque("datetime.datetime")
SPAN = types.Opaque("datetime.timedelta")
AMOUNT = "amount"
"""A decimal's value, a date's ordinal, or a span in microseconds."""


def made(m: Machine, shape: types.Opaque, reason: str, **facets: Term) -> Value:
    handle = m.symbol(Sort.INT, reason)
    m.memory.facets.update({(handle, name): term for name, term in facets.items()})
    return v.of(shape, handle)


def facet(m: Machine, case: Case, name: str = AMOUNT) -> Term:
    """What is not known of an object is a function of its identity."""
    sort = Sort.REAL if case.shape == DECIMAL else Sort.INT
    done: dict[Term, Term] = {}

    def of(handle: Term) -> Term:
        if handle not in done:
            if handle.op == "ite" and not handle.free:
                done[handle] = t.ite(handle.args[0], of(handle.args[1]), of(handle.args[2]))
            else:
                unknown = t.free(f"{name}_{sort.name.lower()}", sort, handle)
                done[handle] = m.memory.facets.get((handle, name), unknown)
        return done[handle]

    return of(case.term)
