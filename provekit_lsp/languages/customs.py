"""How to reach a language's customs."""

from typing import cast

from provekit_lsp.ir.customs import Customs
from provekit_lsp.languages.language import Language


def customs_of(language: Language) -> Customs:
    return cast(Customs, language.part("customs"))
