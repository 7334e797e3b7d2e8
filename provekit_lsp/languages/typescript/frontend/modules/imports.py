"""Read `import` and `export ... from` statements, and calls of `require`."""

from collections.abc import Iterator

from tree_sitter import Node

from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend.literals import string_value
from provekit_lsp.languages.typescript.frontend.modules.declarations import (
    DEFAULT,
    Contents,
    Declaration,
    Kind,
)
from provekit_lsp.languages.typescript.frontend.nodes import (
    arguments_of,
    bare,
    child_of_type,
    dotted,
    field,
    first_part,
    key_name,
    parts,
)


def read_import(statement: Node, contents: Contents) -> None:
    required = child_of_type(statement, "import_require_clause")
    source = string_value(field(required or statement, "source"))
    contents.specifiers.append(source)
    kind = Kind.IMPORT if required is None else Kind.REQUIRE
    if required is not None:
        names = [(first_part(required), "")]
    else:
        names = list(_imported(child_of_type(statement, "import_clause")))
    for local, member in names:
        members = (member,) if member else ()
        contents.declarations.append(
            Declaration(
                text_of(local), kind, binder=local, source=source, members=members, is_const=True
            )
        )


def read_export_list(statement: Node, contents: Contents) -> None:
    """`export { a as b }`, with or without `from`, and both forms of `export *`."""
    listed = [
        (key_name(each.child_by_field_name("alias") or field(each, "name")) or "", each)
        for each in parts(child_of_type(statement, "export_clause"))
    ]
    pairs = [(name, key_name(field(each, "name")) or "") for name, each in listed]
    source_node = statement.child_by_field_name("source")
    if source_node is None:
        contents.exports.extend(pairs)
        return
    source = string_value(source_node)
    contents.specifiers.append(source)
    if whole := child_of_type(statement, "namespace_export"):
        pairs = [(key_name(whole.children[-1]) or "", "")]
    elif child_of_type(statement, "*"):
        contents.stars.append(source)
    for name, member in pairs:
        # No code can spell this name, as befits one that is only passed on.
        local, members = f"export {name}", (member,) if member else ()
        contents.declarations.append(
            Declaration(local, Kind.IMPORT, source=source, members=members, is_const=True)
        )
        contents.exports.append((name, local))


def reference(value: Node) -> tuple[Kind, str, tuple[str, ...]] | None:
    """The kind, source and members of `require("m").a.b` or `name.a.b`."""
    members: list[str] = []
    value = bare(value)
    while value.type == "member_expression":
        members.insert(0, text_of(field(value, "property")))
        value = bare(field(value, "object"))
    if value.type in ("identifier", "shorthand_property_identifier"):
        return Kind.ALIAS, text_of(value), tuple(members)
    if value.type == "call_expression" and dotted(field(value, "function")) == "require":
        arguments = arguments_of(value)
        if [argument.type for argument in arguments] == ["string"]:
            return Kind.REQUIRE, string_value(arguments[0]), tuple(members)
    return None


def _imported(clause: Node | None) -> Iterator[tuple[Node, str]]:
    for part in parts(clause):
        if part.type == "identifier":
            yield part, DEFAULT
        elif part.type == "namespace_import":
            yield first_part(part), ""
        else:
            for specifier in parts(part):
                name = field(specifier, "name")
                yield specifier.child_by_field_name("alias") or name, key_name(name) or ""
