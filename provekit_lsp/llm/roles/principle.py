"""Generalises a confirmed finding into a principle, which is kept only if it validates."""

from dataclasses import dataclass

from provekit_lsp.llm.client import ModelClient
from provekit_lsp.llm.replies import Reply
from provekit_lsp.llm.roles.briefs import CheckText, FunctionText
from provekit_lsp.llm.settings import Role


@dataclass(frozen=True, slots=True)
class PrincipleBrief:
    """`tree` is the failing operation's syntax tree, and `taken` the ids that are not free."""

    function: FunctionText
    finding: CheckText
    tree: str
    taken: tuple[str, ...]


class Draft(Reply):
    general: bool
    id: str
    message: str
    query: str
    claim: str
    before: str
    after: str


def draft_principle(client: ModelClient, brief: PrincipleBrief) -> Draft | None:
    draft = client.ask(Role.PRINCIPLE, brief, Draft)
    return draft if draft.general else None
