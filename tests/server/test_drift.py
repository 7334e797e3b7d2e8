import random

import pytest

from provekit_lsp.ir.source import Span
from provekit_lsp.server.display.drift import Drift

FIRST = "def first(a):\n    return 1 / a"
SECOND = "def second(b):\n    return 2 / b"
TEXT = f"import os\n\n\n{FIRST}\n\n\n{SECOND}\n"


def span_of(needle, text=TEXT):
    start = text.encode().index(needle.encode())
    return Span(start, start + len(needle.encode()))


def followed(needle, new):
    span = Drift(TEXT.encode(), new.encode()).follow(span_of(needle))
    return span and new.encode()[span.start : span.end].decode()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("import os", "import é\nimport re", "1 / a"),
        ("return 1", "return 🙂 + 1", "1 / a"),
        ("1 / a", "1 / a + 2", "1 / a"),
        ("1 / a", "1 // a", "1 // a"),
        ("    return 1 / a", "    if a:\n        return 1 / a", "1 / a"),
        ("    return 1 / a\n", "", None),
    ],
)
def test_a_span_follows_its_text(old, new, expected):
    assert followed("1 / a", TEXT.replace(old, new)) == expected


def test_indented_lines_keep_their_own_spans():
    indented = "".join(f"  {line}" for line in TEXT.splitlines(keepends=True))
    assert [followed(each, indented) for each in ("1 / a", "second")] == ["1 / a", "second"]


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        ("1 / a", "1 / -a", True),
        ("1 / a", "1 / a - 1", True),
        ("def first", "async def first", True),
        ("def first", "@cache\ndef first", True),
        ("1 / a\n", "1 / a\n    print(a)\n", True),
        ("1 / a\n\n", "1 / a\n\n    print(a)\n", True),
        ("def first", "\n\ndef first", False),
        ("def first", "def zeroth():\n    pass\n\n\ndef first", False),
        ("def second", "def between():\n    pass\n\n\ndef second", False),
        ("2 / b", "b", False),
        ("import os\n\n\n", "", False),
    ],
)
def test_which_edits_belong_to_a_function(old, new, edited):
    assert (
        Drift(TEXT.encode(), TEXT.replace(old, new).encode()).has_edited(span_of(FIRST)) == edited
    )


def test_an_intact_span_always_holds_the_same_text():
    chance = random.Random(1)
    pieces = ["a", "é", "🙂", " ", "\n", "\n", "x = 1\n", "return y\n"]
    intact = 0
    for _ in range(2000):
        old = chance.choices(pieces, k=30)
        new = [chance.choice(["", *pieces]) if chance.random() < 0.1 else each for each in old]
        before, after = "".join(old).encode(), "".join(new).encode()
        first = chance.randrange(28)
        span = Span(*(len("".join(old[:end]).encode()) for end in (first, first + 2)))
        drift = Drift(before, after)
        if moved := drift.follow_intact(span):
            intact += 1
            assert after[moved.start : moved.end] == before[span.start : span.end]
        elif moved := drift.follow(span):
            assert after[moved.start : moved.end].decode()
    assert intact > 1000
