"""Broken, huge and mutated code costs as little as possible, and never raises."""

import random
import re
import sysconfig
from pathlib import Path

import pytest

from provekit_lsp.ir import code
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.frontend.limits import MAX_FUNCTION_BYTES, MAX_NESTING
from tests.python.projects import Opened

pytestmark = pytest.mark.filterwarnings("ignore:invalid (escape|\\w+ literal)")
LIBRARY = Path(sysconfig.get_path("stdlib"))
CONTRACTS = '''
import deal, icontract
@deal.inv(lambda it: it.n >= 0)
class Stack:
    """
    inv: self.n == len(self.items)
    """
    @icontract.snapshot(lambda self: self.n, name="n")
    @icontract.ensure(lambda self, OLD, result: self.n == OLD.n + 1)
    def push(self, item: "int | None" = None):
        """
        pre:
            implies(item, item > 0)
        post[self]: self.items[:-1] == __old__.self.items and all(x for x in _)
        Raises:
            KeyError: never
        """
        assert item != 1
        match item:
            case [a, *b] | {"k": a, **b}: self.n += 1
'''


@pytest.mark.parametrize(
    "body",
    [
        "return (a +",
        "return [a, {",
        "x = 'open",
        "if a\n        pass",
        "a b",
        "print a",
        "",
        "  a\n    b\n   c",
    ],
)
def test_a_syntax_error_costs_only_its_function(body):
    opened = Opened(
        f"class C:\n  def before(self): return 1\n\n  def f(self, a):\n    {body}\n\n"
        "  @property\n  def after(self):\n    return [\n0]\n\nX = 1\ndef last(): return X\n"
    )
    outline = opened.project.outline("m.py")
    broken = {it.ref.name: bool(opened.project.unit(it.ref).broken) for it in outline.units}
    assert broken == {
        "<module>": False,
        "C.before": False,
        "C.f": True,
        "C.after": False,
        "last": False,
    }
    (error,) = outline.syntax_errors
    assert opened.outline("C.f").span.contains(error)


@pytest.mark.parametrize(
    "line", ["X = (1,", "X = = 1", "<<<<<<< HEAD", "class K(:\n    X = 1", "if X:"]
)
def test_an_error_between_functions_costs_only_the_modules_own_code(line):
    opened = Opened(f"def f(): return 1\n{line}\ndef g(): return 2\n")
    assert opened.unit("<module>").broken
    assert not opened.unit("f").broken
    assert not opened.unit("g").broken


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return " + " + ".join(["a"] * (MAX_NESTING + 1)), "nests more than"),
        ("return " + "[" * 1000 + "]" * 1000, "syntax error"),
        ("return a" + ".b" * 20_000, "nest"),
        ("return " + " or ".join(["a"] * 3000), "nests more than"),
        ("a = 1; " * (MAX_FUNCTION_BYTES // 7 + 1), "longer than"),
    ],
    ids=["sum", "brackets", "attributes", "alternatives", "size"],
)
def test_a_function_past_a_limit_is_refused_by_itself(body, reason):
    opened = Opened(f"def f(a):\n    {body}\ndef g(): return 1\n")
    assert reason in opened.unit().broken
    assert not opened.unit("g").broken


def test_a_hundred_branches_are_within_the_limits():
    branches = "".join(f"    elif a == {n}: return {n}\n" for n in range(100))
    assert len(Opened(f"def f(a):\n    if a: pass\n{branches}").nodes(code.Branch)) == 101


def lower_everything(text):
    opened = Opened("")
    opened.sources.texts["real.py"] = text
    project = opened.project
    for outline in project.outline("real.py").units:
        unit = project.unit(outline.ref)
        size = outline.span.end - outline.span.start
        assert all(0 <= span.start <= span.end <= size for span in unit.sites)
        for node in walk(unit.function):
            if isinstance(node, code.Global):
                project.binding("real.py", node.name)
        if unit.owner:
            assert project.class_(unit.owner)
            project.overrides(unit.owner, unit.function.name)
    return project


@pytest.mark.parametrize("name", ["dataclasses.py", "statistics.py", "asyncio/tasks.py"])
def test_real_files_lower_in_full(name):
    project = lower_everything((LIBRARY / name).read_bytes())
    assert [it.ref for it in project.outline("real.py").units if project.unit(it.ref).broken] == []


def mutated(text, generator):
    tokens = re.findall(rb"(?:\w|[\x80-\xff])+|\n *|.", text, re.DOTALL)
    for _ in range(generator.randint(1, 4)):
        at, other = generator.randrange(len(tokens)), generator.choice(tokens)
        odd = generator.choice([b'"""', b"(", b"\\", b"\f", b"\0", b"*", "é".encode(), b"\t"])
        tokens[at : at + 1] = generator.choice([[], [other], [other, tokens[at]], [odd]])
    return b"".join(tokens)


@pytest.mark.parametrize("name", ["sched.py", "graphlib.py", "bisect.py", None])
def test_mutated_files_never_raise(name):
    generator = random.Random(7)
    text = (LIBRARY / name).read_bytes() if name else CONTRACTS.encode()
    for _ in range(40 if name else 400):
        assert lower_everything(mutated(text, generator)).outline("real.py").units
