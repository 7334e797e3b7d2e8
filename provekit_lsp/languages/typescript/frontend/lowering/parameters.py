"""Lower a function's parameters, and guess the types of those without one."""

from dataclasses import dataclass, field, replace

from tree_sitter import Node

from provekit_lsp.guessing.uses import Uses
from provekit_lsp.ir import code, types
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.types import Basic, Type, options, union
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import jsdoc, nodes
from provekit_lsp.languages.typescript.frontend.lowering.assignments import or_default, store
from provekit_lsp.languages.typescript.frontend.lowering.context import UNDEFINED, Context
from provekit_lsp.languages.typescript.frontend.scoping import (
    ParameterSyntax,
    names_in,
    parameters_of,
)
from provekit_lsp.languages.typescript.frontend.types import algebra
from provekit_lsp.languages.typescript.frontend.types.annotations import literal_type
from provekit_lsp.languages.typescript.frontend.types.documented import documented_type
from provekit_lsp.languages.typescript.frontend.types.idioms import Idioms, guess, type_of_value

_MISSING = (Basic.NONE, Basic.UNDEFINED)


@dataclass(slots=True)
class Signature:
    """`steps` take patterns apart. `untyped` holds the positions of parameters to guess."""

    parameters: list[code.Parameter] = field(default_factory=list)
    steps: code.Block = ()
    properties: code.Block = ()
    untyped: list[int] = field(default_factory=list)
    aliases: dict[str, code.Expr] = field(default_factory=dict)


def lower_parameters(context: Context, function: Node, declared: Type = Basic.ANY) -> Signature:
    """`declared` is the type of the variable that holds the function."""
    written = [each for each in parameters_of(function) if each.pattern.type != "this"]
    for each in written:
        context.frame.parameters.extend(map(context.declare, names_in(each.pattern)))
    given = declared.parameters if isinstance(declared, types.Callable) else ()
    signature = Signature()
    for position, each in enumerate(written):
        if each.annotation is not None:
            of = context.types.read(each.annotation)
        elif position < len(given) and not each.is_rest:
            of = given[position]
        else:
            of = Basic.ANY
            signature.untyped.append(position)
        _add(context, signature, each, Basic.ANY if of == types.NEVER else of)
    return signature


def guess_types(
    context: Context, signature: Signature, tags: list[jsdoc.Tag], body: code.Block
) -> None:
    parameters = signature.parameters
    if not signature.untyped:
        return
    used = Idioms([parameters[position].name for position in signature.untyped]).read(body)
    documented = jsdoc.documented_parameters(tags)
    by_position = [name for name in documented if "." not in name]
    for position in signature.untyped:
        parameter = parameters[position]
        name = parameter.name.partition("#")[0]
        if name.startswith("%") and position < len(by_position):
            name = by_position[position]
        guess = _guess(
            parameter, documented_type(name, documented, context.types), used[parameter.name]
        )
        if guess is not Basic.ANY:
            parameters[position] = replace(parameter, type=guess, guessed=True)


def take_the_rest(context: Context, signature: Signature) -> None:
    """A function that reads `arguments` takes more than it names."""
    if all(each.passing is not code.Passing.REST for each in signature.parameters):
        name, items = context.temporary().name, types.Sequence(Basic.ANY)
        signature.parameters.append(code.Parameter(name, items, passing=code.Passing.REST))


def _add(context: Context, signature: Signature, written: ParameterSyntax, of: Type) -> None:
    is_name = written.pattern.type in ("identifier", "undefined")
    local = (
        code.Local(context.declare(text_of(written.pattern))) if is_name else context.temporary()
    )
    default = None if written.default is None else context.expression(written.default)
    if isinstance(default, code.Const) and default.value in (None, code.UNDEFINED):
        of = union([of, type_of_value(default)])
    if default is not None and signature.steps:
        # The default may read what an earlier pattern binds, so the body has to apply it.
        signature.steps += (code.Assign(local, or_default(local, default)),)
        default, of = UNDEFINED, algebra.optional(of)
    if written.is_optional:
        default, of = UNDEFINED, algebra.optional(of)
    if written.is_rest and not all(
        isinstance(each, types.Sequence | types.Tuple) for each in options(of)
    ):
        of = types.Sequence(Basic.ANY)
    passing = code.Passing.REST if written.is_rest else code.Passing.POSITION
    signature.parameters.append(code.Parameter(local.name, of, False, default, passing))
    if not is_name:
        signature.steps += store(context, written.pattern, local, None)
        signature.aliases.update(pattern_aliases(written.pattern, local))
    if written.is_property:
        target = code.Attribute(context.implicit("this"), text_of(written.pattern), NO_SITE)
        signature.properties += (code.Assign(target, local),)


def pattern_aliases(pattern: Node, value: code.Expr) -> dict[str, code.Expr]:
    """What each name of a pattern stands for on entry, for contracts to read."""
    found: dict[str, code.Expr] = {}
    if pattern.type in ("assignment_pattern", "object_assignment_pattern"):
        chosen = or_default(value, _literal(nodes.field(pattern, "right")))
        return pattern_aliases(nodes.field(pattern, "left"), chosen)
    if pattern.type == "array_pattern":
        for position, slot in enumerate(nodes.slots(pattern)):
            item = code.Index(value, code.Const(position), NO_SITE)
            found |= {} if slot is None else pattern_aliases(slot, item)
    elif pattern.type == "object_pattern":
        for part in nodes.parts(pattern):
            key = part.child_by_field_name("key") or part.child_by_field_name("left") or part
            name = nodes.key_name(key)
            read = _UNREAD if name is None else code.Attribute(value, name, NO_SITE)
            found |= pattern_aliases(part.child_by_field_name("value") or part, read)
    else:
        found = dict.fromkeys(
            names_in(pattern), _UNREAD if pattern.type == "rest_pattern" else value
        )
    return found


_UNREAD = code.Unknown("a part of a destructured parameter", pure=True)


def _literal(node: Node) -> code.Expr:
    of = literal_type(node)
    return code.Const(of.value) if isinstance(of, types.Exactly) else _UNREAD


def _guess(parameter: code.Parameter, documented: Type, usage: Uses) -> Type:
    used = guess(usage)
    if parameter.passing is code.Passing.REST:
        lists = [each for each in (documented, *options(used)) if isinstance(each, types.Sequence)]
        return lists[0] if lists and lists[0].item is not Basic.ANY else Basic.ANY
    default = Basic.ANY if parameter.default is None else type_of_value(parameter.default)
    missing = [
        each for of in (documented, default, used) for each in options(of) if each in _MISSING
    ]
    vague = (Basic.ANY, algebra.OBJECT, types.Sequence(Basic.ANY))
    candidates = [algebra.present(each) for each in (documented, default, used)]
    best = next((each for each in candidates if each not in vague), None)
    best = best or next((each for each in candidates if each is not Basic.ANY), Basic.ANY)
    # A test for another type is evidence that one is passed, whatever the documentation says.
    tested = options(candidates[2]) if "dispatched" in usage.kinds else ()
    return union([best, *tested, *missing])
