"""Read what a top-level statement declares, exports and runs."""

import re
from dataclasses import dataclass, replace

from tree_sitter import Node

from provekit_lsp.ir.code import Role
from provekit_lsp.ir.source import Span
from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.frontend.trees import span_of, text_of
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.handlers import inline_handler
from provekit_lsp.languages.typescript.frontend.modules import imports, members
from provekit_lsp.languages.typescript.frontend.modules.declarations import (
    DEFAULT,
    MODULE_EXPORTS,
    Contents,
    Declaration,
    Definition,
    Kind,
)
from provekit_lsp.languages.typescript.frontend.nodes import bare, dotted, field, parts
from provekit_lsp.languages.typescript.frontend.scoping import (
    TYPE_DECLARATIONS,
    bound_by,
    declarators,
    hoisted_names,
)

_EXPORTED = re.compile(r"(?:(?:module\.)?exports|window|globalThis|global|root|self|this)\.([^.]+)")
_PROTOTYPE = re.compile(r"([^.]+)\.prototype(?:\.([^.]+))?")
_COMPONENT_WRAPPERS = re.compile(r"(?:React\.)?(?:memo|forwardRef)|observer")
_BROKEN_HEAD = re.compile(
    rb"(?m)^[ \t]*(?P<export>export\s+(?P<default>default\s+)?)?(?:async\s+|abstract\s+)?"
    rb"(?:function\b[\s*]*|(?:class|const|let|var)\s+)(?P<name>[\w$\x80-\xff]+)"
)


def read_contents(root: Node) -> Contents:
    reader = _Reader(Contents())
    for statement in parts(root) if not root.is_error else []:
        try:
            reader.statement(statement)
        except (Refused, RecursionError):
            reader.contents.code.append((statement, ""))
    if root.has_error:
        _keep_broken_function(root, reader.contents)
    return reader.contents


@dataclass(frozen=True, slots=True)
class _Place:
    """Where a value is bound. `extent` is the statement or member, and `label` spells the name."""

    name: str
    extent: Node
    label: Node
    holder: str
    binder: Node | None = None
    annotation: Node | None = None
    is_const: bool = False


