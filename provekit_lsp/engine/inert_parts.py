"""Blanks what no run executes: a script's main block, and unused imports. Offsets are kept."""

import re
import sys

from provekit_lsp.languages.language import PYTHON, Language

_MAIN_BLOCK = re.compile(rb"""^if __name__ == ["']__main__["']:.*(?:\n(?:[ \t].*)?$)*""", re.M)
_OF_PYTHON = re.compile(rb"^(?:from (?P<source>[\w.]+) )?import (?P<names>[\w ,]+)$", re.M)
_OF_JAVASCRIPT = re.compile(
    rb"""^import (?:type )?\{(?P<names>[\w\s,]*)\} from (?P<source>["'][^"'\n]+["']);?""", re.M
)


def without_inert_parts(text: bytes, language: Language) -> bytes:
    """A Python import runs its module even if it is unused, so only standard ones are inert.

    A JavaScript run loads an import when its name is first used.
    """

    def used_only(found: re.Match[bytes]) -> bytes:
        source, kept = found["source"] or b"", []
        for name in filter(None, map(bytes.split, found["names"].split(b","))):
            package = (source or name[0]).partition(b".")[0].decode(errors="replace")
            is_lazy = language is not PYTHON or package in sys.stdlib_module_names
            if not is_lazy or package == "__future__" or is_repeated(text, name[-1]):
                kept.append(b" ".join(name))
        return (b"%b:%b" % (source, b",".join(kept)) if kept else b"").ljust(len(found[0]))

    if language is not PYTHON:
        return _OF_JAVASCRIPT.sub(used_only, text)
    return _OF_PYTHON.sub(used_only, _MAIN_BLOCK.sub(lambda it: b" " * len(it[0]), text))


def is_repeated(text: bytes, name: bytes) -> bool:
    return len(re.findall(rb"%(name)b\b(?<!\w%(name)b)" % {b"name": re.escape(name)}, text)) > 1
