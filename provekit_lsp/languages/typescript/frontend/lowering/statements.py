"""Lower declarations, branches and jumps."""

from collections.abc import Callable
from dataclasses import replace

from tree_sitter import Node

from provekit_lsp.ir import code
from provekit_lsp.ir.types import Basic
from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import nodes, scoping
from provekit_lsp.languages.typescript.frontend.lowering import loops
from provekit_lsp.languages.typescript.frontend.lowering.assignments import effects, store
from provekit_lsp.languages.typescript.frontend.lowering.context import UNDEFINED, Context, Exit
from provekit_lsp.languages.typescript.frontend.lowering.switches import lower_switch
from provekit_lsp.languages.typescript.frontend.modules.constants import enum_members
from provekit_lsp.languages.typescript.frontend.nodes import bare, field, first_part, parts
from provekit_lsp.languages.typescript.frontend.types import algebra

_INERT = (
    *scoping.TYPE_DECLARATIONS,
    *nodes.FUNCTION_DECLARATIONS,
    "function_signature",
    "ambient_declaration",
    "empty_statement",
    "debugger_statement",
    "hash_bang_line",
)


def lower_statement(context: Context, node: Node) -> code.Block:
    if node.type in _INERT:
        return ()
    lower = _LOWERINGS.get(node.type)
    if lower is None:
        # It may jump, or change what a name means, so forgetting values would not be enough.
        raise Refused(f"it has syntax that is not modelled ({node.type.replace('_', ' ')})")
    return lower(context, node)


def lower_block(context: Context, statements: list[Node]) -> code.Block:
    return (*hoisted(context, statements), *_in_turn(context, statements))


def hoisted(context: Context, statements: list[Node]) -> code.Block:
    """Declare the block's names in the current scope, and bind its functions."""
    for name in scoping.lexical_names(statements):
        context.declare(name)
    own_types = [
        text_of(field(each, "name"))
        for each in statements
        if each.type in (*scoping.TYPE_DECLARATIONS, *nodes.CLASS_DECLARATIONS, "enum_declaration")
    ]
    if own_types:
        variables = {**context.types.variables, **dict.fromkeys(own_types, Basic.ANY)}
        context.types = replace(context.types, variables=variables)
    functions = [each for each in statements if each.type in nodes.FUNCTION_DECLARATIONS]
    return tuple(step for each in functions for step in _named(context, each))


def enum_value(enum: Node) -> code.Expr:
    members = enum_members(enum)
    if None in members.values():
        return code.Unknown("an enum with computed members", type=algebra.OBJECT)
    entries: dict[str, code.Scalar] = {}
    for name, value in members.items():
        entries[name] = value
        if not isinstance(value, str):
            entries[str(value)] = name
    return code.Entries(tuple((code.Const(key), code.Const(each)) for key, each in entries.items()))


def _named(context: Context, node: Node) -> code.Block:
    value = enum_value(node) if node.type == "enum_declaration" else context.closure(node)
    return (code.Assign(code.Local(context.declare(text_of(field(node, "name")))), value),)


def _in_turn(context: Context, statements: list[Node]) -> code.Block:
    steps: list[code.Stmt] = []
    for position, statement in enumerate(statements):
        steps.extend(context.statement(statement))
        if statement.type == "using_declaration" or scoping.resource_in(statement):
            disposal = code.Evaluate(code.Unknown("the disposal of a `using` declaration"))
            rest = _in_turn(context, statements[position + 1 :])
            return (*steps, code.Try(rest, final=(disposal,)))
    return tuple(steps)


def _variables(context: Context, node: Node) -> code.Block:
    return tuple(step for each in scoping.declarators(node) for step in context.statement(each))


