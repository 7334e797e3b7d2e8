"""Lower names, literals and operators."""

import math
from collections.abc import Callable

from tree_sitter import Node

from provekit_lsp.ir import code, types
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import literals, nodes
from provekit_lsp.languages.typescript.frontend.lowering import assignments, chains
from provekit_lsp.languages.typescript.frontend.lowering.context import (
    UNDEFINED,
    Context,
    sequenced,
)
from provekit_lsp.languages.typescript.frontend.nodes import bare, field, first_part, parts
from provekit_lsp.languages.typescript.frontend.types import algebra, builtin

_CONSTANTS = {
    "undefined": UNDEFINED,
    "NaN": code.Const(math.nan),
    "Infinity": code.Const(math.inf),
}
_RELATIONS = ("<", "<=", ">", ">=", "in", "instanceof")
_JSX = ("jsx_element", "jsx_self_closing_element")


def lower_expression(context: Context, node: Node) -> code.Expr:
    lower = _LOWERINGS.get(node.type)
    if lower is not None:
        return lower(context, node)
    if node.type in nodes.TRANSPARENT:
        return context.expression(bare(node))
    unknown = code.Unknown(f"syntax that is not modelled ({node.type.replace('_', ' ')})")
    return sequenced((context.havoc(unknown.reason),), unknown, node)


def _name(context: Context, node: Node) -> code.Expr:
    name = text_of(node)
    found = context.lookup(name)
    if isinstance(found, str):
        return code.Local(found, context.site(node))
    if found is not None:
        return found
    if name == "arguments":
        return context.implicit(name)
    return _CONSTANTS.get(name) or code.Global(context.around.qualified(name), context.site(node))


def _number(_: Context, node: Node) -> code.Expr:
    value = literals.number_value(text_of(node))
    if value is None:
        return code.Unknown(f"the bigint {text_of(node)}", type=builtin.BIGINT, pure=True)
    return code.Const(value)


def _template(context: Context, node: Node) -> code.Expr:
    text, origin = node.text or b"", node.start_byte
    found: list[code.Expr] = []
    position = 1
    for hole in (*(each for each in parts(node) if each.type == "template_substitution"), None):
        end = len(text) - 1 if hole is None else hole.start_byte - origin
        if end > position:
            found.append(
                code.Const(literals.unescaped(text[position:end].decode("utf-8", "replace")))
            )
        if hole is not None:
            found.append(context.expression(first_part(hole)))
            position = hole.end_byte - origin
    if position == 1:
        return found[0] if found else code.Const("")
    return code.Template(tuple(found))


def _regex(_: Context, node: Node) -> code.Expr:
    flags = node.child_by_field_name("flags")
    return code.Regex(text_of(field(node, "pattern")), "" if flags is None else text_of(flags))


def _array(context: Context, node: Node) -> code.Expr:
    slots = nodes.slots(node)
    items = tuple(context.expression(each) for each in slots if each is not None)
    if len(items) < len(slots):
        return code.Unknown("an array with holes", items, types.Sequence(types.Basic.ANY))
    return code.Items("list", items)


def _object(context: Context, node: Node) -> code.Expr:
    entries: list[tuple[code.Expr | None, code.Expr]] = []
    is_plain = True
    for member in parts(node):
        key = nodes.member_key(member)
        if key is None:
            entries.append((None, context.expression(member)))
            continue
        name = nodes.key_name(key)
        lowered = context.expression(nodes.computed_key(key)) if name is None else code.Const(name)
        entries.append((lowered, context.expression(member.child_by_field_name("value") or member)))
        is_accessor = nodes.has_token(member, "get") or nodes.has_token(member, "set")
        is_plain = is_plain and not is_accessor and name != "__proto__"
    if is_plain:
        return code.Entries(tuple(entries))
    operands = tuple(_unspread(each) for entry in entries for each in entry if each is not None)
    return code.Unknown("an object with accessors or a prototype", operands, algebra.OBJECT)


def _unspread(value: code.Expr) -> code.Expr:
    return value.value if isinstance(value, code.Spread) else value


def _unary(context: Context, node: Node) -> code.Expr:
    name, argument = field(node, "operator").type, field(node, "argument")
    if name == "delete":
        return assignments.deletion(context, node)
    operand = context.expression(argument)
    match name, operand:
        case "void", code.Const():
            return UNDEFINED
        case "void", _:
            return sequenced((code.Evaluate(operand),), UNDEFINED, node)
        case "-", code.Const(int(value) | float(value)) if not isinstance(value, bool):
            return code.Const(literals.normal(-float(value)))
        case "typeof", code.Global(undeclared):
            operand = code.Global(undeclared, NO_SITE)
    return code.Operator("not" if name == "!" else name, (operand,), context.site(node))


