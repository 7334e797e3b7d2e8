"""A contract is reported as broken exactly where the real icontract or deal raises."""

import deal
import icontract
import pytest

from tests.support.checking import check

# Each defines `use()`, which either keeps every contract or breaks one.
PROGRAMS = {
    "a message": "@deal.post(lambda r: r > 0 or 'too low')\ndef use(): return {0}",
    "a message by choice": "@deal.post(lambda r: 'low' if r < 1 else True)\ndef use(): return {0}",
    "the container": "@deal.pre(lambda _: _['n'] > 0)\ndef f(n): pass\ndef use(): f({0})",
    "deal's rest": "@deal.pre(lambda *a: a[0] > 0)\ndef f(n): pass\ndef use(): f({0})",
    "_ARGS": "@icontract.require(lambda _ARGS: _ARGS[0] > 0)\ndef f(n): pass\ndef use(): f({0})",
    "a chain": "@deal.chain(deal.pre(lambda n: n > 0), deal.pure)\n"
    "def f(n): pass\ndef use(): f({0})",
    "enabled": "@icontract.ensure(lambda result: False, enabled={0} == 0 and True)\n"
    "def use(): pass",
    "a snapshot": "@icontract.snapshot(lambda xs: {1})\n"
    "@icontract.ensure(lambda OLD, xs: len(xs) == len(OLD.xs) + 1)\n"
    "def f(xs: list[int]): xs.append(1)\ndef use(): f([])",
    "an inherited promise": "class A(icontract.DBC):\n"
    " @icontract.ensure(lambda result: result > 0)\n def f(self): return 1\n"
    "class B(A):\n def f(self): return {0}\ndef use(): B().f()",
    "a weakened need": "class A(icontract.DBC):\n"
    " @icontract.require(lambda n: n > 0)\n def f(self, n): pass\n"
    "class B(A):\n @icontract.require(lambda n: n < -5)\n def f(self, n): pass\n"
    "def use(): B().f({0})",
    "each assignment": "@deal.inv(lambda it: it.n >= 0)\nclass A:\n"
    " def __init__(self): self.n = 0\n"
    " def f(self):\n  self.n = {0} - 1\n  self.n = 0\ndef use(): A().f()",
    "its own error": "@icontract.require(lambda n: n > 0, error=ValueError)\ndef f(n): pass\n"
    "def use():\n try: f(0)\n except {2}: pass",
}
KEPT, BROKEN = (1, "xs[:]", "ValueError"), (0, "xs", "KeyError")


@pytest.mark.parametrize("filling", [KEPT, BROKEN], ids=["kept", "broken"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_verdict_is_the_librarys(name, filling, tmp_path):
    program = PROGRAMS[name].format(*filling)
    program = program.replace("1 == 0 and True", "False").replace("0 == 0 and True", "True")
    source = f"import deal, icontract\n{program}\n"
    file = tmp_path / "program.py"
    file.write_text(source, encoding="utf-8")
    names = {}
    exec(compile(source, file, "exec"), names)
    try:
        names["use"]()
        raised = False
    except (deal.ContractError, icontract.ViolationError, ValueError):
        raised = True
    assert raised == (filling is BROKEN)
    assert any(each.is_alarm for each in check({"program.py": source}).checks) == raised
