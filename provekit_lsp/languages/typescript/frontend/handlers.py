"""Functions that a top-level call hands to a framework, as `app.get("/a", (req, res) => ...)`."""

import re

from tree_sitter import Node

from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import nodes

_VERBS = ("get", "post", "put", "patch", "delete", "all", "on", "once", "addEventListener")


def inline_handler(call: Node) -> tuple[str, Node, Node] | None:
    """Its name, such as "GET /a", the route or event that it is for, and the function."""
    callee = call.child_by_field_name("function") if call.type == "call_expression" else None
    verb = callee and callee.child_by_field_name("property")
    arguments = [nodes.bare(each) for each in nodes.arguments_of(call)] if verb else []
    if not verb or text_of(verb) not in _VERBS or len(arguments) < 2:
        return None
    route, function = arguments[0], arguments[-1]
    if route.type != "string" or function.type not in nodes.FUNCTION_VALUES:
        return None
    # A dot or a hash has a meaning in the name of a unit.
    path = re.sub(r"[.#]", "_", text_of(route)[1:-1])
    method = text_of(verb).upper() if path.startswith(("/", "*")) else "on"
    return f"{method} {path}", route, function
