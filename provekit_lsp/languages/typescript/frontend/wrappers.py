"""See through a function that wraps a whole file: an IIFE, or a UMD or AMD factory."""

from tree_sitter import Node

from provekit_lsp.languages.typescript.frontend.nodes import (
    FUNCTION_VALUES,
    arguments_of,
    bare,
    dotted,
    field,
    has_token,
    parts,
)


def unwrap(root: Node) -> Node | None:
    """The function whose body is, in effect, the top level of the file."""
    found = None
    for statement in root.named_children:
        if _is_prelude(statement):
            continue
        if found is not None or statement.type != "expression_statement":
            return None
        found = statement
    return None if found is None else _called_function(parts(found)[0])


def _is_prelude(statement: Node) -> bool:
    if statement.type == "expression_statement":
        return [child.type for child in parts(statement)] in (["string"], [])
    return statement.type in ("comment", "empty_statement", "hash_bang_line")


def _called_function(expression: Node) -> Node | None:
    call = bare(expression)
    if call.type == "unary_expression":
        call = bare(field(call, "argument"))
    if call.type != "call_expression":
        return None
    callee = bare(field(call, "function"))
    if callee.type == "member_expression" and field(callee, "property").text in (b"call", b"apply"):
        callee = bare(field(callee, "object"))
    if callee.type not in FUNCTION_VALUES and dotted(callee) != "define":
        return None
    functions = [node for node in (callee, *map(bare, arguments_of(call))) if _has_a_block(node)]
    # In a UMD file the first function only picks a loader, and the largest holds the library.
    return max(functions, key=lambda node: node.end_byte - node.start_byte, default=None)


def _has_a_block(node: Node) -> bool:
    if node.type not in FUNCTION_VALUES or has_token(node, "*"):
        return False
    return field(node, "body").type == "statement_block"
