"""Explanations as Markdown or plain text. Whatever comes from the user's code stays text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from provekit_lsp.results.wording import SEPARATOR, Explanation, Fact

# Some editors show the backslashes, so only what could act as markup in mid-line gets one.
_SPECIAL = re.compile(
    r"""
    [\\`~]
    | (?<!\ )\* | \*(?!\ )              # emphasis, but not a product
    | (?<![^\W_])_ | _(?![^\W_])        # emphasis, but not snake_case
    | (?<=\])\(                         # a link or an image
    | <(?!=?\ ) | &(?=[\w#])            # HTML
    | :(?=//) | (?<=www)\. | @          # a bare address
    """,
    re.VERBOSE | re.IGNORECASE,
)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


class CommandLink(NamedTuple):
    title: str
    target: str


class Section(NamedTuple):
    explanation: Explanation
    links: Sequence[CommandLink] = ()


def markdown(sections: Sequence[Section]) -> str:
    return "\n\n---\n\n".join(map(_section, sections))


def plain(sections: Sequence[Section]) -> str:
    """Only links to files are given, since nothing else could be followed."""
    return "\n\n".join(map(_plain_section, sections))


def one_line(text: str) -> str:
    """Spell out the characters that would break a line, or reorder what is around them."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _section(section: Section) -> str:
    headline = f"**{_escaped(section.explanation.headline.strip())}**"
    facts = "\n".join(map(_fact, section.explanation.facts))
    links = SEPARATOR.join(f"[{_escaped(link.title)}]({link.target})" for link in section.links)
    return "\n\n".join(filter(None, [headline, facts, links]))


def _plain_section(section: Section) -> str:
    facts = (f"  {one_line(fact.plain())}" for fact in section.explanation.facts)
    links = (f"  {title}: {target}" for title, target in section.links if target.startswith("file"))
    return "\n".join([one_line(section.explanation.headline), *facts, *links])


def _fact(fact: Fact) -> str:
    code = ", ".join(map(_code, fact.code))
    return " ".join(filter(None, [f"- {fact.label}:", code, _escaped(fact.text)]))


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", one_line(text))


def _code(text: str) -> str:
    """A code span ends only at as many backticks as opened it."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, padding = "`" * (longest + 1), " " if longest else ""
    return f"{fence}{padding}{one_line(text)}{padding}{fence}"
