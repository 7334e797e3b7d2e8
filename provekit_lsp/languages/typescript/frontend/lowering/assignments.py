"""Lower everything that stores a value: assignments, updates and destructuring."""

from dataclasses import replace
from typing import Literal

from tree_sitter import Node

from provekit_lsp.ir import code
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.types import Basic
from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.lowering.context import (
    UNDEFINED,
    Context,
    operator,
    sequenced,
)
from provekit_lsp.languages.typescript.frontend.nodes import bare, field, first_part, parts
from provekit_lsp.languages.typescript.frontend.types import algebra

KINDS = ("assignment_expression", "augmented_assignment_expression", "update_expression")
LOGICAL: dict[str, Literal["and", "or", "??"]] = {"&&": "and", "||": "or", "??": "??"}

_BAD_TARGET = "it assigns to something that cannot be assigned to"


def effects(context: Context, node: Node) -> code.Block:
    """An expression whose value nobody uses."""
    node = bare(node)
    if node.type == "sequence_expression":
        return tuple(step for each in parts(node) for step in effects(context, each))
    if node.type == "assignment_expression":
        source = field(node, "right")
        return store(context, field(node, "left"), context.expression(source), source)
    if node.type in KINDS and field(node, "operator").type[:-1] not in LOGICAL:
        steps, read, written = _place(context, node)
        return (*steps, *_assign(context, written, _changed(context, node, read)))
    value = context.expression(node)
    if isinstance(value, code.Sequenced) and _is_inert(value.value):
        return value.steps
    return (code.Evaluate(value),)


def as_value(context: Context, node: Node) -> code.Expr:
    result = context.temporary()
    if node.type == "assignment_expression":
        source = field(node, "right")
        kept = sequenced((code.Assign(result, context.expression(source)),), result, source)
        return sequenced(store(context, field(node, "left"), kept, source), result, node)
    steps, read, written = _place(context, node)
    name = field(node, "operator").type[:-1]
    if name in LOGICAL:
        steps += (code.Assign(result, UNDEFINED),)
        value = code.Assign(result, context.expression(field(node, "right")))
        stored = sequenced(
            (value, *_assign(context, written, result)), result, field(node, "right")
        )
        chosen = code.Logical(LOGICAL[name], read, stored, context.site(node))
        return sequenced(steps, chosen, node)
    if node.type == "update_expression" and node.children[0].is_named:
        steps += (code.Assign(result, operator("+", read)),)
        changed = code.Operator(name, (result, code.Const(1)), context.site(node))
        return sequenced((*steps, *_assign(context, written, changed)), result, node)
    kept = sequenced((code.Assign(result, _changed(context, node, read)),), result, node)
    return sequenced((*steps, *_assign(context, written, kept)), result, node)


def deletion(context: Context, node: Node) -> code.Expr:
    operand = context.expression(field(node, "argument"))
    if isinstance(operand, code.Attribute | code.Index):
        outcome = code.Unknown("the result of `delete`", type=Basic.BOOL, pure=True)
        return sequenced((code.Delete(operand),), outcome, node)
    holders = [each for each in (bare(field(node, "argument")),) if each.type in nodes.ACCESSES]
    # The value of an optional chain is not what changes, so its holder must be handed over too.
    roots = tuple(_unplaced(context, each) for each in holders)
    return code.Unknown("a `delete` through `?.`", (operand, *roots), Basic.BOOL)


def store(context: Context, target: Node, value: code.Expr, source: Node | None) -> code.Block:
    """Put a value into a name, a property or a pattern. `source` spells the value, if anything."""
    target = bare(target)
    with context.draft.nesting:
        if target.type == "object_pattern":
            return _properties(context, target, value, source)
        if target.type == "array_pattern":
            return _items(context, target, value)
        if target.type in ("assignment_pattern", "object_assignment_pattern"):
            inner, passed = field(target, "left"), context.temporary()
            chosen = or_default(passed, context.expression(field(target, "right")))
            return (code.Assign(passed, value), *store(context, inner, chosen, None))
        return _assign(context, _target(context.expression(target)), value)


def or_default(passed: code.Expr, default: code.Expr) -> code.Expr:
    return code.Conditional(operator("===", passed, UNDEFINED), default, passed)