def _declarator(context: Context, node: Node) -> code.Block:
    target, source = field(node, "name"), node.child_by_field_name("value")
    declared = context.types.read(node.child_by_field_name("type"))
    if source is None:
        is_var = node.parent is not None and node.parent.type == "variable_declaration"
        steps = () if is_var else store(context, target, UNDEFINED, None)
    else:
        value = context.expression(source)
        value = value if declared is Basic.ANY else code.Declared(value, declared)
        steps = store(context, target, value, source)
    local = context.lookup(text_of(target))
    if isinstance(local, str) and declared is not Basic.ANY:
        context.annotated[local] = declared
    return steps


def _scoped(context: Context, node: Node) -> code.Block:
    with context.scope():
        return context.block(parts(node))


def _if(context: Context, node: Node) -> code.Block:
    test = first_part(field(node, "condition"))
    lowered, site = context.expression(test), context.site(test)
    then = context.statement(field(node, "consequence"))
    other = node.child_by_field_name("alternative")
    if other is None:
        return (code.Branch(lowered, then, (), site),)
    rest = first_part(other)
    otherwise = _if(context, rest) if rest.type == "if_statement" else context.statement(rest)
    return (code.Branch(lowered, then, otherwise, site),)


def _return(context: Context, node: Node) -> code.Block:
    value = context.expression(parts(node)[0]) if parts(node) else None
    return (code.Return(value, context.site(node, (parts(node) or node.children)[0])),)


def _throw(context: Context, node: Node) -> code.Block:
    thrown = bare(first_part(node))
    name = nodes.dotted(parts(thrown)[0]) if thrown.type.startswith(("new", "call")) else ""
    is_class = name.rpartition(".")[2][:1].isupper()
    site = context.site(node, first_part(node))
    return (code.Raise(context.expression(thrown), name if is_class else "", site),)


def _try(context: Context, node: Node) -> code.Block:
    body = context.statement(field(node, "body"))
    catch, final = node.child_by_field_name("handler"), node.child_by_field_name("finalizer")
    handlers = () if catch is None else (_handler(context, catch),)
    return (code.Try(body, handlers, (), context.statement(field(final, "body")) if final else ()),)


def _handler(context: Context, catch: Node) -> code.Handler:
    pattern = catch.child_by_field_name("parameter")
    with context.scope(scoping.names_opened_by(catch)):
        name, steps = (None, ()) if pattern is None else loops.receiving(context, pattern)
        return code.Handler((), name, (*steps, *context.statement(field(catch, "body"))))


def _labelled(context: Context, node: Node) -> code.Block:
    names: tuple[str, ...] = ()
    while node.type == "labeled_statement":
        names += (text_of(field(node, "label")),)
        node = field(node, "body")
    if node.type in loops.KINDS:
        return loops.lower_loop(context, node, names)
    label = context.draft.label()
    with context.leaving_by(Exit(label, names, is_implicit=False)):
        return (code.Labelled(label, context.statement(node)),)


def _jump(context: Context, node: Node) -> code.Block:
    label, is_break = node.child_by_field_name("label"), node.type == "break_statement"
    for each in reversed(context.frame.exits):
        is_meant = each.is_implicit if label is None else text_of(label) in each.names
        if is_meant and (is_break or each.is_loop):
            return (code.Break(each.label) if is_break else code.Continue(each.label),)
    raise Refused(f"it has a `{node.children[0].type}` with nothing to leave")


def _switch(context: Context, node: Node) -> code.Block:
    return lower_switch(context, node, hoisted)


_LOWERINGS: dict[str, Callable[[Context, Node], code.Block]] = {
    "expression_statement": lambda context, node: effects(context, first_part(node)),
    "statement_block": _scoped,
    "variable_declarator": _declarator,
    "enum_declaration": _named,
    "if_statement": _if,
    "switch_statement": _switch,
    "return_statement": _return,
    "throw_statement": _throw,
    "try_statement": _try,
    "labeled_statement": _labelled,
    "break_statement": _jump,
    "continue_statement": _jump,
    **dict.fromkeys(nodes.VARIABLES, _variables),
    **dict.fromkeys(nodes.CLASS_DECLARATIONS, _named),
    **dict.fromkeys(loops.KINDS, loops.lower_loop),
}
