"""Verifying traces: a result holds for as long as the questions it asked get the same answers.

Nothing has to declare what it depends on, so nothing can forget to.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeAlias, TypeVar, cast

from provekit_lsp.ir.code import Claim
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.program import Binding, Class, Unit, Use
from provekit_lsp.ir.proofs import Summary
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Type
from provekit_lsp.languages.frontend.protocol import FileOutline

_PRIVATE = re.compile(r"(^|\.)_(?!\w+__$)\w+$")
T_co = TypeVar("T_co", covariant=True)

Question: TypeAlias = tuple[Any, ...]
"""A method's name, then its arguments."""

Trace: TypeAlias = tuple[tuple[Question, str], ...]


@dataclass(frozen=True)
class Traced(Generic[T_co]):
    """`stamp` hashes the key and the trace, and so everything that `value` was made from."""

    value: T_co
    trace: Trace
    stamp: str
    seconds: float

    @property
    def repeatable(self) -> bool:
        """A value that a wall clock cut short says so, and is never kept."""
        return bool(getattr(self.value, "cacheable", True))


class Answers(Protocol):
    def answer(self, question: Question) -> tuple[Any, str]:
        """The answer, and its `digest_of`."""


def digest_of(answer: object) -> str:
    """Positions are left out, so that code which only moves gives the same answers."""
    if isinstance(answer, Unit):
        return digest(answer.digest, answer.owner, answer.problems, answer.broken)
    if isinstance(answer, FileOutline):
        # What is asked of an outline is which classes there are, and whether a unit is public.
        owners = {unit.ref.name.rpartition(".")[0] for unit in answer.units}
        hidden = (it.ref for it in answer.units if not it.public)
        return digest(sorted(owners), [it for it in hidden if not _PRIVATE.search(it.name)])
    if isinstance(answer, Class):
        return digest(replace(answer, methods={}))
    return digest(answer)


def holds(trace: Trace, answers: Answers) -> bool:
    """Asks in the first order, so no question is put that only made sense after an old answer."""
    return all(answers.answer(question)[1] == was for question, was in trace)


class _Methods(Mapping[str, Ref]):
    """Each name is a question of its own, so a new method disturbs only who asked for it."""

    def __init__(self, tracer: "Tracer", cls: Ref) -> None:
        self._tracer, self._cls = tracer, cls

    def __getitem__(self, name: str) -> Ref:
        if (found := self._tracer.ask("method", self._cls, name)) is None:
            raise KeyError(name)
        return cast(Ref, found)

    def __iter__(self) -> Iterator[str]:
        return iter(cast("tuple[str, ...]", self._tracer.ask("method_names", self._cls)))

    def __len__(self) -> int:
        return len(self._tracer.ask("method_names", self._cls))


class Tracer:
    """A `Project` and a `Derived` that notes every question put to it."""

    def __init__(self, answers: Answers) -> None:
        self._answer: Callable[[Question], tuple[Any, str]] = answers.answer
        self._asked: dict[Question, str] = {}
        self._classes: dict[Ref, Class | None] = {}

    @property
    def trace(self) -> Trace:
        return tuple(self._asked.items())

    def ask(self, *question: object) -> Any:
        answer, self._asked[question] = self._answer(question)
        return answer

    def unit(self, ref: Ref) -> Unit | None:
        return cast("Unit | None", self.ask("unit", ref))

    def class_(self, ref: Ref) -> Class | None:
        if ref not in self._classes:
            found = self.ask("class_", ref)
            self._classes[ref] = found and replace(found, methods=_Methods(self, ref))
        return self._classes[ref]

    def binding(self, path: str, name: str) -> Binding:
        return cast("Binding", self.ask("binding", path, name))

    def export(self, path: str, name: str) -> Binding:
        return cast("Binding", self.ask("export", path, name))

    def overrides(self, cls: Ref, name: str) -> tuple[Ref, ...] | None:
        return cast("tuple[Ref, ...] | None", self.ask("overrides", cls, name))

    def accessors(self, name: str, below: Ref | None) -> tuple[Ref, ...]:
        return cast("tuple[Ref, ...]", self.ask("accessors", name, below))

    def claim(self, ref: Ref, text: str) -> Claim | None:
        return cast("Claim | None", self.ask("claim", ref, text))

    def outline(self, path: str) -> FileOutline:
        return cast(FileOutline, self.ask("outline", path))

    def imports(self, path: str) -> tuple[str, ...]:
        return cast("tuple[str, ...]", self.ask("imports", path))

    def declared(self, use: Use) -> Type | None:
        return cast("Type | None", self.ask("declared", use))

    def is_never_stored(self, cls: Ref, name: str) -> bool:
        return bool(self.ask("is_never_stored", cls, name))

    def model_named(self, name: str) -> Ref | None:
        return cast("Ref | None", self.ask("model_named", name))

    def summary(self, ref: Ref) -> Summary:
        return cast(Summary, self.ask("summary", ref))

    def invariants(self, cls: Ref) -> tuple[str, ...]:
        return cast("tuple[str, ...]", self.ask("invariants", cls))
