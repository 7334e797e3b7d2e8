"""The type that the form of a first value shows."""

from tree_sitter import Node

from provekit_lsp.ir import types
from provekit_lsp.ir.types import Basic, Type, union
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.nodes import bare, dotted, field, parts
from provekit_lsp.languages.typescript.frontend.types import algebra, builtin, zod
from provekit_lsp.languages.typescript.frontend.types.annotations import TypeReader, literal_type

_FORMS: dict[str, Type] = {
    "number": Basic.FLOAT,
    "string": Basic.STR,
    "template_string": Basic.STR,
    "true": Basic.BOOL,
    "false": Basic.BOOL,
    "null": Basic.NONE,
    "undefined": Basic.UNDEFINED,
    "regex": types.Opaque("RegExp"),
    "array": types.Sequence(Basic.ANY),
    "object": algebra.OBJECT,
    **dict.fromkeys(nodes.FUNCTIONS, builtin.FUNCTION),
}


def type_of_form(value: Node | None, reader: TypeReader) -> Type:
    """What stays true of the value, whatever is later put into it."""
    if value is None:
        return Basic.ANY
    value = bare(value)
    if value.type == "unary_expression" and field(value, "operator").type == "-":
        value = field(value, "argument")
        return type_of_form(value, reader) if value.type == "number" else Basic.ANY
    if value.type == "number" and text_of(value).endswith("n"):
        return builtin.BIGINT
    if value.type == "new_expression" and (name := dotted(field(value, "constructor"))):
        arguments = tuple(map(reader.read, parts(value.child_by_field_name("type_arguments"))))
        return reader.names.named(name, arguments, reader.room)
    return _FORMS.get(value.type, Basic.ANY)


def inferred_type(value: Node, reader: TypeReader, is_exact: bool = False) -> Type:
    """What TypeScript infers for `typeof`. Under `as const`, literals keep their values."""
    if value.type in nodes.TRANSPARENT:
        is_const = value.type == "as_expression" and nodes.has_token(value, "const")
        if value.type in ("as_expression", "type_assertion") and not is_const:
            return Basic.ANY
        return inferred_type(nodes.first_part(value), reader, is_exact or is_const)
    if value.type == "array":
        items = [inferred_type(each, reader, is_exact) for each in parts(value)]
        if is_exact and all(each.type != "spread_element" for each in parts(value)):
            return types.Tuple(tuple(items))
        return types.Sequence(union(items or [Basic.ANY]))
    if value.type == "object":
        return _record(value, reader, is_exact)
    if value.type == "call_expression":
        return zod.schema_of(value, reader)
    if is_exact and (literal := literal_type(value)) is not Basic.ANY:
        return literal
    return type_of_form(value, reader)


def _record(display: Node, reader: TypeReader, is_exact: bool) -> Type:
    members = {}
    for each in parts(display):
        name = nodes.member_name(each)
        if name is None:
            return algebra.OBJECT
        value = each.child_by_field_name("value")
        of = Basic.ANY if value is None else inferred_type(value, reader, is_exact)
        members[name] = types.Member(name, of)
    return types.Record(tuple(members.values()))
