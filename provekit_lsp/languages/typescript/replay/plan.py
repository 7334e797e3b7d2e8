"""Which of a module's top-level statements each of its names needs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.nodes import bare, descendants, dotted, field, parts
from provekit_lsp.languages.typescript.replay.eraser import bound_names
from provekit_lsp.languages.typescript.replay.slices import root_name

EXPORTS = "exports"
"""Stands for both of CommonJS's `module` and `exports`."""

_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression", "update_expression")
_CHANGING_METHODS = frozenset(
    (
        *(
            "push",
            "pop",
            "shift",
            "unshift",
            "splice",
            "sort",
            "reverse",
            "fill",
            "set",
            "add",
            "delete",
        ),
        *("clear",),
    )
)
_CHANGING_CALLS = ("Object.assign", "Object.define", "Object.setPrototypeOf", "Object.freeze")


def needs_by_name(statements: Sequence[tuple[Node, list[str]]]) -> dict[str, list[int]]:
    """A name needs the statements that bind it or change its value, in their order.

    Each statement comes with the names that it binds. Others, such as a script's calls, never run.
    """
    effects = _Effects({name: node for node, names in statements for name in names})
    needs: dict[str, set[int]] = defaultdict(set)
    reads = []
    for index, (statement, names) in enumerate(statements):
        eager = list(_eager_nodes(statement))
        reads.append(
            {text_of(node) for node in eager if node.type == "identifier"} if names else ()
        )
        for name in (*names, *effects.of_statement(statement, eager)):
            needs[EXPORTS if name == "module" else name].add(index)
    for name, found in needs.items():
        # A definition that reads the name between two of these must see it as it is then.
        found.update([index for index in range(min(found), max(found)) if name in reads[index]])
    return {name: sorted(found) for name, found in needs.items() if name}


class _Effects:
    def __init__(self, definitions: dict[str, Node]) -> None:
        self._definitions = definitions
        self._known: dict[str, set[str]] = {}

    def of_statement(self, statement: Node, eager: list[Node]) -> set[str]:
        changed = {"module"} if statement.type == "return_statement" else set()
        for node in eager:
            changed.update(_changed(node))
            if node.type in ("call_expression", "new_expression"):
                changed |= self._of_calling(dotted(parts(node)[0]))
            if node.type == "expression_statement" and parts(node):
                changed.update(self._configured(bare(parts(node)[0])))
        return changed

    def _configured(self, call: Node) -> list[str]:
        """What a call that is made only for its effect works on."""
        if call.type != "call_expression":
            return []
        callee = bare(field(call, "function"))
        if callee.type in nodes.ACCESSES and root_name(callee) in self._definitions:
            return [root_name(callee)]
        if callee.type == "identifier" or dotted(callee).endswith(".inherits"):
            return [root_name(each) for each in nodes.arguments_of(call)[:1] if self._is_type(each)]
        return []

    def _is_type(self, argument: Node) -> bool:
        """Whether a call such as `extend(Shape.prototype, ...)` is given a class to add to."""
        name = dotted(argument)
        is_class = name[:1].isupper() and not name.isupper() and name in self._definitions
        return is_class or name.endswith(".prototype") or name in ("exports", "module.exports")

    def _of_calling(self, name: str) -> set[str]:
        if name not in self._known and name in self._definitions:
            changed = self._known[name] = set()
            inside = list(descendants(self._definitions[name]))
            local = {each for node in inside for each in _declared(node)}
            changed.update({each for node in inside for each in _changed(node)} - local)
            for node in inside:
                if node.type == "call_expression":
                    changed |= self._of_calling(dotted(field(node, "function")))
        return self._known.get(name, set())


def _eager_nodes(statement: Node) -> Iterator[Node]:
    """The nodes that may run when the statement does. A callback counts only in a bare call."""
    inner = [bare(each) for each in parts(statement)[:1]]
    is_call = (
        statement.type == "expression_statement" and inner and inner[0].type not in _ASSIGNMENTS
    )
    pending = [statement]
    while pending:
        node = pending.pop()
        yield node
        if node.type == "call_expression" and bare(parts(node)[0]).type in nodes.FUNCTION_VALUES:
            pending.append(field(bare(parts(node)[0]), "body"))
        if is_call or node.type not in nodes.FUNCTIONS:
            pending.extend(node.named_children)


def _changed(node: Node) -> list[str]:
    if node.type in _ASSIGNMENTS:
        target = parts(node)[0]
        return [root_name(target), *bound_names(target)]
    if node.type != "call_expression":
        return []
    callee = bare(field(node, "function"))
    if dotted(callee).startswith(_CHANGING_CALLS):
        return [root_name(each) for each in nodes.arguments_of(node)[:1]]
    method = callee.child_by_field_name("property")
    return [root_name(callee)] if method and text_of(method) in _CHANGING_METHODS else []


def _declared(node: Node) -> list[str]:
    if node.type == "variable_declarator":
        return bound_names(field(node, "name"))
    return bound_names(node) if node.type == "formal_parameters" else []
