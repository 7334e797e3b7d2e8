"""What a model is shown of the function that it is to make an input for."""

import re

from provekit_lsp.analysis.falsify.versions import Version
from provekit_lsp.llm.roles.generator import GeneratorBrief

_LONGEST_SOURCE = 12_000
_DOCSTRING = re.compile(r"""\s*[rR]?(\"\"\"|''')(.*?)\1""", re.DOTALL)
_LEADING_COMMENT = re.compile(r"\s*(/\*\*)(.*?)\*/", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def brief_of(target: Version, *, black_box: bool) -> GeneratorBrief:
    unit = target.units[0]
    outline = target.outline(unit.ref)
    source = target.text[outline.span.start : outline.span.end].decode(errors="replace")
    rest = target.text[outline.name_span.start : outline.span.end].decode(errors="replace")
    end = _signature_end(rest)
    body = rest[end:].partition(":")[2]
    documentation = _LEADING_COMMENT.match(source) or _DOCSTRING.match(body)
    return GeneratorBrief(
        language=target.language.name,
        function=unit.ref.name,
        signature=rest[:end],
        documentation=documentation[2].strip() if documentation else "",
        constraints=tuple(claim.text for claim in unit.function.requires),
        source=None if black_box else source[:_LONGEST_SOURCE],
    )


def _signature_end(text: str) -> int:
    """Where the parameters end. Nothing after that can be shown, in case it is the body."""
    pending: list[str] = []
    for at, character in enumerate(text):
        if character in _CLOSERS:
            pending.append(_CLOSERS[character])
        elif pending and character == pending[-1]:
            pending.pop()
            if not pending and character == ")":
                return at + 1
        elif not pending and text.startswith("=>", at):
            return at
    return 0
