"""The methods that are worth calling on the way to another: those that may change the object."""

from collections.abc import Callable

from provekit_lsp.ir import code
from provekit_lsp.ir.code import Function, Role
from provekit_lsp.ir.program import Class, Program
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.walk import walk

Changers = Callable[[Ref], tuple[tuple[str, Ref], ...]]
_TAKERS = ("shift", "splice", "push", "delete", "setdefault")


def changing_methods(program: Program, ref: Ref) -> tuple[tuple[str, Ref], ...]:
    """A search depends on this answer, and not on the code of the methods that it leaves out."""
    cls, found = program.class_(ref), []
    for name, method in cls.methods.items() if cls else ():
        unit = None if name.startswith("_") else program.unit(method)
        is_step = unit and unit.function.role in (Role.METHOD, Role.SETTER)
        if cls and unit and is_step and _may_change(program, cls, unit.function, {method}):
            found.append((name, method))
    return tuple(found)


def _may_change(program: Program, cls: Class, function: Function, seen: set[Ref]) -> bool:
    if function.stub or function.is_generator or function.is_async:
        return False
    for node in walk(function.body):
        match node:
            case code.Assign(code.Attribute() | code.Index() | code.Slice()) | code.Delete():
                return True
            case code.Call(code.Attribute(code.Local(), name)) if ref := cls.method(name):
                callee = None if ref in seen else program.unit(ref)
                seen.add(ref)
                if callee and _may_change(program, cls, callee.function, seen):
                    return True
            case code.Evaluate(code.Call(code.Attribute(code.Local(), name))) if cls.method(name):
                pass
            case code.Evaluate(code.Call()):
                return True
            case code.Call(code.Attribute(_, name)) if "pop" in name or name in _TAKERS:
                return True
    return False
