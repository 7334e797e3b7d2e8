"""A top-level statement with a tree of its own, which outlives edits to the rest of its file."""

import re
from functools import cached_property

from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.source import Span
from provekit_lsp.languages.frontend.protocol import Comment
from provekit_lsp.languages.frontend.trees import span_of, syntax_errors, text_of
from provekit_lsp.languages.typescript.frontend.modules.reading import read_contents
from provekit_lsp.languages.typescript.frontend.modules.repair import without_broken_members
from provekit_lsp.languages.typescript.frontend.modules.uses import Use, find_uses
from provekit_lsp.languages.typescript.frontend.nodes import WORD
from provekit_lsp.languages.typescript.frontend.parsing import Dialect, parse_as

_WORD = re.compile(rf"#?{WORD}")
_COMMENT_START = re.compile(rb"/[/*]")
_LOADED = re.compile(r"""\b(?:require|import)\(\s*["']([^"'\n]+)["']\s*\)""")


class Chunk:
    """Offsets count from the start of `text`."""

    def __init__(self, dialect: Dialect, text: bytes) -> None:
        self.text = text
        self.root = parse_as(dialect, text)[0].root_node
        self.errors = tuple(span_of(node) for node in syntax_errors(self.root))
        if self.errors and (repair := without_broken_members(dialect, text)):
            self.root, self.errors = repair.root, repair.errors
            self.contents = repair.contents
        else:
            self.contents = read_contents(self.root)
        self._uses: dict[str, tuple[Use, ...]] = {}

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(" ".join(self.text.decode("utf-8", "replace").split())))

    @cached_property
    def interface(self) -> str:
        """A hash of the text without the bodies of its functions."""
        functions = (each.node for each in self.contents.definitions if each.node)
        bodies = filter(None, (each.child_by_field_name("body") for each in functions))
        kept, at = [], 0
        for start, end in sorted(it.byte_range for it in bodies if not self.errors):
            kept.append(self.text[at:start])
            at = max(at, end)
        return digest(kept, self.text[at:])

    @cached_property
    def comments(self) -> tuple[Comment, ...]:
        found: dict[Span, Comment] = {}
        for marker in _COMMENT_START.finditer(self.text):
            node = self.root.descendant_for_byte_range(*marker.span())
            if node is not None and node.type == "comment" and node.start_byte == marker.start():
                found[span_of(node)] = Comment(span_of(node), text_of(node))
        return tuple(found.values())

    @cached_property
    def specifiers(self) -> tuple[str, ...]:
        """What it imports, with what its functions load when they run."""
        loaded = _LOADED.findall(self.text.decode("utf-8", "replace"))
        return (*self.contents.specifiers, *loaded)

    def uses(self, word: str) -> tuple[Use, ...]:
        if word not in self._uses:
            self._uses[word] = tuple(find_uses(self.root, self.text, word, self.contents))
        return self._uses[word]
