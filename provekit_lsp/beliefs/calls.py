"""What a call needs of its arguments, and what it gives."""

import re
from contextlib import suppress
from dataclasses import replace

from provekit_lsp.beliefs import members
from provekit_lsp.beliefs.facts import NOTHING_KNOWN, PROMISE, Fact
from provekit_lsp.beliefs.reader import Reader
from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import own_parameters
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

_KEEP_ITEMS = ("builtins.list", "builtins.sorted", "builtins.tuple", "builtins.reversed")
_OF_AN_OBJECT = ("Object.keys", "Object.values", "Object.entries")
_NEED_AN_ITEM = (
    "builtins.max",
    "builtins.min",
    "statistics.mean",
    "statistics.median",
)
_NEED_A_VALUE = (
    *_KEEP_ITEMS,
    *_NEED_AN_ITEM,
    *_OF_AN_OBJECT,
    "builtins.len",
    "builtins.set",
    "builtins.sum",
)
OVER_ITEMS = ("map", "flatMap", "forEach", "filter", "find", "findLast", "some", "every")
_GATHER = (ExternalBinding("Promise.all"), ExternalBinding("asyncio.gather"))
_GUARDS = re.compile(r"(?i)auth|login|require|only|permission")
_A_KEY = re.compile(r"[\w-]+")


def call(r: Reader, node: code.Call, *, is_awaited: bool) -> Fact:
    callee, holder = node.callee, NOTHING_KNOWN
    if isinstance(callee, code.Attribute):
        holder = r.use(callee.target, callee.site, f"calls .{callee.name}() on")
        is_named = isinstance(holder.binding, ModuleBinding | ExternalBinding)
        binding = members.attribute(r, callee, holder).binding if is_named else None
        cls = r.program.class_(holder.type.cls) if isinstance(holder.type, types.Instance) else None
        if cls and members.is_stray(r, cls, callee.name):
            r.stray(Rule.TYPE_ERROR, callee, f"calls {r.text(callee)}(), which nothing defines")
    else:
        binding = r.evaluate(callee).binding
    method = callee.name if isinstance(callee, code.Attribute) else ""
    item = Fact(members.item_of(holder.type)) if method in OVER_ITEMS else NOTHING_KNOWN
    if binding in _GATHER and is_awaited:
        node = replace(node, arguments=tuple(map(_awaiting, node.arguments)))
    given = [
        r.callback(each.function, holder if method == "then" else item)
        if isinstance(each, code.Closure)
        else r.evaluate(each)
        for each in (*node.arguments, *(value for _, value in node.keywords))
    ]
    if ref := _target(r, binding, holder, method):
        return _of_project(r, node, ref, given, is_awaited)
    if isinstance(binding, ClassBinding):
        return Fact(types.Instance(binding.ref))
    if isinstance(holder.type, types.Instance) or node.construct:
        return NOTHING_KNOWN
    if method == "then" and given:
        return (
            given[0]
            if is_awaited
            else Fact(members.JSON if given[0].type == members.JSON else Basic.ANY)
        )
    if method == "reduce" and len(given) == 1 and isinstance(callee, code.Attribute):
        empty, failure = (
            members.counted(r, holder, callee.target),
            "reduces {} with no initial value",
        )
        r.need(empty, callee.target, node.site, Rule.EMPTY_SEQUENCE, failure)
    if method == "map" and r.is_javascript:
        return Fact(empty=holder.empty)
    if binding in _GATHER and is_awaited:
        return Fact(parts=given[0].parts if r.is_javascript and given else tuple(given))
    name = binding.name if isinstance(binding, ExternalBinding) else ""
    return _of_builtin(r, node, name, given) or _of_outside(
        r, node, name, holder, given, is_awaited
    )


def _awaiting(expr: code.Expr) -> code.Expr:
    if isinstance(expr, code.Items):
        return replace(expr, items=tuple(map(_awaiting, expr.items)))
    return code.Suspend("await", expr, NO_SITE)


def _target(r: Reader, binding: Binding | None, holder: Fact, method: str) -> Ref | None:
    if isinstance(binding, FunctionBinding):
        return binding.ref
    match holder.type:
        case types.Instance(owner) | Opaque("type", (types.Instance(owner),)):
            cls = r.program.class_(owner)
            return cls.method(method) if cls else None
    return None


