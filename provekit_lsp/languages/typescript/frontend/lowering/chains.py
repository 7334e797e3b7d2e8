"""Lower property reads and calls. A `?.` that finds nothing skips the rest of its chain."""

from tree_sitter import Node

from provekit_lsp.ir import code, types
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.lowering.assertions import lower_assertion
from provekit_lsp.languages.typescript.frontend.lowering.context import (
    UNDEFINED,
    Context,
    operator,
    sequenced,
)
from provekit_lsp.languages.typescript.frontend.nodes import arguments_of, field, first_part, parts

LINKS = ("member_expression", "subscript_expression", "call_expression")

_Guard = tuple[code.Block, code.Expr]
"""The steps that evaluate what stands before a `?.`, and its value."""


def chain(context: Context, node: Node) -> code.Expr:
    guards: list[_Guard] = []
    value = _link(context, node, guards)
    while guards:
        steps, subject = guards.pop()
        value = code.Conditional(operator("==", subject, code.Const(None)), UNDEFINED, value)
        value = code.Sequenced(steps, value, nodes.spoken(node))
    first: Node | None = node
    while first and first.type in LINKS and not _is_an_await(first):
        first = first.children[0]
    is_awaited = first and _is_an_await(first)
    return code.Suspend("await", value, context.site(node)) if is_awaited else value


def _is_an_await(node: Node) -> bool:
    """JavaScript's grammar may read `await (a).b()` as if it called a function named `await`."""
    callee = node.child_by_field_name("function")
    return callee is not None and callee.text == b"await" and len(arguments_of(node)) == 1


def construction(context: Context, node: Node) -> code.Expr:
    callee = context.expression(field(node, "constructor"))
    return code.Call(callee, _arguments(context, node), context.site(node), construct=True)


def is_optional(link: Node) -> bool:
    return any(child.type in ("optional_chain", "?.") for child in link.children)


def _link(context: Context, node: Node, guards: list[_Guard]) -> code.Expr:
    while node.type == "non_null_expression":
        node = first_part(node)
    if node.type not in LINKS:
        return context.expression(node)
    with context.draft.nesting:
        if _is_an_await(node):
            return context.expression(arguments_of(node)[0])
        if node.type == "call_expression":
            return _call(context, node, guards)
        holder = field(node, "object")
        target = _link(context, holder, guards)
        if is_optional(node):
            guards.append(context.shared(target, holder))
            target = guards[-1][1]
        if node.type == "member_expression":
            return code.Attribute(target, text_of(field(node, "property")), context.site(node))
        key = context.expression(field(node, "index"))
        return code.Index(target, key, context.site(node))


def _call(context: Context, node: Node, guards: list[_Guard]) -> code.Expr:
    function = field(node, "function")
    if (check := lower_assertion(context, node)) is not None:
        return code.Sequenced(check, UNDEFINED, f"{nodes.spoken(function)}(…)")
    if context.in_postcondition and function.text == b"old" and len(arguments_of(node)) == 1:
        return code.Old(context.expression(arguments_of(node)[0]))
    callee = _link(context, function, guards)
    if is_optional(node):
        callee = _guarded_callee(context, callee, function, guards)
    call = code.Call(callee, _arguments(context, node), context.site(node))
    if isinstance(callee, code.Super):
        steps = (code.Evaluate(call), *context.receiver_frame().after_super)
        return code.Sequenced(steps, callee.receiver, "super(…)")
    if isinstance(callee, code.Global) and callee.name == "eval":
        unknown = code.Unknown("a call of `eval`", call.arguments)
        steps, value = context.held(unknown, node)
        return sequenced((*steps, context.havoc(unknown.reason)), value, node)
    return call


def _guarded_callee(
    context: Context, callee: code.Expr, source: Node, guards: list[_Guard]
) -> code.Expr:
    """A method is read again after the test, so that the call still has its receiver."""
    if not isinstance(callee, code.Attribute):
        guards.append(context.shared(callee, source))
        return guards[-1][1]
    steps: code.Block = ()
    receiver = callee.target
    if not isinstance(receiver, code.Super):
        steps, receiver = context.shared(receiver, parts(nodes.bare(source))[0])
    guards.append((steps, code.Attribute(receiver, callee.name, callee.site)))
    return code.Attribute(receiver, callee.name, NO_SITE)


def _arguments(context: Context, call: Node) -> tuple[code.Expr, ...]:
    template = call.child_by_field_name("arguments")
    if template is None or template.type != "template_string":
        return tuple(map(context.expression, arguments_of(call)))
    holes = [first_part(each) for each in parts(template) if each.type == "template_substitution"]
    strings = code.Unknown("a tagged template", type=types.Sequence(types.Basic.STR), pure=True)
    return (strings, *map(context.expression, holes))
