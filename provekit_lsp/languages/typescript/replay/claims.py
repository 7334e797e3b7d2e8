"""The code that evaluates a function's stated preconditions and postconditions."""

import json

from tree_sitter import Node

from provekit_lsp.languages.replaying import Contract, Stated
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.parsing import parse
from provekit_lsp.languages.typescript.replay.eraser import Eraser, bound_names


def under_contract(body: str, contract: Contract, function: Node, path: str) -> str:
    """A function's statements, with its claims around them."""
    listed = function.child_by_field_name("parameters") or nodes.field(function, "parameter")
    parameters = bound_names(listed)
    olds: list[str] = []
    requires = [claim for claim in contract.requires if not claim.inline]
    entry = "".join(_check("precondition", claim, path, parameters, olds) for claim in requires)
    if not contract.ensures or nodes.has_token(function, "*"):
        return entry + body
    result = "$$result" if "result" in parameters else "result"
    shown = [*parameters, result]
    checks = "".join(_check("postcondition", c, path, shown, olds) for c in contract.ensures)
    entry += "".join(f"const $$old{i} = $$old(() => ({old}));" for i, old in enumerate(olds))
    leave = f"({result}) => {{ {checks} return {result}; }}"
    # The body is a function of its own, so that a postcondition sees what a `finally` leaves,
    # and the arguments that were passed even if they are assigned to.
    names = ", ".join(parameters)
    inner = f"({names}) => {{{body}\n}}"
    if nodes.has_token(function, "async"):
        return f"{entry} return (async {inner})({names}).then({leave});"
    return f"{entry} return ({leave})(({inner})({names}));"


def _check(rule: str, claim: Stated, path: str, names: list[str], olds: list[str]) -> str:
    source = f"({claim.text}\n)".encode()
    root = parse("claim.ts", source).root_node
    mentioned = {each.text for each in nodes.descendants(root) if each.type == "identifier"}
    shown = ", ".join(name for name in names if name.encode() in mentioned)
    about = {"rule": rule, "text": claim.text, "place": [path, claim.span.start, claim.span.end]}
    test = _OldsAside(source, olds).emit(root)
    return f"$$claim({json.dumps(about)}, $$d, () => {test}, {{ {shown} }});"


class _OldsAside(Eraser):
    """Moves each `old(x)` to a list, and leaves the name of a variable in its place."""

    def __init__(self, source: bytes, olds: list[str]) -> None:
        super().__init__(source)
        self._olds = olds

    def on_call_expression(self, node: Node) -> str:
        arguments = nodes.arguments_of(node)
        if nodes.dotted(nodes.field(node, "function")) != "old" or len(arguments) != 1:
            return self.copy(node)
        self._olds.append(self.emit(arguments[0]))
        return f"$$old{len(self._olds) - 1}"
