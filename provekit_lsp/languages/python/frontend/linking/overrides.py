"""What may run in the place of a method."""

from collections.abc import Callable

from provekit_lsp.ir.program import Class
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.python.frontend.linking.hierarchy import Hierarchy, plain_name
from provekit_lsp.languages.python.frontend.linking.modules import Modules
from provekit_lsp.languages.python.frontend.linking.outlines import is_test_path


def overrides_of(
    modules: Modules,
    hierarchy: Hierarchy,
    class_of: Callable[[Ref], Class | None],
    cls: Ref,
    name: str,
) -> tuple[Ref, ...] | None:
    """See `Program.overrides`. What tests patch or derive inside a function does not count."""
    base = class_of(cls)
    if base is None:
        return None
    plain, own = name.rstrip("="), base.method(name)
    is_setter = base.method(plain + "=") is not None
    found = []
    for ref in (cls, *hierarchy.subclasses(cls)):
        derived = class_of(ref)
        if derived is None or _is_replaced(modules, ref, plain, assignable=is_setter):
            return None
        method = derived.method(name)
        if method is None and (own is not None or _differs(base, derived, plain)):
            return None
        if method is not None and method != own:
            found.append(method)
    return tuple(dict.fromkeys(found))


def _differs(base: Class, derived: Class, name: str) -> bool:
    return dict(base.constants).get(name) != dict(derived.constants).get(name)


def _is_replaced(modules: Modules, cls: Ref, name: str, *, assignable: bool) -> bool:
    """Whether a file that knows the class assigns to the name, or defines it in a local class."""
    knowing = set(modules.mentioning(plain_name(cls))) & set(modules.mentioning(name))
    for path in knowing:
        file = modules.file(path) if path == cls.path or not is_test_path(path) else None
        if file is None:
            continue
        if "." + name in file.uses_of(name).stored and not assignable:
            return True
        if (plain_name(cls), name) in file.uses_of(name).local_overrides:
            return True
    return False