def _is_inert(value: code.Expr) -> bool:
    if isinstance(value, code.Unknown):
        return value.pure and not value.operands
    return isinstance(value, code.Const) or (
        isinstance(value, code.Local) and value.site == NO_SITE
    )


def _properties(
    context: Context, pattern: Node, value: code.Expr, source: Node | None
) -> code.Block:
    steps, holder = context.held(value, source or pattern)
    if source is None and isinstance(value, code.Local) and value.name.startswith("%"):
        steps, holder = (), value
    for part in parts(pattern):
        if part.type == "rest_pattern":
            rest = code.Unknown("the rest of an object", (holder,), algebra.OBJECT, pure=True)
            steps += store(context, first_part(part), rest, None)
            continue
        key = part.child_by_field_name("key") or part.child_by_field_name("left") or part
        name, site = nodes.key_name(key), context.site(key)
        read: code.Expr = (
            code.Index(holder, context.expression(nodes.computed_key(key)), site)
            if name is None
            else code.Attribute(holder, name, site)
        )
        steps += store(context, part.child_by_field_name("value") or part, read, key)
    return steps


def _items(context: Context, pattern: Node, value: code.Expr) -> code.Block:
    slots = nodes.slots(pattern)
    items = [context.temporary() for _ in slots]
    is_open = bool(slots) and slots[-1] is not None and slots[-1].type == "rest_pattern"
    names, rest = tuple(item.name for item in items), len(slots) - 1 if is_open else None
    steps: code.Block = (code.Unpack(names, value, context.site(pattern), rest),)
    for slot, item in zip(slots, items, strict=True):
        if slot is not None:
            target = first_part(slot) if slot.type == "rest_pattern" else slot
            steps += store(context, target, item, None)
    return steps


def _place(context: Context, node: Node) -> tuple[code.Block, code.Target, code.Target]:
    """Steps that evaluate a target's operands once, then the target to read and to write."""
    source = bare(node.child_by_field_name("left") or field(node, "argument"))
    target = _target(context.expression(source))
    steps: code.Block = ()
    if isinstance(target, code.Attribute | code.Index) and not _is_stable(target, node):
        if not isinstance(target.target, code.Super):
            steps, holder = context.held(target.target, field(source, "object"))
            target = replace(target, target=holder)
        if isinstance(target, code.Index):
            more, key = context.held(target.key, field(source, "index"))
            steps, target = steps + more, replace(target, key=key)
    return steps, target, replace(target, site=NO_SITE)


def _is_stable(target: code.Attribute | code.Index, node: Node) -> bool:
    """Whether its operands can be evaluated twice. A logical assignment does so after its value."""
    operands = (target.target, target.key) if isinstance(target, code.Index) else (target.target,)
    is_logical = field(node, "operator").type[:-1] in LOGICAL
    return not is_logical and all(isinstance(each, code.Local | code.Const) for each in operands)


def _changed(context: Context, node: Node, read: code.Expr) -> code.Expr:
    name = field(node, "operator").type[:-1]
    if node.type == "update_expression":
        return code.Operator(name, (operator("+", read), code.Const(1)), context.site(node))
    return code.Operator(name, (read, context.expression(field(node, "right"))), context.site(node))


def _assign(context: Context, target: code.Target, value: code.Expr) -> code.Block:
    if isinstance(target, code.Local) and target.name in context.annotated:
        value = code.Declared(value, context.annotated[target.name])
    frame = context.receiver_frame()
    if isinstance(target, code.Index) and target.target == code.Local(
        frame.implicit.get("arguments", "")
    ):
        return code.Assign(target, value), context.havoc("a write to `arguments`", frame.parameters)
    return (code.Assign(target, value),)


def _target(lowered: code.Expr) -> code.Target:
    if not isinstance(lowered, code.Target):
        raise Refused(_BAD_TARGET)
    return lowered


def _unplaced(context: Context, access: Node) -> code.Expr:
    """The name at the start of a chain, or nothing if the chain starts otherwise."""
    while access.type in nodes.ACCESSES:
        access = bare(field(access, "object"))
    return context.expression(access) if access.type in ("identifier", "this") else UNDEFINED
