"""Holds a model's note to the code, as a claim is held: what it cites has to be there."""

import re
from collections.abc import Sequence

from provekit_lsp.languages.signals import SignalKind
from provekit_lsp.llm.prompts import instructions
from provekit_lsp.llm.roles.briefs import FunctionText
from provekit_lsp.llm.settings import Role

_WORD = re.compile(r"[^\W\d]\w*")
_QUOTED_CODE = re.compile(r"`([^`]+)`")
_CITED = {
    SignalKind.COMMENT: re.compile(r"(?i)\bcomments?\b"),
    SignalKind.DOCUMENTATION: re.compile(r"(?i)\b(docstring|documentation|jsdoc)\b"),
    SignalKind.LOG: re.compile(r"(?i)\blog (message|line)"),
}
_PROSE = (SignalKind.COMMENT, SignalKind.DOCUMENTATION)


def is_grounded(note: str, function: FunctionText, signals: Sequence[str]) -> bool:
    """`signals` are as in `Subject`. A small model tends to repeat the example in its prompt."""
    kinds = {kind for kind in SignalKind if any(f", {kind}: " in each for each in signals)}
    # People call a documentation comment by either name.
    kinds |= set(_PROSE) if kinds.intersection(_PROSE) else set()
    words = {function.result, "result", *_WORD.findall(" ".join(function.source))}
    quoted = {word for each in _QUOTED_CODE.findall(note) for word in _WORD.findall(each)}
    return (
        bool(note)
        and note not in instructions(Role.JUDGE) + instructions(Role.INTENT)
        and all(kind in kinds for kind, cited in _CITED.items() if cited.search(note))
        and words >= quoted
    )
