"""Lowered code must do what its source does, in the same order."""

from copy import deepcopy
from textwrap import dedent, indent

import pytest

from provekit_lsp.ir import code
from provekit_lsp.ir.code import Passing, Role
from provekit_lsp.ir.source import MODULE_UNIT, NO_SITE
from provekit_lsp.ir.types import Basic, Sequence
from tests.python.interpreter import Frame
from tests.python.projects import Opened

PRELUDE = """
import contextlib
from dataclasses import dataclass
G = 1
@dataclass
class P:
    x: int
    y: int
"""
INPUTS = [0, 1, 3, None, "ab", [], [1], [1, 2], [2, 1, 0], (1, (2, 3)), {"k": 1}]
BODIES = [
    "return 6 ^ x & 3, (y := 1 if x else 2), y, -x ** 2",
    "return [*[x][0]], (*x[1:], 0)",
    "type(P(1, 2)).z = x\nreturn P.z",
    "return t(0) < t(x) <= t(2) != t(3)",
    "return 0 < x < (x := 5)",
    "return t(x) and t(0) or t(2) or t(3)",
    "t(x)[t(0)] += t(5)\nreturn x",
    "t(x)[t(0):] += t([5])\nreturn x",
    "i = 0\nx[i] += (i := 1)\nreturn x",
    "p = P(1, 2)\nt(p).x += x\nreturn p.x",
    "y = x\nx += [1]\nreturn y",
    "a = b = x[0] = t(7)\nreturn a, b, x",
    "a, b = 1, x\na, b = b, a\nreturn a, b",
    "i = 0\nx[i], i = pair = [5, 1]\nreturn x, i, pair",
    "a, (b, *c) = x\nreturn a, b, c",
    "del x[0], x\nreturn x",
    "return [x for x in x if x if t(x) > 1], x",
    "return {a: b for a in x for b in range(a) if b}",
    "[y := a for a in x]\nreturn y",
    "n = 0\ndef g(k=x):\n    nonlocal n\n    n += 1\n    return k\nx = 9\nreturn g(), n",
    "def g():\n    x = 5\n    return (lambda: x)()\nreturn g(), x",
    "global G\nG = x\nreturn G",
    "for a in x:\n    if a == 2:\n        break\n    continue\nelse:\n    return 'else'\nreturn a",
    "while x:\n    x -= 1\n    if x == 2:\n        break\nelse:\n    t('else')\nreturn x",
    "try:\n    t(1 / x)\nexcept (ZeroDivisionError, KeyError) as e:\n    t(1)\n"
    "else:\n    e = 2\nfinally:\n    t(3)\nreturn e",
    "with contextlib.suppress(IndexError):\n    return x[1]\nreturn 'swallowed'",
    "raise ValueError(t(1)) from t(None)",
    "assert x\nassert t(x) != 1\nreturn f'{x}!{x!s}'",
    "match x:\n    case 0 | None:\n        return 'a'\n"
    "    case [a, *b, 0] if t(a):\n        return b\n"
    "    case (1, (b, c)) as d:\n        return b, c, d\n    case {'k': v}:\n        return v\n"
    "    case str(s):\n        return s\n    case [x]:\n        return x\nreturn 'none'",
    "match P(1, x):\n    case P(a, 0):\n        return a\n"
    "    case P(y=int() as b):\n        return b\nreturn a",
    "for a in [1, 2]:\n    match x:\n        case 1:\n            break\n    t(a)",
]  # fmt: skip


def outcome(source, argument, make):
    trace = []
    module = {"t": lambda value: trace.append(repr(value)) or value}
    exec(source, module)
    try:
        return repr(make(module)(deepcopy(argument))), trace
    except Exception as error:
        return type(error).__name__, trace


@pytest.mark.parametrize("body", BODIES)
def test_lowered_code_behaves_as_its_source(body):
    source = f"{PRELUDE}def f(x):\n{indent(body, '    ')}\n"
    function = Opened(source).function()
    for argument in INPUTS:
        lowered = outcome(source, argument, lambda module: Frame(module, {}).closure(function))
        assert lowered == outcome(source, argument, lambda module: module["f"]), argument


def test_a_site_is_the_whole_operation_or_the_header():
    opened = Opened("""
        class C:
            @staticmethod
            def f(é, xs):
                while é > 0:
                    for x in xs[é]:
                        é = x.size(é) / (é - 1)
    """)
    kinds = code.Loop | code.ForEach | code.Operator | code.Call | code.Attribute
    assert [opened.marked(node.site, "C.f") for node in opened.nodes(kinds, "C.f")] == [
        "while é > 0", "é > 0", "xs[é]", "x.size(é) / (é - 1)", "x.size(é)", "x.size", "é - 1",
    ]  # fmt: skip
    assert opened.marked(opened.function("C.f").site, "C.f") == "f"


def test_layout_comments_and_position_leave_the_digest_alone():
    plain = Opened("def f(a, b):\n    return a / b\n").unit()
    moved = Opened("X = 1\n\ndef f(a,\n      b):\n\t# why\n\treturn (a/b)\n").unit()
    changed = Opened("def f(a, b):\n    return b / a\n").unit()
    assert plain.digest == moved.digest != changed.digest


