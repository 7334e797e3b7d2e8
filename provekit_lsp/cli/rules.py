"""`provekit rules`."""

import sys
from typing import Annotated

import typer

from provekit_lsp.cli.terminal import columns
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import suggestion
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.rules import catalogue
from provekit_lsp.rules.manual import manual_page


def _complete(incomplete: str) -> list[str]:
    return [rule.value for rule in Rule if rule.startswith(incomplete)]


def rules(
    name: Annotated[
        str | None,
        typer.Argument(metavar="RULE", help="The rule to describe.", autocompletion=_complete),
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown, with every rule's examples.")
    ] = False,
) -> None:
    """List the rules, or describe one with a failing and a fixed example.

    Examples:
        provekit rules
        provekit rules falsy-default
    """
    if name is not None:
        _describe(name, plain=markdown or not sys.stdout.isatty())
    elif markdown:
        print(manual_page(), end="")
    else:
        print("\n".join(columns((entry.rule, entry.summary) for entry in catalogue.entries())))
        print("\n`provekit rules RULE` has examples. `provekit principles` lists further checks.")


def _describe(name: str, *, plain: bool) -> None:
    entry = catalogue.find(name)
    if entry is None:
        raise AnalysisError(f"`{name}` is not a rule. {suggestion(name, _complete(''))}")
    if plain:
        print(entry.markdown, end="")
        return
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(entry.markdown, code_theme="ansi_dark"))
