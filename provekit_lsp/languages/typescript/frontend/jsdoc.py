"""The tags of a JSDoc comment."""

import re
from dataclasses import dataclass

from tree_sitter import Node

_MARGIN = re.compile(rb"(?m)^[ \t]*\*+")
_TAG = re.compile(rb"(?m)(?:^[ \t]*@(\w+)|(?<=\s)@(requires|ensures|invariant|throws|param))\b")
_PARAMETER = re.compile(r"\s*(\[)?\s*(?:\.\.\.)?([\w$.]+(?:\[\][\w$.]+)?)\s*(=)?")


@dataclass(frozen=True, slots=True)
class Tag:
    """`start` and `end` are the offsets of `text` in the comment's tree."""

    name: str
    text: str
    start: int
    end: int

    def typed(self) -> tuple[str, str]:
        """The type in the leading braces, if any, and what follows it."""
        depth = 0
        for index, character in enumerate(self.text if self.text.startswith("{") else ""):
            depth += (character == "{") - (character == "}")
            if depth == 0:
                return self.text[1:index].strip(), self.text[index + 1 :]
        return "", self.text


@dataclass(frozen=True, slots=True)
class DocumentedParameter:
    type: str
    is_optional: bool


def tags_of(comment: Node | None) -> list[Tag]:
    if comment is None or b"@" not in (raw := comment.text or b""):
        return []
    # Markers turn into spaces, so that offsets still hold.
    text = b"   " + _MARGIN.sub(lambda margin: b" " * len(margin[0]), raw[3:-2].rstrip(b"*"))
    found = [tag for tag in _TAG.finditer(text) if tag[1] or _follows_a_tag(text, tag.start())]
    ends = [tag.start() for tag in found[1:]] + [len(text)]
    return [_tag(text, tag, end, comment.start_byte) for tag, end in zip(found, ends, strict=False)]


def documented_parameters(tags: list[Tag]) -> dict[str, DocumentedParameter]:
    """By name, in order. A property of a parameter is there as `options.size`."""
    found = {}
    for tag in tags:
        written, rest = tag.typed()
        if tag.name in ("param", "arg", "argument") and (name := _PARAMETER.match(rest)):
            found[name[2]] = DocumentedParameter(written, bool(name[1]) or written.endswith("="))
    return found


def documented_exceptions(tags: list[Tag]) -> tuple[str, ...]:
    """Class names, with "*" for a tag that names none, or names `Error`, the base of them all."""
    found: list[str] = []
    for tag in tags:
        if tag.name in ("throws", "exception"):
            written, rest = tag.typed()
            names = re.findall(r"\b\w*(?:Error|Exception)\b", written or rest.partition(" ")[0])
            found.extend(names if names and "Error" not in names else ["*"])
    return tuple(dict.fromkeys(found))


def _follows_a_tag(text: bytes, offset: int) -> bool:
    """A tag in the middle of a line counts after another tag, or in a comment of one line."""
    line = text[text.rfind(b"\n", 0, offset) + 1 : offset]
    return line.lstrip().startswith(b"@") or b"\n" not in text


def _tag(text: bytes, tag: re.Match[bytes], end: int, origin: int) -> Tag:
    body = text[tag.end() : end]
    content = body.strip()
    start = tag.end() + len(body) - len(body.lstrip()) if content else tag.end()
    name = (tag[1] or tag[2]).decode()
    if not content:
        return Tag(name, "", origin + start - len(name) - 1, origin + start)
    return Tag(
        name, content.decode("utf-8", "replace"), origin + start, origin + start + len(content)
    )
