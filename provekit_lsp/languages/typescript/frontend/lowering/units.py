"""Lower whole units, and the conditions and constants that stand outside any."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from tree_sitter import Node

from provekit_lsp.ir import code
from provekit_lsp.ir.code import Role
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.source import MODULE_UNIT, Ref, Span
from provekit_lsp.ir.types import Instance
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.frontend.limits import Refused, check_size, too_deep
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.frontend.units import UnitDraft, broken_unit
from provekit_lsp.languages.typescript.frontend import jsdoc, nodes, scoping
from provekit_lsp.languages.typescript.frontend.lowering import contracts, functions
from provekit_lsp.languages.typescript.frontend.lowering.context import (
    UNDEFINED,
    Context,
    FunctionScope,
)
from provekit_lsp.languages.typescript.frontend.lowering.lowerer import Lowerer
from provekit_lsp.languages.typescript.frontend.lowering.parameters import pattern_aliases
from provekit_lsp.languages.typescript.frontend.lowering.surroundings import Question, Surroundings
from provekit_lsp.languages.typescript.frontend.modules.chunks import Chunk
from provekit_lsp.languages.typescript.frontend.modules.declarations import Definition, Kind
from provekit_lsp.languages.typescript.frontend.modules.members import (
    function_of,
    initialised_fields,
)
from provekit_lsp.languages.typescript.frontend.modules.module import Entry

Ask = Callable[[Question], object]


def lower_unit(path: str, entry: Entry, ask: Ask) -> Unit:
    definition = entry.definition
    ref, owner = Ref(path, entry.name), Ref(path, entry.owner) if entry.owner else None
    context = Lowerer(UnitDraft(definition.span.start), Surroundings(ask, definition.namespace))
    try:
        function = _function(context, entry, owner)
        # A method with a computed name, such as an iterator, is not public yet others call it.
        private = definition.private and not definition.word.startswith("[")
        function = replace(function, wrapped=definition.wrapped, private=private)
        return context.draft.finish(ref, function, owner)
    except (Refused, RecursionError) as refusal:
        name = definition.name_span.shifted(-definition.span.start)
        return broken_unit(ref, name, _reason(refusal), owner, entry.role)


def lower_module(path: str, chunks: tuple[tuple[int, Chunk], ...], ask: Ask) -> Unit:
    """`chunks` are those that hold code of the module's own."""
    ref = Ref(path, MODULE_UNIT)
    context, frame = Lowerer(UnitDraft(), Surroundings(ask)), FunctionScope()
    site = context.site_at(0, 0)
    try:
        with context.function(frame):
            body = _module_body(context, chunks)
        steps, variables = (*frame.prologue(), *body), tuple(frame.variables)
        is_async = any(isinstance(each, code.Suspend) for each in walk(steps, into_closures=False))
        function = code.Function(MODULE_UNIT, (), steps, variables, site, role=Role.MODULE)
        return context.draft.finish(ref, replace(function, is_async=is_async))
    except (Refused, RecursionError) as refusal:
        return broken_unit(ref, Span(0, 0), _reason(refusal), role=Role.MODULE)


def lower_constant(value: Node, units: Mapping[int, str], around: Surroundings) -> code.Expr:
    context = _unplaced(around)
    context.units = units
    with context.function(FunctionScope()):
        return context.expression(value)


def lower_invariants(doc: Node | None, around: Surroundings) -> tuple[code.Claim, ...]:
    return _invariants(_unplaced(around), doc)


def lower_claim(
    unit: Unit, node: Node | None, text: str, around: Surroundings
) -> code.Claim | None:
    """`node` is the unit's function, whose patterns give names to parts of its parameters."""
    context, frame = _unplaced(around), FunctionScope(is_method=unit.owner is not None)
    inner = (each for each in walk(unit.function) if isinstance(each, code.Function))
    for name in (name for function in inner for name in function.variables):
        context.draft.names.unique(name.partition("#")[0])
        # A temporary of the claim must not be one of the unit's.
        while name.startswith("%") and int(context.draft.temporary()[1:]) < int(name[1:]):
            pass
    names = [each.name for each in unit.function.parameters]
    frame.implicit.update({"this": "this"} if "this" in names else {})
    written = [] if node is None else scoping.parameters_of(node)
    patterns = [each.pattern for each in written if each.pattern.type != "this"]
    aliases: dict[str, code.Expr] = {}
    for pattern, name in zip(patterns, [each for each in names if each != "this"], strict=False):
        aliases |= pattern_aliases(pattern, code.Local(name)) if name.startswith("%") else {}
    try:
        with context.function(frame):
            context.scopes[-1].update({name.partition("#")[0]: name for name in names})
            claim = contracts.read_claim(context, text, aliases, has_result=True)
    except (Refused, RecursionError):
        return None
    return None if frame.unbound else claim


