"""Colour, progress and safe text. Rich is loaded only when a person is watching."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

# Control characters, line separators and direction overrides could redraw a terminal.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def paint(text: str, style: str = "") -> str:
    """Make text safe to print as one line, in a Rich style if standard output shows colour."""
    text = _UNPRINTABLE.sub("\ufffd", text)
    if not style or not _shows_colour():
        return text
    from rich.style import Style

    return Style.parse(style).render(text)


def say(text: str = "", style: str = "") -> None:
    print(paint(text, style))


def warn(message: str, *details: str) -> None:
    print(f"provekit: {paint(message)}", *map(paint, details), sep="\n  ", file=sys.stderr)


def width(text: str) -> int:
    """How many cells of a terminal the text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def columns(rows: Iterable[Sequence[str]], indent: str = "") -> list[str]:
    """Lines with the cells of each column one under another."""
    table = list(rows)
    widths = [max(map(width, column)) for column in zip(*table, strict=True)]

    def line(row: Sequence[str]) -> str:
        cells = (cell + " " * (most - width(cell)) for cell, most in zip(row, widths, strict=True))
        return paint(indent + "  ".join(cells).rstrip())

    return [line(row) for row in table]


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """A bar on standard error that vanishes at the end. Any thread may call what it yields."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    parts = (label, BarColumn(), MofNCompleteColumn(), "files", TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*parts, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)


def _shows_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR"):
        return True
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
