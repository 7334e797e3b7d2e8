"""A real failure, with all that triage may look at."""

from dataclasses import dataclass

from provekit_lsp.ir.conventions import Conventions
from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.proofs import CheckId
from provekit_lsp.ir.values import Witness
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.triage.flow import Flow


@dataclass(frozen=True)
class Case:
    """`exceptions` names the class that it raises, and its bases. `outline` is the entry's."""

    program: Project
    conventions: Conventions
    check: CheckId
    flow: Flow
    witness: Witness
    exceptions: tuple[str, ...]
    outline: Outline

    @property
    def name(self) -> str:
        return self.flow.entry.function.name.rpartition(".")[2]
