"""What Python's operators mean, and when they fail."""

from __future__ import annotations

import builtins
from collections import Counter, OrderedDict, defaultdict, deque
from pathlib import Path

from provekit_lsp.ir import code, theory, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.printer import Dialect
from provekit_lsp.ir.program import ClassKind
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.terms import Term
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.types import Basic
from provekit_lsp.languages.language import PYTHON
from provekit_lsp.languages.python.frontend.semantics import (
    arithmetic,
    comparisons,
    dates,
    inspection,
    natives,
    numerals,
    subscripts,
)
from provekit_lsp.verifier.execution.evaluation import objects
from provekit_lsp.verifier.execution.library import Library
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import maps, sequences
from provekit_lsp.verifier.execution.operations.amounts import DATE, DATETIME, DECIMAL
from provekit_lsp.verifier.execution.operations.outside import declared_type
from provekit_lsp.verifier.execution.semantics import Semantics
from provekit_lsp.verifier.execution.state import statics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments
from provekit_lsp.verifier.execution.state.assumptions import PRINTABLE
from provekit_lsp.verifier.execution.state.traits import Traits
from provekit_lsp.verifier.execution.state.values import Case, Value

_PURE = (
    *(f"{module}." for module in ("math", "cmath", "re", "string", "textwrap", "unicodedata")),
    *(f"{module}." for module in ("os.path", "posixpath", "base64", "binascii", "hashlib", "html")),
    *(f"{module}." for module in ("datetime", "decimal", "fractions", "statistics", "uuid")),
    *(f"{module}." for module in ("urllib.parse", "codecs", "errno", "stat", "logging", "copy")),
    *(f"{kind}." for kind in ("str", "bytes", "int", "float", "tuple", "frozenset")),
    *(f"time.{name}." for name in ("time", "monotonic", "perf_counter", "strftime", "gmtime")),
    *(f"builtins.{name}." for name in ("str", "repr", "ascii", "format", "print", "id", "hash")),
    *(f"builtins.{name}." for name in ("int", "float", "bool", "abs", "round", "ord", "chr")),
    *(f"builtins.{name}." for name in ("hex", "oct", "bin", "pow", "divmod", "type", "object")),
    *(f"builtins.{name}." for name in ("callable", "issubclass", "hasattr", "getattr", "bytes")),
    *("json.loads.", "json.dumps.", "os.getenv.", "os.fspath.", "os.environ.get."),
    *("struct.pack.", "struct.unpack.", "struct.calcsize.", "warnings.warn.", "operator.index."),
)
_LEVELS = ("debug", "info", "warning", "error", "exception", "critical")
_TOTAL = (
    *(f"{holder}.{level}." for holder in ("logging", "logging.Logger") for level in _LEVELS),
    *(f"builtins.{name}." for name in ("print", "repr", "ascii", "id", "object", "hasattr")),
    *("logging.getLogger.", "uuid.uuid4."),
    *("datetime.datetime.now.", "datetime.date.today."),
)
_OF_AMOUNTS = ("isoformat", "weekday", "replace", "quantize")
_LOGGER = "logging.Logger"
_READS_A_MAP = ("get", "items", "keys", "values")
_REAL_TYPES: dict[str, tuple[type, ...]] = {
    "str": (str,),
    "int": (int,),
    "float": (float, int),
    "list": (list,),
    "tuple": (tuple, str, bytes),
    "dict": (dict, OrderedDict, defaultdict, Counter),
    "set": (set,),
    "deque": (deque,),
}
_MODEL_FILES: dict[object, str] = {
    Basic.STR: "str",
    Basic.INT: "int",
    Basic.BOOL: "int",
    Basic.FLOAT: "float",
    Basic.NON_FINITE: "float",
    types.Tuple: "tuple",
    types.Map: "dict",
    types.Record: "dict",
    types.Set: "set",
    statics.Pattern: "re.Pattern",
}


def create() -> Semantics:
    return PythonSemantics()


