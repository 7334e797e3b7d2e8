"""The values that the executor knows without the solver: functions, classes, modules and views."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from provekit_lsp.ir.code import Function
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.terms import Term
from provekit_lsp.verifier.execution.state.values import Case, Static, Value

if TYPE_CHECKING:
    from provekit_lsp.verifier.execution.state.frames import Frame


@dataclass(frozen=True, slots=True)
class ProjectFunction(Static):
    ref: Ref


@dataclass(frozen=True, slots=True)
class ProjectClass(Static):
    ref: Ref


@dataclass(frozen=True, slots=True)
class ProjectModule(Static):
    path: str


@dataclass(frozen=True, slots=True)
class External(Static):
    """A function, class or module from outside the project. It is never None or undefined."""

    name: str


@dataclass(frozen=True, slots=True, eq=False)
class OutsideMethod(Static):
    """A method of an object from outside the project, in the moment of its call."""

    name: str
    receiver: Case

    def holds(self) -> Iterable[Value]:
        return (self.receiver.value,)


@dataclass(frozen=True, slots=True)
class ModelHelper(Static):
    """A function that one library model calls in its own file."""

    ref: Ref


@dataclass(frozen=True, slots=True)
class Intrinsic(Static):
    name: str


@dataclass(frozen=True, slots=True, eq=False)
class Closure(Static):
    function: Function
    frame: Frame


@dataclass(frozen=True, slots=True, eq=False)
class Method(Static):
    """A method with its receiver: a unit of the project, or a library model's dotted name."""

    target: Ref | str
    receiver: Value

    def holds(self) -> Iterable[Value]:
        return (self.receiver,)


@dataclass(frozen=True, slots=True, eq=False)
class BaseView(Static):
    """A receiver, seen from after `owner` in its resolution order."""

    receiver: Value
    owner: Ref | None

    def holds(self) -> Iterable[Value]:
        return (self.receiver,)


@dataclass(frozen=True, slots=True)
class Pattern(Static):
    source: str
    flags: str


@dataclass(frozen=True, slots=True, eq=False)
class View(Static):
    """Items in order, read from the machine's state at the time of asking.

    A `one_shot` view is used up by iteration, so it is only understood where it is made.
    """

    size: Callable[[], Term]
    item: Callable[[Term], Value]
    sources: tuple[Value, ...] = ()
    one_shot: bool = True
    finite: bool = True
    contains: Callable[[Value], Term | None] | None = None

    def holds(self) -> Iterable[Value]:
        return self.sources
