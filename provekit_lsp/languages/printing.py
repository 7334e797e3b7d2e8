"""Witnesses as source text, and the example calls that a project's documentation holds."""

from typing import Protocol, cast

from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir.program import Program
from provekit_lsp.ir.runs import BrokenExample, Runner
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Value, Witness
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import Language


class Printer(Protocol):
    def witness(self, program: Program, witness: Witness, path: str = "") -> str:
        """One line that makes the call when it is appended to the function's module, or `path`.

        It imports what is not in scope there, awaits an async function and drains a generator.
        """

    def value(self, program: Program, path: str, value: Value) -> str:
        """One value as a person would write it in the file `path`, for messages."""

    def examples(self, project: Project, sources: Sources, ref: Ref) -> tuple[Witness, ...]:
        """The calls of a function, with literal arguments, that its documentation shows."""

    def broken_examples(
        self, source: bytes, path: str, runner: Runner
    ) -> tuple[BrokenExample, ...]:
        """Run the examples in the documentation of the function with this source."""


def printer_of(language: Language) -> Printer:
    return cast(Printer, language.part("printing"))
