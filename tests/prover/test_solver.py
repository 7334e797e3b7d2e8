import random
from fractions import Fraction

import pytest

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.terms import Sort
from provekit_lsp.verifier.solver.context import Context
from provekit_lsp.verifier.solver.smtlib import UnreadableReply, read_values
from provekit_lsp.verifier.solver.solver import Solver, Status

REPLY = '((a (- 3)) ((f a) (/ 1.0 4.0)) (s "x""\\u{e9})") (k (key.number (- 2.0))) (b true))'


def test_reads_values():
    assert read_values(REPLY, 5) == [-3, Fraction(1, 4), 'x"é)', ("key.number", -2), True]


def test_a_damaged_reply_is_read_or_refused():
    chance, refused = random.Random(3), 0
    for _ in range(3000):
        at, size = chance.randrange(len(REPLY)), chance.randint(0, 4)
        noise = "".join(chance.choices('()"-/ 0.x|\\', k=chance.randint(0, 3)))
        try:
            assert len(read_values(REPLY[:at] + noise + REPLY[at + size :], 5)) == 5
        except UnreadableReply:
            refused += 1
    assert refused > 1000


def test_an_error_voids_the_answer_and_those_after_it():
    with t.scope(), Solver({}) as solver:
        a = t.free("a", Sort.INT)
        contradiction = [t.lt(a, t.ZERO), t.lt(t.ZERO, a)]
        assert solver.ask(contradiction).status is Status.UNSAT
        answer = solver.ask([*contradiction, t.make("no-such-operator", Sort.BOOL, a)])
        assert answer.status is Status.UNKNOWN
        assert "no-such-operator" in answer.error
        assert solver.ask(contradiction).status is Status.UNKNOWN


def test_a_spent_budget_gives_unknown():
    with t.scope(), Solver({}) as solver:
        a = t.free("a", Sort.INT)
        solver.budget = 0
        assert solver.ask([t.lt(a, t.ZERO), t.lt(t.ZERO, a)]).status is Status.UNKNOWN


def test_the_core_names_only_what_was_needed():
    with t.scope(), Solver({}) as solver:
        a, b = t.free("a", Sort.INT), t.free("b", Sort.INT)
        guards = [t.lt(t.ZERO, b), t.lt(t.ZERO, a)]
        assert solver.ask([t.eq(a, t.ZERO)], tracked=guards).core == (guards[1],)


@pytest.mark.parametrize(("least", "answer"), [(0, "sat"), (1, "unsat")])
def test_a_standalone_query_runs_by_itself(least, answer):
    with t.scope(), Solver({}) as solver:
        a = t.free("a", Sort.INT)
        square = t.free("times", Sort.INT, a, a)
        text = solver.standalone([t.le(t.integer(least), a), t.eq(square, t.ZERO)])
    context = Context()
    assert context.ask("(reset)" + text).strip() == answer
    context.close()
