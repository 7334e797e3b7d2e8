"""Python's claims about whole lists, restated as claims about each item."""

from provekit_lsp.ir import code
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.program import ExternalBinding
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import FOR_VALUE
from provekit_lsp.verifier.execution.operations import sequences

_FIRST, _SECOND = code.Local("%first"), code.Local("%second")


def restated(m: Machine, claim: code.Expr) -> code.Expr | None:
    """That two lists are equal, or that one has no item twice."""
    match claim:
        case code.Operator("==", (code.Call(code.Global("len"), (distinct,)), size)) if (
            isinstance(distinct, code.Call)
            and distinct.callee == code.Global("set")
            and size == m.semantics.length(items := next(iter(distinct.arguments), claim))
            and all(is_built_in(m, each) for each in ("set", "len", "range", "all"))
            and holds_plain_items(m, items)
        ):
            differ = _compare("!=", _item(items, _FIRST), _item(items, _SECOND))
            earlier = code.ForEach("", _FIRST.name, _up_to(_SECOND), (code.Emit(differ),), NO_SITE)
            return _all(_SECOND, size, earlier)
        case code.Operator("==", (left, right)) if (
            holds_plain_items(m, left)
            and holds_plain_items(m, right)
            and all(is_built_in(m, each) for each in ("len", "range", "all"))
        ):
            size = m.semantics.length(left)
            same = code.Emit(_compare("==", _item(left, _FIRST), _item(right, _FIRST)))
            is_as_long = _compare("==", size, m.semantics.length(right))
            return code.Logical("and", is_as_long, _all(_FIRST, size, same), NO_SITE)
    return None


def holds_plain_items(m: Machine, expr: code.Expr) -> bool:
    """Whether it is a list of whole numbers or of strings, which are equal to themselves."""
    if not isinstance(expr, code.Local | code.Old | code.Slice):
        return False
    with m.aside(purpose=FOR_VALUE):
        whole = m.evaluate(expr)
        is_list = len(whole) == 1 and getattr(whole[0].shape, "kind", "") == "list"
        sample = sequences.item(m, whole[0], t.free("any_index", t.Sort.INT)) if is_list else ()
        m.quantifiers.indexes.pop(t.free("any_index", t.Sort.INT), None)
    return is_list and all(each.shape in (Basic.INT, Basic.STR) for each in sample)


def is_built_in(m: Machine, name: str) -> bool:
    found = m.frame.program.binding(m.frame.unit.ref.path, name)
    return found == ExternalBinding(f"builtins.{name}")


def _all(index: code.Local, size: code.Expr, body: code.Stmt) -> code.Expr:
    each = code.Comprehension("generator", index.name, _up_to(size), (body,), NO_SITE)
    return code.Call(code.Global("all"), (each,), NO_SITE)


def _up_to(end: code.Expr) -> code.Expr:
    return code.Call(code.Global("range"), (end,), NO_SITE)


def _item(items: code.Expr, index: code.Expr) -> code.Expr:
    return code.Index(items, index, NO_SITE)


def _compare(name: str, left: code.Expr, right: code.Expr) -> code.Expr:
    return code.Operator(name, (left, right), NO_SITE)
