"""Find the units among the members of a class."""

from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from provekit_lsp.ir.code import Role
from provekit_lsp.ir.source import Span
from provekit_lsp.languages.frontend.trees import span_of, text_of
from provekit_lsp.languages.typescript.frontend.modules.declarations import Definition
from provekit_lsp.languages.typescript.frontend.nodes import (
    FIELDS,
    FUNCTION_VALUES,
    bare,
    child_of_type,
    doc_before,
    dotted,
    field,
    first_part,
    has_token,
    is_static,
    member_key,
    member_name,
    parts,
)

_METHODS = ("method_definition", "abstract_method_signature")


def class_definitions(cls: Node, name: str, namespace: str) -> Iterator[Definition]:
    members = parts(field(cls, "body"))
    header = Span(cls.start_byte, field(cls, "body").start_byte)
    label = span_of(cls.child_by_field_name("name") or cls.children[0])
    implied = Definition(
        f"{name}.constructor",
        None,
        header,
        label,
        holder=name,
        role=Role.CONSTRUCTOR,
        owner=name,
        class_node=cls,
        namespace=namespace,
    )
    if initialised_fields(cls) and not any(map(_is_constructor, members)):
        yield implied
    for member in members:
        function, key = function_of(member), member_key(member)
        if function is not None and key is not None:
            doc = doc_before(member)
            decorators = decorators_of(member)
            start = min(node.start_byte for node in (member, *decorators, doc or member))
            yield replace(
                implied,
                name=f"{name}.{member_label(member)}",
                node=function,
                span=Span(start, member.end_byte),
                name_span=span_of(key),
                role=role_of(member),
                doc=doc,
                annotation=member.child_by_field_name("type"),
                private=is_hidden(member) or member_name(member) is None,
                wrapped=decorator_name(decorators[0]) if decorators else "",
            )


def function_of(member: Node) -> Node | None:
    """The function of a method, or of a field or property whose value is one."""
    if member.type in _METHODS:
        return member
    value = member.child_by_field_name("value") if member.type in (*FIELDS, "pair") else None
    return bare(value) if value is not None and bare(value).type in FUNCTION_VALUES else None


def member_label(member: Node) -> str:
    """A member's name. A computed one keeps its brackets, as in `[Symbol:iterator]`."""
    name, key = member_name(member), member_key(member)
    if name is None and key is not None:
        name = "".join(text_of(key).split())
    return (name or "").replace(".", ":")


def role_of(member: Node) -> Role:
    if is_static(member):
        return Role.STATIC
    if _is_constructor(member):
        return Role.CONSTRUCTOR
    if has_token(member, "get"):
        return Role.GETTER
    return Role.SETTER if has_token(member, "set") else Role.METHOD


def initialised_fields(cls: Node) -> list[Node]:
    """The fields that the constructor sets. One whose value is a function is a method instead."""
    return [
        member
        for member in parts(field(cls, "body"))
        if member.type in FIELDS
        and not is_static(member)
        and function_of(member) is None
        and (member.type == "field_definition" or member.child_by_field_name("value") is not None)
    ]


def decorators_of(member: Node) -> list[Node]:
    found = [child for child in member.children if child.type == "decorator"]
    before = member.prev_named_sibling
    while before is not None and before.type in ("decorator", "comment"):
        found[:0] = [before] if before.type == "decorator" else []
        before = before.prev_named_sibling
    return found


def decorator_name(decorator: Node) -> str:
    called = first_part(decorator)
    return dotted(called.child_by_field_name("function") or called) or "a decorator"


def access_of(member: Node) -> str:
    """`public`, `protected` or `private`, by the language's own rules."""
    modifier = child_of_type(member, "accessibility_modifier")
    if modifier is not None:
        return text_of(modifier)
    key = member_key(member)
    return "private" if key is not None and key.type == "private_property_identifier" else "public"


def is_hidden(member: Node) -> bool:
    return access_of(member) != "public" or (member_name(member) or "").startswith("_")


def _is_constructor(member: Node) -> bool:
    return member.type == "method_definition" and member_name(member) == "constructor"
