"""Valid code that the grammar rejects, spelled anew with the same meaning and offsets."""

import re

from tree_sitter import Node

_QUOTED = ("comment", "string_fragment", "regex_pattern", "jsx_text")
_TYPE_PARAMETER = rb" +[A-Z]\w*+(?=\s*(?:[,>=]|extends\b))"

_AMPERSAND = re.compile(rb"&")

# Each group of a pattern is overwritten with its filler.
_RESPELLINGS = tuple(
    (re.compile(pattern), filler)
    for pattern, filler in (
        # `i < (-1)` is taken for the start of a type argument.
        (rb"< *(\()[-+] *[\d.]+(\))(?!\s*(?:\*\*|\?\.|[.\[(`]))", b" "),
        (rb"\bexport +(type) *\*", b" "),
        (rb"[<,] *+(in +out|in|out)" + _TYPE_PARAMETER, b" "),
        (rb"\n[ \t]*+(in +out|out)" + _TYPE_PARAMETER, b" "),
        (rb"\btypeof +(import\([^()\n]+\))", b"_"),
        (rb"\b(import\([^()\n]+\))\.[A-Z]", b"_"),
    )
)


def respelled(root: Node, text: bytes) -> bytes:
    """`root` is the tree of `text`, errors and all. An imported type becomes an unknown one."""
    changed = bytearray(text)
    for pattern, filler in _RESPELLINGS:
        for found in pattern.finditer(text):
            node = root.descendant_for_byte_range(found.start(1), found.start(1) + 1)
            if node is not None and node.type not in _QUOTED:
                for start, end in map(found.span, range(1, pattern.groups + 1)):
                    changed[start:end] = filler * (end - start)
    return bytes(changed)


def without_ampersands(root: Node, text: bytes) -> bytes:
    """In JSX's text and attributes, the grammars take every `&` for the start of an entity."""
    changed = bytearray(text)
    for found in _AMPERSAND.finditer(text):
        node = root.descendant_for_byte_range(*found.span())
        error = node and (node if node.is_error else node.parent)
        if error and error.is_error and error.start_byte == found.start() and error.parent:
            holder = error.parent.parent if error.parent.type == "string" else error.parent
            if holder and holder.type in ("jsx_element", "jsx_attribute"):
                changed[found.start()] = ord("+")
    return bytes(changed)
