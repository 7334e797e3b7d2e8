"""Real fixes from local clones: is the bug reported before the fix, and no longer after it?"""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.accuracy.command import BenchmarkError, Check, all_proven, run_check
from provekit_lsp.languages.language import LANGUAGES

MANIFEST = Path(__file__).with_name("history.jsonl")

Checker = Callable[[Path, str, float], list[Check]]

_SECONDS = 600
_INSTALLED = (".venv", "node_modules")
# A partial clone may lack the large files, and no check reads them.
_NEEDED = (
    *(suffix for language in LANGUAGES for suffix in language.suffixes),
    *("pyproject.toml", "package.json", "tsconfig.json", "tsconfig.base.json"),
)


@dataclass(frozen=True)
class Fix:
    """A fix that is `outside_assumptions` needs input that the declared types rule out."""

    name: str
    clone: Path
    parent: str
    commit: str
    path: str
    rule: str
    line_before: int
    lines_after: tuple[int, ...]
    outside_assumptions: bool


def read_fixes(clones: Path, manifest: Path = MANIFEST) -> list[Fix]:
    """`clones` holds a clone of each repository, in a folder named `owner+name`."""
    fixes = []
    for line in manifest.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        clone = clones / row["repo"].replace("/", "+")
        if not clone.is_dir():
            raise BenchmarkError(f"{clone} is missing: clone {row['repo']} there")
        fixes.append(
            Fix(
                name=row["id"],
                clone=next((each for each in [clone / "repo"] if each.is_dir()), clone).resolve(),
                parent=row["parent"],
                commit=row["fix"],
                path=row["path"],
                rule=row["kind"],
                line_before=row["line_before"],
                lines_after=tuple(row["lines_after"]),
                outside_assumptions=row.get("outside_assumptions", False),
            )
        )
    return fixes


def score_fix(
    fix: Fix, checker: Checker = run_check, packages: Path | None = None
) -> dict[str, bool]:
    """`packages` is a folder with the `.venv` and `node_modules` to use."""
    check_at = partial(_check_at, fix, checker, packages)
    before = check_at(fix.parent)
    line = [fix.line_before]
    rules = {each.rule for each in before if each.is_alarm and each.leads_to(fix.path, line)}
    after = check_at(fix.commit) if rules else []
    remaining = (each for each in after if each.is_alarm and each.rule in rules)
    is_proven = all_proven((each for each in before if each.marks(fix.path, line)), fix.rule)
    there = [it for it in before if it.leads_to(fix.path, line) and it.is_alarm == bool(rules)]
    causes = {f"{'caught' if rules else 'silenced'} by {it.cause}" for it in there if it.cause}
    return dict.fromkeys(causes, True) | {
        "caught": bool(rules),
        "cleared by the fix": bool(rules)
        and not any(each.leads_to(fix.path, fix.lines_after) for each in remaining),
        "false proof": is_proven and not rules and not fix.outside_assumptions,
    }


def _check_at(fix: Fix, checker: Checker, packages: Path | None, commit: str) -> list[Check]:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as aside:
        # `git archive` would fail for a large file that the clone lacks, even if it is not wanted.
        git = partial(_git, fix.clone, Path(aside, "index"))
        git("read-tree", commit)
        names = (it for it in git("ls-files", "-z").split("\0") if it.endswith(_NEEDED))
        git(f"--work-tree={scratch}", "checkout-index", "-z", "--stdin", given="\0".join(names))
        for name in _INSTALLED:
            if packages and not Path(scratch, name).exists():
                Path(scratch, name).symlink_to(packages.resolve() / name)
        return checker(Path(scratch), fix.path, _SECONDS)


def _git(clone: Path, index: Path, *arguments: str, given: str = "") -> str:
    ended = subprocess.run(
        ["git", "-C", str(clone), *arguments],
        input=given,
        capture_output=True,
        text=True,
        env={**os.environ, "GIT_INDEX_FILE": str(index)},
    )
    if ended.returncode:
        raise BenchmarkError(f"git failed: {ended.stderr.strip()}")
    return ended.stdout
