"""`provekit falsify`, as a user runs it."""

import sys

from tests.support.commands import Folder

OLD = """
    from limits import FREE_FROM

    def shipping(total: int) -> int:
        return 0 if total >= FREE_FROM else 5
"""
CART = """
    export class Cart {
      private %(field)s = 0;
      add(count: number): void { if (count > 0) this.%(field)s += %(amount)s; }
      size(): number { return this.%(field)s; }
    }
"""


def pytest_in(folder, status):
    folder.run([sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"], status, {})


def test_a_change_since_a_commit_is_killed_and_saved_as_a_test(tmp_path):
    folder = Folder(tmp_path).commit({"shop.py": OLD, "limits.py": "FREE_FROM = 50"})
    folder.write({"limits.py": "FREE_FROM = 51"})
    done = folder.provekit(
        "falsify", "shop.py::shipping", "--against", "HEAD", "--save-test", status=1
    )
    assert done.stdout.splitlines()[:3] == [
        "shop.py:3: kill: shipping(50)",
        "  shipping returned 5",
        "  HEAD returned 0",
    ]
    pytest_in(folder, status=1)
    folder.write({"limits.py": "FREE_FROM = 50"})
    pytest_in(folder, status=0)
    assert "'nowhere' names no commit" in folder.refuses(
        "falsify", "shop.py::shipping", "--against", "nowhere"
    )


def test_a_class_may_change_its_fields_but_not_its_behaviour(tmp_path):
    folder = Folder(tmp_path).write(
        {
            "old.ts": CART % {"field": "items", "amount": "count"},
            "renamed.ts": CART % {"field": "held", "amount": "count"},
            "wrong.ts": CART % {"field": "held", "amount": "1"},
        }
    )
    options = ("--reference", "old.ts::Cart", "--inputs", "300")
    assert folder.json("falsify", "renamed.ts::Cart", *options)["verdict"] == "survived"
    kill = folder.json("falsify", "wrong.ts::Cart", *options, status=1)["kill"]
    assert kill["call"].endswith(".size()") and ".add(2)" in kill["call"]


def test_a_suite_passes_on_the_function_and_fails_on_a_mutant(tmp_path):
    folder = Folder(tmp_path).write({"shop.py": OLD, "limits.py": "FREE_FROM = 50"})
    suite = folder.json("falsify", "shop.py::shipping", "--suite")
    assert (suite["killed"], suite["survivors"], len(suite["calls"])) == (3, [], 2)
    pytest_in(folder, status=0)
    folder.write({"shop.py": OLD.replace(">=", ">")})
    pytest_in(folder, status=1)


def test_bad_arguments(tmp_path):
    folder = Folder(tmp_path).write({"a.py": "def f(a): pass\ndef g(a, b): pass"})
    assert "FILE::FUNCTION" in folder.refuses("falsify", "a.py")
    assert "b.py: no such file" in folder.refuses("falsify", "b.py::f")
    assert "1 and 2 parameters" in folder.refuses("falsify", "a.py::f", "--reference", "a.py::g")
