"""The methods that are worth calling on the way to another: those that may change the object."""

import re

from provekit_lsp.ir import code
from provekit_lsp.ir.code import Function, Role
from provekit_lsp.ir.program import Class, Program
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.frontend.protocol import Project

Methods = tuple[tuple[str, Ref], ...]
_TAKERS = re.compile(r"pop|push|shift|splice|^delete$|setdefault|insort|heapify|shuffle")


def is_taker(name: str) -> bool:
    """Whether a call of this name changes a collection, though its result may be used."""
    return bool(_TAKERS.search(name))


def changing_methods(program: Project, ref: Ref) -> Methods:
    cls, found = program.class_(ref), []
    for name, method in cls.methods.items() if cls else ():
        unit = None if name.startswith("_") else program.unit(method)
        is_step = unit and unit.function.role in (Role.METHOD, Role.SETTER)
        is_step = is_step and _is_public(program, method, unit.owner if unit else None)
        if cls and unit and is_step and _may_change(program, cls, unit.function, {method}):
            found.append((name, method))
    return tuple(found)


def _is_public(program: Project, method: Ref, owner: Ref | None) -> bool:
    """No method of a hidden class is public, but whoever has an instance may call it."""
    cls = program.class_(owner) if owner else None
    if cls and not cls.public:
        return "#" not in method.name
    return any(each.ref == method and each.public for each in program.outline(method.path).units)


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
            case code.Call(code.Attribute(_, name)) if is_taker(name):
                return True
    return False
