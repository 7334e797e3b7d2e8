"""`provekit baseline`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from provekit_lsp.cli.session import Jobs, Paths, Trust, check_files, find_files, open_analysis
from provekit_lsp.cli.terminal import counted, say
from provekit_lsp.features.baseline import Baseline, entries_of, load_baseline
from provekit_lsp.results.placed import shown_path
from provekit_lsp.results.reports import FileReport


def baseline(
    paths: Paths = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Only drop the entries that no longer apply.")
    ] = False,
    trust: Trust = False,
    jobs: Jobs = None,
) -> None:
    """Accept today's findings, so that only new ones fail a check or alarm in the editor.

    They go to .provekit/baseline.jsonl, which is meant to be committed. Entries for files outside
    the given paths are kept.

    Examples:
        provekit baseline
        provekit baseline --prune
    """
    with open_analysis(trust=trust, jobs=jobs) as analysis:
        files = find_files(analysis, paths)
        roots = {analysis.workspace(path).root for path in paths or [Path()]}
        for root in roots:
            load_baseline(root)  # Refuse a damaged file before the long wait.
        reports = check_files(analysis, files) + analysis.omissions(paths or [Path()])
        record_baselines(reports, roots, prune=prune)


def record_baselines(reports: Sequence[FileReport], roots: set[Path], *, prune: bool) -> None:
    """Update the baseline of each project. One with nothing to record gets no file."""
    baselines = [load_baseline(root) for root in sorted(roots | {each.root for each in reports})]
    recorded = False
    for old in baselines:
        own = [report for report in reports if report.root == old.root]
        stale = old.stale(own)
        today = {} if prune else {entry.fingerprint: entry for entry in entries_of(own)}
        kept = (each for each in old.narrowed(own).entries if each.fingerprint not in today)
        new = Baseline(old.root, {*kept, *today.values()}.difference(stale))
        added = set(today.values()) - old.narrowed(own).entries
        if not (new.entries or stale):
            continue
        new.save()
        recorded = True
        for entry in stale:
            where = shown_path(old.root / entry.path)
            say(f"No longer applies: {where}: {entry.function}: {entry.rule}")
        total = counted(len(new.entries), "finding")
        say(f"{shown_path(new.file)} holds {total} ({len(added):,} added, {len(stale):,} dropped).")
    if not recorded:
        say("Nothing to prune." if prune else "There are no findings, so no baseline is needed.")
