"""A witness must run when it is appended to its module."""

import sys

import pytest

from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import (
    Arguments,
    Callback,
    Collection,
    Constructed,
    EnumMember,
    Mapping,
    Shared,
    Step,
    Witness,
)
from provekit_lsp.languages.language import PYTHON
from provekit_lsp.languages.printing import printer_of
from tests.python.projects import Opened

MODULE = '''
from dataclasses import dataclass
class Reached(Exception): pass
def f(*args, **keywords):
    """
    >>> rows = [1, -2.5]
    >>> print(f(rows,
    ...         key={"a": None}))
    >>> f(open("x"))
    """
    raise Reached
def gen(): yield f()
async def task(): f()
async def stream(): yield f()
def outer(): return f
@dataclass(kw_only=True)
class Options:
    size: int
class Wallet:
    """
    >>> w = Wallet()
    >>> w.top_up(5)
    >>> w.spend(1)
    """
    def top_up(self, n): pass
    def spend(self, n): f()
    @staticmethod
    def make(): f()
    @property
    def size(self): f()
    @size.setter
    def size(self, value): f()
'''
OTHERS = {"far_colours.py": "import enum\nclass Colour(enum.Enum):\n    RED = 1\n"}
WALLET = Ref("m.py", "Wallet")
SAME = Shared("s", Collection("list", ("",)))
SPELLING = printer_of(PYTHON)


def call(name, *arguments, **options):
    return Witness(Ref("m.py", name), Arguments(arguments), **options)


@pytest.mark.parametrize(
    ("witness", "text"),
    [
        (call("f", Collection("list", ()), Collection("set", ())), "f([], set())"),
        (call("f", Collection("tuple", (b"\n",)), 2**53 + 1), "f((b'\\n',), 2**53 + 1)"),
        (call("f", SAME, SAME), "a = ['']; f(a, a)"),
        (call("f", Callback(0), float("inf")), "f(lambda *_, **__: 0, float('inf'))"),
        (call("f", Mapping("object", (("a", 1),))), "import types; f(types.SimpleNamespace(a=1))"),
        (call("f", Constructed(Ref("m.py", "Options"), Arguments((0,)))), "f(Options(size=0))"),
        (
            call("f", EnumMember(Ref("far_colours.py", "Colour"), "RED")),
            "from far_colours import Colour; f(Colour.RED)",
        ),
        (call("gen"), "list(gen())"),
        (call("task"), "import asyncio; asyncio.run(task())"),
        (call("stream"), None),
        (call("outer", then=(Step("", Arguments((1,))),)), "outer()(1)"),
        (call("outer", then=(Step(""), Step(""))), "made = outer(); made(); made()"),
        (call("Wallet.make"), "Wallet.make()"),
        (call("Wallet.size", receiver=Constructed(WALLET)), "Wallet().size"),
        (call("Wallet.size#2", 0, receiver=Constructed(WALLET)), "Wallet().size = 0"),
        (
            call(
                "Wallet.spend",
                1,
                receiver=Constructed(WALLET, steps=(Step("top_up", Arguments((1,))),)),
            ),
            "w = Wallet(); w.top_up(1); w.spend(1)",
        ),
    ],
)
def test_a_witness_reaches_its_function(witness, text, tmp_path, monkeypatch):
    spelt = SPELLING.witness(Opened(MODULE, OTHERS).project, witness)
    assert spelt == (text or spelt)
    for name, source in OTHERS.items():
        (tmp_path / name).write_text(source)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    exec(MODULE, module := {"__name__": "__main__"})
    with pytest.raises(module["Reached"]):
        exec(spelt, module)


def test_a_variable_never_hides_a_name_of_the_module():
    project = Opened("a = 1\ndef f(x, y): pass").project
    assert SPELLING.witness(project, call("f", SAME, SAME)) == "a2 = ['']; f(a2, a2)"


def test_doctests_give_their_literal_calls():
    opened = Opened(MODULE)

    def examples(name):
        found = SPELLING.examples(opened.project, opened.sources, Ref("m.py", name))
        return [SPELLING.witness(opened.project, each) for each in found]

    assert examples("f") == ["f([1, -2.5], key={'a': None})"]
    assert examples("Wallet.spend") == ["w = Wallet(); w.top_up(5); w.spend(1)"]