@dataclass(frozen=True, slots=True)
class _Reader:
    contents: Contents
    namespace: str = ""

    def statement(self, statement: Node) -> None:
        match statement.type:
            case "import_statement":
                imports.read_import(statement, self.contents)
            case "export_statement":
                self._export(statement)
            case "expression_statement" if parts(statement)[0].type in nodes.NAMESPACES:
                self._declaration(parts(statement)[0], statement)
            case "expression_statement":
                self._expression(bare(parts(statement)[0]), statement)
            case "return_statement" if parts(statement):
                self._exported_value(MODULE_EXPORTS, parts(statement)[0], statement)
            case _:
                self._declaration(statement, statement)

    def _export(self, statement: Node) -> None:
        if declaration := statement.child_by_field_name("declaration"):
            is_default = nodes.has_token(statement, "default")
            for name in self._declaration(declaration, statement):
                if self.namespace:
                    self.contents.exports.append((name, name))
                else:
                    self.contents.exports.append((DEFAULT if is_default else name, name))
        elif value := statement.child_by_field_name("value"):
            self._exported_value(DEFAULT, value, statement)
        elif nodes.has_token(statement, "="):
            self._exported_value(MODULE_EXPORTS, parts(statement)[0], statement)
        else:
            imports.read_export_list(statement, self.contents)

    def _exported_value(self, name: str, value: Node, statement: Node) -> None:
        self.contents.exports.append((name, name))
        place = _Place(name, statement, statement.children[0], name, is_const=True)
        if self._bind(place, value):
            self.contents.code.append((value, self.namespace))

    def _declaration(self, node: Node, statement: Node) -> list[str]:
        """Returns the names that it declares."""
        if node.type in nodes.VARIABLES:
            return self._variables(node, statement)
        if node.type == "ambient_declaration":
            return self._ambient(nodes.first_part(node))
        if node.type == "import_alias":
            label = parts(node)[0]
            self._declare(Declaration(self._qualified(label), Kind.VARIABLE, binder=label))
            return [self._qualified(label)]
        if node.type == "function_signature" or node.type == "empty_statement":
            return []
        label_node = node.child_by_field_name("name")
        if label_node is None:
            self.contents.code.append((node, self.namespace))
            for name in hoisted_names([node]):
                self._declare(Declaration(self.namespace + name, Kind.VARIABLE))
            return []
        name = self._qualified(label_node)
        if node.type in nodes.NAMESPACES:
            self._namespace(node, name)
        elif node.type == "enum_declaration":
            self._declare(Declaration(name, Kind.ENUM, node, label_node, is_const=True))
        elif node.type in TYPE_DECLARATIONS:
            self._declare(Declaration(name, Kind.TYPE, node))
        else:
            self._bind(_Place(name, statement, label_node, name, label_node), node)
        return [self.namespace + text_of(label_node).partition(".")[0]]

    def _ambient(self, node: Node) -> list[str]:
        """What `declare` announces is defined elsewhere, so only its type is known."""
        if node.type in TYPE_DECLARATIONS or node.type == "enum_declaration":
            return self._declaration(node, node)
        named = declarators(node) if node.type in nodes.VARIABLES else [node]
        found = []
        for each in named:
            label = each.child_by_field_name("name")
            if label is not None and label.type != "string":
                found.append(self._qualified(label))
                annotation = each.child_by_field_name("type")
                self._declare(Declaration(found[-1], Kind.VARIABLE, None, label, annotation))
        return found

    def _namespace(self, node: Node, name: str) -> None:
        steps = name.split(".")
        for count in range(self.namespace.count(".") + 1, len(steps) + 1):
            declared = ".".join(steps[:count])
            self._declare(Declaration(declared, Kind.NAMESPACE, node, is_const=True))
            if count > self.namespace.count(".") + 1:
                self.contents.exports.append((declared, declared))
        inner = _Reader(self.contents, f"{name}.")
        for statement in parts(node.child_by_field_name("body")):
            inner.statement(statement)

    def _variables(self, declaration: Node, statement: Node) -> list[str]:
        names: list[str] = []
        is_const = nodes.has_token(declaration, "const")
        for declarator in declarators(declaration):
            target, value = field(declarator, "name"), declarator.child_by_field_name("value")
            names.extend(self._qualified(label) for label in bound_by(target))
            if target.type != "identifier":
                runs = self._destructured(target, value, is_const)
            else:
                extent = statement if len(declarators(declaration)) == 1 else declarator
                annotation = declarator.child_by_field_name("type")
                place = _Place(names[-1], extent, target, names[-1], target, annotation, is_const)
                runs = self._bind(place, self._past_exports(value, names[-1]))
            if runs:
                self.contents.code.append((declarator, self.namespace))
        return names

    def _past_exports(self, value: Node | None, name: str) -> Node | None:
        """In `const f = (module.exports = ...)`, export the variable and go on to the value."""
        while value is not None and bare(value).type == "assignment_expression":
            exported = _exported_name(dotted(field(bare(value), "left")))
            if exported is None:
                break
            self.contents.exports.append((exported, name))
            value = field(bare(value), "right")
        return value

    def _destructured(self, pattern: Node, value: Node | None, is_const: bool) -> bool:
        source = None if value is None else imports.reference(value)
        keys = {}
        for part in parts(pattern) if pattern.type == "object_pattern" else []:
            target = part.child_by_field_name("value") or part
            keys[target.start_byte, target.end_byte] = nodes.key_name(
                part.child_by_field_name("key") or part
            )
        for label in bound_by(pattern):
            name, key = self._qualified(label), keys.get((label.start_byte, label.end_byte))
            declared = Declaration(name, Kind.VARIABLE, binder=label, is_const=is_const)
            if source is not None and key is not None:
                kind, origin, path = source
                declared = replace(declared, kind=kind, source=origin, members=(*path, key))
            self._declare(declared)
        return True

    def _expression(self, node: Node, statement: Node) -> None:
        target = dotted(field(node, "left")) if node.type == "assignment_expression" else ""
        if not self.namespace and (found := inline_handler(node)):
            name, label, function = found
            definition = self._definition(_Place(name, function, label, name), function)
            span = Span(label.start_byte, function.end_byte)
            self.contents.definitions.append(replace(definition, span=span))
        if not target or self.namespace or self._assignment(node, target, statement):
            self.contents.code.append((statement, self.namespace))

    def _assignment(self, node: Node, target: str, statement: Node) -> bool:
        """Returns whether the statement does more than define something."""
        left, value = bare(field(node, "left")), bare(field(node, "right"))
        label = left.child_by_field_name("property") or left
        if prototype := _PROTOTYPE.fullmatch(target):
            return self._prototype(prototype[1], prototype[2], value, statement, label)
        exported = _exported_name(target)
        if exported is not None:
            name = MODULE_EXPORTS if exported == MODULE_EXPORTS else target
            self.contents.exports.append((exported, name))
            place = _Place(name, statement, label, name, label)
            runs = self._bind(place, self._past_exports(value, name))
            # `root` or `self` may be an ordinary variable.
            return runs or "exports" not in target
        if "." in target and (value.type in nodes.FUNCTION_VALUES or value.type == "identifier"):
            self._bind(_Place(target, statement, label, target.partition(".")[0], label), value)
        return True

    def _prototype(
        self, owner: str, name: str | None, value: Node, statement: Node, label: Node
    ) -> bool:
        found = [(name, value, statement, label, Role.METHOD)]
        if name is None and value.type == "object":
            found = [
                (nodes.member_name(each), members.function_of(each) or each, each, key, role)
                for each in parts(value)
                if (key := nodes.member_key(each)) is not None
                and (role := members.role_of(each)) is not Role.CONSTRUCTOR
            ]
        runs = False
        for word, function, extent, key, role in found:
            if word is None or function.type not in nodes.FUNCTIONS - {"arrow_function"}:
                runs = runs or word != "constructor"
                continue
            plain = self._definition(_Place(f"{owner}.{word}", extent, key, owner), function)
            method = replace(plain, role=role, owner=owner, private=word.startswith("_"))
            self.contents.definitions.append(method)
        return runs

    def _bind(self, place: _Place, value: Node | None) -> bool:
        """Declare a name by what its value is. Returns whether the value is code that runs."""
        declared = Declaration(
            place.name,
            Kind.VARIABLE,
            value,
            place.binder,
            place.annotation,
            is_const=place.is_const,
        )
        inner, wrapped = _past_wrappers(value)
        if inner is not None and inner.type in nodes.FUNCTIONS:
            definition = replace(self._definition(place, inner), wrapped=wrapped)
            self.contents.definitions.append(definition)
            self._declare(
                replace(
                    declared,
                    kind=Kind.FUNCTION,
                    node=inner,
                    definition=definition,
                    doc=definition.doc,
                )
            )
            return False
        if inner is not None and inner.type in nodes.CLASSES:
            doc = nodes.doc_before(place.extent)
            found = members.class_definitions(inner, place.name, self.namespace)
            self.contents.definitions.extend(replace(each, holder=place.holder) for each in found)
            self._declare(replace(declared, kind=Kind.CLASS, node=inner, doc=doc))
            self.contents.code.append((inner, self.namespace))
            return False
        if inner is not None and (source := imports.reference(inner)):
            kind, origin, path = source
            self._declare(replace(declared, kind=kind, source=origin, members=path))
            return kind is Kind.ALIAS
        self._declare(declared)
        if inner is not None and inner.type == "object":
            self._properties(place, inner)
        return True

    def _properties(self, place: _Place, display: Node) -> None:
        is_exports = place.name == MODULE_EXPORTS
        for member in parts(display):
            name, key = nodes.member_name(member), nodes.member_key(member)
            if member.type == "spread_element" and is_exports:
                source = imports.reference(nodes.first_part(member))
                if source is not None and source[0] is Kind.REQUIRE and not source[2]:
                    self.contents.stars.append(source[1])
            if key is None or name is None or not re.fullmatch(nodes.WORD, name):
                continue
            if members.role_of(member) in (Role.GETTER, Role.SETTER):
                continue
            value = bare(member.child_by_field_name("value") or member)
            inner = _Place(f"{place.name}.{name}", member, key, place.holder)
            if is_exports:
                self.contents.exports.append((name, inner.name))
            if is_exports or value.type in nodes.FUNCTIONS or dotted(value):
                self._bind(inner, value)
            elif value.type == "object":
                self._properties(inner, value)

    def _definition(self, place: _Place, function: Node) -> Definition:
        doc = nodes.doc_before(place.extent)
        start = (doc or place.extent).start_byte
        label = place.label
        if place.name in (DEFAULT, MODULE_EXPORTS):
            label = function.child_by_field_name("name") or label
        return Definition(
            place.name,
            function,
            Span(start, place.extent.end_byte),
            span_of(label),
            place.holder,
            doc=doc,
            annotation=place.annotation,
            namespace=self.namespace,
            private=place.name != place.holder and text_of(place.label).startswith("_"),
        )

    def _declare(self, declaration: Declaration) -> None:
        self.contents.declarations.append(replace(declaration, namespace=self.namespace))
        if declaration.kind is Kind.REQUIRE:
            self.contents.specifiers.append(declaration.source)

    def _qualified(self, label: Node) -> str:
        return self.namespace + "".join(text_of(label).split())


