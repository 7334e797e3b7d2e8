"""What surely matches must match, and what matches must possibly match."""

import random
import re

import pytest

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.terms import Sort
from provekit_lsp.verifier.execution.operations.regex import read_regex
from provekit_lsp.verifier.solver.solver import Solver, Status

PATTERNS = [
    (r"a+b?", ""),
    (r"^\d{1,2}$", ""),
    (r"[^\W\d]\s", ""),
    (r"(a|b)\1", ""),
    (r"\bk\b", "i"),
    (r"[^k]", "i"),
    (r"^a.$|b", "m"),
    (r"(?=a)\w(?!b)", "a"),
    (r"(?i)A(?-i:b)", ""),
    (r"(a)?(b|(1))", "s"),
]
ALPHABET = "aabbkK1 \n\u0663\u212a\x1c"
FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "a": re.ASCII}


def texts():
    chance = random.Random(2)
    return ["", *("".join(chance.choices(ALPHABET, k=chance.randint(1, 3))) for _ in range(25))]


def is_in(solver, text, language):
    member = t.make("str.in_re", Sort.BOOL, t.literal(text, Sort.TEXT), t.make(language, Sort.TEXT))
    status = solver.ask([member], deep=False).status
    assert status is not Status.UNKNOWN
    return status is Status.SAT


@pytest.mark.parametrize(("source", "flags"), PATTERNS)
@pytest.mark.parametrize("how", ["search", "match", "fullmatch"])
def test_brackets_the_real_language(source, flags, how):
    regex = read_regex(source, flags, False)
    surely, possibly = regex.languages(how)
    real = re.compile(source, sum(FLAGS[letter] for letter in flags))
    with t.scope(), Solver({}) as solver:
        for text in texts():
            found = getattr(real, how)(text)
            assert is_in(solver, text, possibly) if found else not is_in(solver, text, surely), text
            for number, group in enumerate(regex.groups if found else ()):
                assert (
                    len(found[number]) >= group.shortest
                    if found[number] is not None
                    else not group.certain
                )


@pytest.mark.parametrize("source", [r"\Z", r"[^]", r"a{,2}", r"\p{L}", r"(a)\1"])
def test_declines_javascript_that_python_reads_otherwise(source):
    assert read_regex(source, "", True) is None
