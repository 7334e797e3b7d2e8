"""What a model is shown of the function that it is to make an input for."""

import re

from provekit_lsp.engine.footprints import heading_end
from provekit_lsp.features.falsify.versions import Version
from provekit_lsp.llm.roles.generator import GeneratorBrief

_LONGEST_SOURCE = 12_000
_DOCSTRING = re.compile(r"""\s*[rR]?(\"\"\"|''')(.*?)\1""", re.DOTALL)
_LEADING_COMMENT = re.compile(r"\s*(/\*\*)(.*?)\*/", re.DOTALL)


def brief_of(target: Version, *, black_box: bool) -> GeneratorBrief:
    unit = target.units[0]
    outline = target.outline(unit.ref)
    source = target.text[outline.span.start : outline.span.end].decode(errors="replace")
    end = heading_end(target.text, outline)
    body = target.text[end : outline.span.end].decode(errors="replace").partition(":")[2]
    documentation = _LEADING_COMMENT.match(source) or _DOCSTRING.match(body)
    return GeneratorBrief(
        language=target.language.name,
        function=unit.ref.name,
        signature=target.text[outline.name_span.start : end].decode(errors="replace"),
        documentation=documentation[2].strip() if documentation else "",
        constraints=tuple(claim.text for claim in unit.function.requires),
        source=None if black_box else source[:_LONGEST_SOURCE],
    )
