"""Find what may run in place of a method."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from provekit_lsp.ir.code import Role
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.classes.lineage import (
    Lineage,
    changes_prototype,
    class_node,
    initialised_names,
    lineage_of,
    method_key,
    methods_of,
)
from provekit_lsp.languages.typescript.frontend.modules.files import Files
from provekit_lsp.languages.typescript.frontend.modules.module import Module
from provekit_lsp.languages.typescript.frontend.modules.origins import Declared, Origins
from provekit_lsp.languages.typescript.frontend.modules.uses import Action, Use

# A comment's end counts too, since one may stand between a dot and the name.
_BEFORE_A_MEMBER = re.compile(rb"(?:[.\['\"`]|\*/|//[^\n]*\n)\s*\Z")
_NEAR = 400
_OF_INHERITANCE = (b"extend", b"implements", b"prototype", b"inherits", b"mixin")


def find_overrides(
    cls: Declared, name: str, files: Files, origins: Origins
) -> tuple[Ref, ...] | None:
    """The methods of subclasses, or None if anything else may replace this one."""
    word = name.removesuffix("=")
    # An assignment to an accessor runs the setter, or fails, and replaces nothing.
    is_accessor = any(
        method_key(each) == name and each.role in (Role.GETTER, Role.SETTER)
        for ancestor in lineage_of(cls, origins).classes
        for each in methods_of(ancestor)
    )
    found: list[Ref] = []
    paths = [cls.module.path] if word.startswith("#") else _may_replace(word, files)
    for module in filter(None, map(files.module, paths)):
        writes = [] if is_accessor else [use for use in module.uses(word) if _is_assignment(use)]
        if any(_may_reach(module, use, cls, origins) for use in writes):
            return None
        in_subclasses = _in_subclasses(module, cls, name, origins)
        if in_subclasses is None or _has_inner_subclass(module, word):
            return None
        found.extend(in_subclasses)
    return tuple(found)


def _may_replace(word: str, files: Files) -> Iterator[str]:
    """The files that may assign to a member or inherit it. Parsing is slow, so no other is read."""
    spelled = re.escape(word.encode("utf-8", "replace"))
    no_call = re.compile(rb"%b(?:(?<!\.%b)|(?!\())" % (spelled, spelled))
    for path in files.paths_with(word):
        text = files.text(path) or b""
        lowered = text.lower()
        inherits = any(each in lowered for each in _OF_INHERITANCE)
        starts = (each.start() for each in no_call.finditer(text))
        if any(inherits or _BEFORE_A_MEMBER.search(text, max(at - _NEAR, 0), at) for at in starts):
            yield path


def find_accessors(name: str, files: Files) -> tuple[Ref, ...]:
    getter = re.compile(rb"get\s+%b\s*\(" % re.escape(name.encode("utf-8", "replace")))
    return tuple(
        Ref(module.path, entry.owner)
        for module in files.mentioning(name, getter)
        for entry in module.entries.values()
        if entry.role is Role.GETTER and entry.definition.word == name
    )


def _in_subclasses(module: Module, cls: Declared, name: str, origins: Origins) -> list[Ref] | None:
    found: list[Ref] = []
    classes = (Declared(module, each) for each in module.values if module.is_class(each))
    for other in (each for each in classes if each.ref != cls.ref):
        methods = [each.name for each in methods_of(other) if method_key(each) == name]
        is_field = name.removesuffix("=") in initialised_names(other)
        if not methods and not is_field:
            continue
        lineage = lineage_of(other, origins)
        is_mixed = "(" in lineage.foreign or any(map(changes_prototype, lineage.classes))
        if _descends(lineage, cls, origins):
            if is_field:
                return None
            found.extend(Ref(module.path, each) for each in methods)
        elif is_mixed and _may_name(module, cls):
            return None
    return found


def _descends(lineage: Lineage, cls: Declared, origins: Origins) -> bool:
    """A class that only `implements` another stands in for it just as well."""
    for each in lineage.classes:
        node, module = class_node(each), each.module
        names = (module.qualified(name, each.namespace) for name in _implemented(node))
        claimed = (origins.of(module, name) for name in names)
        bases = (
            it for c in claimed if isinstance(c, Declared) for it in lineage_of(c, origins).classes
        )
        if any(it.ref == cls.ref for it in (each, *bases)):
            return True
    return False


def _implemented(cls: Node | None) -> list[str]:
    heritage = nodes.child_of_type(cls, "class_heritage") if cls else None
    clause = nodes.child_of_type(heritage, "implements_clause") if heritage else None
    return [nodes.spoken(each).partition("<")[0] for each in nodes.parts(clause)]


def _is_assignment(use: Use) -> bool:
    """Of a property, other than an export, and other than `this.m = this.m.bind(this)`."""
    holder, dot, _ = use.path.rpartition(".")
    if use.action is not Action.WRITE or not dot or holder in ("exports", "module.exports"):
        return False
    value = use.trail[1].child_by_field_name("right")
    return value is None or nodes.spoken(value) != f"{use.path}.bind(this)"


def _may_reach(module: Module, use: Use, cls: Declared, origins: Origins) -> bool:
    """Whether the object that is assigned to may be the class, or one of its instances."""
    holder = use.path.rpartition(".")[0]
    entry = None if use.within is None else module.entries[module.unit_names[use.within]]
    if (
        entry is not None
        and entry.owner
        and entry.definition.name_span.end == use.trail[0].end_byte
    ):
        return False
    owner = entry.owner if holder == "this" and entry else holder.removesuffix(".prototype")
    if not module.is_class(owner):
        return True
    other = Declared(module, owner)
    above, below = (lineage_of(each, origins).classes for each in (cls, other))
    return any(each.ref == other.ref for each in above) or any(
        each.ref == cls.ref for each in below
    )


def _may_name(module: Module, cls: Declared) -> bool:
    stem = cls.module.path.rpartition("/")[2].partition(".")[0]
    names = (cls.name.encode(), stem.encode("utf-8", "replace"))
    return module.path == cls.module.path or any(each in module.text for each in names)


def _has_inner_subclass(module: Module, word: str) -> bool:
    """Whether a class that is no unit's, such as a mixin, extends something and has the member."""
    return any(
        word in map(nodes.member_name, nodes.parts(node.child_by_field_name("body")))
        for _, chunk in module.chunks
        if {word, "extends", "class"} <= chunk.words
        for node in nodes.descendants(chunk.root)
        if node.type in nodes.CLASSES
        and nodes.base_of(node) is not None
        and all(node != each.node for each in chunk.contents.declarations)
    )
