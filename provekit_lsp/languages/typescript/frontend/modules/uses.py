"""Where a statement mentions a name, and what it does with it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from tree_sitter import Node

from provekit_lsp.languages.frontend.limits import MAX_NESTING, Refused
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.modules.declarations import Contents, Definition
from provekit_lsp.languages.typescript.frontend.scoping import names_opened_by

_VARIABLE_TOKENS = frozenset(
    {"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
)
_PATTERNS = frozenset({"array_pattern", "object_pattern", "rest_pattern"})
_WRITTEN_FIELD = {
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "for_in_statement": "left",
    "pair_pattern": "value",
    "update_expression": "argument",
    "variable_declarator": "name",
}
_MAX_TRAIL = 3 * MAX_NESTING
_BEFORE = re.compile(rb"(?:(?P<holder>(?:this)?\.)|(?P<update>\+\+|--)|[^\w$.])\Z")
_ASSIGNED = re.compile(rb"\s*(?:\+\+|--|(?:[-+*/%&|^?]{0,2}|<<|>>>?)=(?![=>]))")
_NOT_RUN = frozenset(
    """type_query import_specifier import_clause namespace_import function_signature
    nested_type_identifier type_predicate asserts function_type method_signature call_signature
    abstract_method_signature construct_signature index_signature tuple_type jsx_closing_element
    """.split()  # noqa: SIM905
)


class Action(Enum):
    CALL = auto()
    WRITE = auto()
    EXPORT = auto()
    READ = auto()


@dataclass(frozen=True, slots=True)
class Use:
    """A variable, or a property, that is spelt with the word.

    `path` is `word`, `a.b.word`, or `.word` on something without a name. `trail` holds the
    expression and then its ancestors. `within` is the unit, or None in the module's own code.
    """

    path: str
    action: Action
    trail: tuple[Node, ...]
    within: Definition | None


def find_uses(root: Node, text: bytes, word: str, contents: Contents) -> Iterator[Use]:
    """Every use of the word, but not where it declares a variable or a local hides it."""
    binders = {each.binder.start_byte for each in contents.declarations if each.binder is not None}
    hides: dict[int, bool] = {}
    for start in _offsets(text, word.encode("utf-8", "replace")):
        trail = _trail(root, start)
        within = _unit_at(start, contents)
        is_broken = within is not None and within.broken and start != within.name_span.start
        if is_broken or len(trail) == _MAX_TRAIL:
            yield from _use_by_its_looks(root, text, start, word, within)
            continue
        is_declared = start in binders and trail[0].type != "property_identifier"
        if is_declared or trail[0].start_byte != start:
            continue
        try:
            use = _use(trail, word, within, hides)
        except Refused:
            use = Use(word, Action.WRITE, trail, within)
        if use is not None:
            yield use


def outside_casts(trail: tuple[Node, ...]) -> tuple[Node, ...]:
    while len(trail) > 1 and trail[1].type in nodes.TRANSPARENT:
        trail = trail[1:]
    return trail


def action_of(trail: tuple[Node, ...]) -> Action:
    # provekit: ignore[index-out-of-range] A trail starts with the use itself.
    node, parent, *_ = (*outside_casts(trail), trail[-1])
    kind = parent.type
    if kind in _PATTERNS or (
        kind in _WRITTEN_FIELD and parent.child_by_field_name(_WRITTEN_FIELD[kind]) == node
    ):
        return Action.WRITE
    if kind == "unary_expression" and nodes.has_token(parent, "delete"):
        return Action.WRITE
    if kind in ("export_specifier", "export_statement"):
        return Action.EXPORT
    is_callee = kind in ("call_expression", "new_expression") and node.type != "arguments"
    return Action.CALL if is_callee else Action.READ


def _use(
    trail: tuple[Node, ...], word: str, within: Definition | None, hides: dict[int, bool]
) -> Use | None:
    token = trail[0]
    if any(node.type in _NOT_RUN for node in trail[1:5]):
        return None
    if token.type in _VARIABLE_TOKENS:
        is_own_name = trail[1].type in nodes.FUNCTION_VALUES | nodes.CLASSES and (
            trail[1].child_by_field_name("name") == token
        )
        if is_own_name or _is_hidden(trail, word, hides):
            return None
        return Use(word, action_of(trail), trail, within)
    if token.type == "string_fragment" and len(trail) > 2 and trail[2].type in nodes.ACCESSES:
        trail = trail[1:]
    if len(trail) < 2 or trail[1].type not in nodes.ACCESSES:
        return None
    path = f"{nodes.dotted(nodes.field(trail[1], 'object'))}.{word}"
    return Use(path, action_of(trail[1:]), trail[1:], within)


def _use_by_its_looks(
    root: Node, text: bytes, start: int, word: str, within: Definition | None
) -> Iterator[Use]:
    """Code that does not parse has no tree to go by."""
    before = _BEFORE.search(text, max(0, start - 40), start)
    if before is None:
        return
    after = start + len(word.encode("utf-8", "replace"))
    action = Action.CALL if text.startswith(b"(", after) else Action.READ
    if _ASSIGNED.match(text, after) or before["update"]:
        action = Action.WRITE
    yield Use((before["holder"] or b"").decode() + word, action, (root, root), within)


def _is_hidden(trail: tuple[Node, ...], word: str, hides: dict[int, bool]) -> bool:
    for node, parent in pairwise(trail[1:]):
        if node.id not in hides:
            hides[node.id] = parent.type not in nodes.NAMESPACES and word in names_opened_by(node)
        if hides[node.id]:
            return True
    return False


def _offsets(text: bytes, word: bytes) -> Iterator[int]:
    end = 0
    while word and (start := text.find(word, end)) >= 0:
        end = start + len(word)
        if not re.search(rb"[\w$\x80-\xff]", text[end : end + 1]):
            yield start


def _trail(root: Node, offset: int) -> tuple[Node, ...]:
    """The token at an offset and its ancestors. It is cut short where nesting is refused anyway."""
    cursor, trail = root.walk(), [root]
    while len(trail) < _MAX_TRAIL and cursor.goto_first_child_for_byte(offset) is not None:
        trail.append(cursor.node or root)
    return tuple(reversed(trail))


def _unit_at(offset: int, contents: Contents) -> Definition | None:
    """Field initialisers lie outside every span, and run in the constructor."""
    constructor = None
    for each in contents.definitions:
        if each.span.start <= offset < each.span.end:
            return each
        cls = each.class_node
        if cls and each.word == "constructor" and cls.start_byte <= offset < cls.end_byte:
            constructor = each
    return constructor
