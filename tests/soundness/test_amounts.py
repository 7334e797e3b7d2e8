"""Dates and decimals against CPython: what an expression really gives must not be disproven."""

import random
from datetime import date, datetime, timedelta
from decimal import ROUND_DOWN, Decimal

from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.ir.source import Ref
from tests.soundness import driver

PRELUDE = (
    "from datetime import date, datetime, timedelta\nfrom decimal import ROUND_DOWN, Decimal\n"
)
SCOPE = {each.__name__: each for each in (date, datetime, timedelta, Decimal)}
PARTS = {
    "d": ["Decimal(0)", "Decimal(3)", "Decimal('-0.25')", "Decimal('10.01')", "Decimal('1E+2')"],
    "n": ["0", "1", "-1", "2", "12", "13", "29", "31", "400"],
    "y": ["1900", "2000", "2023", "2024", "0"],
    "t": ["date(2024, 2, 29)", "date(2023, 12, 31)", "date(1, 1, 1)"],
}
FORMS = [
    *("{d} + {d}", "{d} - {n}", "{n} * {d}", "{d} / {d}", "{d} / {n}", "-{d}", "abs({d})"),
    *("max({d}, {d})", "min({n}, {d})", "{d} < {d}", "{d} == {n}", "bool({d})", "sum([{d}, {d}])"),
    *("{d}.quantize({d})", "({d} / 3).quantize(Decimal('0.01'), ROUND_DOWN)"),
    *("date({y}, {n}, {n}).day", "datetime({y}, {n}, 1, {n}).hour", "{t}.replace(year={y}).year"),
    *("({t} + timedelta(days={n})).year", "({t} - {t}).days", "{t} - timedelta(hours={n}) < {t}"),
    *("(timedelta(hours={n}) - timedelta(weeks={n})).days", "{t}.weekday()", "{t} == {t}"),
]


class Parts(dict):
    def __init__(self, chance):
        self.chance = chance

    def __missing__(self, kind):
        return self.chance.choice(PARTS[kind])


def program(name, call):
    """Its last assertion is reached, and is false."""
    try:
        result = eval(call, {**SCOPE, "ROUND_DOWN": ROUND_DOWN})
    except (ArithmeticError, ValueError):
        return f"def {name}():\n try:\n  {call}\n except Exception:\n  assert False\n"
    return f"def {name}():\n r = {call}\n assert r != {result!r}\n"


def test_the_models_admit_what_cpython_does():
    chance = random.Random(0)
    calls = [form.format_map(Parts(chance)) for form in FORMS for _ in range(6)]
    sources = [program(f"p{at}", call) for at, call in enumerate(calls)]
    file = driver.File("amounts.py", "\n".join([PRELUDE, *sources]), effort=0.1)
    refuted, false_proofs = 0, []
    for at, source in enumerate(sources):
        checks = file.prove(Ref("amounts.py", f"p{at}")).checks
        verdicts = [each.verdict for each in checks if each.id.rule is Rule.ASSERTION]
        refuted += Verdict.VIOLATED in verdicts
        false_proofs += [source] * (not verdicts or Verdict.PROVEN in verdicts)
    assert false_proofs == []
    assert refuted > len(calls) / 2
