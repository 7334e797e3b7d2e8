"""A principle must teach what it says: fire on its example, and be silent once that is fixed."""

from __future__ import annotations

from provekit_lsp.engine.context import JobContext
from provekit_lsp.engine.principles.matching import find_places
from provekit_lsp.engine.principles.uses import Outcome, check_uses
from provekit_lsp.languages.language import LANGUAGES
from provekit_lsp.languages.queries import QueryError, queries_of
from provekit_lsp.rules.principles.principle import Pattern, Principle


def flaw_of(context: JobContext, principle: Principle) -> str:
    """Why a principle must not be used, or an empty string. The examples are proven, never run."""
    for pattern in principle.patterns:
        if flaw := _flaw_in(context, principle, pattern):
            return f"in [{pattern.language}], {flaw}"
    return ""


def _flaw_in(context: JobContext, principle: Principle, pattern: Pattern) -> str:
    language = next((each for each in LANGUAGES if each.name == pattern.language), None)
    if language is None:
        return f"the language must be one of {', '.join(each.name for each in LANGUAGES)}"
    path, queries = f"teaching_example{language.suffixes[0]}", queries_of(language)
    try:
        for query in (pattern.query, *pattern.also, *pattern.unless):
            queries.matches(path, b"", query)
        if not find_places(queries, path, pattern.before.encode(), pattern):
            return "the query matches nothing in `before`"
    except QueryError as error:
        return f"a query is wrong: {error}"
    for name, example in (("before", pattern.before), ("after", pattern.after)):
        if not example.strip() or not queries.parses(path, example.encode()):
            return f"`{name}` is not a valid program"
        uses = check_uses(context.with_text(path, example.encode()).at(path), [principle])
        if problem := next((use.problem for use in uses if use.outcome is Outcome.ERROR), ""):
            return f"in `{name}`, {problem}"
        if any(use.fires for use in uses) != (name == "before"):
            return "it does not fire on `before`" if name == "before" else "it fires on `after`"
    return ""
