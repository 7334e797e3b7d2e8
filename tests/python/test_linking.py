import pytest

from provekit_lsp.ir import code
from provekit_lsp.ir.program import (
    ClassBinding,
    ClassKind,
    ConstantBinding,
    ExternalBinding,
    FunctionBinding,
    ModuleBinding,
    VariableBinding,
)
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic, Sequence
from tests.python.projects import Opened

G = "def g(): pass"
PACKAGE = {"src/pkg/__init__.py": "from .core import *", "src/pkg/core.py": G}


@pytest.mark.parametrize(
    ("source", "others", "expected"),
    [
        ("from other import g", {"other.py": G}, FunctionBinding(Ref("other.py", "g"))),
        ("from pkg import g", PACKAGE, FunctionBinding(Ref("src/pkg/core.py", "g"))),
        ("from pkg import core as g", PACKAGE, ModuleBinding("src/pkg/core.py")),
        ("from space.a import g", {"space/a.py": G}, FunctionBinding(Ref("space/a.py", "g"))),
        ("from queue import g", {"queue.py": G}, FunctionBinding(Ref("queue.py", "g"))),
        ("from queue import g", {"lib/queue.py": G}, ExternalBinding("queue.g")),
        ("import os.path as g", {}, ExternalBinding("os.path")),
        ("import math\ng = math.sqrt", {}, ExternalBinding("math.sqrt")),
        ("from other import g", {"other.py": "from m import g"}, VariableBinding),
        ("from other import *", {"other.py": f"__all__ = []\n{G}"}, VariableBinding),
        (f"{G}\nfrom fast import *", {}, VariableBinding),
        (f"try:\n    from fast import g\nexcept ImportError:\n    {G}", {}, VariableBinding),
        (f"{G}\ndef swap():\n    global g\n    g = None", {}, VariableBinding),
        (f"{G}\ng = wrap(g)", {}, VariableBinding),
        (
            f"from typing import overload\n@overload\n{G}\n{G}",
            {},
            FunctionBinding(Ref("m.py", "g#2")),
        ),
        (
            "import collections\ng = collections.namedtuple('g', 'a b')",
            {},
            ClassBinding(Ref("m.py", "g")),
        ),
    ],
)
def test_what_a_name_stands_for(source, others, expected):
    found = Opened(source, others).binding("g")
    assert expected in (found, type(found))


def test_relative_imports_and_scripts_beside_each_other():
    others = {
        "a/__init__.py": "",
        "a/b/__init__.py": "",
        "a/b/c.py": "from .. import d",
        "a/d.py": G,
    }
    project = Opened("", others | {"bin/x.py": "import y, os", "bin/y.py": ""}).project
    assert project.binding("a/b/c.py", "d") == ModuleBinding("a/d.py")
    assert project.imports("a/b/c.py") == ("a/__init__.py", "a/d.py")
    assert project.imports("bin/x.py") == ("bin/y.py",)


def test_a_star_import_from_a_library_may_hide_a_builtin():
    assert Opened("from math import *").binding("max") == ExternalBinding("builtins.max")
    assert isinstance(Opened("from numpy import *").binding("max"), VariableBinding)


@pytest.mark.parametrize(
    ("value", "use", "constant"),
    [
        ("24 * 60", "g(X)", True),
        ("re.compile('a', re.I)", "g(X)", True),
        ("(1, 2)", "return X", True),
        ("[1]", "return X[0], len(X), 1 in X, sorted(X), [a for a in X]", True),
        ("{'a': 1}", "return X.get('a'), list(X.items())", True),
        ("{'a': [1]}", "return X['a'][0], len(X['a'])", True),
        ("[1]", "X = []; X.append(1)", True),
        ("[1]", "X.append(1)", False),
        ("[1]", "X[0] = 2", False),
        ("[1]", "return X", False),
        ("[1]", "g(X or [])", False),
        ("[1]", "y = X", False),
        ("{'a': [1]}", "return X['a']", False),
        ("([1],)", "for a in X: a.clear()", False),
        ("1", "global X; X += 1", False),
        ("1", "globals()[g] = 2", False),
        ("object()", "pass", False),
        ("[1]", "X.append((", False),
    ],
)
def test_constants(value, use, constant):
    found = Opened(f"import re\nX = {value}\ndef f(g):\n    {use}\n").binding("X")
    assert isinstance(found, ConstantBinding if constant else VariableBinding)


@pytest.mark.parametrize(
    ("value", "other", "constant"),
    [
        ("[1]", "from m import X\nprint(X[0])", True),
        ("[1]", "from m import X as y\ny.clear()", False),
        ("[1]", "def f():\n    import m\n    m.X.clear()", False),
        ("1", "import m\nm.X = 0", False),
    ],
)
def test_other_files_may_change_a_public_name(value, other, constant):
    assert (
        isinstance(Opened(f"X = {value}", {"o.py": other}).binding("X"), ConstantBinding)
        == constant
    )


def test_a_variable_that_is_bound_once_keeps_the_type_of_its_display():
    assert Opened("X = []\nX.append(1)").binding("X").type == Sequence(Basic.ANY)


