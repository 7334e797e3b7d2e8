"""`provekit doctor`."""

import platform
from pathlib import Path

import typer

from provekit_lsp import __version__
from provekit_lsp.cli.terminal import paint, say
from provekit_lsp.features.doctor import State, diagnose

_MARKS = {State.WORKS: ("✓", "green"), State.OFF: ("-", "yellow"), State.BROKEN: ("✗", "bold red")}
_PART_WIDTH = 16


def doctor() -> None:
    """Try each part of ProveKit on this machine, and say how to mend what does not work.

    If a model is set, it is asked about a sample of ProveKit's own. Exits 1 if a part is broken.
    """
    system = f"{platform.system()} {platform.machine()}"
    say(f"ProveKit {__version__}, Python {platform.python_version()}, {system}")
    say()
    broken = False
    for each in diagnose(Path.cwd()):
        print(paint(*_MARKS[each.state]), paint(f"{each.part:<{_PART_WIDTH}} {each.detail}"))
        if each.remedy:
            say(" " * (_PART_WIDTH + 3) + each.remedy, "dim")
        broken |= each.state is State.BROKEN
    if broken:
        raise typer.Exit(1)
