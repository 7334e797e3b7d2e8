"""The judge's opinion on whether a change does what its function says of itself."""

from dataclasses import dataclass

from provekit_lsp.llm.client import ModelClient
from provekit_lsp.llm.replies import Reply
from provekit_lsp.llm.roles.briefs import FunctionText
from provekit_lsp.llm.settings import Role


@dataclass(frozen=True, slots=True)
class IntentBrief:
    function: FunctionText
    signals: tuple[str, ...]
    witness: str
    before: str
    after: str


class IntentOpinion(Reply):
    matches: bool | None
    note: str


def judge_change(client: ModelClient, brief: IntentBrief) -> IntentOpinion:
    return client.ask(Role.INTENT, brief, IntentOpinion)
