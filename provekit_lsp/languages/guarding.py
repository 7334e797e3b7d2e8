"""Repairs made from the guards that a function already has. Guesses from text: runs choose."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Edit, Span
from provekit_lsp.languages.editing import FixKind, Repair

_STRING = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_PATH = re.compile(r"(?<![\w.$#])(?>[A-Za-z_$][\w$]*)(?!\()(?:[?!]?\.(?>[#\w$]+)(?!\())*")
_MEASURE = re.compile(r"\.(length|size|empty)$")
_WORDS = frozenset({
    "if", "else", "and", "or", "not", "in", "is", "for", "of", "return", "await", "new", "const",
    "let", "var", "typeof", "None", "True", "False", "null", "undefined", "true", "false", "Math",
    "self", "this",
})  # fmt: skip
_ASSIGNMENT = re.compile(
    r"^\s*(?:const |let |var )?([^=\n(:]+?)(?:: [^=\n]+)? = (.+)", re.MULTILINE
)
_LACK = re.compile(
    r"(^|\bor |\|\| )(not |!)| not in |is None|==? (null|undefined)|(<=?|==) 0(?![.\d])"
    r"|(<=?|>=?) (len\(|[\w.]+\.length)|(\)|\.length) < \d|\.empty\b"
)
_ABSENCE = re.compile(r"(?:not |!)([\w.]+)|([\w.]+) (?:is None|===? (?:null|undefined))")
_WAITING = re.compile(r"[\w.]*([lL]oading|[pP]ending)")
_COMPARISON = re.compile(r" (<=?|>=?) | ([=!]==) (?:null|undefined)\b")
_NEIGHBOURS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}


@dataclass(frozen=True, slots=True)
class Guard:
    """An `if`. `leaves` is its only statement, if that leaves the block and it has no `else`."""

    statement: Span
    test: Span
    leaves: str = ""


@dataclass(frozen=True, slots=True)
class Guarded:
    """A failing statement in its function, which starts at the offset `start`.

    `before` has the guards on the way to it, the nearest first, and `after` those of its own block
    that follow it.
    """

    text: bytes
    start: int
    statement: Span
    before: Sequence[Guard]
    after: Sequence[Guard]

    def source(self, span: Span) -> str:
        return self.text[span.start : span.end].decode()

    def is_just_above(self, guard: Guard) -> bool:
        return not self.text[guard.statement.end : self.statement.start].strip()


def guard_mends(place: Guarded, operation: str) -> Iterator[Repair]:
    """A guard that comes too late, or whose comparison is off by one case."""
    used = _paths(operation)
    used |= {each.rpartition(".")[0] for each in used}
    for guard in place.after:
        if guard.leaves and _paths(place.source(guard.test)) & used:
            yield _moved(place, guard)
    feeding = used | _feeding(place, operation)
    for guard in place.before:
        test = place.source(guard.test)
        for found in _COMPARISON.finditer(test) if _paths(test) & feeding else ():
            start, end = found.span(1 if found[1] else 2)
            operator = _NEIGHBOURS[found[1]] if found[1] else found[2][:-1]
            new = test[:start] + operator + test[end:]
            yield Repair(FixKind.GUARD, f"Change {test} to {new}", (Edit(guard.test, new),))


def like_guard(place: Guarded, hazard: str, rule: Rule) -> Guard | None:
    """A guard that answers for a lack in the same data, and so may answer for this one.

    What the code returns for a special case, such as no charge for members, answers for no other.
    """
    feeding = _feeding(place, hazard)
    for guard in (each for each in place.before if each.leaves.startswith("return")):
        test = place.source(guard.test)
        if is_waiting(test) and _is_beside(place, test, _paths(hazard)):
            return guard
        if _LACK.search(test) and _paths(test) & feeding and _answers_for(test, hazard, rule):
            return guard
    return None


def is_waiting(test: str) -> bool:
    return _WAITING.fullmatch(test) is not None


def _answers_for(test: str, hazard: str, rule: Rule) -> bool:
    absent = _ABSENCE.fullmatch(test)
    if rule is Rule.MISSING_KEY:
        # Where two fixed keys differ, one is misspelt, and a wider guard would hide that.
        keys = [key[0] for each in (test, hazard) if (key := _STRING.match(each))]
        return " in " in test and not (len(keys) == 2 and re.search(r"\w", keys[1]))
    # The answer for no match at all is none for a match that lacks one part.
    return not (absent and re.search(rf"\b{re.escape(absent[1] or absent[2])}[\[.]", hazard))


def _moved(place: Guarded, guard: Guard) -> Repair:
    start = place.text.rfind(b"\n", 0, place.statement.start) + 1
    indent = place.source(Span(start, place.statement.start))
    above = len(place.text[: guard.statement.start].rstrip())
    moved = f"{place.source(guard.statement)}\n{indent if indent.isspace() else ''}"
    edits = (
        Edit(Span(place.statement.start, place.statement.start), moved),
        Edit(Span(above, guard.statement.end), ""),
    )
    return Repair(FixKind.GUARD, f"Move the test {place.source(guard.test)} above its use", edits)


def _feeding(place: Guarded, expression: str) -> set[str]:
    """The variables and fields that an expression reads, and those that they were made from."""
    found = _paths(expression)
    for target, value in reversed(_assignments(place)):
        if _paths(target) & {each.partition(".")[0] for each in found} or target in found:
            found |= _paths(value)
    return found


def _is_beside(place: Guarded, flag: str, paths: set[str]) -> bool:
    """Whether a flag and some data come out of one call, as they do from a hook that fetches."""
    roots = {each.partition(".")[0] for each in paths}
    own = flag.partition(".")[0]
    return any(own in (made := _paths(it)) and made & roots for it, _ in _assignments(place))


def _assignments(place: Guarded) -> list[tuple[str, str]]:
    return _ASSIGNMENT.findall(place.source(Span(place.start, place.statement.start)))


def _paths(code: str) -> set[str]:
    found = (re.sub(r"[?!]", "", each) for each in _PATH.findall(_STRING.sub("", code)))
    return {_MEASURE.sub("", each) for each in found} - _WORDS
