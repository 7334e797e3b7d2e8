"""Reads statements such as "the total is never negative" out of prose.

Only a whole, unconditional clause counts. A missed statement costs nothing, and a misread one
shows the user a claim that they never made.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto


class Quality(Enum):
    NON_NEGATIVE = auto()
    POSITIVE = auto()
    NON_ZERO = auto()
    NON_EMPTY = auto()
    PRESENT = auto()
    BETWEEN = auto()


RESULT = "<result>"
UNSAID = ""


@dataclass(frozen=True, slots=True)
class Statement:
    """`subject` is a name, `RESULT` or `UNSAID`. `words` is the clause that was read."""

    subject: str
    quality: Quality
    words: str
    bounds: tuple[str, ...] = ()


MAY_STATE = re.compile(rb"(?i)negative|positive|never|non-?(zero|empty)|between \S+ and|not be ")
"""A text without a match has no statement, and need not be parsed."""

_NUMBER = r"-?\d+(?:\.\d+)?"
_ALWAYS = r"(?:is|are|always|is always|stays|(?:must|should|will)(?: always)? (?:be|stay))"
_NEVER = r"(?:(?:is |are )?never|(?:must|should|will|can|may) ?(?:never|not))(?: (?:be|go|goes))?"
_NOUN = r"(?: (?:int|integer|number|float|value|amount|list|array|string))?"

_AFFIRMED = {
    "non-?negative": Quality.NON_NEGATIVE,
    "(?:strictly )?positive": Quality.POSITIVE,
    "non-?zero": Quality.NON_ZERO,
    "non-?empty": Quality.NON_EMPTY,
    f"(?:(?:number|value|float|integer) )?between (?P<low>{_NUMBER}) and (?P<high>{_NUMBER})"
    r"(?:,? \(?inclusive\)?)?": Quality.BETWEEN,
}
_DENIED = {
    "negative|below (?:zero|0)": Quality.NON_NEGATIVE,
    "zero": Quality.NON_ZERO,
    "empty": Quality.NON_EMPTY,
    "none|null|undefined": Quality.PRESENT,
}

_SUBJECT = r"(?:(?:make sure|ensure) (?:that )?)?(?:the )?(?P<subject>return value|[\w.]+) "
_FORMS = [
    (re.compile(f"(?:{lead}) (?:an? )?(?:{words}){_NOUN}", re.IGNORECASE), quality)
    for qualities, lead in (
        (_AFFIRMED, f"(?:{_SUBJECT})??{_ALWAYS}|(?P<returns>(?:always )?returns?)"),
        (_DENIED, f"(?:{_SUBJECT})??{_NEVER}|(?P<returns>(?:must |should )?never returns?)"),
    )
    for words, quality in qualities.items()
]

_MARKUP = re.compile(
    r"""^[fr]?["']+|["'`]|/\*+|\*+/|^\s*(?:#+|//+|\*)|\b(?:TODO|FIXME|NOTE):?""", re.M
)
_TAG = re.compile(r"(?:@returns?(?: \{[^}]*\})?(?: -)?|:returns?:|\bReturns:)\s*")
_PARAMETER_SECTION = re.compile(r"@param|:param|\b(?:Args|Arguments|Parameters|Raises)\b|@throws")
_SENTENCE_END = re.compile(r"[.!;](?:\s|$)|\n\s*\n|\n(?=\s*(?:[@:]\w|[A-Z]))")
_AFTERTHOUGHT = re.compile(r"[.;]\s+(?=(?:never|always) (?!return))", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,:]\s+(?!\(?inclusive)|\s+-+\s+")
_HEDGED = re.compile(
    r"(?i)\b(?:if|when|unless|except|otherwise|or|assum\w+|provided|usually|since|so|but|each|"
    r"where|which|whose|here|only|for)\b"
)
_ABOUT_RESULT = re.compile(r"(?i)(?:returns?|the result)\b")


def statements(text: str) -> Iterator[Statement]:
    """What a comment, a docstring or a message says outright."""
    prose = _TAG.sub("\n\nReturns ", _MARKUP.sub("", text))
    for raw in _SENTENCE_END.split(_AFTERTHOUGHT.sub(", ", prose)):
        sentence = " ".join(raw.split())
        if _HEDGED.search(sentence) or _PARAMETER_SECTION.search(sentence):
            continue
        clauses = _CLAUSE_END.split(sentence)
        # In "Returns the balance, never negative" the second clause borrows the first's subject.
        implied = RESULT if _ABOUT_RESULT.match(sentence) else UNSAID
        for position, clause in enumerate(clauses):
            statement = _read(clause, implied)
            if statement and (position == 0 or statement.subject != UNSAID):
                yield statement


def _read(clause: str, implied: str) -> Statement | None:
    for form, quality in _FORMS:
        if match := form.fullmatch(clause):
            parts = match.groupdict()
            subject = parts["subject"] or implied
            if parts["returns"] or subject.lower() in ("result", "return value"):
                subject = RESULT
            bounds = (parts["low"], parts["high"]) if quality is Quality.BETWEEN else ()
            return Statement(subject, quality, clause, bounds)
    return None