def _of_project(r: Reader, node: code.Call, ref: Ref, given: list[Fact], is_awaited: bool) -> Fact:
    unit = r.program.unit(ref)
    if unit is None or unit.function.wrapped or unit.function.is_generator:
        return NOTHING_KNOWN
    function, callee = unit.function, r.callee(ref)
    names = [each.name for each in own_parameters(function)][: len(node.arguments)]
    passed = [*zip(names, node.arguments, given, strict=False)]
    passed += [
        (*it, fact) for it, fact in zip(node.keywords, given[len(node.arguments) :], strict=True)
    ]
    for name, expr, fact in passed if callee else ():
        if need := callee and callee.needs.get(name):
            failure = f"passes {{}} to {function.name}, which {need.failure}"
            r.need(fact.missing, expr, node.site, Rule.NULL_DEREFERENCE, failure)
            if doubt := r.doubts.get(r.node(node.site)):
                trail = (*doubt.trail, (need.check.node, "fails here"))
                r.doubts[doubt.check.node] = replace(doubt, trail=tuple(dict.fromkeys(trail)))
    if function.is_async and not is_awaited:
        return PROMISE
    declared = members.typed(r, function.result, Sign.DECLARED, node, node)
    if callee is None or function.stub:
        return declared
    # What the body shows counts for more than its declaration, which may be wider or narrower.
    found = callee.result
    if not given and _GUARDS.search(r.unit.function.wrapped):
        # With no argument it tells of the request, as of who is logged in, which the guard saw to.
        found = replace(found, missing=None)
    return Fact(
        found.type if declared.type is Basic.ANY else declared.type,
        found.missing and r.lack(Sign.RETURNED, node, found.missing.answer, node),
        found.empty and r.lack(Sign.RETURNED, node, found.empty.answer, node),
    )


def _of_builtin(r: Reader, node: code.Call, name: str, given: list[Fact]) -> Fact | None:
    if name not in _NEED_A_VALUE or not node.arguments:
        return None
    short, first = name.rpartition(".")[2], node.arguments[0]
    for expr, fact in zip(node.arguments, given, strict=False):
        r.need(fact.missing, expr, node.site, Rule.NULL_DEREFERENCE, f"passes {{}} to {short}()")
    empty = members.counted(r, given[0], first)
    if name in _NEED_AN_ITEM and len(node.arguments) == 1 and "default" not in dict(node.keywords):
        r.need(empty, first, node.site, Rule.EMPTY_SEQUENCE, f"takes the {short} of {{}}")
    if name in _KEEP_ITEMS:
        return Fact(types.Sequence(members.item_of(given[0].type)), empty=empty)
    return Fact(Basic.INT, empty=empty) if short == "len" else NOTHING_KNOWN


def _of_outside(
    r: Reader, node: code.Call, name: str, holder: Fact, given: list[Fact], is_awaited: bool
) -> Fact:
    callee = node.callee
    names = members.names_of(r, callee, holder) if isinstance(callee, code.Attribute) else [name]
    method = getattr(callee, "name", "")
    # Only an array's search takes a function. jQuery's and a database's take something else.
    is_other = method in ("find", "filter") and r.is_javascript and not name
    is_other = is_other and not any(isinstance(each, code.Closure) for each in node.arguments)
    is_other |= method == "match" and not any(map(_may_not_match, node.arguments))
    model = None if is_other else r.setting.models.find(names, len(given))
    if model and not any(map(_rejects_on_empty, node.arguments)):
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
            return Fact(missing=members.as_of_holders(r.lack(Sign.POLITE, node, r.none, target)))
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


def _rejects_on_empty(options: code.Expr) -> bool:
    """With this option Sequelize throws, where it would give null."""
    return any(part == code.Const("rejectOnEmpty") for part in walk(options))


def _may_not_match(pattern: code.Expr) -> bool:
    """One that matches the empty text, or any character, is nearly always written to match all."""
    with suppress(re.error):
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
        if result is not None and fact.missing and ask(at) is None:
            failure = f"passes {{}} to {r.text(node.callee)}()"
            r.need(fact.missing, expr, node.site, Rule.NULL_DEREFERENCE, failure)
    # Of the overloads for text and for bytes, people nearly always mean the first.
    is_open = result is Basic.ANY and any(each.type is Basic.ANY for each in given)
    return ask(None, Basic.STR) if is_open else result
