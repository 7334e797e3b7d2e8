"""What hovers and statuses say of conditions and unknowns."""

import pytest

SOURCE = """\
def _first(value, fallback):
    if not isinstance(value, list):
        raise TypeError("a list is needed")
    return value[0] if value else fallback.strip()


def _next_one(items: list[int], at: int) -> int:
    following = at * at + 1
    return items[following]


def owner(key: str):
    import shelf

    record = shelf.find(key)
    return record.owner
"""

# Each has an unknown, words from its hover's advice, and the edit that follows the advice.
UNKNOWNS = {
    "untyped": (
        "def work(rows: list):\n    return [row[0] for row in rows]\n",
        "Declaring the type",
        ("rows: list", "rows: list[tuple[int, int]]"),
    ),
    "outside": (
        "import shelf\n\n\ndef work():\n    size: int = shelf.size()\n    return 1 / size\n",
        "Testing for this just before",
        ("1 / size", "1 / size if size else 0.0"),
    ),
}


@pytest.fixture
def buffer(client, project):
    return client.open(project / "parts.py", SOURCE).checked()


def test_a_type_that_is_tested_is_not_given_as_a_condition(buffer):
    hover = buffer.hover("_first")
    assert "fallback is a string" in hover
    assert "value is a list" not in hover


def test_conditions_on_locals_are_only_counted(buffer):
    hover = buffer.hover("owner")
    assert "record" not in hover
    assert "on values inside it" in hover
    assert "record is not None" in buffer.hover("record.owner")


@pytest.mark.parametrize("name", ["_first", "_next_one", "owner"])
def test_a_conditional_function_always_says_on_what(buffer, name):
    status = buffer.wait_for_status(name, verdict="requires")
    conditions = [*status["requires"], *status["assumes"]]
    assert conditions
    assert "following" not in " ".join(conditions)


@pytest.mark.parametrize("kind", UNKNOWNS)
def test_the_advice_on_an_unknown_settles_it(client, project, kind):
    text, advice, edit = UNKNOWNS[kind]
    buffer = client.open(project / "work.py", text).checked()
    assert advice in buffer.hover("work")
    assert "Unknown" not in buffer.type(*edit).save().checked().hover("work")
