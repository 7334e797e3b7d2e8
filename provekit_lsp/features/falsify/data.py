"""Plain data, such as a model's program returns, as values of a function's parameters."""

from typing import Any

from provekit_lsp.ir import types
from provekit_lsp.ir.values import Arguments, Collection, Mapping, Value
from provekit_lsp.runs.search.signatures import Signature, value_type


def arguments_from(data: list[Any], signature: Signature, *, plain_objects: bool) -> Arguments:
    wanted = [*map(value_type, signature), *[types.Basic.ANY] * len(data)]
    pairs = zip(data, wanted, strict=False)
    return Arguments(tuple(_value(each, of, plain_objects) for each, of in pairs))


def _value(data: Any, of: types.Type, plain_objects: bool) -> Value:
    """Plain data as a value of a type. JSON has no tuples, sets or maps, so the type decides."""
    options = types.options(of)
    if isinstance(data, list):
        for option in options:
            if isinstance(option, types.Tuple) and len(option.items) == len(data):
                pairs = zip(data, option.items, strict=True)
                return Collection("tuple", tuple(_value(*pair, plain_objects) for pair in pairs))
            if isinstance(option, types.Set | types.Sequence):
                items = tuple(_value(each, option.item, plain_objects) for each in data)
                kind = "set" if isinstance(option, types.Set) else option.kind
                return Collection(kind if kind in ("set", "tuple", "deque") else "list", items)
        return Collection(
            "list", tuple(_value(each, types.Basic.ANY, plain_objects) for each in data)
        )
    if not isinstance(data, dict):
        return data  # type: ignore[no-any-return]
    table = next((each for each in options if isinstance(each, types.Map)), None)
    members = {
        m.name: m.type for each in options if isinstance(each, types.Record) for m in each.members
    }
    entries = tuple(
        (
            int(key) if table and table.key is types.Basic.INT else key,
            _value(
                item, members.get(key, table.value if table else types.Basic.ANY), plain_objects
            ),
        )
        for key, item in data.items()
    )
    is_plain = plain_objects and (table is None or table.kind == "object")
    return Mapping("object" if is_plain else "dict", entries)
