"""The figures as a self-contained web page, and as Markdown."""

from collections.abc import Callable, Iterator
from html import escape
from typing import Any

_NOT_MEASURED = "N/A"
_TITLES = {"pairs": "Versions before a fix", "mutants": "Mutants of the fixed versions"}
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px; }
th, td { padding: .3rem .6rem; text-align: right; border-bottom: 1px solid #8884; }
th:first-child, td:first-child { text-align: left; }
td { white-space: nowrap; }
svg { max-width: 46rem; display: block; margin-bottom: 1rem; }
svg text { font-size: 13px; fill: currentColor; }
"""
_COLOURS = {"kill@1": "#8db8e8", "kill@3": "#2b6cb0"}


def _interval(rate: dict[str, float]) -> str:
    return f"{rate['value']:.0%} ({rate['low'] * 100:.0f}–{rate['high'] * 100:.0f})"  # noqa: RUF001


_COLUMNS: dict[str, Callable[[Any], str]] = {
    "kill@1": _interval,
    "kill@3": _interval,
    **dict.fromkeys(("invalid", "unusable", "inconclusive"), "{:.1%}".format),
    **dict.fromkeys(("inputs to a kill", "size", "shrunk size"), "{:.0f}".format),
    "seconds a kill": "{:.2f}".format,
    "dollars a kill": "{:.4f}".format,
}


def render(figures: dict[str, Any]) -> str:
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="color-scheme" content="light dark">',
        f"<title>Falsify</title><style>{_STYLE}</style><h1>Falsify</h1>",
        *(f"<p>{escape(note)}</p>" for note in _notes(figures)),
    ]
    for group, rows in figures["groups"].items():
        head, *body = _table(rows)
        lines = [f"<tr>{''.join(f'<th>{cell}</th>' for cell in head)}</tr>"]
        lines += [f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in body]
        parts += [
            f"<h2>{_title(group, rows)}</h2>",
            _chart(rows),
            f"<table>{''.join(lines)}</table>",
        ]
    return "\n".join(parts)


def as_markdown(figures: dict[str, Any]) -> str:
    lines = []
    for group, rows in figures["groups"].items():
        head, *body = _table(rows)
        table = (f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))
        lines += [f"### {_title(group, rows)}", "", *table, ""]
    return "\n".join([*lines, *_notes(figures)])


def _title(group: str, rows: dict[str, Any]) -> str:
    return f"{_TITLES[group]} ({rows['search']['versions'] if rows['search'] else 0})"


def _table(rows: dict[str, Any]) -> list[list[str]]:
    def cell(row: dict[str, Any] | None, column: str) -> str:
        return (
            _NOT_MEASURED if row is None or row[column] is None else _COLUMNS[column](row[column])
        )

    body = ([name, *(cell(row, column) for column in _COLUMNS)] for name, row in rows.items())
    return [["generator", *_COLUMNS], *body]


def _notes(figures: dict[str, Any]) -> Iterator[str]:
    suite = figures["suite"]
    killed = _interval(suite["killed"]) if suite["killed"] else _NOT_MEASURED
    yield f"Seed {figures['seed']}, on {figures['machine']}. Model: {figures['model'] or 'none'}."
    yield "Intervals are 95%, from a bootstrap over cases. Sizes are median characters of a call."
    yield (
        f"Suites of {suite['tests']} tests in all, frozen on half of the faulty versions, "
        f"kill {killed} of the other {suite['held out']}."
    )
    wrong = ", ".join(figures["false kills"]) or 0
    yield f"False kills among {figures['copies']} same or reformatted copies: {wrong}."
    wrong = figures["proven equal and killed"]
    yield f"Proven equal: {figures['proven equal']}. Of those, killed: {', '.join(wrong) or 0}."


def _chart(rows: dict[str, Any]) -> str:
    """For each generator, a bar for each rate with its interval."""
    left, width, marks = 140, 480, []
    for index, (name, row) in enumerate(rows.items()):
        top = 28 + 40 * index
        marks.append(f'<text x="{left - 8}" y="{top + 19}" text-anchor="end">{name}</text>')
        for offset, (column, colour) in zip((0, 15), _COLOURS.items(), strict=True):
            y, rate = top + offset, row and row[column]
            label = f"{rate['value']:.0%}" if rate else _NOT_MEASURED
            low, value, high = (width * rate[k] if rate else 0 for k in ("low", "value", "high"))
            marks += [
                f'<rect x="{left}" y="{y}" width="{value:.1f}" height="13" fill="{colour}"/>',
                f'<path d="M{left + low:.1f} {y + 6.5}H{left + high:.1f}" stroke="currentColor"/>',
                f'<text x="{left + high + 6:.1f}" y="{y + 11}">{label}</text>',
            ]
    for index, (column, colour) in enumerate(_COLOURS.items()):
        x = left + 90 * index
        marks.append(f'<rect x="{x}" y="4" width="13" height="13" fill="{colour}"/>')
        marks.append(f'<text x="{x + 18}" y="15">{column}</text>')
    size = f'viewBox="0 0 {left + width + 60} {30 + 40 * len(rows)}"'
    return f'<svg role="img" aria-label="Kill rates" {size}>{"".join(marks)}</svg>'
