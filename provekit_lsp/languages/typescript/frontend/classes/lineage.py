"""A class's ancestors and members, as the source shows them."""

import re
from dataclasses import dataclass

from tree_sitter import Node

from provekit_lsp.ir.code import Role
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.modules.members import initialised_fields
from provekit_lsp.languages.typescript.frontend.modules.module import Entry
from provekit_lsp.languages.typescript.frontend.modules.origins import Declared, Origins
from provekit_lsp.languages.typescript.frontend.modules.uses import Action, action_of, outside_casts

_MAX_ANCESTORS = 30
_MIXES_IN = re.compile(r"(?:inherits|setPrototypeOf|mixins?|extend)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Lineage:
    """A class and then its ancestors in the project. `foreign` spells a base from outside."""

    classes: tuple[Declared, ...]
    foreign: str = ""


def lineage_of(cls: Declared, origins: Origins) -> Lineage:
    found = [cls]
    while (node := class_node(cls)) is not None and (base := nodes.base_of(node)) is not None:
        name = nodes.dotted(base)
        origin = origins.of(cls.module, cls.module.qualified(name, cls.namespace)) if name else None
        is_class = isinstance(origin, Declared) and origin.module.is_class(origin.name)
        if not isinstance(origin, Declared) or not is_class or len(found) > _MAX_ANCESTORS:
            return Lineage(tuple(found), name or nodes.spoken(base))
        found.append(cls := origin)
    return Lineage(tuple(found))


def class_node(cls: Declared) -> Node | None:
    """None for a constructor function."""
    node = None if cls.value is None else cls.value.node
    return node if node is not None and node.type in nodes.CLASSES else None


def members_of(cls: Declared) -> list[Node]:
    node = class_node(cls)
    return [] if node is None else nodes.parts(node.child_by_field_name("body"))


def methods_of(cls: Declared) -> list[Entry]:
    """Static ones come first, so that a method of the instances wins a shared name."""
    entries = [each for each in cls.module.entries.values() if each.owner == cls.name]
    return sorted(entries, key=lambda each: each.role is not Role.STATIC)


def method_key(entry: Entry) -> str:
    if entry.role is Role.CONSTRUCTOR:
        return "constructor"
    return entry.definition.word + "=" * (entry.role is Role.SETTER)


def initialised_names(cls: Declared) -> set[str | None]:
    node = class_node(cls)
    return set() if node is None else set(map(nodes.member_name, initialised_fields(node)))


def changes_prototype(cls: Declared) -> bool:
    for use in () if cls.value is None else cls.module.uses_of(cls.value):
        trail = outside_casts(use.trail)
        if len(trail) < 3:
            continue
        if trail[1].type == "arguments":
            callee = nodes.dotted(nodes.parts(trail[2])[0])
            if _MIXES_IN.search(callee) and nodes.parts(trail[1])[0] == trail[0]:
                return True
        elif nodes.dotted(trail[1]) == f"{use.path}.prototype" and _is_opaque_change(trail[1:]):
            return True
    return False


def _is_opaque_change(prototype: tuple[Node, ...]) -> bool:
    """Anything but reading a member of the prototype, or giving it methods."""
    if prototype[1].type in nodes.ACCESSES:
        is_named = prototype[1].type == "member_expression"
        return action_of(prototype[1:]) is Action.WRITE and not is_named
    value = prototype[1].child_by_field_name("right")
    if action_of(prototype) is not Action.WRITE or value is None:
        return True
    return nodes.bare(value).type != "object"
