"""Turn TypeScript into JavaScript, by copying the source and leaving out or rewriting nodes."""

import json
from collections.abc import Callable, Iterator
from itertools import pairwise

from tree_sitter import Node

from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.nodes import field, has_token, parts

_TYPES = frozenset(
    (
        *("type_annotation", "type_parameters", "type_arguments"),
        *("asserts_annotation", "type_predicate_annotation", "implements_clause"),
        *("accessibility_modifier", "override_modifier"),
    )
)
DECLARATIONS_OF_TYPES = frozenset(
    (
        *("interface_declaration", "type_alias_declaration", "ambient_declaration"),
        *("function_signature", "method_signature", "abstract_method_signature"),
        *("index_signature",),
    )
)
_MODIFIERS = frozenset(("readonly", "declare", "abstract", "?", "!"))
_PROPERTY_MARKS = ("accessibility_modifier", "override_modifier", "readonly")
_JSX_CHILDREN = ("jsx_element", "jsx_self_closing_element", "jsx_expression")
_VERBATIM = frozenset(("string", "regex", "number", "comment"))


class Eraser:
    """A method named after a kind of node, with `on_` before it, gives that node's JavaScript."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self._handlers: dict[str, Callable[[Node], str]] = {
            name[3:]: getattr(self, name) for name in dir(self) if name.startswith("on_")
        }

    def emit(self, node: Node) -> str:
        kind = node.type
        if not node.child_count or kind in _VERBATIM:
            return self.cut(node.start_byte, node.end_byte)
        if kind in _TYPES:
            return " "
        if kind in DECLARATIONS_OF_TYPES:
            return ";"
        return self._handlers.get(kind, self.copy)(node)

    def copy(self, node: Node, replaced: dict[Node, str] | None = None) -> str:
        """A node's source, with each child emitted or else given in `replaced`."""
        pieces = []
        at = node.start_byte
        for child in node.children:
            pieces.append(self.cut(at, child.start_byte))
            pieces.append(replaced[child] if replaced and child in replaced else self.emit(child))
            at = child.end_byte
        return "".join(pieces) + self.cut(at, node.end_byte)

    def cut(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="replace")

    def _without_modifiers(self, node: Node) -> dict[Node, str]:
        return {child: " " for child in node.children if child.type in _MODIFIERS}

    def on_as_expression(self, node: Node) -> str:
        return self.emit(parts(node)[0])

    on_satisfies_expression = on_non_null_expression = on_as_expression
    on_instantiation_expression = on_as_expression

    def on_type_assertion(self, node: Node) -> str:
        return self.emit(parts(node)[-1])

    def on_variable_declarator(self, node: Node) -> str:
        return self.copy(node, self._without_modifiers(node))

    def on_formal_parameters(self, node: Node) -> str:
        kept = [each for each in parts(node) if pattern_of(each).type != "this"]
        return "(" + ", ".join(map(self.emit, kept)) + ")"

    def on_required_parameter(self, node: Node) -> str:
        default = node.child_by_field_name("value")
        return self.emit(field(node, "pattern")) + (f" = {self.emit(default)}" if default else "")

    on_optional_parameter = on_required_parameter

    def on_arrow_function(self, node: Node) -> str:
        parameters = node.child_by_field_name("parameters") or field(node, "parameter")
        prefix = "async " if has_token(node, "async") else ""
        return f"{prefix}{self.emit(parameters)} => {self.body(node)}"

    def on_function_declaration(self, node: Node) -> str:
        replaced = self._without_modifiers(node)
        return self.copy(node, replaced | {field(node, "body"): self.body(node)})

    on_function_expression = on_generator_function = on_function_declaration
    on_generator_function_declaration = on_method_definition = on_function_declaration

    def body(self, function: Node) -> str:
        body = field(function, "body")
        setup = "".join(self._constructor_setup(function))
        if not setup:
            return self.emit(body)
        after = next((each for each in parts(body) if _is_super_call(each)), body.children[0])
        return self.copy(body, {after: f"{self.emit(after)};{setup}"})

    def _constructor_setup(self, function: Node) -> Iterator[str]:
        """Assign parameter properties, and then the fields, whose initialisers may read them."""
        names = _parameter_properties(function)
        yield from (f"this.{name} = {name};" for name in names)
        for member in parts(function.parent) if names else ():
            value = member.child_by_field_name("value")
            if member.type in nodes.FIELDS and value and not nodes.is_static(member):
                key = field(member, "name")
                name = self.emit(key)
                access = {"string": f"[{name}]", "number": f"[{name}]"}.get(key.type)
                access = name if key.type == "computed_property_name" else access or f".{name}"
                yield f"this{access} = {self.emit(value)};"

    def on_public_field_definition(self, node: Node) -> str:
        name = field(node, "name")
        is_moved = not nodes.is_static(node) and any(map(_parameter_properties, parts(node.parent)))
        if node.child_by_field_name("value") and not is_moved:
            return self.copy(node, self._without_modifiers(node)) + ";"
        static = "static " if nodes.is_static(node) else ""
        return f"{static}{self.emit(name)};" if name.type == "private_property_identifier" else ";"

    def on_class_declaration(self, node: Node) -> str:
        own = [each for each in node.children if each.type == "decorator"]
        text = self.copy(node, self._without_modifiers(node))
        if node.parent and node.parent.type == "export_statement":
            own += [each for each in node.parent.children if each.type == "decorator"]
        steps = [*self._member_decorations(field(node, "body"))]
        steps += (f"$$decorate($$c, $$c, undefined, {self._decorator(it)})" for it in own[::-1])
        if not steps:
            return text
        decorated = f"(($$c) => ({', '.join(f'$$c = {each}' for each in steps)}))({text})"
        name = node.child_by_field_name("name")
        return f"let {text_of(name)} = {decorated};" if name and node.type != "class" else decorated

    def _member_decorations(self, body: Node) -> Iterator[str]:
        waiting: list[Node] = []
        for member in parts(body):
            if member.type == "decorator":
                waiting.append(member)
                continue
            waiting += (each for each in member.children if each.type == "decorator")
            holder = "$$c" if nodes.is_static(member) else "$$c.prototype"
            key = json.dumps(nodes.member_name(member) or "")
            for each in reversed(waiting):
                yield f"$$decorate($$c, {holder}, {key}, {self._decorator(each)})"
            waiting = []

    def _decorator(self, decorator: Node) -> str:
        """The arguments of a framework's decorator may name the whole application."""
        value = parts(decorator)[0]
        callee = self.emit(value.child_by_field_name("function") or value)
        return f"$$isOutside({callee}) ? {callee} : {self.emit(value)}"

    on_abstract_class_declaration = on_class = on_class_declaration

    def on_decorator(self, node: Node) -> str:
        """Its class applies it."""
        return " "

    def on_enum_declaration(self, node: Node) -> str:
        name = text_of(field(node, "name"))
        body = field(node, "body")
        mentioned = {text_of(each) for each in nodes.descendants(body) if each.type == "identifier"}
        steps = ["let $$value = -1;"]
        for member in parts(body):
            value = member.child_by_field_name("value")
            key = nodes.key_name(member.child_by_field_name("name") or member) or ""
            quoted = json.dumps(key)
            steps.append(f"$$value = {self.emit(value) if value else '$$value + 1'};")
            steps.append(f"{name}[{quoted}] = $$value;")
            steps.append(f'if (typeof $$value !== "string") {name}[$$value] = {quoted};')
            if key in mentioned and key != name:
                steps.append(f"const {key} = $$value;")
        return _merged(name, " ".join(steps))

    def on_internal_module(self, node: Node) -> str:
        names = text_of(field(node, "name")).split(".")
        pieces = []
        for statement in parts(node.child_by_field_name("body")):
            declaration = statement.child_by_field_name("declaration")
            exported = declaration if statement.type == "export_statement" else None
            pieces.append(self.emit(exported or statement) + "\n;")
            pieces.extend(_exported(names[-1], name) for name in declared_names(exported))
        text = "".join(pieces)
        for outer, inner in reversed(list(pairwise(names))):
            text = f"var {inner} = {outer}.{inner};{_merged(inner, text)}{_exported(outer, inner)}"
        return _merged(names[0], text)

    on_module = on_internal_module

    def on_import_alias(self, node: Node) -> str:
        name, value = parts(node)
        return f"var {text_of(name)} = {text_of(value)};"

    def on_jsx_element(self, node: Node) -> str:
        """The tag is only named, so that no other component is loaded."""
        opening = node.child_by_field_name("open_tag") or node
        tag = opening.child_by_field_name("name")
        props = map(self._jsx_attribute, opening.children_by_field_name("attribute"))
        inner = [] if opening is node else [it for it in parts(node) if it.type in _JSX_CHILDREN]
        children = "".join(f", {self._jsx_value(each)}" for each in inner)
        name = json.dumps(text_of(tag) if tag else "")
        return f"$$element({name}, {{ {', '.join(props)} }}{children})"

    def _jsx_attribute(self, attribute: Node) -> str:
        if attribute.type == "jsx_expression":
            return f"...{self._jsx_value(attribute)}"
        name, *value = parts(attribute)
        return f"{json.dumps(text_of(name))}: {self._jsx_value(value[0]) if value else 'true'}"

    def _jsx_value(self, node: Node) -> str:
        if node.type == "string":
            return json.dumps(text_of(node)[1:-1])
        inner = parts(node) if node.type == "jsx_expression" else [node]
        values = (parts(each)[0] if each.type == "spread_element" else each for each in inner)
        return next((f"({self.emit(each)})" for each in values), "undefined")

    on_jsx_self_closing_element = on_jsx_element

    def on_meta_property(self, node: Node) -> str:
        is_import = text_of(node).startswith("import")
        return "$$meta()" if is_import else text_of(node)


