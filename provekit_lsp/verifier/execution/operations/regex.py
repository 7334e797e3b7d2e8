"""Translate a regular expression into two SMT-LIB ones: what surely and what possibly matches.

Both languages' patterns are read by Python's parser. A JavaScript pattern that it would read
differently is not translated. Unicode classes and case folding are bracketed, not spelt out.
"""

from __future__ import annotations

import re
import warnings
from dataclasses import dataclass
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_ALL, _NOTHING, _EMPTY = "re.all", "re.none", '(str.to_re "")'
_LAST_CHARACTER = 0x2FFFF
_BEYOND_ASCII = [(128, _LAST_CHARACTER)]
_CLASSES = {
    "DIGIT": [(48, 57)],
    "WORD": [(48, 57), (65, 90), (95, 95), (97, 122)],
    "SPACE": [(9, 13), (32, 32)],
}
_DIFFERS_IN_JAVASCRIPT = re.compile(
    r"\\[AZaNUpPkcu0-9]|\[\^?\]|\{,|\(\?[^:=!<]|[*+?}]\+|[^\x00-\uffff]"
)
_MOST_REPEATS = 50

Ranges = list[tuple[int, int]]


@dataclass(frozen=True, slots=True)
class Group:
    certain: bool
    shortest: int
    longest: int | None


@dataclass(frozen=True)
class Regex:
    source: str
    flags: str
    javascript: bool
    tree: Any
    groups: tuple[Group, ...]
    names: dict[str, int]

    @property
    def shortest(self) -> int:
        # provekit: ignore[index-out-of-range] Group 0 is the whole match.
        return self.groups[0].shortest

    def languages(self, how: str) -> tuple[str, str]:
        return self._language(how, surely=True), self._language(how, surely=False)

    def _language(self, how: str, surely: bool) -> str:
        items = list(self.tree)
        before = _ALL if how == "search" else _EMPTY
        after = _EMPTY if how == "fullmatch" else _ALL
        if "m" not in self.flags:
            if items and str(items[0][1]) in ("AT_BEGINNING", "AT_BEGINNING_STRING"):
                items, before = items[1:], _EMPTY
            if items and str(items[-1][1]) in ("AT_END", "AT_END_STRING"):
                newline = not self.javascript and str(items[-1][1]) == "AT_END" and after == _ALL
                items, after = items[:-1], '(re.opt (str.to_re "\\u{a}"))' if newline else _EMPTY
        return f"(re.++ {before} {self._sequence(items, surely)} {after})"

    def _sequence(self, items: Any, surely: bool) -> str:
        parts = " ".join(self._item(str(op), arg, surely) for op, arg in items)
        return f"(re.++ {_EMPTY} {_EMPTY} {parts})"

    def _item(self, op: str, arg: Any, surely: bool) -> str:
        if op in ("LITERAL", "NOT_LITERAL", "IN", "ANY"):
            ranges = (
                f'(re.range "\\u{{{a:x}}}" "\\u{{{b:x}}}")'
                for a, b in self._characters(op, arg, surely)
            )
            return f"(re.union {_NOTHING} {_NOTHING} {' '.join(ranges)})"
        if op == "BRANCH":
            return f"(re.union {' '.join(self._sequence(each, surely) for each in arg[1])})"
        if op == "SUBPATTERN" and not arg[1] and not arg[2]:
            return self._sequence(arg[3], surely)
        if op in ("MAX_REPEAT", "MIN_REPEAT") and arg[0] <= _MOST_REPEATS:
            least, most, body = arg[0], arg[1], self._sequence(arg[2], surely)
            if most == _parser.MAXREPEAT or (most > _MOST_REPEATS and not surely):
                needed = f"((_ re.loop {least} {least}) {body})" if least else _EMPTY
                return f"(re.++ {needed} (re.* {body}))"
            return f"((_ re.loop {least} {min(most, _MOST_REPEATS)}) {body})" if most else _EMPTY
        takes_no_text = op in ("AT", "ASSERT", "ASSERT_NOT")
        return _NOTHING if surely else _EMPTY if takes_no_text else _ALL

    def _characters(self, op: str, arg: Any, surely: bool) -> Ranges:
        if op == "ANY":
            line_ends = (10, 13, 0x2028, 0x2029) if self.javascript else (10,)
            found = _complement([] if "s" in self.flags else [(end, end) for end in line_ends])
        elif op == "NOT_LITERAL" or (op == "IN" and str(arg[0][0]) == "NEGATE"):
            inner = ("LITERAL", arg) if op == "NOT_LITERAL" else ("IN", arg[1:])
            found = _complement(self._characters(*inner, not surely))
        else:
            members = [("LITERAL", arg)] if op == "LITERAL" else arg
            found = [
                each for kind, value in members for each in self._member(str(kind), value, surely)
            ]
            found = self._either_case(found, surely) if "i" in self.flags else found
        return [(a, min(b, _LAST_CHARACTER)) for a, b in found if a <= _LAST_CHARACTER]

    def _member(self, kind: str, value: Any, surely: bool) -> Ranges:
        if kind != "CATEGORY":
            return [(value, value) if kind == "LITERAL" else value]
        name = str(value).rpartition("_")[2]
        if "NOT" in str(value):
            return _complement(self._member(kind, name, not surely))
        ascii_only = "a" in self.flags or (self.javascript and name != "SPACE")
        return _CLASSES[name] + ([] if surely or ascii_only else [(28, 31), *_BEYOND_ASCII])

    @staticmethod
    def _either_case(ranges: Ranges, surely: bool) -> Ranges:
        letters = [ord(c) for c in map(chr, range(128)) if c.isalpha()]
        swapped = [c ^ 32 for c in letters if any(a <= c <= b for a, b in ranges)]
        if not surely and any(b > 127 for _, b in ranges):
            swapped = letters
        return ranges + [(c, c) for c in swapped] + ([] if surely else _BEYOND_ASCII)


@lru_cache(maxsize=256)
def read_regex(source: str, flags: str, javascript: bool) -> Regex | None:
    text = re.sub(r"\(\?<(?![=!])", "(?P<", source) if javascript else source
    if javascript and (_DIFFERS_IN_JAVASCRIPT.search(source) or set(flags) - set("gims")):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = _parser.parse(text, re.VERBOSE if "x" in flags else 0)
    except (re.error, RecursionError, OverflowError):
        return None
    inline = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "a": re.ASCII}
    flags += "".join(letter for letter, bit in inline.items() if tree.state.flags & bit)
    certain = {0, *_certain_groups(tree)}
    widths = [tree.getwidth(), *tree.state.groupwidths[1:]]
    groups = tuple(
        Group(number in certain, least, most if most < _parser.MAXREPEAT - 1 else None)
        for number, (least, most) in enumerate(widths)
    )
    return Regex(source, flags, javascript, tree, groups, dict(tree.state.groupdict))


def _certain_groups(items: Any) -> set[int]:
    """The groups that take part in every match."""
    found = set()
    for op, arg in items:
        if str(op) == "SUBPATTERN":
            found |= {arg[0] or 0} | _certain_groups(arg[3])
        elif str(op) in ("MAX_REPEAT", "MIN_REPEAT") and arg[0] >= 1:
            found |= _certain_groups(arg[2])
    return found


def _complement(ranges: Ranges) -> Ranges:
    found, start = [], 0
    for first, last in sorted(ranges):
        if first > start:
            found.append((start, first - 1))
        start = max(start, last + 1)
    return [*found, (start, _LAST_CHARACTER)] if start <= _LAST_CHARACTER else found
