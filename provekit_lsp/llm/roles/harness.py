"""Harness synthesis, and the judge's audit of a harness before it runs."""

from dataclasses import dataclass

from provekit_lsp.llm.client import ModelClient
from provekit_lsp.llm.replies import Reply
from provekit_lsp.llm.roles.briefs import CheckText, FunctionText
from provekit_lsp.llm.settings import Role


@dataclass(frozen=True, slots=True)
class HarnessBrief:
    """`obstacle` says why the runner could not make a call by itself."""

    function: FunctionText
    check: CheckText
    obstacle: str
    project_tests: tuple[str, ...]
    lessons: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class AuditBrief:
    function: FunctionText
    check: CheckText
    harness: str


class Harness(Reply):
    note: str
    testable: bool
    code: str


class Audit(Reply):
    note: str
    rigged: bool


def write_harness(client: ModelClient, brief: HarnessBrief) -> Harness:
    return client.ask(Role.HARNESS, brief, Harness)


def audit_harness(client: ModelClient, brief: AuditBrief) -> Audit:
    return client.ask(Role.AUDIT, brief, Audit)
