"""Read an annotation. Whatever is in doubt reads as a wider type, at worst `ANY`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Protocol

from tree_sitter import Node

from provekit_lsp.ir import types
from provekit_lsp.ir.types import Basic, Type, union
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.literals import number_value, string_value
from provekit_lsp.languages.typescript.frontend.nodes import field, first_part, has_token, parts
from provekit_lsp.languages.typescript.frontend.scoping import parameters_of
from provekit_lsp.languages.typescript.frontend.types import algebra, builtin

_WRAPPERS = ("type_annotation", "opting_type_annotation", "parenthesized_type", "readonly_type")
_UNLIMITED = 1_000


class TypeNames(Protocol):
    """`room` is how many more levels of object types may be spelled out."""

    def named(self, name: str, arguments: tuple[Type, ...], room: int) -> Type: ...

    def of_value(self, name: str) -> Type:
        """What `typeof name` means."""


@dataclass(frozen=True, slots=True)
class TypeReader:
    """`variables` maps each type parameter in scope to its argument or its bound."""

    names: TypeNames
    variables: Mapping[str, Type]
    room: int = _UNLIMITED

    def read(self, node: Node | None) -> Type:
        if node is None or node.has_error:
            return Basic.ANY
        match node.type:
            case kind if kind in _WRAPPERS:
                return self.read(first_part(node))
            case "predefined_type":
                return builtin.PRIMITIVES.get(text_of(node), Basic.ANY)
            case "type_identifier" | "nested_type_identifier" | "generic_type":
                return self._reference(node)
            case "literal_type":
                return literal_type(first_part(node))
            case "template_literal_type":
                return Basic.STR
            case "union_type":
                return union(map(self.read, _alternatives(node)))
            case "intersection_type":
                return reduce(algebra.intersection, map(self._operand, parts(node)))
            case "array_type":
                return types.Sequence(self.read(first_part(node)))
            case "tuple_type":
                return self._tuple(node)
            case "object_type":
                return self.members(node) if parts(node) else Basic.ANY
            case "function_type":
                return self.signature(node)
            case "type_predicate" | "type_predicate_annotation":
                return Basic.BOOL
            case "asserts_annotation":
                return Basic.UNDEFINED
        return self._derived(node)

    def within(self, owner: Node | None, arguments: tuple[Type, ...] | None = None) -> TypeReader:
        """With the type parameters of `owner` standing for these arguments, or for their bounds."""
        declared = parts(owner.child_by_field_name("type_parameters")) if owner else []
        if not declared:
            return self
        names = [text_of(field(each, "name")) for each in declared]
        variables = {**self.variables, **dict.fromkeys(names, Basic.GENERIC)}
        inner = replace(self, variables=variables)
        for index, (name, each) in enumerate(zip(names, declared, strict=True)):
            written = each.child_by_field_name("constraint" if arguments is None else "value")
            if arguments is not None and index < len(arguments):
                variables[name] = arguments[index]
            elif written is not None:
                variables[name] = inner.read(first_part(written))
        return inner

    def awaited(self, annotation: Node) -> Type:
        return self.read(_promised(annotation))

    def signature(self, node: Node) -> types.Callable:
        inner = replace(self.within(node), room=min(self.room, 1))
        taken = [each for each in parameters_of(node) if each.pattern.type != "this"]
        parameters = tuple(
            algebra.optional(inner.read(each.annotation))
            if each.is_optional
            else inner.read(each.annotation)
            for each in taken
            if not each.is_rest
        )
        written = node.child_by_field_name("return_type")
        promised = written and _promised(written)
        given = promised or written
        # A function of a type that gives `void` may give anything.
        is_void = given is None or b"void" in (given.text or b"").replace(b"|", b" ").split()
        result = Basic.ANY if is_void else self.within(node).read(given)
        return types.Callable(parameters, result, is_async=promised is not None)

    def members(self, body: Node) -> Type:
        """The body of an object type or of an interface."""
        listed = parts(body)
        if any(each.type in ("call_signature", "construct_signature") for each in listed):
            return builtin.FUNCTION
        inner = replace(self, room=self.room - 1)
        index = next((each for each in listed if each.type == "index_signature"), None)
        if index is not None and len(listed) == 1:
            return inner._indexed(index) if self.room > 0 else Basic.ANY
        if self.room <= 0:
            return algebra.OBJECT
        found: dict[str, types.Member] = {}
        for each in listed:
            if each.type != "index_signature" and (name := nodes.member_name(each)) is not None:
                member = inner._member(each, name)
                is_overload = name in found and not has_token(each, "get")
                found[name] = replace(member, type=Basic.ANY) if is_overload else member
        record = types.Record(tuple(found.values()))
        return record if len(found) == len(listed) else algebra.opened(record)

    def _member(self, node: Node, name: str) -> types.Member:
        of: Type
        if node.type == "property_signature":
            of = self.read(node.child_by_field_name("type"))
        elif has_token(node, "get") or has_token(node, "set"):
            of = self.read(node.child_by_field_name("return_type"))
        else:
            of = self.signature(node)
        is_optional = has_token(node, "?")
        return types.Member(name, algebra.optional(of) if is_optional else of, is_optional)

    def _indexed(self, index: Node) -> Type:
        value = index.child_by_field_name("type")
        clause = nodes.child_of_type(index, "mapped_type_clause")
        if clause is None:
            key = self.read(index.child_by_field_name("index_type"))
            return algebra.keyed(key, lambda _: self.read(value))
        keys = field(clause, "type")
        if clause.child_by_field_name("alias") or self._is_variable(keys) or value is None:
            return Basic.ANY
        if keys.type == "index_type_query" and first_part(keys).type != "type_query":
            return Basic.ANY
        name = text_of(field(clause, "name"))
        return algebra.keyed(
            self.read(keys),
            lambda key: replace(self, variables={**self.variables, name: key}).read(value),
            is_optional=value.type in ("opting_type_annotation", "adding_type_annotation"),
        )

    def _reference(self, node: Node) -> Type:
        label = field(node, "name") if node.type == "generic_type" else node
        name = "".join(text_of(label).split())
        if name in self.variables:
            return self.variables[name]
        written = parts(node.child_by_field_name("type_arguments"))
        arguments = tuple(
            Basic.ANY
            if builtin.KEY_ARGUMENT.get(name) == index and self._is_variable(each)
            else self.read(each)
            for index, each in enumerate(written)
        )
        return self.names.named(name, arguments, self.room)

    def _tuple(self, node: Node) -> Type:
        items: list[Type] = []
        lengths, is_open = [], False
        for each in parts(node):
            inner = each.child_by_field_name("type") or each
            if text_of(each).startswith("..."):
                spread = self.read(first_part(each) if each.type == "rest_type" else inner)
                items.append(algebra.looked_up(spread, Basic.FLOAT))
                is_open = True
            elif each.type in ("optional_type", "optional_parameter"):
                lengths.append(len(items))
                written = first_part(each) if each.type == "optional_type" else inner
                items.append(algebra.optional(self.read(written)))
            else:
                items.append(self.read(inner))
        if is_open:
            # As a list it would admit lengths that it rules out, and raise false alarms.
            return types.Opaque("array") if len(items) > 1 else types.Sequence(items[0])
        return union(types.Tuple(tuple(items[:length])) for length in (*lengths, len(items)))

    def _derived(self, node: Node) -> Type:
        match node.type:
            case "type_query":
                name = nodes.dotted(first_part(node))
                return self.names.of_value(name) if name else Basic.ANY
            case "index_type_query" if not self._is_variable(node):
                return algebra.keys_of(self.read(first_part(node)))
            case "index_type_query":
                return algebra.KEY
            case "lookup_type":
                holder, key = parts(node)
                return algebra.looked_up(self.read(holder), self.read(key))
            case "constructor_type":
                return builtin.FUNCTION
        return Basic.ANY

    def _operand(self, node: Node) -> Type:
        """In an intersection, `{}` rules out null and undefined."""
        is_empty = node.type == "object_type" and not parts(node)
        return algebra.opened(types.Record(())) if is_empty else self.read(node)

    def _is_variable(self, node: Node) -> bool:
        if not self.variables:
            return False
        names = (
            each for each in (node, *nodes.descendants(node)) if each.type == "type_identifier"
        )
        return any(text_of(each) in self.variables for each in names)


def literal_type(node: Node) -> Type:
    match node.type:
        case "string":
            return types.exactly(string_value(node))
        case "true" | "false":
            return types.exactly(node.type == "true")
        case "number" | "unary_expression":
            value = number_value("".join(text_of(node).split()))
            return Basic.ANY if value is None else types.exactly(value)
    return builtin.PRIMITIVES.get(node.type, Basic.ANY)


def _promised(annotation: Node) -> Node | None:
    """The `T` of `Promise<T>`."""
    written = first_part(annotation) if annotation.type == "type_annotation" else annotation
    if written.type != "generic_type" or field(written, "name").text != b"Promise":
        return None
    return next(iter(parts(field(written, "type_arguments"))), None)


def _alternatives(node: Node) -> Iterator[Node]:
    """A long union nests to the left, deeper than recursion could follow."""
    pending = [node]
    while pending:
        node = pending.pop()
        if node.type == "union_type":
            pending.extend(reversed(parts(node)))
        else:
            yield node
