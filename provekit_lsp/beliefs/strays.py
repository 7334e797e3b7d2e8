"""Questions that only a search of the whole project answers."""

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


def model_named(program: Program, sources: Sources, name: str) -> Ref | None:
    """The one class of this name that has columns."""
    header = re.compile(rb"(?m)^class %b\(" % re.escape(name.encode()))
    homes = (it for it in mentioning(sources, name) if "models" in it and it.endswith(".py"))
    refs = [Ref(path, name) for path in homes if header.search(sources.read(path) or b"")]
    cls = program.class_(refs[0]) if len(refs) == 1 else None
    return cls.ref if cls and cls.columns else None
