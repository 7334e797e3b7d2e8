"""A proof diff as text, as JSON, and as Markdown for a pull request."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from provekit_lsp.cli.formats.json import document, notice_fields, result
from provekit_lsp.cli.formats.results import place
from provekit_lsp.cli.terminal import counted, paint
from provekit_lsp.features.diff import Change, Function, Kind, ProofDiff, Unchecked
from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.behaviour import Outcome
from provekit_lsp.results.placed import shown_path
from provekit_lsp.results.wording import SYMBOLS, statement

_STYLES = {Kind.REGRESSED: "bold red", Kind.NEW: "bold", Kind.FIXED: "bold green"}
_BEHAVIOUR = ("function", "outcome", "witness", "before", "after")
_OUTCOMES = {
    Outcome.CHANGED: "changed in behaviour",
    Outcome.SAME: "proven the same",
    Outcome.TESTED: "the same when run",
    Outcome.UNKNOWN: "not compared",
}
_MARKDOWN_ROWS = 40
"""A section's most, which keeps a comment within what GitHub accepts."""

_MARKDOWN_CELL = 200


def as_text(whole: ProofDiff, ref: str, *, brief: bool) -> str:
    diff, lines = _for_a_reviewer(whole) if brief else whole, []
    if changed := _changed(diff):
        lines.append(paint("Changed behaviour", "bold"))
        lines += [paint(f"  {where}: {what}") for where, what in changed]
    for kind in Kind:
        if changes := diff.of_kind(kind):
            lines.append(paint(kind.title(), _STYLES.get(kind, "bold")))
        for change in changes:
            check, name = change.placed.check, change.placed.function.ref.name
            symbol = SYMBOLS[check.verdict]
            lines.append(paint(f"  {symbol} {_at(change)} {name} [{check.rule}] {_step(change)}"))
            lines += [paint(f"      {line}") for line in _details(change)]
    if diff.contracts:
        lines.append(paint("Changed contracts", "bold"))
    for contract in diff.contracts:
        lines.append(paint(f"  {_owner(contract.owner)}"))
        lines += [paint(f"      - {clause}", "red") for clause in contract.removed]
        lines += [paint(f"      + {clause}", "green") for clause in contract.added]
    if gaps := _gaps(diff):
        lines.append(paint("No longer checked", "bold yellow"))
        lines += [paint(f"  {where}: {why}") for where, why in gaps]
    total = paint(f"Against {ref}: {_totals(whole)}.", "bold red" if diff.has_regression else "")
    return "\n".join([*lines, "", total] if lines else [total])


def as_json(diff: ProofDiff, ref: str) -> str:
    def owner(function: Function) -> dict[str, object]:
        return {
            "path": shown_path(function.report.file),
            "startLine": function.function.name_location.start.line + 1,
            "function": function.function.ref.name,
        }

    def entry(change: Change) -> dict[str, object]:
        earlier = {"earlierVerdict": change.earlier_verdict} if change.earlier_verdict else {}
        return result(change.placed) | earlier | {"regression": change.is_regression}

    contracts = [owner(c.owner) | {"removed": c.removed, "added": c.added} for c in diff.contracts]
    unchecked = [owner(u.owner) | {"reason": u.reason, "lost": u.lost} for u in diff.unchecked]
    return document(
        {
            "ref": ref,
            "regression": diff.has_regression,
            "behaviour": [
                {"path": shown_path(report.file)} | {it: getattr(each, it) for it in _BEHAVIOUR}
                for report, each in diff.behaviour
            ],
            **{kind: [entry(change) for change in diff.of_kind(kind)] for kind in Kind},
            "contracts": contracts,
            "unchecked": unchecked,
            "notices": [notice_fields(shown_path(report.file), n) for report, n in diff.unread],
        }
    )


