"""Adds imports to a file, within those that it has where it can."""

import re
from collections.abc import Iterable

from provekit_lsp.ir.source import Edit, Span
from provekit_lsp.languages.typescript.editing.document import insertion
from provekit_lsp.languages.typescript.editing.style import Style

_IMPORT = re.compile(
    rb"""(?m)^(?:import\b[^;'"]*|(?:const|var|let)\b[^;'"=]*=\s*require\()["'][^\n]*\n"""
)
_NAMED = re.compile(r"""(import|const) \{([^{}]*?),?\s*\}[^"']*["']([^"']+)["']""")


def imported(text: bytes, name: str) -> str | None:
    """The statement by which a file imports a name."""
    statements = (each.decode("utf-8", "replace") for each in _IMPORT.findall(text))
    bound = re.compile(rf"""[^"']*(?<![\w$]){re.escape(name)}(?![\w$]| as |:)""")
    return next((each.strip() for each in statements if bound.match(each)), None)


def import_edits(text: bytes, statements: Iterable[str], style: Style) -> list[Edit]:
    present = list(_IMPORT.finditer(text))
    names: dict[tuple[str, str], list[str]] = {}
    lines: dict[object, str] = {}
    for statement in dict.fromkeys(statements):
        if named := _NAMED.match(statement):
            listed = names.setdefault(key := (named[1], named[3]), [])
            listed.append(named[2].strip())
            lines[key] = statement.replace(named[2], f" {', '.join(sorted(listed))}", 1)
        else:
            lines[statement] = statement
    edits = []
    for each in present:
        old = _NAMED.match(each[0].decode("utf-8", "replace"))
        if old and old[2].strip() and "//" not in old[2] and lines.pop((old[1], old[3]), None):
            end = each.start() + len(old.string[: old.end(2)].encode())
            edits.append(insertion(end, "".join(f", {it}" for it in names[old[1], old[3]])))
    header = style.lines([each.replace('"', style.quote) + ";" for each in lines.values()], "")
    top = present[-1].end() if present else 0
    return [*edits, Edit(Span(top, top), header)] if header else edits
