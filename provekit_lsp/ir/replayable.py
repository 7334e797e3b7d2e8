"""What a language gives to a runner: its files as an engine runs them, and their stated claims."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

from provekit_lsp.ir.code import Role
from provekit_lsp.ir.runs import Place
from provekit_lsp.ir.source import Ref

Engine: TypeAlias = Literal["python", "javascript"]


@dataclass(frozen=True, slots=True)
class Entry:
    """How to call a unit or a class. `place` is its name's.

    `public` says that its class's invariants must hold after it, and `must_return` that its
    declared type rules out None, null and undefined.
    """

    ref: Ref
    place: Place
    role: Role
    owner: Ref | None = None
    public: bool = True
    must_return: bool = False


class Replayable(Protocol):
    """One view of a project. Equal fingerprints of a question mean equal answers to it."""

    @property
    def engine(self) -> Engine: ...

    def answer(self, question: str) -> Mapping[str, object] | None:
        """What the engine asks when it loads code, as JSON. Most questions are paths."""

    def fingerprint(self, question: str) -> object: ...

    def files(self, question: str) -> tuple[str, ...]:
        """The paths that an answer depends on."""

    def script(self, text: str) -> object:
        """Statements from outside the project as the engine runs them, as JSON."""

    def entry(self, ref: Ref) -> Entry | None: ...

    def member(self, cls: Ref, name: str) -> Place | None:
        """Where a class defines a method or accessor, with a setter as "name="."""

    def invariants(self, cls: Ref) -> tuple[tuple[str, str], ...]:
        """Each stated invariant's text, after the path of the file whose names it may use."""
