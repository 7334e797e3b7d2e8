import re

import pytest

from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Arguments, Collection, Constructed, Step, Witness
from provekit_lsp.runs.search.patterns import matching_strings
from provekit_lsp.runs.search.shrink import shrink

F = Ref("a.py", "f")


def shrunk(witness, fails):
    return shrink(witness, lambda batch: [each for each in batch if fails(each)], 2000)


@pytest.mark.parametrize(
    ("start", "fails", "smallest"),
    [
        ((987654,), lambda n: n > 100, (101,)),
        ((-40,), lambda n: n != 0, (1,)),
        ((731.25,), lambda x: x >= 2, (2.0,)),
        (("hello, world",), lambda text: "," in text, (",",)),
        (("xyz",), lambda text: len(text) > 1, ("aa",)),
        ((58, 58), lambda a, b: a == b > 0, (1, 1)),
        (
            (Collection("list", (5, 9, -3, 7)),),
            lambda items: any(item < 0 for item in items.items),
            (Collection("list", (-1,)),),
        ),
    ],
)
def test_values_shrink_to_the_smallest(start, fails, smallest):
    def is_failing(witness):
        values = witness.arguments.positional
        return len(values) == len(start) and fails(*values)

    assert shrunk(Witness(F, Arguments(start)), is_failing).arguments.positional == smallest


def test_smaller_values_let_more_steps_go():
    def overdraws(witness):
        balance = held = 0
        for step in witness.receiver.steps:
            amount = sum(step.arguments.positional)
            if step.name == "pay_in" and amount > 0:
                balance += amount
            elif step.name == "hold" and 0 < amount <= balance - held:
                held += amount
        return 0 < balance == held

    calls = [("pay_in", 5), ("look", 0), ("pay_in", 7), ("hold", 4), ("look", 1), ("hold", 8)]
    steps = tuple(Step(name, Arguments((amount,))) for name, amount in calls)
    found = shrunk(Witness(F, receiver=Constructed(F, steps=steps)), overdraws)
    assert found.receiver.steps == (Step("pay_in", Arguments((1,))), Step("hold", Arguments((1,))))


@pytest.mark.parametrize("pattern", [r"^\[([A-Z]+)\]", r"(\d{3})-(a|bc)?\s\w*$", r"[^,]+,x{2,}"])
def test_strings_match_their_pattern(pattern):
    strings = matching_strings(pattern, 8)
    assert strings == matching_strings(pattern, 8)
    assert strings and all(re.match(pattern, text) for text in strings)


def test_a_pattern_that_cannot_be_read_gives_no_strings():
    assert matching_strings(r"(\p{L}", 8) == []