def _function(context: Context, entry: Entry, owner: Ref | None) -> code.Function:
    definition, node = entry.definition, entry.definition.node
    _check_syntax(definition, entry.role)
    check_size(definition.span.end - definition.span.start)
    context.types = context.types.within(definition.class_node)
    is_constructor = entry.role is Role.CONSTRUCTOR
    heading = functions.Heading(
        "constructor" if is_constructor else definition.word,
        context.site_at(definition.name_span.start, definition.name_span.end),
        definition.doc,
        entry.role,
        Instance(owner) if owner is not None and entry.role is not Role.STATIC else None,
        definition.class_node,
        definition.annotation,
    )
    if node is None:
        return functions.implied_constructor(context, heading, entry.owner)
    with context.scope():
        own = node.child_by_field_name("name")
        if own is not None and node.type in nodes.FUNCTION_VALUES:
            context.scopes[-1][text_of(own)] = code.Global(definition.name)
        return functions.lower_function(context, node, heading)


def _check_syntax(definition: Definition, role: Role) -> None:
    written = [definition.node]
    if role is Role.CONSTRUCTOR and definition.class_node is not None:
        written.extend(initialised_fields(definition.class_node))
    if definition.broken or any(node is not None and node.has_error for node in written):
        raise Refused(definition.broken or nodes.SYNTAX_ERROR)


def _module_body(context: Context, chunks: tuple[tuple[int, Chunk], ...]) -> code.Block:
    names = context.around.module_locals()
    for name in names:
        context.declare(name)
    steps: list[code.Stmt] = []
    hoisted: list[str] = []
    for start, chunk in chunks:
        context.offset = start
        definitions = chunk.contents.definitions
        context.units = {each.node.start_byte: each.name for each in definitions if each.node}
        for node, namespace in chunk.contents.code:
            context.around = replace(context.around, namespace=namespace)
            context.types = replace(context.types, names=context.around)
            hoisted.extend(
                scoping.hoisted_names([node.parent or node] if _is_declarator(node) else [node])
            )
            steps.extend(_module_step(context, node, definitions))
        for declared in chunk.contents.declarations:
            if declared.kind is Kind.CLASS:
                _invariants(context, declared.doc)
    first = [name for name in dict.fromkeys(hoisted) if name in names]
    return (*(code.Assign(code.Local(name), UNDEFINED) for name in first), *steps)


def _is_declarator(node: Node) -> bool:
    return node.type == "variable_declarator"


def _module_step(context: Context, node: Node, definitions: list[Definition]) -> code.Block:
    if node.type in nodes.CLASSES:
        return _static_code(context, node)
    check_size(node.end_byte - node.start_byte)
    if node.has_error and not any(each.node and each.node.has_error for each in definitions):
        return (context.havoc("a statement with a syntax error"),)
    if _is_declarator(node) and _only_imports(context, node):
        return ()
    is_statement = node.type.endswith(("statement", "statement_block", "declarator", "declaration"))
    return context.statement(node) if is_statement else (code.Evaluate(context.expression(node)),)


def _only_imports(context: Context, declarator: Node) -> bool:
    names = scoping.names_in(nodes.field(declarator, "name"))
    return bool(names) and all(map(context.around.package, names))


def _static_code(context: Context, cls: Node) -> code.Block:
    """Static fields and blocks run when the class is defined."""
    steps = []
    for member in nodes.parts(nodes.field(cls, "body")):
        value = member.child_by_field_name("value") if nodes.is_static(member) else None
        body = member.child_by_field_name("body") if member.type == "class_static_block" else value
        if body is not None and function_of(member) is None and not member.has_error:
            call = code.Call(
                functions.deferred(context, body), (), context.site(member.children[0])
            )
            steps.append(code.Evaluate(call))
    return tuple(steps)


def _invariants(context: Context, doc: Node | None) -> tuple[code.Claim, ...]:
    tags = [tag for tag in jsdoc.tags_of(doc) if tag.name == "invariant"]
    if not tags:
        return ()
    with context.function(FunctionScope(is_method=True, implicit={"this": "this"})):
        return contracts.stated_claims(context, tags, "invariant", {})


def _unplaced(around: Surroundings) -> Context:
    context = Lowerer(UnitDraft(), around)
    context.has_sites = False
    return context


def _reason(refusal: Exception) -> str:
    return str(too_deep() if isinstance(refusal, RecursionError) else refusal)
