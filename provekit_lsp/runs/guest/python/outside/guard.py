"""Every call from the project into a library. One that needs the outside gives a stand-in."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from functools import partial
from types import BuiltinFunctionType, CoroutineType, FunctionType, MethodType
from typing import Any

from ..sites import site_at
from ..world import World
from . import choices
from .stand_ins import Rows, StandIn, is_stand_in, state_of

Model = Callable[..., Any]
"""Takes the real function and then its arguments, with a method's receiver first."""

_PURE = frozenset(
    (
        *("builtins", "abc", "collections", "_collections", "contextlib", "dataclasses", "enum"),
        *("functools", "_functools", "importlib", "inspect", "itertools", "operator", "_operator"),
        *("sys", "typing", "_typing", "warnings", "_warnings", "_provekit_guest"),
    )
)
"""These reach nothing, and some of them look at their caller's frame."""

_NOT_SET_UP = frozenset(
    (
        *("ImproperlyConfigured", "AppRegistryNotReady", "NoReverseMatch", "TemplateDoesNotExist"),
        *("OperationalError", "NotSupportedError", "BuildError", "UnboundExecutionError"),
    )
)
"""How frameworks say that the application around the code is missing."""

_DEEPEST = 4


class Guard:
    """`models` go by a function's package and name. `own` names the project's modules."""

    def __init__(self, world: World) -> None:
        self.models: dict[tuple[str, str], Model] = {}
        self.own: set[str] = set()
        self._world = world

    def via(self, function: Any) -> Any:
        """What instrumented code calls in the place of a function."""
        kind = type(function)
        is_named = kind in (FunctionType, MethodType, BuiltinFunctionType) or type in kind.__mro__
        module = getattr(function if is_named else kind, "__module__", None)
        if type(module) is not str or module in self.own or not choices.current.allowed:
            return function
        package = module.partition(".")[0]
        model = self.models.get((package, getattr(function, "__name__", "") if is_named else ""))
        if model and kind is MethodType:
            return partial(self._call, partial(model, function.__func__, function.__self__), "")
        if model:
            return partial(self._call, partial(model, function), "")
        return function if package in _PURE else partial(self._call, function, package)

    def _call(self, function: Any, package: str, /, *given: Any, **named: Any) -> Any:
        held = next(filter(is_stand_in, (*given, *named.values())), None)
        if held is not None and package:
            return self._in_place_of(function, state_of(held).reason)
        before, self._world.blocked = self._world.blocked, ""
        try:
            result = function(*given, **named)
        except Exception as error:
            if not (reason := self._excuse(error, [given, named])):
                raise
            result = self._in_place_of(function, reason)
        finally:
            self._world.blocked = before
        return self._awaited(result, choices.here()) if type(result) is CoroutineType else result

    async def _awaited(self, pending: Coroutine[Any, Any, Any], name: str) -> Any:
        before = self._world.blocked
        try:
            return await pending
        except Exception as error:
            if not (reason := self._excuse(error, [])):
                raise
            choices.touch(reason)
            return StandIn(name, reason)
        finally:
            self._world.blocked = before

    def _excuse(self, error: Exception, arguments: object) -> str:
        """Why a library's exception says nothing about the project, if it does not."""
        if _passed_through_project(error):
            return ""
        if self._world.blocked:
            return f"it tried to {self._world.blocked}"
        if isinstance(error, ImportError):
            return f"it needs `{error.name}`, which is not installed"
        if isinstance(error, OSError):
            return "it tried to read a file"
        if "can't start new thread" in str(error):
            return "it tried to start a thread"
        if any(each.__name__ in _NOT_SET_UP for each in type(error).__mro__):
            return "it needs the running application"
        if choices.current.loading and not choices.is_trying():
            # One field or setting that the installed version refuses costs only itself.
            return f"a definition could not be loaded ({type(error).__name__}: {error})"
        is_caused = "StandIn" in str(error) or _holds_stand_in(arguments, 0)
        return (choices.current.touched or "it needs the outside") if is_caused else ""

    def _in_place_of(self, function: Any, reason: str) -> StandIn:
        choices.touch(reason)
        receiver = type(getattr(function, "__self__", None))
        is_query = receiver.__name__.endswith(("QuerySet", "Manager"))
        is_narrowing = getattr(function, "__name__", "") in ("filter", "exclude")
        return (Rows if is_query and is_narrowing else StandIn)(choices.here(), reason)


def _passed_through_project(error: BaseException) -> bool:
    entry = error.__traceback__
    while entry and not site_at(entry.tb_frame, entry.tb_lineno):
        entry = entry.tb_next
    return entry is not None


def _holds_stand_in(value: Any, depth: int) -> bool:
    if is_stand_in(value) or depth > _DEEPEST:
        return is_stand_in(value)
    items = value.values() if type(value) is dict else value if type(value) in (list, tuple) else ()
    return any(_holds_stand_in(each, depth + 1) for each in items)
