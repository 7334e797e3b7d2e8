"""What Python callers pass, and which failures they expect."""

from provekit_lsp.ir.conventions import Conventions
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.types import Basic, Map, Sequence
from provekit_lsp.ir.values import Source, Value

_LIBRARY_VALUES = {
    "datetime.date": ("date(2024, 1, 1)", "date(2024, 2, 29)", "date(2023, 12, 31)"),
    "datetime.datetime": ("datetime(2024, 1, 1)", "datetime(2024, 2, 29, 23, 59, 59)"),
    "datetime.time": ("time(0, 0)", "time(23, 59)"),
    "datetime.timedelta": ("timedelta(0)", "timedelta(seconds=1)", "timedelta(days=1)"),
    "decimal.Decimal": ("Decimal(0)", "Decimal(1)", "Decimal('0.1')", "Decimal(-1)"),
    "fractions.Fraction": ("Fraction(0)", "Fraction(1)", "Fraction(1, 3)", "Fraction(-1)"),
    "pathlib.Path": ("Path('a')", "Path('a/b.txt')", "Path('.')"),
    "re.Pattern": ("compile('a')", "compile('')"),
    "uuid.UUID": ("UUID(int=0)", "UUID(int=1)"),
}

_LOOKUPS = (Rule.INDEX_OUT_OF_RANGE, Rule.MISSING_KEY, Rule.EMPTY_SEQUENCE)


def create() -> Conventions:
    numbers = Sequence(Basic.INT)
    return Conventions(
        plausible=(
            Basic.INT,
            Basic.STR,
            numbers,
            Sequence(Basic.STR),
            Basic.FLOAT,
            Sequence(numbers),
            Map(Basic.STR, Basic.INT),
            Sequence(Basic.INT, "bytes"),
        ),
        library_values={name: _sources(name, calls) for name, calls in _LIBRARY_VALUES.items()},
        plain_objects=False,
        counts_are_floats=False,
        exceptions={
            Rule.ASSERTION: ("AssertionError",),
            Rule.DIVISION_BY_ZERO: ("ZeroDivisionError", "ArithmeticError"),
            Rule.INDEX_OUT_OF_RANGE: ("IndexError", "LookupError"),
            Rule.MISSING_KEY: ("KeyError", "LookupError"),
            Rule.UNPACK_MISMATCH: ("ValueError",),
            Rule.DOMAIN_ERROR: ("ValueError",),
            Rule.TYPE_ERROR: ("TypeError",),
            Rule.CHANGED_WHILE_ITERATING: ("RuntimeError",),
        },
        sizes=(),
        type_tests=("isinstance", "callable", "hasattr", "type"),
        item_readers=("get", "pop", "popleft"),
        lookups=("pop", "remove", "get", "index", "rindex"),
        key_tests=("get",),
        map_classes=("dict", "OrderedDict"),
        clamps=(
            "min",
            "max",
            "floor",
            "round",
            "ceil",
            "trunc",
            "bisect",
            "bisect_left",
            "bisect_right",
        ),
        refusals={
            r"^(pop(left|item)?|remove|__(del|set)item__)$": _LOOKUPS,
            r"^__getattr(ibute)?__$": (Rule.TYPE_ERROR,),
            r"^__[ri]?(truediv|floordiv|mod|divmod)__$": (Rule.DIVISION_BY_ZERO,),
        },
    )


def _sources(name: str, calls: tuple[str, ...]) -> tuple[Value, ...]:
    module = name.rpartition(".")[0]
    return tuple(Source(f"{module}.{call}") for call in calls)
