"""The source edits that a language can write. `features.fixes` decides which are offered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol, cast

from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Edit, Ref, Span
from provekit_lsp.ir.values import Witness
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import Language


class FixKind(StrEnum):
    MEND = "mend"
    """A small edit that gives the failing inputs a result of the code's own making."""
    GUARD = "mend-guard"
    """A guard of the code's own, moved above its use or with its comparison put right."""
    PROPOSED = "proposed"
    """A model's."""
    AWAIT = "await"
    ABSENCE_TEST = "absence-test"
    """`||` to `??`, or `or` to a test for None."""
    SEED = "seed"
    """A value for the empty case, at the operation, so that the function goes on."""
    WIDEN = "widen-guard"
    """The answer that a guard gives to a like input, for the failing one too."""
    FRAMEWORK = "framework"
    """What is missing, answered in the framework's own way: a 404, or a loading state."""
    RETURN = "guard-return"
    HANDLE = "handle-missing"
    RAISE = "guard-raise"
    PRECONDITION = "precondition"
    PIN = "pin"
    TEST = "test"
    IGNORE = "ignore"


MENDING = (FixKind.MEND, FixKind.GUARD, FixKind.AWAIT)
"""The repairs whose results are the code's own, and so need no choice from a person."""


@dataclass(frozen=True, slots=True)
class Subject:
    """A function, in the view of the project that edits are made for. `text` is its file's."""

    project: Project
    sources: Sources
    ref: Ref
    text: bytes


@dataclass(frozen=True, slots=True)
class Failure:
    """A finding of the subject.

    `span` is the marked operation in the subject's file, and may lie in a helper. `requires` is a
    condition on the subject's parameters that rules the failure out, or is empty. `claim` is the
    text of the broken contract, if there is one.
    """

    rule: Rule
    span: Span
    requires: str = ""
    claim: str = ""


@dataclass(frozen=True, slots=True)
class Repair:
    """Edits to the subject's file that may clear a finding. They must not overlap."""

    kind: FixKind
    title: str
    edits: tuple[Edit, ...]


@dataclass(frozen=True, slots=True)
class TestCase:
    """A call to make into a test. `name` is a few words, such as "division by zero".

    With `expected`, an expression, the result must equal it. Each of `claims` must hold of the
    call, in the notation of a postcondition. With neither, the call must not crash. A `refusable`
    call also passes if the function rejects it as a guard or a precondition would. `crash` is the
    class of the exception that the call ends in now, if any.
    """

    __test__ = False

    witness: Witness
    name: str
    expected: str = ""
    claims: tuple[str, ...] = ()
    refusable: bool = True
    crash: str = ""


@dataclass(frozen=True, slots=True)
class TestFile:
    """Edits to the file `path`, which is to be made if the sources have no such file.

    `opening` is the text with which the first new test starts. With `repeats`, the file already has
    a test like each of them.
    """

    __test__ = False

    path: str
    framework: str
    edits: tuple[Edit, ...]
    opening: str
    repeats: bool


@dataclass(frozen=True, slots=True)
class Rehearsal:
    """A witness with a test's mocks: code for the end of its module, and a script to run there."""

    appended: str
    script: str


class Editing(Protocol):
    result_is_present: str
    """The postcondition that the result is not None, null or undefined."""

    def repairs(self, subject: Subject, failure: Failure) -> Iterator[Repair]:
        """Untried guesses, the best of each kind first. The first that works is offered."""

    def contract(
        self, subject: Subject, requires: Sequence[str], ensures: Sequence[str]
    ) -> tuple[Edit, ...]:
        """State conditions in the function's documentation. Those it already has are left out."""

    def ignore(self, subject: Subject, span: Span, rule: str, reason: str) -> tuple[Edit, ...]:
        """Silence a rule at an operation. Empty if no comment can stand there."""

    def tests(self, subject: Subject, cases: Sequence[TestCase]) -> TestFile | None:
        """Add tests in the project's framework. None if a test could not reach the function."""

    def rehearsal(self, subject: Subject, witness: Witness) -> Rehearsal:
        """For a witness that was `given` something, which its test has to mock."""


def editing_of(language: Language) -> Editing:
    return cast(Editing, language.part("editing"))
