"""Write contracts into JSDoc, and comments that silence a finding."""

import re
from collections.abc import Sequence

from provekit_lsp.ir.source import Edit, Span
from provekit_lsp.languages.frontend.trees import span_of, text_of
from provekit_lsp.languages.typescript.editing.document import Document, ancestors, insertion

_LISTED_RULES = re.compile(rb"provekit:\s*ignore\[[^\]\n]*(?=\])")
_HOLDS_TEXT = ("template_string", "string", "string_fragment", "jsx_element", "jsx_text")


def contract_edits(
    document: Document, requires: Sequence[str], ensures: Sequence[str]
) -> tuple[Edit, ...]:
    subject, outline = document.subject, document.outline
    unit = subject.project.unit(subject.ref)
    if outline is None or unit is None or document.function() is None:
        return ()
    wanted = (
        ("requires", requires, unit.function.requires),
        ("ensures", ensures, unit.function.ensures),
    )
    tags = [
        f"@{tag} {condition}"
        for tag, conditions, stated in wanted
        for condition in dict.fromkeys(conditions)
        if _squeezed(condition) not in [_squeezed(each.text) for each in stated]
        and "*/" not in condition
    ]
    if not tags:
        return ()
    start = outline.span.start
    indent = document.indent_at(start)
    lines = "".join(f"{indent} * {tag}\n" for tag in tags)
    doc = document.node_at(Span(start, start + 1))
    if doc.type != "comment":
        return (insertion(start, f"/**\n{lines}{indent} */\n{indent}"),)
    if document.starts_its_line(doc.end_byte - 2):
        return (insertion(document.line_start(doc.end_byte - 2), lines),)
    old = text_of(doc)[3:-2].rstrip("* \t")
    kept = old if "\n" in old else f"\n{indent} * {old.strip()}" * bool(old.strip())
    return (Edit(span_of(doc), f"/**{kept}\n{lines}{indent} */"),)


def ignore_edits(document: Document, span: Span, rule: str, reason: str) -> tuple[Edit, ...]:
    """The comment stands above the operation's line, or where that is text, just before it."""
    text, start = document.text, document.line_start(span.start)
    above = document.line_start(max(start - 1, 0))
    if text[above:start].lstrip().startswith(b"//") and (
        listed := _LISTED_RULES.search(text, above, start)
    ):
        return (insertion(listed.end(), f", {rule}"),)
    directive = f"provekit: ignore[{rule}] {reason}"
    around = ancestors(document.node_at(Span(start, start)))
    holder = next((each for each in around if each.start_byte < start), None)
    if holder is not None and holder.type in _HOLDS_TEXT:
        return (insertion(span.start, f"/* {directive} */ "),)
    marked = document.node_at(span)
    if marked.type == "comment":
        # A contract is marked in its JSDoc. A comment above the function covers all of it.
        start = text.find(b"\n", marked.end_byte) + 1 or start
    return (insertion(start, f"{document.indent_at(start)}// {directive}\n"),)


def _squeezed(condition: str) -> str:
    return "".join(condition.split())
