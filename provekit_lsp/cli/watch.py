"""`provekit check --watch`."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from provekit_lsp.cli.terminal import warn
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import SETTINGS_FILE, Analysis
from provekit_lsp.features.baseline import BASELINE_PATH

_PROJECT_FILES = (SETTINGS_FILE, "pyproject.toml", "tsconfig.json", "package.json", BASELINE_PATH)
_SHORTEST_PAUSE = 0.25
_PAUSE_PER_SCAN = 10
"""However large the project, looking for changes takes about a tenth of one core."""

_CLEAR_SCREEN = "\x1b[H\x1b[2J"

_State = dict[Path, tuple[int, int]]


def watch_forever(
    analysis: Analysis, paths: Sequence[Path], check: Callable[[], object]
) -> NoReturn:
    """Check now, and after each change to the projects that the paths lie in."""
    analysis.discover(paths)
    projects = [analysis.workspace(path) for path in paths]

    def scan() -> _State:
        files = {project.root / name for project in projects for name in _PROJECT_FILES}
        # Excluded files count, as others import them.
        files.update(each.root / path for each in projects for path in each.sources().paths())
        with suppress(AnalysisError):
            files.update(analysis.discover(paths))
        return _stamps(files)

    while True:
        state = scan()
        if sys.stdout.isatty():
            print(_CLEAR_SCREEN, end="", flush=True)
        try:
            check()
        except AnalysisError as error:
            warn(str(error))
        print(f"[{time.strftime('%X')}] Watching for changes. Ctrl-C stops.", file=sys.stderr)
        _wait_for_change(state, scan)


def _wait_for_change(state: _State, scan: Callable[[], _State]) -> None:
    while True:
        started = time.process_time()
        if scan() != state:
            return
        time.sleep(max(_SHORTEST_PAUSE, _PAUSE_PER_SCAN * (time.process_time() - started)))


def _stamps(files: set[Path]) -> _State:
    stamps = {}
    for file in files:
        with suppress(OSError):
            status = file.stat()
            stamps[file] = (status.st_mtime_ns, status.st_size)
    return stamps
