import pytest

from provekit_lsp.ir import types
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic, Instance, Map, Member, Opaque, Record, Sequence, exactly
from tests.python.projects import Opened

ANY, NONE, INT, FLOAT, STR = Basic.ANY, Basic.NONE, Basic.INT, Basic.FLOAT, Basic.STR
HEADER = """
import datetime, typing as t
from typing import *
from collections.abc import Mapping
from typing_extensions import NotRequired
from numpy.typing import ArrayLike
from requests import Session
if TYPE_CHECKING:
    from other import Far
Id = NewType("Id", int)
T = TypeVar("T")
N = TypeVar("N", int, float)
Row = list[Optional[int]]
Tree = Union[int, list["Tree"]]
class Shape(Protocol): ...
class Base(TypedDict, total=False):
    a: int
class Full(Base):
    b: str
    c: NotRequired["Full"]
"""


def either(*options):
    return types.union(options)


NUMBER = either(INT, FLOAT)


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        ("int | None", either(INT, NONE)),
        ("'t.Optional[str]'", either(STR, NONE)),
        ("Mapping[str, Id]", Map(STR, INT, "mapping")),
        ("tuple[int, ...]", Sequence(INT, "tuple")),
        ("Tuple[int, str]", types.Tuple((INT, STR))),
        ("Literal['a', -1, None]", either(exactly("a"), exactly(-1), NONE)),
        ("Annotated[int, 'unit']", INT),
        ("Callable[[int], str]", types.Callable((INT,), STR)),
        ("T", Basic.GENERIC),
        ("N", NUMBER),
        ("Row", Sequence(either(INT, NONE))),
        ("Tree", either(INT, Sequence(ANY))),
        ("Far", Instance(Ref("other.py", "Far"))),
        ("Shape", Opaque("Shape")),
        ("Session", Opaque("requests.Session")),
        ("datetime.date", Opaque("datetime.date")),
        (
            "Full",
            Record(
                (Member("a", INT, True), Member("b", STR), Member("c", Opaque("Full"), True)),
                "Full",
            ),
        ),
        ("ArrayLike", ANY),
        ("'not a type'", ANY),
        ("Missing", ANY),
    ],
)
def test_annotations(annotation, expected):
    opened = Opened(f"{HEADER}def f(x: {annotation}): pass", {"other.py": "class Far: pass"})
    (parameter,) = opened.function().parameters
    assert (parameter.type, parameter.guessed) == (expected, False)


@pytest.mark.parametrize(
    ("signature", "body", "expected"),
    [
        ("x", "return x", ANY),
        ("x", "return x.size + len(x)", ANY),
        ("x=1", "return 5 / x", INT),
        ("x=None", "return x or 10", either(NUMBER, NONE)),
        ("x", "return 0 if x is None else x.strip()", either(STR, NONE)),
        ("x", "return sum(x) / len(x)", Sequence(NUMBER, "sequence")),
        ("x", "return [a.lower() for a in x]", Sequence(STR, "iterable")),
        ("x", "x.append(1)", Sequence(ANY)),
        ("x", "return x[0] == '-'", STR),
        ("x", "return x['name']", Map(ANY, ANY, "mapping")),
        ("x, xs", "return xs[x] if len(xs) else 0", INT),
        ("x", "x[min(x)] = 0", Sequence(ANY)),
        ("x, xs", "return xs[x] if x > 0 else 0", INT),
        ("x", "return g(1, k=x)\ndef g(a, k): return h(k)\ndef h(s: str | None): return f(s)", STR),
        ("x", "return f(x)", ANY),
        ("x", "return x(1, 2)", types.Callable((ANY, ANY), ANY)),
        ("x", "x = int(x)\n    return 1 / x", ANY),
        ("x", "return x.upper() if isinstance(x, str) else x", either(STR, ANY)),
        ("x", '""":param int x: a count"""', INT),
        ("x", '"""Args:\n        x (list of str): names\n    """', Sequence(STR)),
        ("x", '"""\n    x : float, optional\n    """', FLOAT),
    ],
)
def test_guesses(signature, body, expected):
    parameter = Opened(f"def f({signature}):\n    {body}\n").function().parameters[0]
    assert (parameter.type, parameter.guessed) == (expected, expected is not ANY)


def test_fields_are_declared_or_guessed_from_every_write_and_use():
    opened = Opened("""
        class C:
            size: int
            def __init__(self, name: str, words):
                self.name = name
                self.words = words
                self._count = 0
                self._last = None
            def add(self, step: int):
                self._count += max(step, 0)
                self._last = 0.5
                before = self._count
                self._seen = before - 1
                return self.words[0].upper()
    """)
    assert {it.name: (it.type, it.guessed) for it in opened.cls().fields} == {
        "size": (INT, False),
        "name": (STR, True),
        "words": (Sequence(STR, "sequence"), True),
        "_count": (INT, True),
        "_seen": (INT, True),
        "_last": (either(NONE, FLOAT), True),
    }
    assert opened.function("C.__init__").parameters[2].type == Sequence(STR, "sequence")
