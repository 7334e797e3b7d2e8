"""Each rule's text and examples, read from its page in `pages/`.

The same pages feed hovers, `provekit rules`, SARIF and docs/rules.md, and the tests check every
example in them.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from provekit_lsp.ir.proofs import Rule

_PAGES = Path(__file__).parent / "pages"
_CODE_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True, slots=True)
class Example:
    """A whole file that the rule reports, and the same file mended."""

    language: str
    failing: str
    fixed: str


@dataclass(frozen=True, slots=True)
class Entry:
    """`summary` is one plain sentence. `explanation` and `markdown`, the page, are Markdown."""

    rule: Rule
    summary: str
    explanation: str
    examples: tuple[Example, ...]
    markdown: str
    page: Path


def entries() -> tuple[Entry, ...]:
    return tuple(entry(rule) for rule in Rule)


def find(name: str) -> Entry | None:
    """The entry of a rule by its name. A principle has none."""
    return entry(Rule(name)) if name in set(Rule) else None


@cache
def entry(rule: Rule) -> Entry:
    page = _PAGES / f"{rule}.md"
    markdown = page.read_text(encoding="utf-8")
    introduction, *sections = markdown.split("\n## ")
    _title, summary, explanation = introduction.strip().split("\n\n", 2)
    examples = tuple(_example(section) for section in sections)
    return Entry(rule, summary, explanation, examples, markdown, page)


def _example(section: str) -> Example:
    (language, failing), (_, fixed) = _CODE_BLOCK.findall(section)
    return Example(language, failing, fixed)
