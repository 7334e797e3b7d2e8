"""Describe a class, with what it inherits, and find what replaces its methods."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from tree_sitter import Node

from provekit_lsp.ir import code
from provekit_lsp.ir.code import Role
from provekit_lsp.ir.program import Class, Field, Unit
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import union
from provekit_lsp.languages.typescript import nodes
from provekit_lsp.languages.typescript.fields import own_fields
from provekit_lsp.languages.typescript.lowering.surroundings import Surroundings
from provekit_lsp.languages.typescript.lowering.units import lower_constant, lower_invariants
from provekit_lsp.languages.typescript.modules import members
from provekit_lsp.languages.typescript.modules.constants import Displays
from provekit_lsp.languages.typescript.modules.declarations import Declaration
from provekit_lsp.languages.typescript.modules.files import Files
from provekit_lsp.languages.typescript.modules.module import Entry, Module
from provekit_lsp.languages.typescript.modules.origins import Declared, Origins
from provekit_lsp.languages.typescript.modules.outlines import public_names
from provekit_lsp.languages.typescript.modules.uses import Action, Use, action_of, outside_casts
from provekit_lsp.languages.typescript.types.annotations import TypeReader

_MAX_ANCESTORS = 30
_MIXES_IN = re.compile(r"(?:inherits|setPrototypeOf|mixin|applyMixins|extend)$", re.IGNORECASE)


class Classes:
    def __init__(
        self,
        files: Files,
        origins: Origins,
        around: Callable[[Module, str], Surroundings],
        unit: Callable[[Ref], Unit | None],
    ) -> None:
        self._files = files
        self._origins = origins
        self._around = around
        self._unit = unit

    def describe(self, ref: Ref) -> Class | None:
        module = self._files.module(ref.path)
        if module is None or not module.is_class(ref.name):
            return None
        lineage, foreign = self.lineage(Declared(module, ref.name))
        found = Class(ref, foreign=foreign)
        for each in reversed(lineage):
            found = self._extended(found, each)
        node = lineage[0].value and lineage[0].value.node
        return replace(
            found,
            ancestors=tuple(map(_ref, lineage[1:])),
            public=ref.name in public_names(module),
            abstract=node is not None and node.type == "abstract_class_declaration",
        )

    def lineage(self, cls: Declared) -> tuple[list[Declared], tuple[str, ...]]:
        """The class and its ancestors in the project, and the name of a base from outside."""
        found = [cls]
        while (
            (declared := found[-1].value)
            and declared.node
            and (base := nodes.base_of(declared.node))
        ):
            module, name = found[-1].module, nodes.dotted(base)
            origin = name and self._origins.of(module, module.qualified(name, declared.namespace))
            is_class = isinstance(origin, Declared) and origin.module.is_class(origin.name)
            if not isinstance(origin, Declared) or not is_class or len(found) > _MAX_ANCESTORS:
                return found, (name or nodes.spoken(base),)
            found.append(origin)
        return found, ()

    def overrides(self, cls: Ref, name: str) -> tuple[Ref, ...] | None:
        word = name.removesuffix("=")
        home = self._files.module(cls.path)
        # A private name means another property in every class.
        modules = [home] if word.startswith("#") and home else self._files.mentioning(word)
        found: list[Ref] = []
        for module in modules:
            if any(self._may_replace(module, use, cls, name) for use in module.uses(word)):
                return None
            if _has_inner_subclass(module, word):
                return None
            for owner in filter(module.is_class, module.values):
                here = Declared(module, owner)
                if Ref(module.path, owner) == cls or not _mentions(here, word):
                    continue
                lineage, foreign = self.lineage(here)
                is_mixed = "(" in "".join(foreign) or any(map(_changes_prototype, lineage))
                if cls in map(_ref, lineage) or (is_mixed and _may_derive(module, cls)):
                    methods = [
                        Ref(module.path, each.name) for each in _methods(here) if _key(each) == name
                    ]
                    if is_mixed or word in _field_names(here):
                        return None
                    found.extend(methods)
        return tuple(found)

    def _may_replace(self, module: Module, use: Use, cls: Ref, name: str) -> bool:
        holder, dot, _ = use.path.rpartition(".")
        if use.action is not Action.WRITE or not dot or holder in ("exports", "module.exports"):
            return False
        if _only_binds(use) or self._has_setter(cls, name):
            return False
        if holder == "this":
            owner = use.within and module.entries[module.unit_names[use.within]].owner
        else:
            owner = holder.removesuffix(".prototype")
            if any(
                each.definition.name_span.start == use.trail[0].children[-1].start_byte
                and each.definition is use.within
                for each in module.entries.values()
            ):
                return False
        if not owner or not module.is_class(owner):
            return True
        home = self._files.module(cls.path)
        above = [] if home is None else self.lineage(Declared(home, cls.name))[0]
        below = self.lineage(Declared(module, owner))[0]
        return cls in map(_ref, below) or Ref(module.path, owner) in map(_ref, above)

    def _has_setter(self, cls: Ref, name: str) -> bool:
        """An assignment to an accessor runs the setter, or fails, and replaces nothing."""
        home = self._files.module(cls.path)
        lineage = [] if home is None else self.lineage(Declared(home, cls.name))[0]
        return any(
            _key(each) == name and each.role in (Role.GETTER, Role.SETTER)
            for ancestor in lineage
            for each in _methods(ancestor)
        )

    def _extended(self, base: Class, cls: Declared) -> Class:
        module, declared = cls.module, cls.value
        assert declared is not None and declared.node is not None
        around = self._around(module, declared.namespace)
        entries = list(_methods(cls))
        refs = {_key(each): Ref(module.path, each.name) for each in entries}
        constructor = refs.pop("constructor", base.constructor)
        units = (
            self._unit(Ref(module.path, each.name))
            for each in entries
            if each.role is not Role.STATIC
        )
        reader = TypeReader(around, {}).within(declared.node)
        own = own_fields(
            declared.node, reader, units, is_typed=cls.module.path.endswith(("ts", "tsx"))
        )
        methods = {**dict(base.methods), **refs}
        fields: dict[str, Field] = {each.name: each for each in base.fields}
        for each in own:
            if each.name not in methods and f"{each.name}=" not in methods:
                fields[each.name] = _joined(fields.get(each.name), each)
        stated = lower_invariants(declared.doc or _old_doc(declared), around)
        hidden = _field_names(cls)
        return replace(
            base,
            foreign=(*base.foreign, *_surprises(cls, declared.node), *_clashes(base, own, refs)),
            fields=tuple(fields.values()),
            methods=tuple((name, ref) for name, ref in methods.items() if name not in hidden),
            constructor=constructor,
            constants=(*base.constants, *_constants(module, declared.node, around)),
            invariants=(*base.invariants, *((_ref(cls), claim) for claim in stated)),
        )


def _ref(cls: Declared) -> Ref:
    return Ref(cls.module.path, cls.name)


def _methods(cls: Declared) -> Iterator[Entry]:
    """Static ones come first, so that a method of the instances wins a shared name."""
    entries = [each for each in cls.module.entries.values() if each.owner == cls.name]
    yield from sorted(entries, key=lambda each: each.role is not Role.STATIC)


def _key(entry: Entry) -> str:
    if entry.role is Role.CONSTRUCTOR:
        return "constructor"
    return entry.definition.word + "=" * (entry.role is Role.SETTER)


def _members(cls: Declared) -> list[Node]:
    node = cls.value and cls.value.node
    is_class = node is not None and node.type in nodes.CLASSES
    return nodes.parts(node.child_by_field_name("body")) if node and is_class else []


def _mentions(cls: Declared, word: str) -> bool:
    return word in _field_names(cls) or any(each.definition.word == word for each in _methods(cls))


def _field_names(cls: Declared) -> set[str | None]:
    node = cls.value and cls.value.node
    fields = members.initialised_fields(node) if node and _members(cls) else []
    return set(map(nodes.member_name, fields))


def _joined(inherited: Field | None, own: Field) -> Field:
    if inherited is None or not own.guessed:
        return own
    if not inherited.guessed:
        return inherited
    return replace(own, type=union([inherited.type, own.type]))


def _old_doc(declared: Declaration) -> Node | None:
    return None if declared.definition is None else declared.definition.doc


def _surprises(cls: Declared, node: Node) -> Iterator[str]:
    """What may make instances behave otherwise than the class's text says."""
    holders = [node, *([node.parent] if node.parent else []), *_members(cls)]
    for holder in holders:
        if holder.type not in ("method_definition", "class_body"):
            decorators = [each for each in holder.children if each.type == "decorator"]
            yield from map(members.decorator_name, decorators)
    if node.has_error or any(each.definition.broken for each in _methods(cls)):
        yield "a syntax error"
    if _changes_prototype(cls):
        yield "a changed prototype"
    statics = {_key(each) for each in _methods(cls) if each.role is Role.STATIC}
    if any(_key(each) in statics for each in _methods(cls) if each.role is not Role.STATIC):
        yield "a static method with the name of an instance's"
    for member in _members(cls):
        if nodes.is_static(member) and (
            nodes.has_token(member, "get") or nodes.has_token(member, "set")
        ):
            yield "a static accessor"


