"""Runs `provekit check` and reads its SARIF. A run that does not finish is never a clean one."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

_WIDEST_RANGE = 5
_KINDS = ("fail", "pass", "review", "open")


class BenchmarkError(Exception):
    """The measurement could not be made."""


@dataclass(frozen=True)
class Check:
    """`lines` are those that it marks, and `related` the first lines of its related locations.

    `cause` names the evidence of an alarm without a witness, or the rule that silenced a failure.
    """

    path: str
    lines: range
    related: tuple[tuple[str, int], ...]
    rule: str
    is_alarm: bool
    is_proven: bool = False
    is_reproduced: bool = False
    witness: str = ""
    steps: int | None = None
    cause: str = ""

    def marks(self, path: str, lines: Iterable[int]) -> bool:
        return self.path == path and any(line in self.lines for line in lines)

    def leads_to(self, path: str, lines: Iterable[int]) -> bool:
        return any(self.marks(path, [line]) or (path, line) in self.related for line in lines)

    def is_about(self, rule: str) -> bool:
        """A read past the end raises in Python, and in JavaScript fails where it is used."""
        alike = {"empty-sequence", "index-out-of-range"}
        if not self.path.endswith(".py"):
            alike.add("null-dereference")
        return self.rule == rule or {self.rule, rule} <= alike


def all_proven(checks: Iterable[Check], rule: str) -> bool:
    verdicts = {check.is_proven for check in checks if check.is_about(rule)}
    return verdicts == {True}


def run_check(folder: Path, target: str, seconds: float) -> list[Check]:
    """The environment variable PROVEKIT replaces the command."""
    program = shlex.split(os.environ.get("PROVEKIT", "")) or [
        str(Path(sys.executable).with_name("provekit"))
    ]
    command = [*program, "check", "--all", "--no-cache", "--format", "sarif", target]
    environment = os.environ | {"PROVEKIT_MODEL": ""}
    try:
        ended = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise BenchmarkError(f"no report within {seconds:g} s") from None
    except OSError as error:
        raise BenchmarkError(f"could not start {program[0]}: {error.strerror}") from None
    if ended.returncode not in (0, 1):
        raise BenchmarkError(f"exit code {ended.returncode}: {ended.stderr.strip()[-300:]}")
    checks = read_report(ended.stdout)
    if any(check.is_alarm for check in checks) != bool(ended.returncode):
        raise BenchmarkError(f"exit code {ended.returncode} does not fit the report")
    return checks


def read_report(text: str) -> list[Check]:
    try:
        (run,) = json.loads(text)["runs"]
        for invocation in run.get("invocations", ()):
            for notice in invocation.get("toolExecutionNotifications", ()):
                if notice.get("level") == "error":
                    raise BenchmarkError(f"the check failed: {notice['message']['text']}")
        return [_check(result) for result in run["results"]]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise BenchmarkError(f"malformed report: {error!r}") from None


def _check(result: dict[str, Any]) -> Check:
    if result["kind"] not in _KINDS:
        raise ValueError(f"unknown kind {result['kind']!r}")
    path, first, last = _place(result["locations"][0])
    properties = result["properties"]
    return Check(
        path=path,
        lines=range(first, min(last + 1, first + _WIDEST_RANGE)),
        related=tuple(_place(each)[:2] for each in result.get("relatedLocations", ())),
        rule=result["ruleId"],
        is_alarm=result["kind"] == "fail" and result["level"] in ("error", "warning"),
        is_proven=properties["verdict"] == "proven",
        is_reproduced=properties.get("replay") == "reproduced",
        witness=properties.get("witness", ""),
        steps=properties.get("steps"),
        cause=properties.get("evidence") or properties.get("triage", ""),
    )


def _place(location: dict[str, Any]) -> tuple[str, int, int]:
    physical = location["physicalLocation"]
    first = physical["region"]["startLine"]
    return (
        unquote(physical["artifactLocation"]["uri"]),
        first,
        physical["region"].get("endLine", first),
    )
