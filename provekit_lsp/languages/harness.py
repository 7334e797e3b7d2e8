"""What is needed to audit a model's test, and to watch its assumption during a run."""

from dataclasses import dataclass
from typing import cast

from provekit_lsp.languages.language import Language


@dataclass(frozen=True, slots=True)
class HarnessSyntax:
    """`query` captures each name that is `@used` or `@bound`, each `@assertion`, and `@forbidden`.

    It adds `@constant` for an assertion that cannot depend on anything.

    `watcher` defines the function `{name}`, which takes a dummy and a value. It gives the value
    back if `{condition}` holds of it, and otherwise raises an error whose message is its own name.
    """

    query: str
    watcher: str


def harness_syntax_of(language: Language) -> HarnessSyntax:
    return cast(HarnessSyntax, language.part("harness"))