class PythonSemantics(Semantics):
    dialect = Dialect({"absent": "None"}, "{1} if {0} else {2}")
    library = Library(
        PYTHON.front_end().open,
        PYTHON.suffixes[0],
        Path(__file__).parent.parent / "library",
        _PURE,
        _TOTAL,
    )
    traits = Traits(
        receiver="self",
        equal="==",
        unequal="!=",
        attribute_error="AttributeError",
        longest=theory.LONGEST,
        has_undefined=False,
        strict_arity=True,
        one_number_type=False,
        immutable_tuples=True,
        utf16=False,
        value_before_target=True,
        early_defaults=True,
        unbound_variables=True,
        binds_methods=True,
        multiple_inheritance=True,
        throws_anything=False,
        iterates_entries=False,
        maps_grow_in_loops=False,
    )

    def truth(self, m: Machine, case: Case) -> Term:
        return comparisons.truth(m, case)

    def operator(self, m: Machine, node: code.Operator, operands: list[Value]) -> Value:
        if node.name in comparisons.NAMES:
            return comparisons.compare(m, node, *operands)
        return arithmetic.apply(m, node, operands)

    def attribute(self, m: Machine, node: code.Attribute, target: Case, called: bool) -> Value:
        shape, name, file = target.shape, node.name, _model_file(target, node.name)
        if (field := dates.attribute(m, target, name)) is not None:
            return field
        real = _REAL_TYPES.get(file or "", ())
        if real and not any(hasattr(each, name) for each in real):
            failure = f"uses .{name}, which {m.show(node.target)} does not have"
            return m.refuse(failure, "AttributeError")
        if shape is Basic.FLOAT and name in ("is_integer", "hex") and not target.term.is_literal:
            m.unchecked(f"`{m.show(node.target)}` is no int", "AttributeError", assumed=True)
        if file is not None and (called or self.library.overloads(f"{file}.{name}")):
            return v.of(statics.Method(f"{file}.{name}", target.value))
        is_object = isinstance(shape, types.Opaque | types.Instance | types.Callable)
        if called and shape in (DATE, DATETIME, DECIMAL) and name in _OF_AMOUNTS:
            return v.of(statics.OutsideMethod(name, target))
        if called:
            # The call answers for both.
            m.may_end("AttributeError")
        else:
            m.may_throw("AttributeError", f"reading `.{name}`", assumed=is_object)
        if isinstance(shape, types.Opaque):
            if called:
                return v.of(statics.OutsideMethod(name, target))
            return objects.read_unknown_field(m, target, name, declared_type(m, shape, name))
        if target.is_any or is_object:
            return objects.read_unknown_field(m, target, name)
        m.memory.escape(target.value)
        return m.unknown(f"`{m.show(node)}`")

    def set_attribute(self, m: Machine, name: str, target: Case, value: Value | None) -> None:
        if value is None or target.is_scalar:
            m.unknown_call(f"the change to `.{name}`", [target.value, value or ()])
            return
        m.may_throw("AttributeError", f"setting `.{name}`", assumed=not target.is_any)
        objects.write_field(m, target, name, value)
        # The object's length and truth may depend on the attribute.
        m.memory.write(Slot.SIZE, target, None, v.integer(sequences.some_size(m, f"`.{name}`")))

    def index(self, m: Machine, node: code.Index, target: Case, key: Value) -> Value:
        return subscripts.read(m, node, target, key)

    def set_index(
        self, m: Machine, node: code.Index, target: Case, key: Value, value: Value | None
    ) -> None:
        subscripts.write(m, node, target, key, value)

    def entries(self, m: Machine, entries: list[tuple[Value | None, Value]]) -> Value:
        plain = [(key, value) for key, value in entries if key is not None]
        if len(plain) == len(entries):
            return maps.display(m, maps.DICT, plain).value
        for key, value in entries:
            m.memory.escape((key or ()) + value)
            if key is None and not all(
                isinstance(c.shape, types.Map | types.Record) for c in value
            ):
                m.may_throw("TypeError", "spreading it with `**`")
        made = maps.arbitrary(m, maps.DICT, maps.DICT, "a dict with `**`")
        last_spread = max(at for at, (key, _) in enumerate(entries) if key is None)
        for at, (key, value) in enumerate(entries):
            if key is not None:
                maps.store(
                    m, made, key, value if at > last_spread else m.unknown("a dict with `**`")
                )
        return made.value

    def to_text(self, m: Machine, case: Case) -> Term:
        if case.shape is Basic.STR:
            return case.term
        if case.shape is Basic.INT and case.term.is_literal and abs(case.term.value) < theory.SAFE:
            return t.string(str(case.term.value))
        if case.shape is Basic.INT:
            return numerals.text_of(m, case.term)
        text = m.symbol(t.Sort.STR, "a value as text")
        if case.is_scalar:
            m.fact(text, t.le(t.ONE, theory.length(text)))
        else:
            m.rely_on(PRINTABLE)
            objects.may_call_special(m, case, "__format__", "__str__", "__repr__")
        return text

    def native(self, m: Machine, name: str, arguments: Arguments) -> Value | None:
        inspected = inspection.call(m, name, arguments)
        return natives.call(m, name, arguments) if inspected is None else inspected

    def check_key(self, m: Machine, key: Case) -> None:
        shape = key.shape
        if isinstance(shape, v.Static):
            return
        if _is_unhashable(shape):
            m.refuse("uses a list or a dict as a key")
        elif _may_be_unhashable(m, shape):
            m.may_throw("TypeError", "hashing the key")

    def is_undefined(self, name: str) -> bool:
        module, _, last = name.partition(".")
        is_special = last.startswith("__")
        return module == "builtins" and not is_special and not hasattr(builtins, last)

    def catches(self, handler: tuple[str, ...], exception: str) -> bool | None:
        if not handler or "BaseException" in handler or exception in handler:
            return True
        raised, *wanted = (_builtin_exception(name) for name in (exception, *handler))
        if raised is None:
            return None
        if any(each is not None and issubclass(raised, each) for each in wanted):
            return True
        # A name that is not built in may still be an alias of a built-in class.
        return None if None in wanted else False

    def length(self, of: code.Expr) -> code.Expr:
        return code.Call(code.Global("len"), (of,), NO_SITE)

    def presence(self, of: code.Expr) -> code.Expr:
        return code.Operator("is not", (of, code.Const(None)), NO_SITE)


