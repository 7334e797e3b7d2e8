"""Derivation: claims from a function's intent, and one repair of a claim that was unusable."""

from dataclasses import dataclass

from provekit_lsp.llm.client import ModelClient
from provekit_lsp.llm.replies import Reply
from provekit_lsp.llm.roles.briefs import FunctionText
from provekit_lsp.llm.settings import Role

MOST_CLAIMS = 4


@dataclass(frozen=True, slots=True)
class DeriveBrief:
    function: FunctionText
    signals: tuple[str, ...]
    known: tuple[str, ...]
    callees: tuple[str, ...]
    lessons: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class RepairBrief:
    function: FunctionText
    expression: str
    reason: str
    problem: str


class Proposal(Reply):
    expression: str
    reason: str
    lines: list[int]
    names: list[str]


class Proposals(Reply):
    claims: list[Proposal]


class Repair(Reply):
    expression: str


def derive_claims(client: ModelClient, brief: DeriveBrief) -> list[Proposal]:
    return client.ask(Role.DERIVE, brief, Proposals).claims[:MOST_CLAIMS]


def repair_claim(client: ModelClient, brief: RepairBrief) -> str:
    """The claim in other words, or an empty string if the model withdraws it."""
    return client.ask(Role.REPAIR, brief, Repair).expression.strip()
