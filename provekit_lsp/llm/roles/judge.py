"""The judge: a second opinion on results, which can only add a note and lower confidence."""

from dataclasses import dataclass

from provekit_lsp.llm.client import ModelClient
from provekit_lsp.llm.replies import Reply
from provekit_lsp.llm.roles.briefs import CheckText, FunctionText
from provekit_lsp.llm.settings import Role


@dataclass(frozen=True, slots=True)
class JudgeBrief:
    function: FunctionText
    checks: tuple[CheckText, ...]
    sample_runs: tuple[str, ...]


class Opinion(Reply):
    id: int
    note: str
    justified: bool
    agrees: bool


class Opinions(Reply):
    opinions: list[Opinion]


def judge_checks(client: ModelClient, brief: JudgeBrief) -> dict[int, Opinion]:
    """Opinions by check id. One on a check that was not asked about is dropped."""
    asked = {check.id for check in brief.checks}
    opinions = client.ask(Role.JUDGE, brief, Opinions).opinions
    return {opinion.id: opinion for opinion in opinions if opinion.id in asked}
