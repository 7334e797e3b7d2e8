"""The type of an unannotated parameter, from its default, its documentation and its uses."""

import ast
from collections.abc import Iterator, Mapping

from provekit_lsp.ir import code
from provekit_lsp.ir.types import Basic, Map, Sequence, Set, Type, is_optional, options, union
from provekit_lsp.languages.python.frontend.guessing.idioms import Clue, clues_in
from provekit_lsp.languages.python.frontend.guessing.weighing import BYTES, NUMBER, weigh
from provekit_lsp.languages.python.frontend.lowering.frames import Frames
from provekit_lsp.languages.python.frontend.reading.docstrings import documented_type
from provekit_lsp.languages.python.frontend.reading.parsing import Def, docstring_of

_CONSTANTS: dict[type, Type] = {
    type(None): Basic.NONE,
    bool: Basic.BOOL,
    int: Basic.INT,
    float: Basic.FLOAT,
    str: Basic.STR,
    bytes: BYTES,
}


def guess_parameters(
    frames: Frames,
    node: Def | ast.Lambda,
    body: code.Block,
    defaults: Mapping[str, ast.expr | None],
) -> dict[str, Type]:
    """`defaults` has each parameter that needs a guess, with its default if it has one."""
    found = clues_in(body, defaults)
    for name, clue in _from_fields(frames, body, defaults) if frames.context.class_name else ():
        found[name].add(clue)
    docstring = None if isinstance(node, ast.Lambda) else docstring_of(node)
    guesses = {}
    for name, default in defaults.items():
        written = documented_type(str(docstring.value), name) if docstring else ""
        documented = frames.context.type_of(written) if written else Basic.ANY
        used = weigh(found[name], "", frames.context.type_of)
        if documented is Basic.ANY and Basic.ANY in options(used):
            used = _from_callees(frames, found[name], used)
        guesses[name] = _combined(documented, used, type_of_literal(default))
    return guesses


def type_of_literal(node: ast.expr | None) -> Type:
    match node:
        case ast.Constant(value):
            return _CONSTANTS.get(type(value), Basic.ANY)
        case ast.UnaryOp(ast.USub(), ast.Constant() as operand):
            return type_of_literal(operand)
        case ast.JoinedStr():
            return Basic.STR
        case ast.List() | ast.ListComp() | ast.Call(ast.Name("list" | "sorted")):
            return Sequence(Basic.ANY)
        case ast.Tuple() | ast.Call(ast.Name("tuple")):
            return Sequence(Basic.ANY, "tuple")
        case ast.Dict() | ast.DictComp() | ast.Call(ast.Name("dict")):
            return Map(Basic.ANY, Basic.ANY)
        case ast.Set() | ast.SetComp() | ast.Call(ast.Name("set")):
            return Set(Basic.ANY)
    return Basic.ANY


def _from_callees(frames: Frames, clues: set[Clue], used: Type) -> Type:
    """A parameter that is only handed on has the type that the project's functions expect."""
    kinds = sorted(kind for place, kind in clues if not place)
    if any(kind == "other" or kind.startswith("is ") for kind in kinds):
        return used
    for call in (kind.removeprefix("passed ") for kind in kinds if kind.startswith("passed ")):
        expected = options(frames.context.expected_by(call))
        present = [each for each in expected if each is not Basic.NONE]
        if present and not {Basic.ANY, Basic.GENERIC} & {*present}:
            return union([*present, *(each for each in options(used) if each is not Basic.ANY)])
    return used


def _from_fields(
    frames: Frames, body: code.Block, names: Mapping[str, object]
) -> Iterator[tuple[str, Clue]]:
    """A parameter that is stored in a field is used as that field is."""
    for statement in body:
        match statement:
            case code.Assign(code.Attribute(code.Local("self"), field), code.Local(name)):
                for suffix, kind in frames.context.field_clues(field) if name in names else ():
                    if kind != "none" or suffix:
                        yield name, (suffix, kind)


def _combined(documented: Type, used: Type, default: Type) -> Type:
    absent = [Basic.NONE] if is_optional(used) or default is Basic.NONE else []
    if documented is not Basic.ANY:
        return union([documented, *absent])
    if default in (Basic.ANY, Basic.NONE):
        return union([used, *absent])
    if isinstance(default, Sequence) and default.kind != "bytes":
        default = Sequence(Basic.ANY, "sequence")
    present = [each for each in options(used) if each not in (Basic.ANY, Basic.NONE)]
    if default is Basic.INT and union(present) == NUMBER:
        present = []
    if any(type(each) is type(default) and not isinstance(each, Basic) for each in present):
        return union([*present, *absent])
    return union([default, *present, *absent])