def _exported_name(target: str) -> str | None:
    if target in (MODULE_EXPORTS, "exports"):
        return MODULE_EXPORTS
    found = _EXPORTED.fullmatch(target)
    return None if found is None else found[1]


def _past_wrappers(value: Node | None) -> tuple[Node | None, str]:
    """The component inside `memo(...)` and its like, with the outermost wrapper's name."""
    if value is None:
        return None, ""
    inner, wrapped = bare(value), ""
    while inner.type == "call_expression" and (arguments := nodes.arguments_of(inner)):
        callee = dotted(field(inner, "function"))
        if len(arguments) > 1 or not _COMPONENT_WRAPPERS.fullmatch(callee):
            break
        inner, wrapped = bare(arguments[0]), wrapped or callee
    return (inner, wrapped) if inner.type in nodes.FUNCTION_VALUES else (bare(value), "")


def _keep_broken_function(root: Node, contents: Contents) -> None:
    """Give a name to what the grammar could make nothing of, so that it is shown as unchecked."""
    text = b" " * root.start_byte + (root.text or b"")
    head = _BROKEN_HEAD.search(text)
    if head is None:
        return
    name = head["name"].decode("utf-8", "replace")
    if any(each.holder == name for each in contents.definitions):
        # Error recovery may have thrown the end of the function out of its node.
        if len(contents.definitions) == 1 and not contents.definitions[0].owner:
            contents.definitions[0] = replace(contents.definitions[0], broken=nodes.SYNTAX_ERROR)
            contents.declarations[:] = [Declaration(name, Kind.VARIABLE)]
        contents.code.clear()
        return
    contents.declarations[:] = [Declaration(name, Kind.VARIABLE)]
    contents.exports[:] = [(DEFAULT if head["default"] else name, name)] if head["export"] else []
    contents.definitions.clear()
    if re.search(rb"\b(?:function|class)\b|=>", text):
        whole, label = Span(0, len(text)), Span(*head.span("name"))
        contents.definitions.append(
            Definition(name, None, whole, label, name, broken=nodes.SYNTAX_ERROR)
        )
        contents.code.clear()
    else:
        contents.code[:] = [(root, "")]
