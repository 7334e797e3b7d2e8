"""The calls of a function, with literal arguments, that the project's own tests make."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from provekit_lsp.environment.sources import Sources, mentioning
from provekit_lsp.ir import code, values
from provekit_lsp.ir.program import Binding, FunctionBinding, ModuleBinding, Unit
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Arguments, Value, Witness
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.frontend.memo import Recent
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import PYTHON, language_of

_MOST_FILES = 2
_MOST_CALLS = 12
_CALL = rb"""%b\(\s*(?:\w+=)?(?:[-\d'"`\[{(]|[rbu]['"]|[Tt]rue|[Ff]alse|None|null|undefined)"""
_OF_TESTS = re.compile(r"(^|[/_.-])(tests?|specs?|__tests__)[/_.]")
_calls: Recent[str, tuple[code.Call, ...]] = Recent(50_000)


class _NoLiteral(Exception):
    pass


def tested_calls(project: Project, sources: Sources, ref: Ref) -> tuple[Witness, ...]:
    """Some are meant to fail, so a caller keeps only those that return."""
    unit = project.unit(ref)
    if unit is None or unit.function.role is not code.Role.FUNCTION or not unit.function.parameters:
        return ()
    paths = (it for it in mentioning(sources, ref.name) if _OF_TESTS.search(it) and it != ref.path)
    own = (it for it in paths if language_of(it) == language_of(ref.path))
    # Lowering a file is slow, and most that have the word make no such call.
    literal_call = re.compile(_CALL % re.escape(ref.name.encode("utf-8", "replace")))
    likely = (it for it in own if literal_call.search(sources.read(it) or b""))
    found = (call for path in islice(likely, _MOST_FILES) for call in _calls_in(project, path, ref))
    return tuple({repr(each): each for each in islice(found, _MOST_CALLS)}.values())


def _calls_in(project: Project, path: str, ref: Ref) -> Iterator[Witness]:
    units = (project.unit(each.ref) for each in project.outline(path).units)
    for node in (call for each in units if each for call in _calls_of(each)):
        is_named = getattr(node.callee, "name", "") == ref.name
        if is_named and _binding(project, path, node.callee) == FunctionBinding(ref):
            with suppress(_NoLiteral):
                literal = partial(_literal, "dict" if language_of(path) is PYTHON else "object")
                keywords = tuple((name, literal(each)) for name, each in node.keywords)
                yield Witness(ref, Arguments(tuple(map(literal, node.arguments)), keywords))


def _calls_of(unit: Unit) -> tuple[code.Call, ...]:
    if (known := _calls.get(unit.digest)) is None:
        found = (it for it in walk(unit.function) if isinstance(it, code.Call))
        known = _calls.put(unit.digest, tuple(found), len(unit.sites))
    return known


def _binding(project: Project, path: str, callee: code.Expr) -> Binding | None:
    match callee:
        case code.Global(name):
            return project.binding(path, name)
        case code.Attribute(holder, name):
            module = _binding(project, path, holder)
            return project.export(module.path, name) if isinstance(module, ModuleBinding) else None
    return None


def _literal(mapping: values.MappingKind, expr: code.Expr | None) -> Value:
    match expr:
        case code.Const(value):
            return value
        case code.Operator("-", (code.Const(int(number) | float(number)),)):
            return -number
        case code.Items(kind, items):
            return values.Collection(kind, tuple(_literal(mapping, each) for each in items))
        case code.Entries(entries):
            pairs = ((_literal(mapping, key), _literal(mapping, each)) for key, each in entries)
            return values.Mapping(mapping, tuple(pairs))
    raise _NoLiteral
