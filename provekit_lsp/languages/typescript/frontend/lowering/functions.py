"""Lower functions, with their contracts."""

from dataclasses import dataclass, replace

from tree_sitter import Node

from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import Role
from provekit_lsp.ir.source import NO_SITE, Site
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import jsdoc, nodes, scoping
from provekit_lsp.languages.typescript.frontend.lowering import contracts
from provekit_lsp.languages.typescript.frontend.lowering.context import (
    UNDEFINED,
    Context,
    FunctionScope,
)
from provekit_lsp.languages.typescript.frontend.lowering.parameters import (
    guess_types,
    lower_parameters,
    take_the_rest,
)
from provekit_lsp.languages.typescript.frontend.modules.members import (
    function_of,
    initialised_fields,
)
from provekit_lsp.languages.typescript.frontend.nodes import field, first_part, has_token, parts
from provekit_lsp.languages.typescript.frontend.types import builtin

_BLOCK_SCOPED = ("lexical_declaration", *nodes.FUNCTION_DECLARATIONS)
_HOLDERS = ("variable_declarator", "pair", "assignment_expression", *nodes.FIELDS)


@dataclass(frozen=True, slots=True)
class Heading:
    """What the place of a function says about it. `receiver` is set for a method."""

    name: str
    site: Site
    doc: Node | None = None
    role: Role = Role.FUNCTION
    receiver: Type | None = None
    class_node: Node | None = None
    annotation: Node | None = None
    is_callback: bool = False


def lower_function(context: Context, node: Node, heading: Heading) -> code.Function:
    is_nested = bool(context.frames)
    frame = FunctionScope(is_nested and node.type == "arrow_function", heading.receiver is not None)
    tags = jsdoc.tags_of(heading.doc)
    with context.function(frame):
        context.types = context.types.within(node)
        receiver = _receiver(context, heading)
        fields = _field_steps(context, heading)
        signature = lower_parameters(context, node, context.types.read(heading.annotation))
        requires = contracts.stated_claims(context, tags, "requires", signature.aliases)
        ensures = contracts.stated_claims(context, tags, "ensures", signature.aliases)
        setup = (*signature.properties, *fields)
        if heading.class_node is not None and nodes.base_of(heading.class_node) is not None:
            frame.after_super, setup = setup, ()
        result = _result(context, node)
        hoisted, body = _body(context, node)
        if not heading.is_callback:
            guess_types(context, signature, tags, (*signature.steps, *setup, *body))
        if "arguments" in frame.unbound:
            take_the_rest(context, signature)
    asserted = () if is_nested else _leading_checks(body, frame, signature.aliases)
    return code.Function(
        heading.name,
        (*receiver, *signature.parameters),
        (
            *frame.prologue(signature.parameters),
            *signature.steps,
            *setup,
            *hoisted,
            *body[len(asserted) :],
        ),
        tuple(frame.variables),
        heading.site,
        result,
        heading.role,
        requires + tuple(_as_claim(context, each) for each in asserted),
        ensures,
        jsdoc.documented_exceptions(tags),
        is_async=has_token(node, "async"),
        is_generator=has_token(node, "*"),
        stub=node.child_by_field_name("body") is None,
    )


def implied_constructor(context: Context, heading: Heading, owner: str) -> code.Function:
    """It passes its arguments to the base's constructor, if there is one, and sets the fields."""
    frame = FunctionScope(is_method=True)
    with context.function(frame):
        receiver, body = _receiver(context, heading), _field_steps(context, heading)
        parameters: tuple[code.Parameter, ...] = ()
        if heading.class_node is not None and nodes.base_of(heading.class_node) is not None:
            inherited = context.around.inherited_parameters(owner)
            rest = code.Parameter("args", types.Sequence(Basic.ANY), passing=code.Passing.REST)
            parameters = tuple(
                replace(each, name=context.declare(each.name.replace("%", "arg")))
                for each in ((rest,) if inherited is None else inherited)
            )
            arguments = tuple(map(_passed_on, parameters))
            call = code.Call(code.Super(context.implicit("this")), arguments, heading.site)
            body = (code.Evaluate(call), *body)
    variables = tuple(frame.variables)
    return code.Function(
        heading.name, (*receiver, *parameters), body, variables, heading.site, role=heading.role
    )