def as_markdown(whole: ProofDiff, ref: str, *, brief: bool) -> str:
    diff = _for_a_reviewer(whole) if brief else whole
    symbol = SYMBOLS[Verdict.VIOLATED] if diff.has_regression else SYMBOLS[Verdict.PROVEN]
    blocks = [f"## {symbol} ProveKit", f"Against {_code(ref)}: {_totals(whole)}."]
    changed = [[_code(where), _code(what)] for where, what in _changed(diff)]
    blocks += _section("Changed behaviour", ["Where", "What"], changed)
    for kind in Kind:
        changes = sorted(diff.of_kind(kind), key=lambda change: not change.is_regression)
        rows = [
            [
                _code(f"{_at(change)} {change.placed.function.ref.name}"),
                _code(change.placed.check.rule),
                _step(change),
                "<br>".join(map(_code, _details(change))),
            ]
            for change in changes
        ]
        blocks += _section(kind.title(), ["Where", "Rule", "Verdict", "Evidence"], rows)
    contracts = [
        [_code(_owner(c.owner)), *("<br>".join(map(_code, side)) for side in (c.removed, c.added))]
        for c in diff.contracts
    ]
    blocks += _section("Changed contracts", ["Where", "Removed", "Added"], contracts)
    unchecked = [[_code(where), _code(why)] for where, why in _gaps(diff)]
    blocks += _section("No longer checked", ["Where", "Why"], unchecked)
    return "\n\n".join(blocks)


def _for_a_reviewer(diff: ProofDiff) -> ProofDiff:
    """What got worse, and the failures that were mended. The totals count the rest."""
    changes = [
        each
        for each in diff.changes
        if each.is_regression or each.earlier_verdict is Verdict.VIOLATED
    ]
    return replace(diff, changes=changes, contracts=[])


def _changed(diff: ProofDiff) -> list[tuple[str, str]]:
    return [
        (
            f"{shown_path(report.file)} {it.function}",
            f"{it.witness} was {it.before}, now {it.after}" + f" ({it.opinion})" * bool(it.opinion),
        )
        for report, it in diff.behaviour
        if it.outcome is Outcome.CHANGED
    ]


def _section(title: str, headings: list[str], rows: list[list[str]]) -> Iterator[str]:
    if not rows:
        return
    yield f"### {title}"
    table = [headings, ["---"] * len(headings), *rows[:_MARKDOWN_ROWS]]
    yield "\n".join(f"| {' | '.join(row)} |" for row in table)
    if len(rows) > _MARKDOWN_ROWS:
        yield f"And {len(rows) - _MARKDOWN_ROWS:,} more, which `provekit diff` lists."


def _code(text: str) -> str:
    """A code span in a table's cell, where the user's text can be neither markup nor a mention."""
    text = " ".join(text.split())
    text = text if len(text) <= _MARKDOWN_CELL else text[:_MARKDOWN_CELL] + "…"
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return fence + padding + paint(text).replace("|", "\\|") + padding + fence


def _totals(diff: ProofDiff) -> str:
    outcomes = Counter(each.outcome for _, each in diff.behaviour)
    parts = [f"{outcomes[it]:,} {words}" for it, words in _OUTCOMES.items() if outcomes[it]]
    parts += [f"{len(changes):,} {kind}" for kind in Kind if (changes := diff.of_kind(kind))]
    if diff.contracts:
        parts.append(counted(len(diff.contracts), "changed contract"))
    if diff.unchecked:
        parts.append(f"{counted(len(diff.unchecked), 'function')} no longer checked")
    elif diff.unread:
        parts.append("some code could not be read")
    return ", ".join(parts) or "no proof or contract changed"


def _at(change: Change) -> str:
    return f"{change.placed.path()}:{change.placed.check.location.start.line + 1}"


def _step(change: Change) -> str:
    check = change.placed.check
    now = f"{check.verdict} (silenced)" if check.silenced else check.verdict
    if change.kind is Kind.REMOVED:
        return f"was {now}"
    return f"{change.earlier_verdict} → {now}" if change.earlier_verdict else now


def _details(change: Change) -> list[str]:
    check = change.placed.check
    requires = f"holds if {check.requires}" if check.requires and not check.is_shown else ""
    judge = f"judge: {check.judge_note}" if check.judge_note else ""
    return [line for line in (statement(check), requires, check.reason, judge) if line]


def _owner(owner: Function) -> str:
    line = owner.function.name_location.start.line + 1
    return f"{shown_path(owner.report.file)}:{line} {owner.function.ref.name}"


def _gaps(diff: ProofDiff) -> list[tuple[str, str]]:
    named = {each.owner.report.file for each in diff.unchecked}
    return [(_owner(each.owner), _loss(each)) for each in diff.unchecked] + [
        (place(shown_path(report.file), notice.location), notice.message)
        for report, notice in diff.unread
        if report.file not in named
    ]


def _loss(unchecked: Unchecked) -> str:
    lost = f" ({counted(unchecked.lost, 'proof')} lost)" if unchecked.lost else ""
    return unchecked.reason + lost