def _is_unhashable(of: types.Type) -> bool:
    is_list = isinstance(of, types.Sequence) and of.kind in ("list", "deque")
    return is_list or isinstance(of, types.Map | types.Record)


def _may_be_unhashable(m: Machine, of: types.Type) -> bool:
    match of:
        case types.Tuple(parts) | types.Union(parts):
            return any(_is_unhashable(each) or _may_be_unhashable(m, each) for each in parts)
        case types.Set(frozen=False):
            return True
        case types.Instance(ref) if cls := m.program.class_(ref):
            compares = cls.kind is ClassKind.DATA or cls.method("__eq__") is not None
            return compares and cls.method("__hash__") is None
    return False


def _model_file(case: Case, name: str) -> str | None:
    shape = case.shape
    if isinstance(shape, types.Sequence):
        if shape.kind in ("sequence", "mutable"):
            return "tuple" if name in ("count", "index") else None
        return None if shape.kind == "iterable" else shape.kind
    if isinstance(shape, types.Opaque):
        return shape.name if shape.name.startswith("re.") or shape.name == _LOGGER else None
    if isinstance(shape, types.Set) and shape.frozen and not hasattr(frozenset, name):
        return None
    if isinstance(shape, types.Map):
        # A Counter adds where a dict replaces, and nothing is promised of a mere mapping.
        is_counter = shape.kind == "defaultdict" and name == "update"
        if is_counter or (shape.kind == "mapping" and name not in _READS_A_MAP):
            return None
    return _MODEL_FILES.get(shape if isinstance(shape, Basic) else type(shape))


def _builtin_exception(name: str) -> type[BaseException] | None:
    found = getattr(builtins, name, None)
    return found if isinstance(found, type) and issubclass(found, BaseException) else None
