"""The functions that could not be run, by cause. Only the solver has spoken about these."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from provekit_lsp.results.reports import FileReport

_CAUSES = (
    (r"cannot be confined, as (.+)", r"they cannot be confined, as \1", "Run `provekit doctor`."),
    (r"the runner failed|could not be started", "the sandbox failed", "Run `provekit doctor`."),
    (
        r"needs (`.+`), which is not installed",
        r"\1 is not installed",
        "Install it in the project's .venv or node_modules, or activate its environment.",
    ),
    (r"needs (`.+`), which the runner lacks", r"nothing in the project defines \1", ""),
    (
        r"no input was found|needs a value for",
        "no input was found that they accept",
        "Give their parameters types, or record real calls with `provekit observe`.",
    ),
    (
        r"tried to (.+)",
        r"they \1",
        "Pass the data in, or move the computation into a function of its own.",
    ),
    (
        r"does not compile",
        "their file is for a newer Python",
        "Make the project's .venv with that Python.",
    ),
    (
        r"could not be (defined|loaded)|does not define",
        "something that they use could not be loaded",
        "`provekit explain` gives the error.",
    ),
)


@dataclass(frozen=True)
class NotRun:
    reason: str
    functions: int
    remedy: str


def not_run(reports: Iterable[FileReport]) -> list[NotRun]:
    """The commonest cause comes first."""
    obstacles = (each.not_run for report in reports for each in report.functions if each.not_run)
    counts = Counter(map(_cause, obstacles))
    return [NotRun(reason, count, remedy) for (reason, remedy), count in counts.most_common()]


def sentence(causes: list[NotRun]) -> str:
    if not causes:
        return ""
    first, total = causes[0], sum(each.functions for each in causes)
    subject = f"{total:,} function{'s' * (total != 1)} did not run"
    because = "because" if len(causes) == 1 else f"{first.functions:,} of them because"
    return f"{subject}, {because} {first.reason}. {first.remedy}".rstrip()


def _cause(obstacle: str) -> tuple[str, str]:
    for pattern, reason, remedy in _CAUSES:
        if found := re.search(pattern, obstacle):
            return found.expand(reason), remedy
    return obstacle, ""