def test_a_class_folds_in_its_ancestors_in_resolution_order():
    base = "class A(dict):\n    LIMIT = 3\n    def m(self): pass\n    def n(self): pass"
    opened = Opened(
        """
        from base import A
        class B(A): pass
        class D(A):
            def m(self): pass
        class C(B, D):
            @property
            def p(self): pass
            @p.setter
            def p(self, value): self._p = value
            def __getattr__(self, name): pass
        """,
        {"base.py": base},
    )
    cls = opened.cls()
    assert [ref.name for ref in cls.ancestors] == ["B", "D", "A"]
    assert [cls.method(name).name for name in ("m", "n", "p", "p=")] == [
        "D.m",
        "A.n",
        "C.p",
        "C.p#2",
    ]
    assert cls.constants == (), "a base from outside may make a field of any attribute"
    assert cls.foreign == ("builtins.dict", "__getattr__")
    assert opened.project.overrides(Ref("base.py", "A"), "m") == (Ref("m.py", "D.m"),)
    assert opened.project.overrides(Ref("base.py", "A"), "n") == ()


@pytest.mark.parametrize(
    "replacement",
    [
        "class D(C):\n    m = print",
        "class D(C):\n    def __init__(self): self.m = print",
        "def patch(c: C): c.m = print",
        "def make():\n    class D(C):\n        def m(self): pass",
    ],
)
def test_a_method_that_something_else_may_replace_has_no_known_overrides(replacement):
    opened = Opened("class C:\n    def m(self): pass", {"o.py": f"from m import C\n{replacement}"})
    assert opened.project.overrides(Ref("m.py", "C"), "m") is None


def test_a_class_attribute_that_a_method_changes_is_a_field():
    cls = Opened(
        "class C:\n    n = 0\n    xs = []\n    def m(self):\n        self.n += 1; self.xs.pop()"
    ).cls()
    assert ([it.name for it in cls.fields], cls.constants) == (["n", "xs"], ())


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ("@dataclass\nclass C:", ClassKind.DATA),
        ("@dataclass(frozen=True)\nclass C:", ClassKind.FROZEN_DATA),
        ("@attrs.define\nclass C:", ClassKind.DATA),
        ("class C(NamedTuple):", ClassKind.NAMED_TUPLE),
    ],
)
def test_generated_constructors(header, kind):
    imports = "import attrs\nfrom dataclasses import dataclass, field\nfrom typing import *\n"
    members = "a: int\n    b: list = field(default_factory=list)\n    K: ClassVar[int] = 2"
    cls = Opened(f"{imports}{header}\n    {members}").cls()
    assert (cls.kind, cls.constructor, cls.foreign) == (kind, None, ())
    assert [(it.name, it.default, it.generated) for it in cls.fields] == [
        ("a", None, True),
        ("b", code.Items("list", ()), True),
    ]


def test_enums():
    cls = Opened("import enum\nclass C(enum.IntEnum):\n    A = 5\n    B = enum.auto()").cls()
    assert (cls.kind, dict(cls.constants)) == (
        ClassKind.VALUE_ENUM,
        {"A": code.Const(5), "B": code.Const(6)},
    )
    assert Opened("import enum\nclass C(enum.Flag):\n    A = 1").cls().foreign == ("enum.Flag",)


def test_outlines():
    opened = Opened("""
        __all__ = ["f", "Open"]
        def f(): return hidden(), map(_passed, [])
        def hidden(): pass  # a comment
        def _passed(): "# no comment"
        class _Base:
            def inherited(self): self._own()
            def _own(self): pass
        class Open(_Base): pass
        class Closed:
            def __len__(self): pass
        if hidden():
            def g(): pass
        else:
            def g(): pass
    """)
    outline = opened.project.outline("m.py")
    assert [(it.ref.name, it.public, it.escapes, it.callers) for it in outline.units[1:]] == [
        ("f", True, False, ()),
        ("hidden", False, False, ("<module>", "f")),
        ("_passed", False, True, ()),
        ("_Base.inherited", True, False, ()),
        ("_Base._own", False, False, ("_Base.inherited",)),
        ("Closed.__len__", False, False, ()),
        ("g", False, False, ()),
        ("g#2", False, False, ()),
    ]
    assert [comment.text for comment in outline.comments] == ["# a comment"]


def test_tests_are_marked():
    project = Opened(G, {"tests/helpers.py": G, "contest.py": G}).project
    assert [
        project.outline(path).units[1].is_test for path in ("tests/helpers.py", "contest.py")
    ] == [True, False]


def test_a_unit_follows_the_names_that_it_looked_up():
    source = "from other import Id\ndef f(x: Id): pass"
    first, second = (Opened(source, {"other.py": f"Id = {kind}"}) for kind in ("int", "str"))
    assert [it.function().parameters[0].type for it in (first, second)] == [Basic.INT, Basic.STR]


def test_an_edit_lowers_one_function_and_reads_one_file():
    before = Opened("def f(a): return a\ndef g(): return 1\n", {"far.py": G})
    after = Opened("def g(): return 2\ndef f(a): return a\n", {"far.py": G})
    assert before.unit() is after.unit()
    assert before.unit("g").digest != after.unit("g").digest
    assert after.sources.asked == {"m.py"}
