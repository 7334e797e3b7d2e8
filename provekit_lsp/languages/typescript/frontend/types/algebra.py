"""TypeScript's operators on types. Each result admits at least what the real type does."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import product

from provekit_lsp.ir import types
from provekit_lsp.ir.types import Basic, Member, Record, Type, options, union

OBJECT = types.Opaque("object")
KEY = union([Basic.STR, Basic.FLOAT])

_OPEN = "…"
_MAX_ALTERNATIVES = 32
_MAX_KEYS = 300
_MISSING = (Basic.NONE, Basic.UNDEFINED)


def opened(record: Record) -> Record:
    """Mark a record that has more members than are known, so that `keyof` does not list them."""
    return record if record.name.endswith(_OPEN) else replace(record, name=record.name + _OPEN)


def named(of: Type, name: str) -> Type:
    if not isinstance(of, Record):
        return of
    return replace(of, name=name + _OPEN * of.name.endswith(_OPEN))


def optional(of: Type) -> Type:
    return union([of, Basic.UNDEFINED])


def without(of: Type, dropped: Iterable[Type]) -> Type:
    gone = tuple(dropped)
    kept = [each for each in options(of) if each not in gone]
    return union(kept) if kept else Basic.ANY


def present(of: Type) -> Type:
    return without(of, _MISSING)


def returned(of: Type) -> Type:
    if not isinstance(of, types.Callable):
        return Basic.ANY
    return types.Opaque("Promise", (of.result,)) if of.is_async else of.result


def awaited(of: Type) -> Type:
    match of:
        case types.Opaque("Promise", (result,)):
            return result
    is_plain = all(isinstance(each, Basic | types.Sequence | types.Exactly) for each in options(of))
    return of if is_plain else Basic.ANY


def is_data(of: Type) -> bool:
    """Whether anyone could write such a value out, as against one that only its package makes."""
    match of:
        case Record(members):
            return bool(members) and all(is_data(each.type) for each in members)
        case types.Union(inner) | types.Tuple(inner):
            return all(map(is_data, inner))
        case types.Sequence(item) | types.Map(_, item):
            return is_data(item)
    return not isinstance(of, types.Callable | types.Instance) and of != OBJECT


def intersection(left: Type, right: Type) -> Type:
    pairs = list(product(options(left), options(right)))
    if len(pairs) > _MAX_ALTERNATIVES:
        return left if len(options(left)) >= len(options(right)) else right
    found = [both for a, b in pairs if (both := _both(a, b)) is not None]
    return union(found) if found else Basic.ANY


def extended(base: Type, own: Type) -> Type:
    """An interface: its own members replace those of its base."""
    if isinstance(base, Record) and isinstance(own, Record):
        return _merged(base, own, lambda _, member: member)
    if isinstance(own, Record) and own.members and not isinstance(base, types.Sequence):
        return opened(own)
    return own if isinstance(own, types.Map) else OBJECT if base is Basic.ANY else base


def keys_of(of: Type) -> Type:
    if isinstance(of, Record) and of.members and not of.name.endswith(_OPEN):
        return union(_key(member.name) for member in of.members)
    return of.key if isinstance(of, types.Map) and of.kind == "object" else KEY


def looked_up(of: Type, key: Type) -> Type:
    return union(_item(each, name) for each in options(of) for name in options(key))


def keyed(key: Type, value: Callable[[Type], Type], is_optional: bool = False) -> Type:
    """`Record<key, value>`, or a mapped type."""
    names = literal_names(key)
    if names is None:
        return types.Map(Basic.FLOAT if key is Basic.FLOAT else Basic.STR, value(key), "object")
    if len(names) > _MAX_KEYS:
        return OBJECT
    members = [Member(name, value(each)) for name, each in zip(names, options(key), strict=True)]
    return Record(tuple(map(_made_optional, members) if is_optional else members))


def literal_names(key: Type) -> list[str] | None:
    literals = [each for each in options(key) if isinstance(each, types.Exactly)]
    if not literals or len(literals) < len(options(key)):
        return None
    return [str(each.value) for each in literals]


def partial(of: Type) -> Type:
    return _reshaped(of, lambda members: [_made_optional(member) for member in members])


def required(of: Type) -> Type:
    return _reshaped(of, lambda members: [_made_required(member) for member in members])


def picked(of: Type, key: Type, keep: bool) -> Type:
    names = literal_names(key)
    if names is None:
        return OBJECT if isinstance(of, Record | types.Instance) else Basic.ANY
    return _reshaped(of, lambda members: [m for m in members if (m.name in names) == keep])


def _reshaped(of: Type, change: Callable[[Sequence[Member]], list[Member]]) -> Type:
    if isinstance(of, types.Union):
        return union(_reshaped(each, change) for each in of.options)
    if isinstance(of, Record):
        return Record(tuple(change(of.members)), _OPEN * of.name.endswith(_OPEN))
    if isinstance(of, types.Map) and of.kind == "object":
        return replace(of, value=optional(of.value))
    if isinstance(of, types.Instance | types.Opaque):
        return OBJECT
    return of if of in _MISSING else Basic.ANY


def _made_optional(member: Member) -> Member:
    return Member(member.name, optional(member.type), optional=True)


def _made_required(member: Member) -> Member:
    return Member(member.name, without(member.type, [Basic.UNDEFINED] * member.optional))


def _key(name: str) -> Type:
    return types.exactly(
        int(name) if name.isascii() and name.isdigit() and len(name) < 10 else name
    )


def _item(of: Type, key: Type) -> Type:
    name = str(key.value) if isinstance(key, types.Exactly) else None
    match of:
        case Record(members) if name is not None:
            return next((each.type for each in members if each.name == name), Basic.ANY)
        case types.Sequence(item) if key is Basic.FLOAT:
            return item
        case types.Tuple(items) if key is Basic.FLOAT and items:
            return union(items)
        case types.Tuple(items) if name is not None:
            return next((each for at, each in enumerate(items) if str(at) == name), Basic.ANY)
        case types.Map(_, value, "object"):
            return value
    return Basic.ANY


def _both(left: Type, right: Type) -> Type | None:
    """None where no value has both types."""
    if left == right:
        return left
    if isinstance(left, Record) and isinstance(right, Record):
        return None if _clash(left, right) else _merged(left, right, _common_member)
    for a, b in ((left, right), (right, left)):
        if a in (Basic.ANY, Basic.GENERIC):
            return opened(b) if isinstance(b, Record) else b
    if left in _MISSING or right in _MISSING:
        return None
    for a, b in ((left, right), (right, left)):
        if isinstance(a, types.Exactly):
            return None if isinstance(b, types.Exactly | Basic) and b is not a.of else a
    # One side alone admits no less than both, so keep the one that says what the value is.
    rank = (Basic, types.Sequence, types.Tuple, types.Instance, types.Callable, Record, object)
    best = next(each for kind in rank for each in (left, right) if isinstance(each, kind))
    return opened(best) if isinstance(best, Record) else best


def _clash(left: Record, right: Record) -> bool:
    tags = {each.name: each.type for each in left.members if isinstance(each.type, types.Exactly)}
    return any(
        isinstance(each.type, types.Exactly) and tags.get(each.name, each.type) != each.type
        for each in right.members
    )


def _common_member(left: Member, right: Member) -> Member:
    return Member(left.name, intersection(left.type, right.type), left.optional and right.optional)


def _merged(left: Record, right: Record, join: Callable[[Member, Member], Member]) -> Record:
    members = {member.name: member for member in left.members}
    for member in right.members:
        known = members.get(member.name)
        members[member.name] = member if known is None else join(known, member)
    is_open = left.name.endswith(_OPEN) or right.name.endswith(_OPEN)
    return Record(tuple(members.values()), _OPEN * is_open)
