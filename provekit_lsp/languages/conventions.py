"""How to reach a language's conventions."""

from typing import cast

from provekit_lsp.ir.conventions import Conventions
from provekit_lsp.languages.language import Language


def conventions_of(language: Language) -> Conventions:
    return cast(Conventions, language.part("conventions"))