def pattern_of(parameter: Node) -> Node:
    """What a parameter binds, without its type and its default."""
    named = parameter.child_by_field_name
    return named("pattern") or named("left") or parameter


def bound_names(pattern: Node) -> list[str]:
    if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
        return [text_of(pattern)]
    inner = pattern.child_by_field_name("value") if pattern.type == "pair_pattern" else None
    inner = inner or pattern_of(pattern)
    if inner != pattern:
        return bound_names(inner)
    is_pattern = pattern.type.endswith("_pattern") or pattern.type == "formal_parameters"
    return [name for part in parts(pattern) for name in bound_names(part)] if is_pattern else []


def declared_names(declaration: Node | None) -> list[str]:
    """The variables that a statement declares in its own scope."""
    if declaration is None or declaration.type in DECLARATIONS_OF_TYPES:
        return []
    if declaration.type in nodes.VARIABLES:
        return [name for each in parts(declaration) for name in bound_names(field(each, "name"))]
    if declaration.type == "expression_statement":
        inner = [each for each in parts(declaration) if each.type in nodes.NAMESPACES]
        return declared_names(inner[0]) if inner else []
    if declaration.type == "import_alias":
        return [text_of(parts(declaration)[0])]
    name = declaration.child_by_field_name("name")
    return [text_of(name).partition(".")[0]] if name else []


def _merged(name: str, body: str) -> str:
    """An enum or a namespace adds to whatever already has its name."""
    return f"var {name} = {name} || {{}}; (({name}) => {{ {body} }})({name});"


def _exported(namespace: str, name: str) -> str:
    access = f"get: () => {name}, set: ($$value) => {{ {name} = $$value; }}"
    flags = "enumerable: true, configurable: true"
    return f"Object.defineProperty({namespace}, {json.dumps(name)}, {{ {access}, {flags} }});"


def _parameter_properties(member: Node) -> list[str]:
    if member.type != "method_definition" or nodes.member_name(member) != "constructor":
        return []
    return [
        text_of(pattern_of(each))
        for each in parts(field(member, "parameters"))
        if any(child.type in _PROPERTY_MARKS for child in each.children)
    ]


def _is_super_call(statement: Node) -> bool:
    call = parts(statement)[0] if statement.type == "expression_statement" else statement
    callee = call.child_by_field_name("function")
    return callee is not None and callee.type == "super"
