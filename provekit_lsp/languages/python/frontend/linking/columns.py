"""What the declarations of a Django model say that its attributes give."""

import ast
from collections.abc import Iterator

from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic, Instance, Opaque, Type, union
from provekit_lsp.languages.python.frontend.linking.hierarchy import Hierarchy
from provekit_lsp.languages.python.frontend.linking.names import Defined, Resolver
from provekit_lsp.languages.python.frontend.reading.parsing import dotted, keyword_of
from provekit_lsp.languages.python.frontend.reading.symbols import ClassSymbol

_TO_ONE = ("ForeignKey", "OneToOneField")
_TO_MANY = "ManyToManyField"


def columns_of(resolver: Resolver, hierarchy: Hierarchy, ref: Ref) -> tuple[tuple[str, Type], ...]:
    """Relations from other models are found only in the model's own file."""
    own = (
        (it, call) for it in hierarchy.order(ref) for *_, call in _declared(hierarchy.symbol(it))
    )
    makers = (resolver.external(owner.path, dotted(call.func)) for owner, call in own)
    if not any(each.startswith("django.db.models.") for each in makers):
        return ()
    found = {"objects": _rows(Instance(ref))}
    file = resolver.modules.file(ref.path)
    for name, cls in file.symbols.classes.items() if file else ():
        for _, kind, call in _declared(cls):
            if kind in ("ForeignKey", _TO_MANY) and _target(
                resolver, ref.path, name, call
            ) == Instance(ref):
                related = getattr(keyword_of(call, "related_name"), "value", f"{name.lower()}_set")
                found[str(related)] = _rows(Instance(Ref(ref.path, name)))
    for owner in reversed(hierarchy.order(ref)):
        for name, kind, call in _declared(hierarchy.symbol(owner)):
            is_relation = kind in (*_TO_ONE, _TO_MANY)
            of = _target(resolver, owner.path, owner.name, call) if is_relation else Opaque(kind)
            is_nullable = getattr(keyword_of(call, "null"), "value", False) is True
            # A default fills the column, whatever else it allows.
            is_nullable &= (
                getattr(keyword_of(call, "default") or ast.Constant(None), "value", 0) is None
            )
            found[name] = (
                _rows(of) if kind == _TO_MANY else union([of, *[Basic.NONE] * is_nullable])
            )
    return tuple(found.items())


def _rows(of: Type) -> Type:
    return Opaque("django.QuerySet", (of,))


def _declared(cls: ClassSymbol | None) -> Iterator[tuple[str, str, ast.Call]]:
    for name in cls.members.symbols if cls else ():
        call = cls.members.value(name) if cls else None
        kind = dotted(call.func).rpartition(".")[2] if isinstance(call, ast.Call) else ""
        if isinstance(call, ast.Call) and kind.endswith(("Field", "ForeignKey")):
            yield name, kind, call


def _target(resolver: Resolver, path: str, owner: str, call: ast.Call) -> Type:
    written = keyword_of(call, "to") or next(iter(call.args), None)
    name = str(written.value) if isinstance(written, ast.Constant) else written and dotted(written)
    match resolver.resolve(path, owner if name == "self" else name) if name else None:
        case Defined(ref, ClassSymbol()):
            return Instance(ref)
    return Opaque("django.Model")