def lower_closure(context: Context, node: Node) -> code.Expr:
    if node.type in nodes.CLASSES:
        return code.Unknown(
            "a class inside a function", class_code(context, node), builtin.FUNCTION
        )
    if node.start_byte in context.units:
        return code.Global(context.units[node.start_byte])
    parent = node.parent or node
    own = node.child_by_field_name("name")
    holder = parent if parent.type in _HOLDERS else None
    label = own or (holder and (nodes.member_key(holder) or holder.child_by_field_name("left")))
    heading = Heading(
        "<anonymous>" if label is None else nodes.spoken(label),
        context.site(label or node.children[0]),
        _nested_doc(node, holder),
        annotation=holder and holder.child_by_field_name("type"),
        is_callback=parent.type in ("arguments", "jsx_expression"),
    )
    if own is None or node.type not in nodes.FUNCTION_VALUES:
        closure = code.Closure(lower_function(context, node, heading))
        if any(each.is_loop for each in context.frame.exits) and _may_outlast_its_round(node):
            # Each round has variables of its own, which a later call must not take for its own.
            return code.Unknown(
                "a function from a round of a loop", (closure,), builtin.FUNCTION, True
            )
        return closure
    with context.scope():
        itself = code.Local(context.declare(text_of(own)))
        closure = code.Closure(lower_function(context, node, heading))
    return code.Sequenced((code.Assign(itself, closure),), itself, text_of(own))


def class_code(context: Context, cls: Node) -> tuple[code.Expr, ...]:
    """The parts of a class that are no units, so that they are still checked."""
    base = nodes.base_of(cls)
    found = [] if base is None else [context.expression(base)]
    for member in parts(field(cls, "body")):
        value = member.child_by_field_name("value")
        if function := function_of(member):
            found.append(context.closure(function))
        elif value is not None or member.type == "class_static_block":
            found.append(deferred(context, value or field(member, "body")))
    return tuple(found)


def deferred(context: Context, body: Node) -> code.Expr:
    """A field's value or a static block, as a function with a receiver of its own."""
    frame = FunctionScope()
    with context.function(frame):
        hoisted, steps = _statements(context, body)
    steps = (*frame.prologue(), *hoisted, *steps)
    return code.Closure(code.Function("<initialiser>", (), steps, tuple(frame.variables), NO_SITE))


def _receiver(context: Context, heading: Heading) -> tuple[code.Parameter, ...]:
    if heading.receiver is None:
        return ()
    name = context.frame.implicit["this"] = context.declare("this")
    return (code.Parameter(name, heading.receiver, passing=code.Passing.POSITION),)


def _field_steps(context: Context, heading: Heading) -> code.Block:
    if heading.role is not Role.CONSTRUCTOR or heading.class_node is None:
        return ()
    steps: list[code.Stmt] = []
    for member in initialised_fields(heading.class_node):
        name, source = nodes.member_name(member), member.child_by_field_name("value")
        value = UNDEFINED if source is None else context.expression(source)
        declared = context.types.read(member.child_by_field_name("type"))
        value = value if declared is Basic.ANY else code.Declared(value, declared)
        this = context.implicit("this")
        if name is None:
            steps.append(code.Evaluate(code.Unknown("a field with a computed name", (this, value))))
        else:
            steps.append(code.Assign(code.Attribute(this, name, NO_SITE), value))
    return tuple(steps)


def _result(context: Context, node: Node) -> Type | None:
    written = node.child_by_field_name("return_type")
    if written is None or (has_token(node, "*") and has_token(node, "async")):
        return None
    return (
        context.types.awaited(written) if has_token(node, "async") else context.types.read(written)
    )


