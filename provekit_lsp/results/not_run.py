"""The functions that could not be run, by cause. Only the solver has spoken about these."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from provekit_lsp.results.reports import FileReport

_CAUSES = (
    (r"confine|cannot fork", "this system cannot confine them", "Use Linux, or WSL 2."),
    (
        r"needs (`.+`), which is not installed",
        r"\1 is not installed",
        "Install it in the project's .venv, or activate its environment.",
    ),
    (r"needs (`.+`), which the runner lacks", r"the runner lacks \1", ""),
    (
        r"tried to (.+)",
        r"they \1",
        "Pass the data in, or move the computation into a function of its own.",
    ),
    (
        r"could not be defined|does not compile",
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
