"""What holds of whole groups of library functions, and so is in no single model."""

from __future__ import annotations

from provekit_lsp.ir import code
from provekit_lsp.ir.types import Basic
from provekit_lsp.languages.python.frontend.semantics import dates, decimals, formats, numerals
from provekit_lsp.languages.python.frontend.semantics.comparisons import is_container
from provekit_lsp.verifier.execution.evaluation import models
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import hazards
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Argument, Arguments
from provekit_lsp.verifier.execution.state.statics import Closure, External
from provekit_lsp.verifier.execution.state.values import Value

_EVERY = slice(None)
_FIRST = slice(1)
_REFUSE_NONE: dict[str, slice] = {
    f"{module}.{name}": positions
    for module, names, positions in (
        (
            "builtins",
            "abs all any chr divmod float frozenset hex int iter list max min ord",
            _EVERY,
        ),
        ("builtins", "range reversed set sorted sum tuple zip", _EVERY),
        ("builtins", "dict enumerate next pow round", _FIRST),
        ("builtins", "filter map", slice(1, None)),
        ("re", "compile escape findall fullmatch match search split sub", _EVERY),
        ("os.path", "abspath basename dirname join normpath split splitext", _EVERY),
        ("random", "choice randint sample shuffle uniform", _EVERY),
        ("json", "loads", _FIRST),
    )
    for name in names.split()
}


_FORMATS = {"builtins.format": formats.of_value, "str.format": formats.of_method}


def call(m: Machine, name: str, arguments: Arguments) -> Value | None:
    """None when the call is left to its model."""
    positions = _EVERY if name.startswith("math.") else _REFUSE_NONE.get(name, slice(0))
    for given in arguments.positional[positions]:
        if any(case.is_absent for case in given.value):
            use = f"calls {name.rpartition('.')[2]}()"
            hazards.present(m, given.value, given.expr, arguments.site, use)
    if (
        name == "builtins.next"
        and arguments.positional
        and _is_no_iterator(arguments.positional[0])
    ):
        return m.refuse("calls next() on what is not an iterator")
    if name == "collections.defaultdict" and arguments.positional:
        m.memory.escape(arguments[0])
        if not all(isinstance(case.shape, External | Closure) for case in arguments[0]):
            m.unchecked("the factory of the defaultdict makes a value", assumed=True)
    if (
        name == "builtins.int"
        and arguments.are_plain(1)
        and (text := v.sole(arguments[0], Basic.STR))
    ):
        return numerals.parsed(m, text)
    for modelled in (decimals.call, dates.call):
        if (result := modelled(m, name, arguments)) is not None:
            return result
    if name in _FORMATS:
        return _FORMATS[name](m, arguments)
    if name == "builtins.map" and arguments.are_plain(2) and _is_library_function(arguments[0]):
        return models.call(m, "builtins._map_now", arguments)
    return None


def _is_no_iterator(given: Argument) -> bool:
    """A generator expression arrives as the list of its items."""
    is_generator = isinstance(given.expr, code.Comprehension) and given.expr.kind == "generator"
    return not is_generator and all(c.is_scalar or is_container(c) for c in given.value)


def _is_library_function(value: Value) -> bool:
    """`map` is lazy. That cannot be seen if its function reads and changes nothing."""
    pure = ("int", "float", "str", "abs", "len", "bool", "ord", "repr")
    return len(value) == 1 and value[0].shape in [External(f"builtins.{name}") for name in pure]
