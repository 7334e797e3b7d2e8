"""Every program in `traps_*.txt` can fail, so none may be all clear. `--` parts them."""

from pathlib import Path

import pytest

from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.wording import lens_line
from tests.support.checking import check

BATCHES = [
    (name, suffix, part)
    for name, suffix in (("python", "py"), ("typescript", "ts"))
    for part in range(4)
]


@pytest.mark.parametrize(("name", "suffix", "part"), BATCHES)
def test_no_program_that_can_fail_is_all_clear(name, suffix, part):
    text = Path(__file__).with_name(f"traps_{name}.txt").read_text(encoding="utf-8")
    for program in text.split("--\n")[part::4]:
        checked = check({f"trap.{suffix}": program})
        assert any(each.verdict is not Verdict.PROVEN for each in checked.checks), program


@pytest.mark.parametrize(
    ("source", "lens"),
    [
        ("def f(s: str): return s.strip()", "nothing to check"),
        ("def f(s: str | None): return s.strip() if s else ''", "✓ 1 proven"),
        ("def f(n: int):\n if n < 1: raise ValueError\n return 1 // n", "raises ValueError"),
        ("import os\ndef f(): os.getcwd()", "○ 1 conditional"),
        ("def f(n: int): return f(n - 1) if n > 0 else 0", "✓ 1 proven"),
        ("def f(x: float):\n y = x\n assert y < 1 or y >= 1", "○ 1 proven · 1 conditional"),
    ],
)
def test_what_a_lens_counts(source, lens):
    assert lens in lens_line(check({"a.py": source}).function("f"))


@pytest.mark.parametrize(
    "source",
    [
        "def _label(cents: int): return 'total: ' + cents",
        "def _area(w: int, h: int): return w * h\ndef _square(n: int): return _area(n)",
    ],
)
def test_a_private_function_that_always_fails_is_an_error(source):
    (found,) = check({"a.py": source}).findings
    assert (found.rule, found.severity) == ("type-error", "error")


def test_a_write_to_a_frozen_dataclass_is_reproduced():
    source = (
        "from dataclasses import dataclass\n@dataclass(frozen=True)\nclass P:\n x: int\n"
        "def move(p: P, by: int):\n if by: p.x = by"
    )
    (found,) = check({"a.py": source}, replay=True).findings
    assert (found.rule, found.replay) == ("type-error", "reproduced")


def test_no_place_is_both_proven_and_violated():
    source = "def share(n: int): return 6 // n\ndef halves(): return share(len('ab') + len(str(1)))"
    places = {}
    for each in check({"a.py": source}).checks:
        places.setdefault(each.location.span, set()).add(each.verdict)
    assert {Verdict.VIOLATED} in places.values()
    assert all(len(verdicts) == 1 for verdicts in places.values())
