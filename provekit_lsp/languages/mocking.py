"""Sorts what a witness was `given` into a tree for each outside name, from which mocks are written.

This reads text and may be wrong, so a test with mocks is rehearsed before it is offered.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from provekit_lsp.ir.values import Given

_NAME = re.compile(r"[A-Za-z_$][\w$]*")
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`|[^"'`]""")
_KEY = re.compile(r"""\s*(?:["']([^"'\\]*)["']|(\d+))\s*(?:,|$)""")
_PARSERS = ("json", "load", "loads", "safe_load", "parse")
_MOST_ALIASES = 6


class Link(NamedTuple):
    """A step from a value. A `key` or an `item` goes into data, and `text` is what it selects."""

    kind: Literal["member", "call", "key", "item"]
    text: str = ""


CALL = Link("call")


@dataclass
class Answer:
    """`value` is source text, and is empty where any value will do."""

    value: str = ""
    below: dict[Link, Answer] = field(default_factory=dict)

    def at(self, links: Iterable[Link]) -> Answer:
        found = self
        for link in links:
            found = found.below.setdefault(link, Answer())
        return found

    def data(self, record: Callable[[dict[str, str]], str], anything: str) -> str:
        """As a literal. `record` spells a mapping from its keys and their values."""
        if self.value or not self.below:
            return self.value or anything
        inner = {link: each.data(record, anything) for link, each in self.below.items()}
        if items := [text for link, text in inner.items() if link.kind == "item"]:
            return f"[{', '.join(items)}]"
        return record({link.text: text for link, text in inner.items() if link.text})


def answers_of(given: Iterable[Given], source: str) -> Answer:
    """Members of the result are names, with the locals of `source` traced to where they start."""
    whole = Answer()
    for each in given:
        if links := chain_of(each.call, source):
            found = whole.at(links)
            found.value = found.value or ("" if "..." in each.returns else each.returns)
    return whole


def chain_of(expression: str, source: str) -> list[Link]:
    """Empty unless the whole expression is a name with members, calls and keys after it."""
    links, rest = _leading_chain(expression)
    if rest or not links:
        return []
    for _ in range(_MOST_ALIASES):
        origin = _origin(links[0].text, source)
        if not origin or origin[0] == links[0]:
            break
        links = [*origin, *links[1:]]
    return _with_keys(links)


def _origin(name: str, source: str) -> list[Link]:
    """Only an indented line makes a local. A module's own names can be mocked as they are."""
    name = re.escape(name)
    forms = {
        rf"^[ \t]+(?:const |let |var )?{name}(?:: [^=\n]+)? = (.+)": [],
        rf"\bwith (.+) as {name}:": [Link("member", "__enter__"), CALL],
        rf"\bfor \(?(?:const |let )?{name} (?:in|of) (.+)": [Link("item", "0")],
    }
    for pattern, more in forms.items():
        found = re.search(pattern, source, re.MULTILINE)
        if found and (links := _leading_chain(found[1])[0]):
            return [*links, *more]
    return []


def _leading_chain(text: str) -> tuple[list[Link], str]:
    text = text.removeprefix("await ")
    if text.startswith("("):
        inside, text = _bracketed(text)
        links = _leading_chain(inside)[0]
    elif name := _NAME.match(text):
        links, text = [Link("member", name[0])], text[name.end() :]
    else:
        return [], text
    while links:
        if member := re.match(rf"[?!]?\.({_NAME.pattern})", text):
            links.append(Link("member", member[1]))
            text = text[member.end() :]
        elif text.startswith(("(", "[")):
            is_call = text.startswith("(")
            inside, text = _bracketed(text)
            key = _KEY.match(inside)
            selected = (key[1] or key[2] or "") if key else ""
            is_item = key is not None and key[2] is not None
            links.append(Link("call" if is_call else "item" if is_item else "key", selected))
        else:
            break
    return links, text


def _bracketed(text: str) -> tuple[str, str]:
    """What is inside the brackets that open the text, and what follows them."""
    depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth == 0:
            return text[1 : token.start()], text[token.end() :]
    return text[1:], ""


def _with_keys(links: list[Link]) -> list[Link]:
    """A mock ignores its arguments, except that `get("a")` of parsed data reads a key."""
    result: list[Link] = []
    for link in links:
        is_parsed = any(each.text in _PARSERS for each in result)
        if link.kind == "call" and link.text and is_parsed and result[-1].text == "get":
            result[-1] = Link("key", link.text)
        else:
            result.append(CALL if link.kind == "call" else link)
    return result


def holds_test(text: str, start: str, lines: Iterable[str]) -> bool:
    """Whether one test, of those that begin at the pattern `start`, has all these lines.

    What a formatter may change is ignored.
    """
    wanted = [_unformatted(each) for each in lines]
    tests = map(_unformatted, re.split(start, text)[1:])
    return any(all(line in test for line in wanted) for test in tests)


def _unformatted(code: str) -> str:
    return re.sub(r"\s+|;|,(?=\s*[)\]}])", "", code.replace("'", '"'))
