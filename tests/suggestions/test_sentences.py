import pytest

from provekit_lsp.engine.suggestions.sentences import MAY_STATE, RESULT, UNSAID, Quality, statements


@pytest.mark.parametrize(
    ("text", "subject", "quality"),
    [
        ("# never negative", UNSAID, Quality.NON_NEGATIVE),
        ("// TODO: make sure the total is never negative", "total", Quality.NON_NEGATIVE),
        ('"size must be positive"', "size", Quality.POSITIVE),
        ('f"size must be a positive integer, got {size}"', "size", Quality.POSITIVE),
        ("'self.stock cannot be negative: %s'", "self.stock", Quality.NON_NEGATIVE),
        ('"""Return the balance, never negative."""', RESULT, Quality.NON_NEGATIVE),
        ('"""Return the balance. Never negative."""', RESULT, Quality.NON_NEGATIVE),
        ('"""Look a user up. Never returns None."""', RESULT, Quality.PRESENT),
        ('"""Split it.\n\n    Returns:\n        A non-empty list.\n"""', RESULT, Quality.NON_EMPTY),
        (
            "/**\n * @param a first\n * @returns {number} A number between 0 and 1.\n */",
            RESULT,
            Quality.BETWEEN,
        ),
        ("/** The result is never zero. */", RESULT, Quality.NON_ZERO),
    ],
)
def test_a_plain_statement_is_read(text, subject, quality):
    assert MAY_STATE.search(text.encode())
    assert [(each.subject, each.quality) for each in statements(text)] == [(subject, quality)]


@pytest.mark.parametrize(
    "text",
    [
        "# total is negative",
        "# total is not always positive",
        "# never negative unless refunded",
        '"""Return a positive number if a > b, and a negative one otherwise."""',
        '"""Return a positive integer or None."""',
        '"""Return a list of positive integers."""',
        '"""If strict, the result is never empty."""',
        "/** @param size The size, never negative. */",
    ],
)
def test_anything_hedged_or_about_something_else_is_not(text):
    assert not list(statements(text))
