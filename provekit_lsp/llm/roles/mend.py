"""Proposes edits for a finding. Each is tried like any other repair before it is offered."""

from dataclasses import dataclass

from provekit_lsp.llm.client import ModelClient
from provekit_lsp.llm.replies import Reply
from provekit_lsp.llm.roles.briefs import CheckText, FunctionText
from provekit_lsp.llm.settings import Role

_MOST_REPAIRS = 3


@dataclass(frozen=True, slots=True)
class MendBrief:
    function: FunctionText
    check: CheckText


class Replacement(Reply):
    old: str
    new: str


class Replacements(Reply):
    repairs: list[Replacement]


def propose_repairs(client: ModelClient, brief: MendBrief) -> list[tuple[str, str]]:
    """Pairs of text in the function and its replacement, the best first."""
    reply = client.ask(Role.MEND, brief, Replacements)
    return [(each.old, each.new) for each in reply.repairs[:_MOST_REPAIRS]]
