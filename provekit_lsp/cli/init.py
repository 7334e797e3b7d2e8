"""`provekit init`."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from provekit_lsp.cli.baseline import record_baselines
from provekit_lsp.cli.formats.results import Results
from provekit_lsp.cli.formats.text import headline, totals
from provekit_lsp.cli.hook import install_hook
from provekit_lsp.cli.session import Jobs, Trust, check_files, find_files, open_analysis
from provekit_lsp.cli.terminal import columns, counted, say
from provekit_lsp.features.analysis import SETTINGS_FILE, VERSION, GitError, settings_file
from provekit_lsp.features.atomic import replace_file
from provekit_lsp.features.baseline import apply_baseline, load_baseline
from provekit_lsp.features.git import Repository
from provekit_lsp.features.hook import Hook
from provekit_lsp.results.placed import shown_path
from provekit_lsp.results.reports import FileReport, NoticeKind

_FINDINGS_SHOWN = 5
_LANGUAGE_NAMES = {"python": "Python", "typescript": "TypeScript or JavaScript"}
_SETTINGS = f"""\
# ProveKit's settings for this project. All are optional.
version = {VERSION}

# Files that are not checked, written as in .gitignore, which is honoured too.
exclude = []

[rules]
# Each of `provekit rules` can be "error", "warning", "information" or "off".
# falsy-default = "information"
"""


def init(
    baseline: Annotated[
        bool | None, typer.Option("--baseline/--no-baseline", help="Accept today's findings.")
    ] = None,
    hook: Annotated[
        bool | None, typer.Option("--hook/--no-hook", help="Install the git pre-commit hook.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Say yes to both offers.")] = False,
    trust: Trust = False,
    jobs: Jobs = None,
) -> None:
    """Adopt ProveKit in this project: check it, write settings, and offer a baseline and a hook.

    Without a terminal it asks nothing, and does only what the flags say.

    Examples:
        provekit init
        provekit init --yes
        provekit init --baseline --no-hook
    """
    git_hook = _find_hook(required=hook is True)
    with open_analysis(trust=trust, jobs=jobs) as analysis:
        root = analysis.workspace(Path()).root
        load_baseline(root)  # Refuse a damaged file before the long wait.
        # Settings mark a project's root, from which the baseline's paths count.
        _write_settings(root)
        reports = check_files(analysis, find_files(analysis, [root]))
        reports += analysis.omissions([root])
    results = Results([apply_baseline(report) for report in reports])
    _describe(results)

    def agreed(flag: bool | None, question: str, command: str) -> bool:
        if flag is not None:
            return flag
        if yes or (sys.stdin.isatty() and sys.stdout.isatty()):
            return yes or typer.confirm(question, default=True)
        say(f"{question} Run `provekit {command}`.")
        return False

    found = sum(1 for _ in results.listed()) + sum(n.is_alarm for _, n in results.notices())
    question = f"Accept today's {counted(found, 'finding')}, so that only new ones alarm?"
    if found and agreed(baseline, question, "baseline"):
        record_baselines(reports, {root}, prune=False)
    question = "Check each commit with a git hook?"
    if git_hook is None or git_hook.is_installed() or hook is False:
        return
    if not hook and (obstacle := git_hook.obstacle()):
        say(f"No hook was installed: {obstacle}.")
    elif agreed(hook, question, "hook install"):
        install_hook(git_hook)


def _find_hook(*, required: bool) -> Hook | None:
    try:
        return Hook.of(Repository.around(Path()))
    except GitError:
        if required:
            raise
        return None


def _describe(results: Results) -> None:
    say(f"Found {_inventory(results.reports)}.", "bold")
    findings, work = totals(results)
    say(work)
    say(findings)
    listed = sorted(results.listed(), key=lambda placed: not placed.check.is_alarm)
    by_rule = Counter(placed.check.rule for placed in listed).most_common()
    for line in columns(((f"{count:>5,}", rule) for rule, count in by_rule)):
        print(line)
    if listed:
        print("", *map(headline, listed[:_FINDINGS_SHOWN]), sep="\n")
    if len(listed) > _FINDINGS_SHOWN:
        say(f"`provekit check` shows these and the other {len(listed) - _FINDINGS_SHOWN:,}.")
    if notices := sum(each.kind is not NoticeKind.UNUSED_IGNORE for _, each in results.notices()):
        say(f"`provekit check` also has {counted(notices, 'note')} on code that was not checked.")
    say()


def _inventory(reports: Sequence[FileReport]) -> str:
    parts = []
    for language, count in Counter(
        report.language for report in reports if report.language
    ).most_common():
        lines = sum(each.text.count(b"\n") for each in reports if each.language == language)
        files = counted(count, f"{_LANGUAGE_NAMES.get(language, language)} file")
        parts.append(f"{files} ({counted(lines, 'line')})")
    return " and ".join(parts) or "no source files"


def _write_settings(root: Path) -> None:
    if existing := settings_file(root):
        say(f"Keeping the settings in {shown_path(existing)}.")
        return
    replace_file(root / SETTINGS_FILE, _SETTINGS)
    say(f"Wrote {shown_path(root / SETTINGS_FILE)}.")