def test_a_context_manager_may_swallow_unless_it_plainly_does_not():
    def catches(manager):
        opened = Opened(f"def f(self, p):\n    with {manager}:\n        p()\n")
        return [handler.catches for handler in opened.nodes(code.Handler)]

    assert catches("p") == catches("self.block") == catches("self.timer") == [("?",)]
    assert catches("open(p) as file") == []
    assert catches("self._lock") == catches("p.open()") == [("?",)]


def test_any_clause_of_an_exception_group_may_run_after_another():
    opened = Opened("""
        def f(g):
            try: g()
            except* KeyError: g(1)
            except* OSError: g(2)
    """)
    (handler,) = opened.nodes(code.Handler)
    assert [type(step) for step in handler.body] == [code.Branch] * 3
    assert "?" in handler.catches


def test_async_iteration_and_managers_let_other_code_run():
    for statement in ("async for a in x: pass", "async with x: pass", "[a async for a in x]"):
        assert Opened(f"async def f(x):\n    {statement}\n").nodes(code.Suspend)


def test_private_names_are_mangled():
    opened = Opened("class _C:\n    def __m(self):\n        self.__n = self.__dict__\n")
    assert [it.name for it in opened.nodes(code.Attribute, "_C.__m")] == ["_C__n", "__dict__"]
    assert list(opened.cls("_C").methods) == ["_C__m"]


def test_a_local_class_takes_the_locals_that_its_methods_reach():
    opened = Opened("def f():\n    xs = []\n    class K:\n        def m(self): xs.append(1)\n")
    (unknown,) = opened.nodes(code.Unknown)
    assert not unknown.pure
    assert isinstance(unknown.operands[0], code.Closure)


def test_a_local_import_resolves_like_one_at_the_top():
    opened = Opened("def f(x):\n    from math import sqrt as root\n    return root(x)\n")
    (call,) = opened.nodes(code.Call)
    assert opened.binding(call.callee.name).name == "math.sqrt"


def test_parameters():
    opened = Opened("def f(a: int, /, b=[], *c: str, d: int = None, **e): pass")
    a, b, c, d, e = opened.function().parameters
    assert [it.passing for it in (a, b, c, d, e)] == list(
        map(Passing, ["position", "either", "rest", "keyword", "keyword-rest"])
    )
    assert isinstance(b.default, code.Unknown), "earlier calls may have changed the list"
    assert c.type == Sequence(Basic.STR, "tuple")
    assert d.type.options == (Basic.INT, Basic.NONE)


@pytest.mark.parametrize(
    ("decorator", "name", "role", "wrapped"),
    [
        ("", "m", Role.METHOD, ""),
        ("", "__init__", Role.CONSTRUCTOR, ""),
        ("@staticmethod", "m", Role.STATIC, ""),
        ("@classmethod", "m", Role.CLASS_METHOD, ""),
        ("@property", "m", Role.GETTER, ""),
        ("@m.setter", "m", Role.SETTER, ""),
        ("@functools.cached_property", "m", Role.GETTER, "functools.cached_property"),
        ("@functools.cache", "m", Role.METHOD, "functools.cache"),
        ("@retry(3)", "m", Role.METHOD, "retry"),
    ],
)
def test_roles_and_wrappers(decorator, name, role, wrapped):
    source = f"import functools\nclass C:\n    {decorator}\n    def {name}(self) -> list: return []"
    function = Opened(source).function(f"C.{name}")
    assert (function.role, function.wrapped) == (role, wrapped)


def test_module_code_keeps_as_locals_only_what_no_function_can_change():
    opened = Opened("""
        import os
        plain, rebound, grown = 1, 2, []
        def f():
            global rebound
            rebound = plain
            grown.append(1)
        print(1 / plain)
    """)
    assert {*opened.function(MODULE_UNIT).variables} & {"plain", "rebound", "grown"} == {"plain"}
    (division,) = opened.nodes(code.Operator, MODULE_UNIT)
    assert opened.marked(division.site, MODULE_UNIT) == "1 / plain"


def test_the_syntax_of_newer_pythons_is_read_on_any_host():
    opened = Opened(
        dedent("""
        type Pair[T] = tuple[int, int]
        class C[T]:
            def f[U: int](self, a: T, b: U, p: Pair, d) -> str:
                return f"{d["key"]:>{1 / b}}"
        """)
    )
    assert not opened.project.outline("m.py").syntax_errors
    _, a, b, p, _ = opened.function("C.f").parameters
    assert (a.type, b.type, len(p.type.items)) == (Basic.GENERIC, Basic.GENERIC, 2)
    operations = opened.nodes(code.Index | code.Operator, "C.f")
    assert [opened.marked(it.site, "C.f") for it in operations] == ['d["key"]', "1 / b"]


def test_what_a_pattern_reads_is_never_reported():
    opened = Opened("def f(x):\n    match x:\n        case [a, {'k': b}]: pass\n")
    assert {node.site for node in opened.nodes(code.Index)} == {NO_SITE}
