"""What a call needs of its arguments, and what it gives."""

import re
import warnings
from contextlib import suppress
from dataclasses import replace

from provekit_lsp.beliefs import builtin_calls, clients, members, own_calls
from provekit_lsp.beliefs.facts import NOTHING_KNOWN, Fact, as_of_holders, strictly
from provekit_lsp.beliefs.reader import Reader
from provekit_lsp.ir import code, types
from provekit_lsp.ir.doubts import Sign
from provekit_lsp.ir.program import (
    Binding,
    ClassBinding,
    ExternalBinding,
    FunctionBinding,
    ModuleBinding,
    Use,
)
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import NO_SITE, Ref
from provekit_lsp.ir.types import Basic, Opaque, Type
from provekit_lsp.ir.walk import walk

OVER_ITEMS = ("map", "flatMap", "forEach", "filter", "find", "findLast", "some", "every")
_GATHER = (ExternalBinding("Promise.all"), ExternalBinding("asyncio.gather"))
_NEVER_NOTHING = tuple(
    map(code.Const, ("rejectOnEmpty", "suspense", "fallbackData", "initialData", "placeholderData"))
)
"""The options with which Sequelize throws, and a query's hook waits or has data to begin with."""
_A_KEY = re.compile(r"[\w-]+")


def call(r: Reader, node: code.Call, *, is_awaited: bool) -> Fact:
    holder, binding = _callee(r, node.callee)
    method = node.callee.name if isinstance(node.callee, code.Attribute) else ""
    is_gathering = binding in _GATHER and is_awaited
    if is_gathering:
        node = replace(node, arguments=tuple(map(_awaiting, node.arguments)))
    given = [
        r.callback(each.function, _handed_over(holder, method))
        if isinstance(each, code.Closure)
        else r.evaluate(each)
        for each in (*node.arguments, *(value for _, value in node.keywords))
    ]
    if ref := _target(r, binding, holder, method):
        fact = own_calls.called(r, node, ref, holder, given)
        return Fact(pending=True) if fact.pending and not is_awaited else fact
    if isinstance(binding, ClassBinding):
        return own_calls.constructed(r, node, binding.ref, given)
    name = binding.name if isinstance(binding, ExternalBinding) else ""
    fact = _of_a_library(r, node, name, holder, given, is_awaited)
    clients.note_parsing(r, node, name, given)
    if is_gathering:
        return Fact(parts=given[0].parts if r.is_javascript and given else tuple(given))
    return fact


def _of_a_library(
    r: Reader, node: code.Call, name: str, holder: Fact, given: list[Fact], is_awaited: bool
) -> Fact:
    if isinstance(holder.type, types.Instance) or node.construct:
        return NOTHING_KNOWN
    if isinstance(node.callee, code.Attribute) and node.callee.name == "then" and given:
        is_json = given[0].type == members.JSON
        return given[0] if is_awaited else Fact(members.JSON if is_json else Basic.ANY)
    return (
        clients.method(r, node, holder, given)
        or builtin_calls.method(r, node, holder, given)
        or builtin_calls.function(r, node, name, given)
        or _of_outside(r, node, name, holder, given, is_awaited)
    )


def _callee(r: Reader, callee: code.Expr) -> tuple[Fact, Binding | None]:
    """The receiver, and what the name stands for."""
    if not isinstance(callee, code.Attribute):
        return NOTHING_KNOWN, r.evaluate(callee).binding
    holder = r.use(callee.target, callee.site, f"calls .{callee.name}() on")
    members.note_promise(r, callee, holder)
    cls = r.program.class_(holder.type.cls) if isinstance(holder.type, types.Instance) else None
    if cls and members.is_stray(r, cls, callee.name):
        r.stray(Rule.TYPE_ERROR, callee, f"calls {r.text(callee)}(), which nothing defines")
    is_named = isinstance(holder.binding, ModuleBinding | ExternalBinding)
    return holder, members.attribute(r, callee, holder).binding if is_named else None


def _handed_over(holder: Fact, method: str) -> Fact:
    """What a method gives to its callback."""
    if method in OVER_ITEMS:
        return Fact(members.item_of(holder.type))
    return {"then": holder, "catch": Fact(members.CAUGHT)}.get(method, NOTHING_KNOWN)


def _awaiting(expr: code.Expr) -> code.Expr:
    if isinstance(expr, code.Items):
        return replace(expr, items=tuple(map(_awaiting, expr.items)))
    return code.Suspend("await", expr, NO_SITE)


def _target(r: Reader, binding: Binding | None, holder: Fact, method: str) -> Ref | None:
    if isinstance(binding, FunctionBinding):
        return binding.ref
    cls = r.program.class_(owner) if (owner := members.class_of(holder)) else None
    return cls.method(method) if cls else None


