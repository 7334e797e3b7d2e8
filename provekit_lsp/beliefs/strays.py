"""Members that the code reads, and that nothing in the project defines."""

import re

from provekit_lsp.environment.sources import Sources, mentioning
from provekit_lsp.ir.program import Program
from provekit_lsp.ir.source import Ref

_SETS_BY_NAME = re.compile(
    rb"setattr|__dict__|vars\(|\bthis\[|assign\(|extend\(|defineProp|mixin|Mixin|Proxy|prototype"
)


def is_never_stored(program: Program, sources: Sources, ref: Ref, name: str) -> bool:
    """Whether every mention of the name is a read, and the class makes up no members."""
    cls = program.class_(ref)
    homes = {each.path for each in (ref, *(cls.ancestors if cls else ()))}
    if any(_SETS_BY_NAME.search(sources.read(path) or b"") for path in sorted(homes)):
        return False
    word = re.escape(name.encode("utf-8", "replace"))
    other_use = re.compile(rb"(?<![.\w$])%b\b|\.%b\b\s*(?:[,:]|[|?&]*=(?!=))" % (word, word))
    return not any(other_use.search(sources.read(it) or b"") for it in mentioning(sources, name))
