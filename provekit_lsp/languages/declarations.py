"""What installed packages and standard libraries declare."""

from typing import Protocol, cast

from provekit_lsp.environment.conditions import RunConditions
from provekit_lsp.ir.program import Use
from provekit_lsp.ir.types import Type
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import Language


class Declarations(Protocol):
    def type_of(self, use: Use, project: Project, installed: RunConditions) -> Type | None:
        """`ANY` where nothing is declared, and None where it is sure to fail.

        That is so if no overload takes the arguments, or a standard module lacks the member.
        """


def declarations_of(language: Language) -> Declarations:
    return cast(Declarations, language.part("frontend.declarations"))
