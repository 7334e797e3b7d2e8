"""What the read of an item by its index or key needs, and what it gives."""

from provekit_lsp.beliefs import clients, members
from provekit_lsp.beliefs.facts import Fact, Lack
from provekit_lsp.beliefs.reader import Reader
from provekit_lsp.ir import code
from provekit_lsp.ir.doubts import Sign
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.walk import walk

_OF_NO_ROWS = {"Sum", "Max", "Min", "Avg"}
"""Django's aggregates that are None where there are no rows."""


def read(r: Reader, node: code.Index) -> Fact:
    holder = r.use(node.target, node.site, "takes an item of")
    r.evaluate(node.key)
    if known := r.state.values.get(r.key(node)) or clients.item(r, node, holder):
        return known
    match r.plain(node.target), node.key:
        case _, code.Const(int(at)) if holder.lengths and at >= max(holder.lengths):
            failure = f"takes item {at} of {r.text(node.target)}, which has {max(holder.lengths)}"
            r.doubt(Rule.INDEX_OUT_OF_RANGE, node.site, Sign.MISFIT, failure)
        case code.Call(code.Attribute(rows, "aggregate")) as call, _ if _may_be_null(call):
            return Fact(missing=r.lack(Sign.DOCUMENTED, node, r.none, rows))
        case _, code.Const(str(key)) if holder.empty and holder.empty.answer == "{}":
            failure = f"reads the key {key!r} of {{}}"
            return _unless(r, node, Fact(), holder.empty, failure, Rule.MISSING_KEY)
    item = Fact(members.item_of(holder.type))
    if r.text(node.key) not in ("0", "-1"):
        return item
    return _unless(r, node, item, members.first_item(r, holder, node.target), "takes an item of {}")


def _unless(
    r: Reader,
    node: code.Index,
    item: Fact,
    lack: Lack | None,
    failure: str,
    rule: Rule = Rule.INDEX_OUT_OF_RANGE,
) -> Fact:
    """Where there is no such item, Python raises and JavaScript gives undefined."""
    if r.is_javascript:
        return Fact(item.type, lack)
    r.need(lack, node.target, node.site, rule, failure)
    return item


def _may_be_null(aggregate: code.Call) -> bool:
    written = (*aggregate.arguments, *(value for _, value in aggregate.keywords))
    has_default = any(
        "default" in dict(each.keywords) for each in walk(written) if isinstance(each, code.Call)
    )
    names = {getattr(getattr(each, "callee", None), "name", "") for each in written}
    return bool(names) and names <= _OF_NO_ROWS and not has_default
