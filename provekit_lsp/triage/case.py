"""A real failure, with all that triage may look at."""

import re
from dataclasses import dataclass

from provekit_lsp.ir.conventions import Conventions
from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.proofs import CheckId
from provekit_lsp.ir.source import is_handler
from provekit_lsp.ir.values import Witness
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.triage.flow import Flow

_ROUTE = re.compile(r"(?i)(^|\W)(get|post|put|patch|delete|route)\W*$")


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
    ending: str = ""
    """How its run ended, if there was one."""

    @property
    def name(self) -> str:
        return self.flow.entry.function.name.rpartition(".")[2]

    @property
    def comes_of_an_answer(self) -> bool:
        """Whether the witness needs an ordinary answer from outside, which no caller chooses."""
        return any(not each.usual for each in self.witness.given)

    @property
    def is_route(self) -> bool:
        """Whether a client chooses its arguments, and so can be relied on for nothing."""
        entry = self.flow.entry
        return is_handler(entry.ref) or bool(_ROUTE.search(entry.function.wrapped))
