"""Lower loops."""

from tree_sitter import Node

from provekit_lsp.ir import code, types
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import scoping
from provekit_lsp.languages.typescript.frontend.lowering.assignments import effects, store
from provekit_lsp.languages.typescript.frontend.lowering.context import UNDEFINED, Context, Exit
from provekit_lsp.languages.typescript.frontend.nodes import VARIABLES, field, first_part, has_token

KINDS = ("while_statement", "do_statement", "for_statement", "for_in_statement")


def lower_loop(context: Context, node: Node, names: tuple[str, ...] = ()) -> code.Block:
    label = context.draft.label()
    with context.leaving_by(Exit(label, names, is_loop=True)):
        match node.type:
            case "while_statement":
                return _while(context, node, label)
            case "do_statement":
                return _do(context, node, label)
            case "for_statement":
                return _for(context, node, label)
        return _for_each(context, node, label)


def receiving(context: Context, target: Node) -> tuple[str, code.Block]:
    """A local for a loop or a handler to bind, and the steps that pass its value to a target."""
    local = context.scopes[-1].get(text_of(target)) if target.type == "identifier" else None
    if isinstance(local, str):
        return local, ()
    received = context.temporary()
    return received.name, store(context, target, received, None)


def _while(context: Context, node: Node, label: str) -> code.Block:
    condition = field(node, "condition")
    test, site = context.expression(condition), context.site(node, condition)
    return (code.Loop(label, test, context.statement(field(node, "body")), site),)


def _do(context: Context, node: Node, label: str) -> code.Block:
    body, condition = context.statement(field(node, "body")), field(node, "condition")
    test = context.expression(condition)
    site = context.site(condition.prev_sibling or condition, condition)
    if isinstance(test, code.Const) and test.value in (True, 1):
        return (code.Loop(label, test, body, site),)
    is_first = context.temporary()
    body = (code.Assign(is_first, code.Const(False)), *body)
    loop = code.Loop(label, code.Logical("or", is_first, test, NO_SITE), body, site)
    return code.Assign(is_first, code.Const(True)), loop


def _for(context: Context, node: Node, label: str) -> code.Block:
    start, condition, step = (
        _clause(node.child_by_field_name(each))
        for each in ("initializer", "condition", "increment")
    )
    body = field(node, "body")
    with context.scope(scoping.names_opened_by(node)):
        setup: code.Block = ()
        if start is not None:
            setup = context.statement(start) if start.type in VARIABLES else effects(context, start)
        test = code.Const(True) if condition is None else context.expression(condition)
        site = context.site(node, body.prev_sibling)
        lowered = context.statement(body)
        return (
            *setup,
            code.Loop(label, test, lowered, site, effects(context, step) if step else ()),
        )


def _clause(node: Node | None) -> Node | None:
    if node is None or node.type in ("empty_statement", ";"):
        return None
    return first_part(node) if node.type == "expression_statement" else node


def _for_each(context: Context, node: Node, label: str) -> code.Block:
    source = field(node, "right")
    iterable, site = context.expression(source), context.site(source)
    pause: code.Block = ()
    if has_token(node, "in"):
        keys = types.Sequence(types.Basic.STR)
        iterable = code.Unknown("the keys of a `for...in` loop", (iterable,), keys, pure=True)
    elif has_token(node, "await"):
        items = types.Sequence(types.Basic.ANY, "iterable")
        iterable = code.Unknown("a `for await` loop", (iterable,), items)
        pause = (code.Evaluate(code.Suspend("await", UNDEFINED, NO_SITE)),)
    with context.scope(scoping.names_opened_by(node)):
        name, steps = receiving(context, field(node, "left"))
        body = (*pause, *steps, *context.statement(field(node, "body")))
    return (code.ForEach(label, name, iterable, body, site), *pause)
