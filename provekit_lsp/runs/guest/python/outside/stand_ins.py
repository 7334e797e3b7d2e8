"""Values that stand for what a run cannot have. They allow any use, and note what they made up."""

from __future__ import annotations

import ast
import dis
import re
import sys
from abc import ABCMeta
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from types import FunctionType
from typing import Any

from . import choices

TEXT = "a,b\n1,2\n"
"""What a file or a request's body holds. A parser gives a `Document` for it."""

_MOST_TRUE = 3
"""A loop that waits for a stand-in to turn false has to end."""
_OPERATORS = "add sub mul truediv floordiv mod pow and or xor lshift rshift matmul"
_EXCEPTION = re.compile(r"(Error|Exception|Exist|Http404|Timeout)$")


class _State:
    """Kept apart, since any attribute of a stand-in may be the project's."""

    def __init__(self, name: str, reason: str, package: str) -> None:
        self.name = name
        self.reason = reason
        self.package = package
        self.is_empty: bool | None = None
        self.items: dict[object, object] = {}
        self.lacks: dict[object, bool] = {}


class StandIn:
    """`name` is source text for the value. `package` is the absent one that it comes from."""

    __provekit_stand_in__: _State
    __provekit_may_be_empty__ = False

    def __init__(self, name: str, reason: str, package: str = "") -> None:
        self.__provekit_stand_in__ = _State(name, reason, package)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        made = vars(self)[name] = _member(self, name)
        return made

    def __call__(self, *given: object, **named: object) -> Any:
        state = state_of(self)
        if choices.current.loading and len(given) == 1 and not named and _is_definition(given[0]):
            return given[0]
        # Code that is not here may check its arguments, or fill them.
        takes_values = any(not is_stand_in(each) for each in (*given, *named.values()))
        if state.package and takes_values and not (choices.current.loading or _has_literals()):
            choices.guess(state.reason)
        is_document = state.name.endswith((".json", ".get_json"))
        return _part(self, choices.here(), Document if is_document else StandIn)

    def __getitem__(self, key: object) -> Any:
        state = state_of(self)
        if state.is_empty and type(key) is int:
            raise IndexError("list index out of range")
        index = key if type(key) in (int, str) else None
        if index not in state.items:
            state.items[index] = _part(self, f"{state.name}[{index!r}]", _item_kind(self))
        return state.items[index]

    def __setitem__(self, key: object, value: object) -> None:
        if type(key) in (int, str):
            state_of(self).items[key], state_of(self).lacks[key] = value, False

    def __delitem__(self, key: object) -> None:
        choices.touch(state_of(self).reason)

    def __bool__(self) -> bool:
        place = choices.here()
        rounds = choices.current.rounds
        rounds[place] = rounds.get(place, 0) + 1
        return not is_empty(self) and (rounds[place] <= _MOST_TRUE or bool(rounds[place] % 2))

    def __len__(self) -> int:
        return 0 if is_empty(self) else 1

    def __iter__(self) -> Iterator[Any]:
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        if dis.opname[operation] == "UNPACK_SEQUENCE":
            return iter([self[index] for index in range(count)])
        return iter([] if is_empty(self) else [self[0]])

    def __contains__(self, item: object) -> bool:
        return _decide(self)

    def __await__(self) -> Generator[None, None, StandIn]:
        yield from ()
        return self

    async def __aiter__(self) -> AsyncIterator[Any]:
        for item in self:
            yield item

    def __enter__(self) -> StandIn:
        return self

    def __exit__(self, *_: object) -> None:
        """Exceptions pass."""

    async def __aenter__(self) -> StandIn:
        return self

    async def __aexit__(self, *_: object) -> None:
        """Exceptions pass."""

    def __hash__(self) -> int:
        return hash(state_of(self).name)

    def __repr__(self) -> str:
        choices.guess(state_of(self).reason)
        return "a"

    def __format__(self, _: str) -> str:
        return repr(self)

    def __instancecheck__(self, _: object) -> bool:
        return _decide(self)

    def __mro_entries__(self, bases: tuple[object, ...]) -> tuple[type, ...]:
        return (_base_class(self),)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` reads this before it says no."""
        choices.guess(state_of(self).reason)
        return type(self)


class Document(StandIn):
    """Parsed data. It may lack a key that the code tests for, and then lacks it from there on."""

    __provekit_may_be_empty__ = True

    def get(self, key: object, default: object = None) -> object:
        return default if _lacks(self, key, _spelt(default)) else self[key]

    def __contains__(self, key: object) -> bool:
        return not _lacks(self, key, "False")

    def __getitem__(self, key: object) -> Any:
        if type(key) is str and state_of(self).lacks.setdefault(key, False):
            raise KeyError(key)
        return super().__getitem__(key)


class Rows(StandIn):
    """The result of a query that no database can answer here. There may be no rows."""

    __provekit_may_be_empty__ = True

    def __getattr__(self, name: str) -> Any:
        if name in ("first", "last", "fetchone", "one_or_none", "scalar_one_or_none"):
            return lambda: None if is_empty(self) else self[0]
        if name in ("count", "exists"):
            return lambda: len(self) if name == "count" else not is_empty(self)
        if re.fullmatch("all|fetchall|order_by|distinct|scalars|only|values.*|.*_related", name):
            return lambda *_, **__: self
        if name in ("filter", "filter_by", "exclude", "where"):
            return lambda *_, **__: self if state_of(self).is_empty else _rows(self)
        return super().__getattr__(name)

    def __getitem__(self, key: object) -> Any:
        if type(key) is slice:
            return self
        is_empty(self)
        return super().__getitem__(key)


class Connection(StandIn):
    """A connection, a cursor or a session."""

    def __getattr__(self, name: str) -> Any:
        if name == "cursor":
            return lambda *_, **__: Connection(choices.here(), state_of(self).reason)
        if name in ("execute", "query", "scalars"):
            return self._execute
        if name in ("fetchone", "fetchall") and "rows" in state_of(self).items:
            return getattr(state_of(self).items["rows"], name)
        return super().__getattr__(name)

    def _execute(self, statement: object = "", *_: object, **__: object) -> StandIn:
        rows = state_of(self).items["rows"] = _rows(self)
        text = statement if type(statement) is str else choices.here()
        if re.search(r"(?i)\b(count|sum|min|max|avg|exists)\s*\(|\b(pragma|returning)\b", text):
            state_of(rows).is_empty = False
        return rows


def is_stand_in(value: object) -> bool:
    return issubclass(type(value), StandIn)


def state_of(value: StandIn) -> _State:
    return value.__provekit_stand_in__


def is_empty(value: StandIn) -> bool:
    state = state_of(value)
    choices.guess(state.reason)
    if state.is_empty is not None:
        return state.is_empty
    ordinary = value.__provekit_may_be_empty__
    answers = ("[...]", "[]") if ordinary else ("True", "False")
    answer = bool(choices.choose(state.name, *answers, ordinary=ordinary))
    # One that was made while loading outlives the run.
    if ordinary:
        state.is_empty = answer
    return answer


def _rows(source: StandIn) -> StandIn:
    return _part(source, choices.here(), Rows)


def _part(whole: StandIn, name: str, kind: type[StandIn] = StandIn) -> StandIn:
    state = state_of(whole)
    choices.touch(state.reason)
    return kind(name, state.reason, state.package)


def _item_kind(whole: StandIn) -> type[StandIn]:
    return Document if type(whole) is Document else StandIn


def _member(owner: StandIn, name: str) -> object:
    state = state_of(owner)
    if _EXCEPTION.search(name) and name[0].isupper():
        return type(name, (Exception,), {})
    is_manager = name == "objects" and state.package == "django"
    kind = Rows if is_manager else Document if name == "headers" else StandIn
    return _part(owner, f"{state.name}.{name}", kind)


def _lacks(document: StandIn, key: object, absent: str) -> bool:
    state = state_of(document)
    choices.touch(state.reason)
    if type(key) is not str:
        return not _decide(document)
    if key not in state.lacks:
        present = "True" if absent == "False" else "..."
        state.lacks[key] = bool(choices.choose(choices.here(), present, absent))
    return state.lacks[key]


def _spelt(value: object) -> str:
    is_plain = value is None or type(value) in (bool, int, float, str, list, dict, tuple)
    return repr(value) if is_plain else "its default"


def _decide(value: StandIn, *_: object) -> bool:
    return bool(_part(value, choices.here()))


def _has_literals() -> bool:
    """Whether the call that is under way passes only constants."""
    found = choices.project_frame()
    call = found[0].node if found else None
    given = (
        [*call.args, *(it.value for it in call.keywords)] if isinstance(call, ast.Call) else [None]
    )
    return all(isinstance(each, ast.Constant) for each in given)


def optional(value: Any) -> object:
    """What a function returns that is declared to return None at times."""
    is_absent = is_stand_in(value) and choices.choose(state_of(value).name, "...", "None")
    return None if is_absent else value


def _is_definition(value: object) -> bool:
    return type(value) in (FunctionType, classmethod, staticmethod) or issubclass(type(value), type)


def _base_class(base: StandIn) -> type:
    def member(_: object, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return _member(base, name)

    def start(made: object, *given: object, **fields: object) -> None:
        # The real constructor might have refused these, or given the declared fields their values.
        is_guess = given or fields or _declares_fields(type(made))
        (choices.guess if is_guess else choices.touch)(state_of(base).reason)
        vars(made).update(fields)

    members: dict[str, object] = {"__init__": start, "__getattr__": member}
    members["__init_subclass__"] = classmethod(lambda *_, **__: None)
    return _Absent("Absent", (), {**members, "__provekit_member__": staticmethod(member)})


def _declares_fields(cls: type) -> bool:
    members = (type(it) for each in cls.__mro__ for it in vars(each).values())
    return any(it.__name__.endswith(("Field", "Column", "Key", "FieldInfo")) for it in members)


class _Absent(ABCMeta):
    def __getattr__(cls, name: str) -> object:
        return cls.__provekit_member__(cls, name)  # type: ignore[operator]


def _derived(value: StandIn, *_: object) -> StandIn:
    return _part(value, choices.here())


def _constant(result: object) -> Callable[[StandIn], object]:
    def convert(value: StandIn) -> object:
        choices.guess(state_of(value).reason)
        return result

    return convert


for _name in _OPERATORS.split():
    setattr(StandIn, f"__{_name}__", _derived)
    setattr(StandIn, f"__r{_name}__", _derived)
for _name in ("neg", "pos", "abs", "invert", "round", "eq", "ne", "lt", "le", "gt", "ge"):
    setattr(StandIn, f"__{_name}__", _derived)
for _name, _result in (("int", 1), ("index", 1), ("float", 1.0), ("fspath", "a"), ("bytes", b"a")):
    setattr(StandIn, f"__{_name}__", _constant(_result))
