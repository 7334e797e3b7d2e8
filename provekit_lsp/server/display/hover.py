"""Explanations: of the thing under the pointer, and of a whole function."""

from dataclasses import replace

from lsprotocol import types

from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.reports import FunctionReport
from provekit_lsp.results.wording import Explanation, Fact, explain_check, explain_function
from provekit_lsp.rules import catalogue
from provekit_lsp.server.abilities import Abilities
from provekit_lsp.server.display import markup
from provekit_lsp.server.display.markup import CommandLink, Section
from provekit_lsp.server.display.view import PlacedCheck, PlacedFunction, View, covers
from provekit_lsp.server.documents import Document
from provekit_lsp.server.names import Command
from provekit_lsp.server.targets import command_uri, target_argument

_MOST_CHECKS = 4
_STALE = Fact("Stale", "the function was edited after this check")


def hover(document: Document, position: types.Position, can: Abilities) -> types.Hover | None:
    view = document.view
    if view is None:
        return None
    offset = view.text.offset(position)
    checks = view.checks_at(offset)[:_MOST_CHECKS]
    span = checks[0].span if checks else None
    sections = []
    function = view.function_at(offset)
    if function and covers(function.name_span, offset):
        sections.append(_function_section(document, view, function, can))
        span = function.name_span
        checks = [
            check
            for check in checks
            if check.report.verdict is Verdict.VIOLATED or check.report.is_shown
        ]
    sections += [_check_section(document.uri, view, check, can) for check in checks]
    if span is None:
        return None
    if can.markdown_hover:
        content = types.MarkupContent(types.MarkupKind.Markdown, markup.markdown(sections))
    else:
        content = types.MarkupContent(types.MarkupKind.PlainText, markup.plain(sections))
    return types.Hover(content, view.text.range(span))


def explanation(view: View, function: FunctionReport) -> str:
    """A function's contract and then each of its checks, worst first, as plain text."""
    whole = explain_function(function, view.report.text)
    sections = [Section(_dated(whole, view.is_edited(function)))]
    for check in view.checks_of(function):
        explained = explain_check(check.report)
        place = Fact("At", f"line {view.text.position(check.span.start).line + 1}")
        rule = Fact("Rule", check.report.rule)
        sections.append(Section(replace(explained, facts=(place, rule, *explained.facts))))
    return markup.plain(sections) + "\n"


def _function_section(
    document: Document, view: View, function: PlacedFunction, can: Abilities
) -> Section:
    explained = _dated(explain_function(function.report, view.report.text), function.edited)
    commands = [("Explain", Command.EXPLAIN), ("Falsify", Command.FALSIFY)]
    if kill := document.kill_of(function):
        explained = replace(explained, facts=(Fact("Falsified", kill.message), *explained.facts))
        commands.append(("Dismiss", Command.DISMISS))
    if function.report.checks:
        commands.insert(1, ("SMT-LIB", Command.SHOW_SMT))
    argument = target_argument(document.uri, function.report.ref.name)
    return Section(explained, _command_links(commands, argument, can))


def _check_section(uri: str, view: View, check: PlacedCheck, can: Abilities) -> Section:
    commands = [("SMT-LIB", Command.SHOW_SMT)]
    if check.report.witness:
        commands.append(("Run the witness again", Command.RUN_WITNESS))
    argument = target_argument(uri, check.function.ref.name, check.report.fingerprint)
    links = _command_links(commands, argument, can)
    if entry := catalogue.find(check.report.rule):
        links.insert(0, CommandLink(check.report.rule, entry.page.as_uri()))
    # VS Code, whose hovers hold commands, also puts the diagnostic at the top of them.
    explained = explain_check(
        check.report, beside_message=can.command_links and check.report.is_shown
    )
    return Section(_dated(explained, view.is_edited(check.function)), links)


def _command_links(
    commands: list[tuple[str, Command]], argument: dict[str, str], can: Abilities
) -> list[CommandLink]:
    if not can.command_links:
        return []
    return [CommandLink(title, command_uri(command, argument)) for title, command in commands]


def _dated(explained: Explanation, edited: bool) -> Explanation:
    return replace(explained, facts=(_STALE, *explained.facts)) if edited else explained
