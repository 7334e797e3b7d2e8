"""The public functions through which a text reaches the inner files of a package."""

import re
from collections.abc import Iterator
from posixpath import join

from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import own_parameters
from provekit_lsp.ir.program import ClassBinding, FunctionBinding, Outline, Unit
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.runs.search.signatures import is_optional

_INDEXES = {True: ("__init__.py",), False: ("index.ts", "index.js", "index.mjs")}
_READERS = "parse|loads?|tokeni[sz]e|lex|render|format|decode|compile"
_READER = re.compile(rf"(?:{_READERS})(?:[_A-Z]\w*)?")
_DEFINES_A_READER = re.compile(rf"(?m)(?:def |function |const |^[ \t]+)(?:{_READERS})\w*".encode())
_MOST_FILES = 12
_MOST_ENTRANCES = 2
_TEXT = (types.Basic.STR, types.Basic.ANY)


def entrances(project: Project, sources: Sources, path: str) -> tuple[Ref, ...]:
    """Those that the package's index exports from other files, the plainest names first."""
    index = _index_above(sources, path)
    if index is None or not (sources.read(index) or b"").strip():
        return ()
    files = (each for each in (index, *project.imports(index)[:_MOST_FILES]) if each != path)
    likely = (each for each in files if _DEFINES_A_READER.search(sources.read(each) or b""))
    outlines = (each for file in likely for each in project.outline(file).units)
    found = [each.ref for each in outlines if _is_entrance(project, index, each)]
    found.sort(key=lambda ref: len(ref.name.rpartition(".")[2]))
    # A class's other readers go through the same parser.
    owners = [ref.name.rpartition(".")[0] or ref.name for ref in found]
    return tuple(found[owners.index(it)] for it in dict.fromkeys(owners))[:_MOST_ENTRANCES]


def scans(unit: Unit) -> bool:
    """Whether it reads at a position that it has worked out, as the parts of a parser do."""
    keys = (node.key for node in walk(unit.function.body) if isinstance(node, code.Index))
    return any(isinstance(key, code.Local | code.Operator) for key in keys)


def _index_above(sources: Sources, path: str) -> str | None:
    candidates = (join(it, name) for it in _folders(path) for name in _INDEXES[path[-3:] == ".py"])
    return next((each for each in candidates if sources.read(each) is not None), None)


def _folders(path: str) -> Iterator[str]:
    """From the root down to the file's own."""
    parts = path.split("/")
    return ("/".join(parts[:count]) for count in range(len(parts)))


def _is_entrance(project: Project, index: str, outline: Outline) -> bool:
    owner, _, name = outline.ref.name.rpartition(".")
    if not (_READER.fullmatch(name) and (unit := project.unit(outline.ref))):
        return False
    ref = unit.owner or unit.ref
    if project.export(index, owner or name) not in (FunctionBinding(ref), ClassBinding(ref)):
        return False
    cls = project.class_(unit.owner) if unit.owner else None
    constructor = project.unit(cls.constructor) if cls and cls.constructor else None
    needed = _needed(unit)
    return (
        len(needed) == 1
        and any(each in _TEXT for each in types.options(needed[0].type))
        and not (constructor and _needed(constructor))
    )


def _needed(unit: Unit) -> list[code.Parameter]:
    return [each for each in own_parameters(unit.function) if not is_optional(each)]
