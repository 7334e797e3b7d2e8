"""The nested functions that a function hands to its caller."""

from collections import defaultdict
from collections.abc import Iterator

from provekit_lsp.ir import code
from provekit_lsp.ir.conventions import Conventions
from provekit_lsp.ir.walk import walk


def handed_out(function: code.Function, conventions: Conventions) -> dict[str, code.Function]:
    """The result's public methods by name, and the result itself under "" if it is a function."""
    named: dict[str, code.Expr] = {}
    attached: dict[str, dict[str, code.Expr]] = defaultdict(dict)
    returned: list[code.Expr] = []
    for node in walk(function.body, into_closures=False):
        match node:
            case code.Assign(code.Local(name), value) if value is not None:
                if isinstance(_bare(value), code.Closure | code.Entries):
                    named[name] = _bare(value)
            case code.Assign(code.Attribute(code.Local(name), member), value) if value is not None:
                attached[name][member] = value
            case code.Return(value) if value is not None:
                returned.append(_bare(value))

    def resolved(value: code.Expr) -> code.Expr:
        value = _bare(value)
        return named.get(value.name, value) if isinstance(value, code.Local) else value

    def members(result: code.Expr) -> Iterator[tuple[str, code.Expr]]:
        yield "", result
        # Only where objects are written as displays are their entries called as methods.
        if not conventions.plain_objects:
            return
        if isinstance(made := resolved(result), code.Entries):
            yield from ((str(k.value), v) for k, v in made.entries if isinstance(k, code.Const))
        if isinstance(result, code.Local):
            yield from attached[result.name].items()

    for result in returned:
        public = ((name, resolved(it)) for name, it in members(result) if name[:1] != "_")
        if found := {name: it.function for name, it in public if isinstance(it, code.Closure)}:
            return found
    return {}


def _bare(value: code.Expr) -> code.Expr:
    return _bare(value.value) if isinstance(value, code.Declared) else value
