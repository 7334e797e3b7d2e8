"""Claims from plain signals, through the whole check."""

from provekit_lsp.results.reports import Severity
from tests.support.checking import check

CLAMPED = "lo > hi or (lo <= __return__ and __return__ <= hi)"

PYTHON = '''
    import logging

    log = logging.getLogger()

    def documented(a: int, b: int) -> int:
        """Return what is left, never negative."""
        return a - b

    def commented(a: int, b: int) -> int:
        return max(a - b, 0)  # never negative

    def logged(a: int, b: int) -> int:
        amount = a - b
        if amount < 0:
            log.warning("amount must never be negative: %s", amount)
        return amount

    def guarded(size: int) -> int:
        if size < 0:
            raise ValueError("size must be positive")
        return size + 1

    class Account:
        def __init__(self) -> None:
            self.balance = 0

        def pay(self, amount: int) -> None:
            # The balance must never be negative.
            self.balance -= amount

    def clamp(x: int, lo: int, hi: int) -> int:
        return max(x, lo)

    def _clamp(x: int, lo: int, hi: int) -> int:
        return min(hi, max(x, lo))

    def ensure_positive(n: int) -> int:
        return abs(n)
'''

TYPESCRIPT = """
    /** @returns A number between 0 and 100. */
    export const level = (n: number) => Math.max(n, 0);

    export function name(given: string): string {
      // TODO: never empty
      return given === "" ? "anonymous" : given;
    }

    export function pages(size: number): number {
      if (size <= 0) throw new RangeError("size must be positive");
      return size;
    }
"""

ABOUT_SOMETHING_ELSE = '''
    def a_precondition(n: int) -> int:
        # n must be positive
        return n - 1

    def another_variable(n: int) -> int:
        gap = abs(n)  # never negative
        return gap - 1

    def an_earlier_value(n: int) -> int:
        x = abs(n)  # x is never negative
        print(x)
        x -= 1
        return x

    def a_nested_function(n: int):
        def inner():
            """Returns a positive number."""
            return 1
        return n

    def the_usual_case(n: int):
        """Returns a positive number."""
        if n < 1:
            return None
        return n

    def one_mode(n: int, strict: bool):
        if strict and n < 1:
            raise ValueError("n must be positive")
'''


def suggested(path, source):
    return {
        function.ref.name: (each.id.claim, each.verdict)
        for function in check({path: source}).functions
        for each in function.checks
        if each.rule == "suggested-claim"
    }


def test_python():
    assert suggested("a.py", PYTHON) == {
        "documented": ("__return__ >= 0", "violated"),
        "commented": ("__return__ >= 0", "proven"),
        "logged": ("__return__ >= 0", "violated"),
        "guarded": ("size > 0", "violated"),
        "Account.pay": ("self.balance >= 0", "violated"),
        "clamp": (CLAMPED, "violated"),
        "_clamp": (CLAMPED, "proven"),
        "ensure_positive": ("__return__ > 0", "violated"),
    }


def test_typescript():
    assert suggested("a.ts", TYPESCRIPT) == {
        "level": ("0 <= result && result <= 100", "violated"),
        "name": ("result.length > 0", "proven"),
        "pages": ("size > 0", "proven"),
    }


def test_words_about_something_else_suggest_nothing():
    assert suggested("a.py", ABOUT_SOMETHING_ELSE) == {}


def test_a_refuted_suggestion_informs_and_quotes_its_source():
    source = "def f(n: int) -> int:\n    return n - 1  # never negative\n"
    (finding,) = check({"a.py": source}).findings
    assert finding.severity is Severity.INFORMATION
    assert 'A comment says "never negative".' in finding.message


def test_editing_only_the_comment_changes_the_result():
    source = "def f(n: int) -> int:\n    return abs(n)  # never {}\n"
    assert not check({"a.py": source.format("negative")}).findings
    assert check({"a.py": source.format("zero")}).findings
