"""Refinement: whether a witness that rests on an unknown call can really happen."""

from dataclasses import dataclass
from typing import Literal

from provekit_lsp.llm.client import ModelClient
from provekit_lsp.llm.replies import Reply
from provekit_lsp.llm.roles.briefs import CheckText, FunctionText
from provekit_lsp.llm.settings import Role


@dataclass(frozen=True, slots=True)
class RefineBrief:
    """`rejected` tells of earlier proposals for this check, and why each was turned down."""

    function: FunctionText
    check: CheckText
    unknown_calls: tuple[str, ...]
    rejected: tuple[str, ...]


class Refinement(Reply):
    note: str
    answer: Literal["reachable", "assume", "unsure"]
    callee: str
    assumption: str


def refine_witness(client: ModelClient, brief: RefineBrief) -> Refinement:
    return client.ask(Role.REFINE, brief, Refinement)
