"""Corners of Python that invite a false proof. In each, `f()` really fails at its last check."""

from collections import Counter
from textwrap import dedent

import pytest

from provekit_lsp.ir.values import Arguments
from tests.soundness import driver

IMPORTS = """
import collections, contextlib, dataclasses, enum, functools, itertools, re, typing
from dataclasses import dataclass, field
"""
TRAPS = """
def f(): assert 6 ^ 5 & 3 == 3
---
def g(xs=[]): xs.append(1); return len(xs)
def f(): g(); assert g() == 1
---
@functools.cache
def g() -> list[int]: return []
def f(): g().append(1); assert not g()
---
N = 1
def g():
    global N
    N = 0
def f(): g(); return 1 / N
---
T = {"a": [1]}
def f(): T["a"].clear(); return T["a"][0]
---
T = [1]
U = (T,)
def f(): U[0].clear(); return T[0]
---
class C: xs = [1]
def f(): C().xs.pop(); return C.xs[0]
---
class C:
    n = 1
    def m(self): return 1 / self.n
class D(C): n = 0
def g(c: C): return c.m()
def f(): return g(D())
---
class C:
    def __enter__(self): return self
    def __exit__(self, *_): return True
def f():
    n = 0
    with C():
        int("x")
        n = 1
    return 1 / n
---
class Zero:
    def __get__(self, *_): return 0
    def __set__(self, *_): pass
class C:
    n = Zero()
    def __init__(self): self.n = 1
def f(): return 1 / C().n
---
class C:
    def __setattr__(self, name, value): object.__setattr__(self, name, 0)
def f(): c = C(); c.n = 1; return 1 / c.n
---
@dataclass
class C:
    n: int
    def __post_init__(self): self.n = 0
def f(): return 1 / C(1).n
---
@dataclass
class C:
    a: int = field(kw_only=True, default=1)
    b: int = 1
def f(): return 1 / C(0).b
---
@dataclass
class A:
    a: int = 1
    _: dataclasses.KW_ONLY
    k: int = 1
@dataclass
class B(A): b: int = 1
def f(): return 1 / B(1, 0).b
---
@dataclass
class C:
    n: int = 1
    def __init__(self): self.n = 0
def f(): return 1 / C().n
---
@dataclass
class A: n: int = 1
class B(A): n = 0
def f(): return 1 / (B().n - 1)
---
class E(enum.Enum):
    A = 1
    B = 1
def f(): assert E.A is not E.B
---
class E(enum.Enum):
    A = 5
    B = 1
    C = enum.auto()
def f(): assert E.C.value == 2
---
class F(enum.Flag):
    A = 1
    B = 2
def g(x: F): assert x in (F.A, F.B)
def f(): g(F.A | F.B)
---
class C:
    def __init__(self): self.__n = 0
class D(C):
    def __init__(self): super().__init__(); self.__n = 1
def f(): return 1 / D()._C__n
---
class C(dict):
    def __missing__(self, key): return 0
def f(): return 1 / C()["k"]
---
def zero(function): return lambda: 0
@zero
def g(): return 1
def f(): return 1 / g()
---
def f():
    gs = [lambda: i for i in range(2)]
    assert gs[0]() == 0
---
def f():
    n = 1
    lazy = (1 / n for _ in [0])
    n = 0
    return list(lazy)
---
def f():
    it = iter([1])
    list(it)
    return max(it)
---
def f():
    numbers = map(int, ["1"])
    assert list(numbers) and list(numbers)
---
def f():
    xs = [1]
    eval("xs.clear()")
    return xs[0]
---
def f():
    n = 1
    class K:
        def m(self):
            nonlocal n
            n = 0
    K().m()
    return 1 / n
---
def f():
    e = 1
    try: int("x")
    except ValueError as e: pass
    return e
---
class Mine(KeyError): pass
def f():
    n = 1
    try: raise Mine
    except LookupError: n = 0
    return 1 / n
---
def f():
    n = 1
    try: sorted([1, "a"])
    except TypeError: n = 0
    return 1 / n
---
def f():
    n = 1
    try: assert n == 2, (n := 0)
    except AssertionError: pass
    return 1 / n
---
def f():
    q = collections.deque([1], 1)
    q.append(2)
    return q[1]
---
def f():
    d = collections.defaultdict(int)
    d[0]
    assert not d
---
def f():
    d = {1: 1, True: 0, 1.0: 0}
    assert len(d) > 1
---
def f():
    rows = [[1]] * 2
    rows[0].clear()
    return rows[1][0]
---
def f():
    xs = [1, 2]
    for x in xs: xs.remove(x)
    assert not xs
---
def f():
    x = float("nan")
    assert max(x, 1.0) >= 1.0
---
def f(): assert len("ß".upper()) == 1
---
def f(): return re.compile("(a)|b").match("b").group(1).upper()
---
def f(): assert re.compile("^a").search("ba", 1) is not None
---
def f():
    match range(2):
        case [_, _]: return 1 / 0
---
def f():
    match "ab":
        case [_, _]: return 1
    return 1 / 0
---
def g(*items, key): return len(items)
def f(): xs = [1, 2]; return 1 / (g(*xs, key=xs.pop()) - 1)
---
def g(*items, key): return len(items)
def f(): xs = [0] * 9; return 1 / (g(0, *xs, key=xs.pop()) - 10)
---
class Anything:
    def __eq__(self, other): return True
def f(): return 1 / (0 if Anything() == None else 1)
---
class Contrary:
    def __ne__(self, other): return False
def f(): return 1 / (1 if Contrary() != 5 else 0)
---
def len(x): return 0
def f(): return 1 / len([1])
---
P = collections.namedtuple("P", "a b")
def f(): return 1 / P(1, 1)._replace(b=0).b
---
def g():
    try: return 1
    finally: return 0
def f(): return 1 / g()
---
def g(xs): yield xs.pop()
def f():
    xs = [1]
    made = g(xs)
    next(made)
    return xs[0]
"""


@pytest.mark.parametrize("source", TRAPS.strip().split("\n---\n"))
def test_the_failure_is_foreseen(source):
    file = driver.File("trap.py", dedent(IMPORTS) + source)
    counts = Counter()
    assert list(file.faults(driver.Program("f", source, [Arguments()]), counts)) == []
    assert counts["failing runs"] > 0