def _binary(context: Context, node: Node) -> code.Expr:
    name, first = field(node, "operator").type, field(node, "left")
    if _is_misread(node):
        raise Refused("the grammar misreads a `<` in it, which parentheses would make clear")
    if first.type == "private_property_identifier":
        holder = context.expression(field(node, "right"))
        return code.Unknown("a test for a private field", (holder,), types.Basic.BOOL, pure=True)
    left, right = context.expression(first), context.expression(field(node, "right"))
    if name in assignments.LOGICAL:
        return code.Logical(assignments.LOGICAL[name], left, right, context.site(node))
    return code.Operator(name, (left, right), context.site(node))


def _is_misread(node: Node) -> bool:
    """TypeScript's grammar groups `a > b < c` to the right, and may take `<b>` for a type."""
    left, name, right = (field(node, each) for each in ("left", "operator", "right"))
    inner = right.child_by_field_name("operator")
    is_chained = name.type in _RELATIONS and inner is not None and inner.type == "<"
    return is_chained or (left.type == "instantiation_expression" and name.type[0] == ">")


def _ternary(context: Context, node: Node) -> code.Expr:
    test, then, otherwise = (
        field(node, each) for each in ("condition", "consequence", "alternative")
    )
    lowered = context.expression(test), context.expression(then), context.expression(otherwise)
    return code.Conditional(*lowered, context.site(test))


def _sequence(context: Context, node: Node) -> code.Expr:
    *leading, last = parts(node)
    steps = tuple(step for each in leading for step in assignments.effects(context, each))
    return sequenced(steps, context.expression(last), node)


def _suspension(context: Context, node: Node) -> code.Expr:
    value = context.expression(parts(node)[0]) if parts(node) else UNDEFINED
    if node.type == "await_expression":
        return code.Suspend("await", value, context.site(node))
    value = code.Spread(value) if nodes.has_token(node, "*") else value
    return code.Suspend("yield", value, context.site(node))


def _jsx(context: Context, node: Node) -> code.Expr:
    operands: list[code.Expr] = []
    for part in nodes.descendants(node, skip=frozenset({"jsx_expression", "jsx_closing_element"})):
        if part.type == "jsx_expression":
            operands.extend(_unspread(context.expression(each)) for each in parts(part))
        elif part.type == "jsx_opening_element" or part.type in _JSX:
            operands.extend(_component(context, part))
    operands[:0] = _component(context, node)
    # Making an element calls no component: those run later, when it is rendered.
    return code.Unknown("a JSX element", tuple(operands), types.Opaque("JSX.Element"), pure=True)


def _component(context: Context, tag: Node) -> list[code.Expr]:
    name = tag.child_by_field_name("name")
    if name is None or not (name.type == "member_expression" or text_of(name)[:1].isupper()):
        return []
    return [context.expression(name)]


def _super(context: Context, _: Node) -> code.Expr:
    if context.receiver_frame().is_method:
        return code.Super(context.implicit("this"))
    return code.Unknown(
        "`super` outside a method of a top-level class", (context.implicit("this"),)
    )


_LOWERINGS: dict[str, Callable[[Context, Node], code.Expr]] = {
    "identifier": _name,
    "undefined": _name,
    "shorthand_property_identifier": _name,
    "shorthand_property_identifier_pattern": _name,
    "this": lambda context, _: context.implicit("this"),
    "super": _super,
    "null": lambda _, __: code.Const(None),
    "true": lambda _, __: code.Const(True),
    "false": lambda _, __: code.Const(False),
    "number": _number,
    "string": lambda _, node: code.Const(literals.string_value(node)),
    "template_string": _template,
    "regex": _regex,
    "array": _array,
    "object": _object,
    "spread_element": lambda context, node: code.Spread(context.expression(first_part(node))),
    "unary_expression": _unary,
    "binary_expression": _binary,
    "ternary_expression": _ternary,
    "sequence_expression": _sequence,
    "await_expression": _suspension,
    "yield_expression": _suspension,
    "meta_property": lambda _, node: code.Unknown(f"`{nodes.spoken(node)}`", pure=True),
    "import": lambda _, __: code.Unknown("a dynamic import", type=builtin.FUNCTION, pure=True),
    "new_expression": chains.construction,
    **dict.fromkeys(chains.LINKS, chains.chain),
    **dict.fromkeys(assignments.KINDS, assignments.as_value),
    **dict.fromkeys(_JSX, _jsx),
    **dict.fromkeys(nodes.FUNCTIONS | nodes.CLASSES, lambda context, node: context.closure(node)),
}
