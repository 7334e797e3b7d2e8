"""What the languages' own functions need of their arguments, and what they give."""

from dataclasses import replace

from provekit_lsp.beliefs import members
from provekit_lsp.beliefs.facts import Fact, as_of_holders
from provekit_lsp.beliefs.reader import Reader
from provekit_lsp.ir import code, types
from provekit_lsp.ir.doubts import Sign
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.types import Basic

_KEEP_ITEMS = ("builtins.list", "builtins.sorted", "builtins.tuple", "builtins.reversed")
_OF_AN_OBJECT = ("Object.keys", "Object.values", "Object.entries")
_NEED_AN_ITEM = ("builtins.max", "builtins.min", "statistics.mean", "statistics.median")
_COUNT = ("builtins.len", "builtins.sum")
_NEED_A_VALUE = (*_KEEP_ITEMS, *_NEED_AN_ITEM, *_OF_AN_OBJECT, *_COUNT, "builtins.set")
_DEFAULT_AT = {"builtins.getattr": 2, "builtins.next": 1}


def function(r: Reader, node: code.Call, name: str, given: list[Fact]) -> Fact | None:
    if not node.arguments:
        return None
    first, fact = node.arguments[0], given[0]
    if len(given) == _DEFAULT_AT.get(name, -1) + 1:
        return _or_default(r, node, given[-1], first)
    if name == "builtins.next":
        r.need(fact.empty, first, node.site, Rule.EMPTY_SEQUENCE, "takes the next item of {}")
    if name in ("JSON.parse", "json.loads"):
        if fact.missing and fact.missing.answer == "null":  # That is JSON too.
            return Fact(members.JSON, r.state.standing(fact.missing, r.key(first)))
        r.need(fact.missing, first, node.site, Rule.NULL_DEREFERENCE, f"passes {{}} to {name}()")
        return Fact(members.JSON)
    return _of_a_collection(r, node, name, given) if name in _NEED_A_VALUE else None


def _of_a_collection(r: Reader, node: code.Call, name: str, given: list[Fact]) -> Fact:
    short, first = name.rpartition(".")[2], node.arguments[0]
    for expr, fact in zip(node.arguments, given, strict=False):
        r.need(fact.missing, expr, node.site, Rule.NULL_DEREFERENCE, f"passes {{}} to {short}()")
    empty = members.counted(r, given[0], first)
    if name in _NEED_AN_ITEM and len(node.arguments) == 1 and "default" not in dict(node.keywords):
        r.need(empty, first, node.site, Rule.EMPTY_SEQUENCE, f"takes the {short} of {{}}")
    if name in _KEEP_ITEMS:
        return Fact(types.Sequence(members.item_of(given[0].type)), empty=empty)
    if name in _COUNT:
        of = Basic.INT if short == "len" else Basic.ANY
        return Fact(of, empty=members.size_of(r, given[0], first))
    return Fact(empty=empty if name in _OF_AN_OBJECT else None)


def method(r: Reader, node: code.Call, holder: Fact, given: list[Fact]) -> Fact | None:
    match node.callee, given:
        case code.Attribute(items, "reduce"), [_]:
            empty, failure = members.counted(r, holder, items), "reduces {} with no initial value"
            r.need(empty, items, node.site, Rule.EMPTY_SEQUENCE, failure)
        case code.Attribute(items, "reduce"), [_, Fact(zero="0")]:
            return Fact(empty=members.size_of(r, holder, items))
        case code.Attribute(_, "split"), [_, *_] if holder.binding is None:
            return Fact(types.Sequence(Basic.STR))
        case code.Attribute(_, "map"), _ if r.is_javascript:
            return Fact(empty=holder.empty)
        case code.Attribute(items, "pop" | "shift"), [] if holder.empty and r.is_javascript:
            return Fact(missing=members.counted(r, holder, items))
        case code.Attribute(table, "get" | "pop" as name), [_, default] if (
            not r.is_javascript and holder.binding is None and not node.keywords
        ) and (default.zero or (default.absent and name == "pop")):
            return _or_default(r, node, default, table)
        case code.Attribute(_, "get"), [_] if (
            isinstance(holder.type, types.Map) and not r.is_javascript
        ):
            key = node.arguments[0] if node.arguments else None
            if isinstance(key, code.Local | code.Attribute | code.Index):
                return Fact(missing=r.lack(Sign.POLITE, node, r.nothing, key))
    return None


def _or_default(r: Reader, node: code.Call, default: Fact, holder: code.Expr) -> Fact:
    """The author expects that there may be nothing, and then goes on with the default."""
    lack = as_of_holders(r.lack(Sign.POLITE, node, default.absent or default.zero, holder))
    if default.absent:
        return Fact(missing=lack)
    return Fact(empty=replace(lack, sign=Sign.EMPTY) if default.zero else None)
