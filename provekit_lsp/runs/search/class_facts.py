"""What a search asks about whole classes.

It depends on these answers alone, so a method that changes none of them repeats no search.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

from provekit_lsp.environment.sources import Sources, mentioning
from provekit_lsp.ir.program import Program
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.runs.search.changers import Methods, changing_methods

_MOST_SUBCLASSES = 24


@dataclass(frozen=True)
class ClassFacts:
    changers: Callable[[Ref], Methods]
    stand_ins: Callable[[Ref, Ref | None], tuple[Ref, ...]]

    @classmethod
    def of(cls, program: Project) -> Self:
        return cls(partial(changing_methods, program), partial(stand_ins, program))


def is_extended(sources: Sources, ref: Ref) -> bool:
    """By the text alone, which spares the search a parse of every file that names some method."""
    name = ref.name.rpartition(".")[2]
    heading = rb"(?:\bclass\s+[\w$]+\b[^{:]{1,200}?|inherits\([^)]*?|Object\.create\()\b%b\b"
    found = re.compile(heading % re.escape(name.encode("utf-8", "replace")))
    return any(found.search(sources.read(path) or b"") for path in mentioning(sources, name))


def stand_ins(program: Program, ref: Ref, keeping: Ref | None) -> tuple[Ref, ...]:
    """The classes that may be given for this one and behave otherwise, but keep one method."""
    cls = program.class_(ref)
    if cls is None:
        return ()
    methods = (found for name in cls.methods for found in program.overrides(ref, name) or ())
    owners = [unit.owner for each in methods if (unit := program.unit(each))]
    computing = (program.class_(it) for f in cls.fields for it in program.accessors(f.name, ref))
    owners += [each.ref for each in computing if each and ref in each.ancestors]
    classes = (program.class_(owner) for owner in dict.fromkeys(owners) if owner)
    return tuple(
        each.ref
        for each in filter(None, classes)
        if not each.abstract and (keeping is None or keeping in each.methods.values())
    )[:_MOST_SUBCLASSES]
