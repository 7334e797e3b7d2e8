"""The type of the data that a zod schema gives, read from the calls that build it.

A limit such as `.min(1)` makes it `ANY`, since the plain type would admit input that the schema
refuses.
"""

from tree_sitter import Node

from provekit_lsp.ir import types
from provekit_lsp.ir.types import Basic, Opaque, Record, Type, union
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.types import algebra
from provekit_lsp.languages.typescript.frontend.types.annotations import TypeReader, literal_type

MODULE = Opaque("zod")
_SCHEMA = "zod.ZodType"
_PLAIN: dict[str, Type] = {
    "string": Basic.STR,
    "number": Basic.FLOAT,
    "boolean": Basic.BOOL,
    "date": Opaque("Date"),
    "null": Basic.NONE,
    "undefined": Basic.UNDEFINED,
}
_UNCHANGED = ("describe", "meta", "max", "trim", "toLowerCase", "toUpperCase", "strict", "readonly")


def schema_of(value: Node, reader: TypeReader) -> Type:
    """`ANY` unless the expression is a schema."""
    value = nodes.bare(value)
    if name := nodes.dotted(value):
        return reader.names.of_value(name)
    callee = value.child_by_field_name("function") if value.type == "call_expression" else None
    if callee is None or callee.type != "member_expression":
        return Basic.ANY
    holder, method = (
        schema_of(nodes.field(callee, "object"), reader),
        text_of(nodes.field(callee, "property")),
    )
    arguments = nodes.arguments_of(value)
    if holder == MODULE:
        return (
            Opaque(_SCHEMA, (_made(method, arguments, reader),)) if method in _MAKERS else Basic.ANY
        )
    if is_schema(holder) and method in _MODIFIERS:
        return Opaque(_SCHEMA, (_modified(output(holder), method, arguments, reader),))
    return Basic.ANY


def is_schema(of: Type | None) -> bool:
    return isinstance(of, Opaque) and of.name == _SCHEMA


def output(schema: Type) -> Type:
    return schema.arguments[0] if isinstance(schema, Opaque) and is_schema(schema) else Basic.ANY


_MAKERS = (*_PLAIN, "array", "object", "strictObject", "literal", "enum", "union", "record", "any")
_LIMITS = ("min", "length", "nonempty", "int", "positive", "nonnegative", "gt", "gte", "email")
_MODIFIERS = (
    *(*_UNCHANGED, *_LIMITS, "url", "uuid", "regex", "refine", "superRefine", "transform"),
    *("optional", "nullable", "nullish", "default", "array", "partial", "extend"),
)


def _made(maker: str, arguments: list[Node], reader: TypeReader) -> Type:
    first = nodes.bare(arguments[0]) if arguments else None
    listed = nodes.parts(first) if first and first.type == "array" else []
    match maker:
        case "array" if first:
            return types.Sequence(output(schema_of(first, reader)))
        case "object" | "strictObject" if first:
            return _shape(first, reader)
        case "literal" if first:
            return literal_type(first)
        case "enum" if listed:
            return union(map(literal_type, listed))
        case "union" if listed:
            return union(output(schema_of(each, reader)) for each in listed)
    return _PLAIN.get(maker, Basic.ANY)


def _modified(of: Type, method: str, arguments: list[Node], reader: TypeReader) -> Type:
    match method:
        case "optional":
            return algebra.optional(of)
        case "nullable":
            return union([of, Basic.NONE])
        case "nullish":
            return union([of, Basic.NONE, Basic.UNDEFINED])
        case "default":
            return algebra.without(of, [Basic.UNDEFINED])
        case "array":
            return types.Sequence(of)
        case "partial" if not arguments:
            return algebra.partial(of)
        case "extend" if arguments and isinstance(more := _shape(arguments[0], reader), Record):
            return algebra.extended(of, more)
    return of if method in _UNCHANGED else Basic.ANY


def _shape(display: Node, reader: TypeReader) -> Type:
    members = {}
    for each in nodes.parts(display) if display.type == "object" else [display]:
        name = nodes.member_name(each) if each is not display else None
        if name is None:
            return Basic.ANY
        of = output(schema_of(each.child_by_field_name("value") or each, reader))
        members[name] = types.Member(name, of, Basic.UNDEFINED in types.options(of))
    return Record(tuple(members.values()))
