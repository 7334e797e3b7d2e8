"""Build a witness's values and make its call."""

from __future__ import annotations

import inspect
from collections import OrderedDict, defaultdict, deque
from collections.abc import AsyncIterator, Callable, Iterator
from itertools import islice
from types import SimpleNamespace
from typing import Any

from ..link import Json
from . import contracts, probes
from .halts import Stop
from .loader import Loader
from .outside import choices
from .outside.frameworks import injected
from .outside.stand_ins import is_stand_in, state_of

MOST_ITEMS = 200
"""How much of a generator is drained."""

_COLLECTIONS: dict[str, Callable[[list[Any]], object]] = {
    "list": list,
    "tuple": tuple,
    "set": set,
    "deque": deque,
    "iterator": iter,
}

_MAPPINGS: dict[str, Callable[[dict[Any, Any]], object]] = {
    "dict": dict,
    "object": lambda entries: SimpleNamespace(**entries),
    "ordered": OrderedDict,
    "of int": lambda entries: defaultdict(int, entries),
    "of list": lambda entries: defaultdict(list, entries),
    "of set": lambda entries: defaultdict(set, entries),
}


class Call:
    """One run of a witness. After an exception, `stage` and `step` say how far it had got."""

    def __init__(self, loader: Loader, job: Json) -> None:
        self.stage = "entry"
        self.step: int | None = None
        self.inputs: list[object] = []
        self._loader = loader
        self._job = job
        self._shared: dict[str, object] = {}

    def make(self) -> object:
        entry = self._job["entry"]
        role = entry["role"]
        target = self._class(entry["owner"]) if role == "constructor" else self._definition(entry)
        self.stage = "receiver"
        receiver = self._receiver(self._job["receiver"])
        self.stage, self.step = "arguments", None
        positional, keywords = self._arguments(self._job["arguments"])
        later = [(name, *self._arguments(given)) for name, given in self._job["then"]]
        bound = self._bind(target, entry, receiver)
        for name, (default, of) in injected(bound, len(positional), keywords).items():
            keywords[name] = self._outside(name, of) if default is ... else default
        self.inputs = [*([] if receiver is None else [receiver]), *positional, *keywords.values()]
        self.stage = "call"
        probes.coverage = {~site for site in probes.coverage}
        result = self.finish(bound(*positional, **keywords))
        subject = result if role == "constructor" else receiver
        if subject is not None and entry["public"]:
            self._check(self._job["invariants"], subject, entry["place"])
        results = [
            self.finish((getattr(result, name) if name else result)(*given, **named))
            for name, given, named in later
        ]
        return results or result

    def finish(self, result: Any) -> Any:
        """Await a coroutine, and drain a generator."""
        if is_stand_in(result):
            choices.touch(state_of(result).reason)
            return result
        if inspect.iscoroutine(result) or isinstance(result, AsyncIterator):
            asyncio = self._loader.library("asyncio")
            result = asyncio.new_event_loop().run_until_complete(_awaited(result))
        if isinstance(result, Iterator) and not any(result is each for each in self.inputs):
            return list(islice(result, MOST_ITEMS))
        return result

    def _definition(self, entry: Json) -> Any:
        return self._loader.module(entry["path"]).definition(entry["name"], entry["place"][1])

    def _class(self, ref: Json) -> Any:
        path, name = ref
        found: Any = self._loader.module(path).object
        for part in name.split("."):
            found = getattr(found, part.partition("#")[0], None)
        if not issubclass(type(found), type):
            raise Stop("not-loaded", f"loading {path} does not define the class {name}")
        return found

    def _bind(self, target: Any, entry: Json, receiver: object) -> Callable[..., Any]:
        role = entry["role"]
        if type(target).__module__.startswith("click.") and target.callback:
            return target.callback  # type: ignore[no-any-return]
        if role in ("function", "constructor"):
            return target  # type: ignore[no-any-return]
        if role == "setter":
            return lambda value: target.__set__(receiver, value)
        owner = self._class(entry["owner"]) if receiver is None else type(receiver)
        if role == "getter":
            return lambda: target.__get__(receiver, owner)
        return target.__get__(receiver, owner) if hasattr(target, "__get__") else target  # type: ignore[no-any-return]

    def _receiver(self, value: Json) -> object:
        if isinstance(value, list) and value[0] == "shared" and value[1] not in self._shared:
            self._shared[value[1]] = self._receiver(value[2])
        if isinstance(value, list) and value[0] == "new":
            return self._construct(value[1], is_receiver=True)
        return self._value(value)

    def _construct(self, recipe: Json, *, is_receiver: bool = False) -> object:
        def prepare(number: int, arguments: Json) -> tuple[list[Any], dict[str, Any]]:
            stage, self.stage = self.stage, "arguments"
            prepared = self._arguments(arguments)
            self.stage, self.step = stage, number if is_receiver else self.step
            return prepared

        positional, keywords = prepare(0, recipe["arguments"])
        cls = self._class(recipe["class"])
        count = len(positional) + len(keywords)
        made = self._loader.frameworks.instance(cls, count) if choices.current.allowed else None
        made = cls(*positional, **keywords) if made is None else made
        self._check(recipe["invariants"], made, recipe["place"])
        for number, step in enumerate(recipe["steps"], 1):
            positional, keywords = prepare(number, step["arguments"])
            if step["access"] == "set":
                setattr(made, step["name"], *positional)
            elif step["access"] == "get":
                getattr(made, step["name"])
            else:
                self.finish(getattr(made, step["name"])(*positional, **keywords))
            self._check(recipe["invariants"], made, step["place"])
        return made

    def _check(self, invariants: Json, subject: object, place: Json) -> None:
        for path, text in invariants:
            contracts.check_invariant(text, self._loader.module(path).globals, subject, place)

    def _arguments(self, arguments: Json) -> tuple[list[Any], dict[str, Any]]:
        positional, keywords = arguments
        return [self._value(each) for each in positional], {k: self._value(v) for k, v in keywords}

    def _value(self, value: Json) -> Any:
        if not isinstance(value, list):
            return value
        tag, *parts = value
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag]([self._value(item) for item in parts[0]])
        if tag in _MAPPINGS:
            entries = {self._value(key): self._value(item) for key, item in parts[0]}
            return _MAPPINGS[tag](entries)
        if tag == "shared":
            if parts[0] not in self._shared:
                self._shared[parts[0]] = self._value(parts[1])
            return self._shared[parts[0]]
        if tag == "new":
            return self._construct(parts[0])
        if tag == "enum":
            return self._class(parts[0])[parts[1]]
        if tag == "callback":
            return _callback(self._value(parts[0]), parts[1])
        if tag == "source":
            return eval(parts[0], {}, _Libraries(self._loader))
        if tag == "outside":
            return self._outside(*parts)
        return _SCALARS[tag](*parts)

    def _outside(self, name: str, of: str) -> object:
        module = self._loader.module(self._job["entry"]["path"])
        if "." not in of and of in module.plan.imports:
            of = f"{module.plan.imports[of]}.{of}"
        code = module.source.text.decode(errors="replace")
        return self._loader.frameworks.value(name, of, module.packages, code, self._loader.library)


_SCALARS: dict[str, Callable[..., object]] = {
    "undefined": lambda: None,
    "float": float,
    "int": lambda digits: int(digits, 16),
    "bytes": bytes.fromhex,
}


def _callback(result: object, echoes: int | None) -> Callable[..., object]:
    def callback(*arguments: object, **_: object) -> object:
        return result if echoes is None or echoes >= len(arguments) else arguments[echoes]

    return callback


class _Libraries(dict):  # type: ignore[type-arg]
    """Lets an expression such as `datetime.date(2020, 1, 1)` name a library unimported."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def __missing__(self, name: str) -> object:
        if name in __builtins__:  # type: ignore[operator]
            raise KeyError(name)
        return self._loader.library(name)


async def _awaited(value: Any) -> object:
    if not isinstance(value, AsyncIterator):
        return await value
    items = []
    async for item in value:
        items.append(item)
        if len(items) == MOST_ITEMS:
            break
    return items