def _clashes(base: Class, own: list[Field], methods: dict[str, Ref]) -> Iterator[str]:
    inherited = {each.name for each in base.fields} | {name for name, _ in base.methods}
    for name in (*(each.name for each in own), *methods):
        if name.startswith("#") and name in inherited:
            yield f"a second private {name}"


def _changes_prototype(cls: Declared) -> bool:
    declared = cls.value
    for use in cls.module.uses_of(declared) if declared is not None else ():
        trail = outside_casts(use.trail)
        if len(trail) < 3:
            continue
        if trail[1].type == "arguments" and _MIXES_IN.search(
            nodes.dotted(nodes.parts(trail[2])[0])
        ):
            if nodes.parts(trail[1])[0] == trail[0]:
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
    return (
        action_of(prototype) is not Action.WRITE
        or value is None
        or nodes.bare(value).type != "object"
    )


def _may_derive(module: Module, cls: Ref) -> bool:
    stem = cls.path.rpartition("/")[2].partition(".")[0]
    return module.path == cls.path or any(each.encode() in module.text for each in (cls.name, stem))


def _only_binds(use: Use) -> bool:
    value = use.trail[1].child_by_field_name("right")
    return value is not None and nodes.spoken(value) == f"{use.path}.bind(this)"


def _has_inner_subclass(module: Module, word: str) -> bool:
    """Whether a class that is no unit's, such as a mixin, extends something and has the member."""
    for _, chunk in module.chunks:
        if word not in chunk.words or "extends" not in chunk.words:
            continue
        top = [each.node for each in chunk.contents.declarations]
        for node in nodes.descendants(chunk.root):
            if node.type in nodes.CLASSES and node not in top and nodes.base_of(node) is not None:
                if word in map(nodes.member_name, nodes.parts(node.child_by_field_name("body"))):
                    return True
    return False


def _constants(module: Module, cls: Node, around: Surroundings) -> Iterator[tuple[str, code.Expr]]:
    """Static fields with a literal value that nothing in the file assigns to."""
    literal = Displays(lambda _: False, lambda _: False)
    for member in nodes.parts(cls.child_by_field_name("body")) if cls.type in nodes.CLASSES else []:
        name, value = nodes.member_name(member), member.child_by_field_name("value")
        if (
            name is None
            or value is None
            or not nodes.is_static(member)
            or literal.depth(value) != 0
        ):
            continue
        is_sealed = nodes.has_token(member, "readonly") or members.access_of(member) == "private"
        if is_sealed and not any(use.action is Action.WRITE for use in module.uses(name)):
            yield name, lower_constant(value, {}, around)