def _of_outside(
    r: Reader, node: code.Call, name: str, holder: Fact, given: list[Fact], is_awaited: bool
) -> Fact:
    callee = node.callee
    names = members.names_of(r, callee, holder) if isinstance(callee, code.Attribute) else [name]
    method = getattr(callee, "name", "")
    # Only an array's search takes a function. jQuery's and a database's take something else.
    is_other = method in ("find", "filter") and r.is_javascript and not name
    is_other = is_other and not any(isinstance(each, code.Closure) for each in node.arguments)
    patterns = node.arguments if method == "match" else (getattr(callee, "target", callee),)
    is_other |= method in ("match", "exec") and not any(_may_not_match(r, it) for it in patterns)
    model = None if is_other else r.setting.models.find(names, len(given))
    if model and not any(map(_rules_out_absence, node.arguments)):
        first = _first_holder(r, node)
        is_static = isinstance(first, code.Global) and first.name in ("Object", "Array")
        about = (
            node.arguments[:1] if name else getattr(callee, "target", ()) if is_static else first
        )
        return members.modelled(r, model, node, holder, (given or [NOTHING_KNOWN])[0], about)
    if name or (isinstance(holder.type, Opaque) and holder.type != members.JSON):
        use = Use(
            r.unit.ref.path, None if name else holder.type, name or method, is_awaited=is_awaited
        )
        declared = _declared(r, node, use, given)
        if declared is not Basic.ANY:
            return members.typed(r, declared, Sign.DECLARED, node, node)
    match callee, node.arguments:
        case code.Attribute(target, "get"), (
            (code.Const(str(key)),) | (code.Const(str(key)), code.Const(None))
        ) if not (r.is_javascript or name or node.keywords) and _is_untested(r, target, key):
            return Fact(missing=as_of_holders(r.lack(Sign.POLITE, node, r.none, target)))
    return NOTHING_KNOWN


def _is_untested(r: Reader, container: code.Expr, key: str) -> bool:
    """A test for the key in the container's owner is taken to be about the container."""
    owner = r.key(container).rpartition(".")[0]
    return bool(_A_KEY.fullmatch(key)) and not any(
        isinstance(it, code.Operator)
        and it.name == "in"
        and (it.operands[0], r.key(it.operands[1]) or None) == (code.Const(key), owner)
        for it in walk(r.unit.function.body)
    )


def _rules_out_absence(options: code.Expr) -> bool:
    entries = options.entries if isinstance(options, code.Entries) else ()
    return any(key in _NEVER_NOTHING and value != code.Const(False) for key, value in entries)


def _may_not_match(r: Reader, pattern: code.Expr) -> bool:
    """One that matches the empty text, or any character, is nearly always written to match all."""
    if isinstance(pattern, code.Global):
        pattern = getattr(r.program.binding(r.unit.ref.path, pattern.name), "value", pattern)
    # Python warns of some of JavaScript's patterns, such as `[[]`.
    with suppress(re.error), warnings.catch_warnings(action="ignore"):
        return isinstance(pattern, code.Regex) and not any(
            re.search(pattern.pattern, each) for each in ("", "\0")
        )
    return False


def _first_holder(r: Reader, expr: code.Expr) -> code.Expr:
    """What a chain of calls starts from."""
    match r.plain(expr):
        case code.Call(code.Attribute(holder)):
            return _first_holder(r, holder)
    return expr


def _declared(r: Reader, node: code.Call, use: Use, given: list[Fact]) -> Type | None:
    written = (*node.arguments, *(value for _, value in node.keywords))

    def ask(absent: int | None, unknown: Type = Basic.ANY) -> Type | None:
        passed = [unknown if each.type is Basic.ANY else each.type for each in given]
        passed = [Basic.NONE if at == absent else each for at, each in enumerate(passed)]
        count, names = len(node.arguments), (name for name, _ in node.keywords)
        keywords = tuple(zip(names, passed[count:], strict=True))
        return r.program.declared(replace(use, arguments=tuple(passed[:count]), keywords=keywords))

    if any(isinstance(each, code.Spread) for each in written):
        return Basic.ANY
    result = ask(None)
    for at, (expr, fact) in enumerate(zip(written, given, strict=True)):
        if result is not None and strictly(fact.missing) and ask(at) is None:
            failure = f"passes {{}} to {r.text(node.callee)}()"
            r.need(fact.missing, expr, node.site, Rule.NULL_DEREFERENCE, failure)
    # Of the overloads for text and for bytes, people nearly always mean the first.
    is_open = result is Basic.ANY and any(each.type is Basic.ANY for each in given)
    return ask(None, Basic.STR) if is_open else result
