"""Writes a program that makes an input for `falsify`.

The brief has no field for an expected output or a reference's source, so neither can be sent.
"""

from dataclasses import dataclass

from provekit_lsp.llm.client import ModelClient
from provekit_lsp.llm.replies import Reply
from provekit_lsp.llm.settings import Role


@dataclass(frozen=True, slots=True)
class Attempt:
    """An earlier try: its verdict, and a short summary of the input that it made."""

    verdict: str
    summary: str


@dataclass(frozen=True, slots=True)
class GeneratorBrief:
    """`source` is the target's, and None in black-box mode."""

    language: str
    function: str
    signature: str
    documentation: str
    constraints: tuple[str, ...]
    source: str | None
    attempts: tuple[Attempt, ...] = ()


class Generator(Reply):
    idea: str
    program: str


def write_generator(client: ModelClient, brief: GeneratorBrief) -> str:
    """Source that defines `generate()`, which returns the list of arguments. Run it confined."""
    return client.ask(Role.GENERATOR, brief, Generator).program