def _body(context: Context, function: Node) -> tuple[code.Block, code.Block]:
    body = function.child_by_field_name("body")
    return ((), ()) if body is None else _statements(context, body)


def _statements(context: Context, body: Node) -> tuple[code.Block, code.Block]:
    """The steps that hoist `var`, and the rest."""
    if body.type != "statement_block":
        return (), (code.Return(context.expression(body), context.site(body)),)
    statements = [each for each in parts(body) if not _is_directive(each)]
    fresh = [name for name in scoping.hoisted_names(statements) if name not in context.scopes[-1]]
    hoisted = tuple(code.Assign(code.Local(context.declare(name)), UNDEFINED) for name in fresh)
    return hoisted, context.block(statements)


def _is_directive(statement: Node) -> bool:
    return statement.type == "expression_statement" and first_part(statement).type == "string"


def _leading_checks(
    body: code.Block, frame: FunctionScope, aliases: dict[str, code.Expr]
) -> tuple[code.Check, ...]:
    allowed = set(frame.parameters) - set(aliases)
    found = []
    for statement in body:
        if not isinstance(statement, code.Check) or not _reads_only(statement.test, allowed):
            break
        found.append(statement)
    return tuple(found)


def _reads_only(test: code.Expr, parameters: set[str]) -> bool:
    inside = list(walk(test))
    own = {name for each in inside if isinstance(each, code.Function) for name in each.variables}
    read = {each.name for each in inside if isinstance(each, code.Local)} - own
    read = {name for name in read if not name.startswith("%")}
    has_effects = any(
        isinstance(each, code.Suspend | code.Delete | code.Unknown)
        or (isinstance(each, code.Assign) and not _is_temporary(each.target))
        or (isinstance(each, code.Call) and not _is_query(each.callee))
        for each in inside
    )
    return bool(read) and read <= parameters and not has_effects


def _is_temporary(target: code.Target) -> bool:
    return isinstance(target, code.Local) and target.name.startswith("%")


def _is_query(callee: code.Expr) -> bool:
    if isinstance(callee, code.Global):
        return callee.name in contracts.BUILTINS
    if not isinstance(callee, code.Attribute):
        return False
    return _is_query(callee.target) or callee.name in _QUERIES


_QUERIES = frozenset("includes has every some startsWith endsWith indexOf trim test search".split())  # noqa: SIM905


def _as_claim(context: Context, check: code.Check) -> code.Claim:
    return code.Claim(context.asserted[check.site], check.test, check.site)


def _passed_on(parameter: code.Parameter) -> code.Expr:
    local = code.Local(parameter.name)
    return code.Spread(local) if parameter.passing is code.Passing.REST else local


def _may_outlast_its_round(function: Node) -> bool:
    """False for a callback, and for a function with a name that is only ever called."""
    holder = function.parent or function
    while holder.type in nodes.TRANSPARENT:
        holder = holder.parent or function
    if holder.type in ("arguments", "call_expression", "jsx_expression"):
        return False
    declaration = holder.parent if holder.type == "variable_declarator" else function
    name = (holder if holder.type == "variable_declarator" else function).child_by_field_name(
        "name"
    )
    if name is None or declaration is None or declaration.type not in _BLOCK_SCOPED:
        return True
    mentions = (each for each in nodes.descendants(declaration.parent or function) if each != name)
    return any(
        each.text == name.text and (each.parent or each).type != "call_expression"
        for each in mentions
        if each.type.endswith("identifier")
    )


def _nested_doc(node: Node, holder: Node | None) -> Node | None:
    if holder is None:
        return None if node.type in nodes.FUNCTION_VALUES else nodes.doc_before(node)
    is_member = holder.type == "pair" or holder.type in nodes.FIELDS
    return nodes.doc_before(holder if is_member else holder.parent or holder)
