"""One version of one file: its units, names and exports. Nothing here reads another file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from provekit_lsp.ir.code import Role
from provekit_lsp.ir.digest import digest
from provekit_lsp.languages.frontend.units import Names
from provekit_lsp.languages.typescript.frontend.modules.chunks import Chunk
from provekit_lsp.languages.typescript.frontend.modules.declarations import (
    Declaration,
    Definition,
    Kind,
)
from provekit_lsp.languages.typescript.frontend.modules.splitting import Layout
from provekit_lsp.languages.typescript.frontend.modules.uses import Action, Use

_LOADER_NAMES = ("exports", "module", "require", "undefined", "window", "document")


@dataclass(frozen=True, slots=True)
class Entry:
    """A definition at its place in the file. `start` is its chunk's."""

    name: str
    definition: Definition
    chunk: Chunk
    start: int
    role: Role
    owner: str


class Module:
    def __init__(self, path: str, text: bytes, layout: Layout, chunks: Sequence[Chunk]) -> None:
        self.path = path
        self.text = text
        self.layout = layout
        self.chunks = [
            (start, chunk) for (start, _), chunk in zip(layout.statements, chunks, strict=True)
        ]
        self.values: dict[str, list[Declaration]] = {}
        self.types: dict[str, list[Declaration]] = {}
        self.exports: dict[str, str] = {}
        self.stars: list[str] = []
        self._uses: dict[str, list[Use]] = {}
        for chunk in chunks:
            for declared in chunk.contents.declarations:
                table = self.types if declared.kind is Kind.TYPE else self.values
                table.setdefault(declared.name, []).append(declared)
            self.exports.update(chunk.contents.exports)
            self.stars.extend(chunk.contents.stars)
        for name in layout.wrapper_names:
            if name not in _LOADER_NAMES:
                self.values.setdefault(name, []).insert(0, Declaration(name, Kind.VARIABLE))

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """The units by name, in source order."""
        names = Names()
        found = {}
        for start, chunk in self.chunks:
            for each in chunk.contents.definitions:
                name, role, owner = each.name, each.role, each.owner
                if name in self.old_classes:
                    name, role, owner = f"{name}.constructor", Role.CONSTRUCTOR, name
                elif owner and not self.is_class(owner):
                    name, role, owner = f"{owner}.prototype.{each.word}", Role.FUNCTION, ""
                elif not owner and self.is_class(holder := name.rpartition(".")[0]):
                    role, owner = Role.STATIC, holder
                name = names.unique(name)
                found[name] = Entry(name, each, chunk, start, role, owner)
        return found

    @cached_property
    def unit_names(self) -> dict[Definition, str]:
        return {entry.definition: name for name, entry in self.entries.items()}

    @cached_property
    def interface(self) -> str:
        """A hash of all that a type can depend on: what is outside bodies, and what they rebind."""
        variables = (each for (each, *_) in self.values.values() if each.kind is not Kind.IMPORT)
        rebound = [each.name for each in variables if self.is_rebound(each)]
        return digest([chunk.interface for _, chunk in self.chunks], rebound, list(self.values))

    @cached_property
    def old_classes(self) -> frozenset[str]:
        """The functions whose prototypes are given methods."""
        owners = {each.owner for _, chunk in self.chunks for each in chunk.contents.definitions}
        return frozenset(
            name
            for name in owners
            if (declared := self.declaration(name)) is not None
            and declared.kind is Kind.FUNCTION
            and declared.node is not None
            and declared.node.type != "arrow_function"
        )

    def is_class(self, name: str) -> bool:
        declared = self.declaration(name)
        return declared is not None and (declared.kind is Kind.CLASS or name in self.old_classes)

    def declaration(self, name: str) -> Declaration | None:
        """The last one, except that a namespace gives way to what it is merged with."""
        found = self.values.get(name)
        if not found:
            return None
        return next((each for each in reversed(found) if each.kind is not Kind.NAMESPACE), found[0])

    def qualified(self, name: str, namespace: str) -> str:
        """What a name, which may be dotted, means when it is spelt inside a namespace."""
        root = name.partition(".")[0]
        while namespace and namespace + root not in self.values:
            if namespace + root in self.types:
                break
            namespace = namespace[: namespace.rfind(".", 0, -1) + 1]
        return namespace + name

    def uses(self, word: str) -> list[Use]:
        if word not in self._uses:
            chunks = self._chunks_by_word.get(word) if word in self._declared_words else None
            if chunks is None:
                chunks = [chunk for _, chunk in self.chunks if word in chunk.words]
            self._uses[word] = [use for chunk in chunks for use in chunk.uses(word)]
        return self._uses[word]

    def uses_of(self, declared: Declaration) -> Iterator[Use]:
        name = declared.name.removeprefix("module.")
        for use in self.uses(name.rpartition(".")[2]):
            path = use.path.removeprefix("module.")
            if declared.binder is not None and use.trail[0].children[-1:] == [declared.binder]:
                continue
            if path == name or (declared.namespace and name.endswith(f".{path}")):
                yield use

    def exported_as(self, name: str) -> set[str]:
        """The names under which other files can ask for a declared one."""
        return {
            exported
            for exported, local in self.exports.items()
            if local == name or any(_is_alias_of(each, name) for each in self.values.get(local, ()))
        }

    def units_beside(self, node: Node) -> dict[int, str]:
        """The units in the same statement as a node, by where their functions start."""
        while node.parent is not None:
            node = node.parent
        return {
            each.node.start_byte: each.name
            for _, chunk in self.chunks
            if chunk.root == node
            for each in chunk.contents.definitions
            if each.node is not None
        }

    def is_rebound(self, declared: Declaration) -> bool:
        rivals = [each for each in self.values[declared.name] if each.kind is not Kind.NAMESPACE]
        if len(rivals) > 1 and not all(map(_is_hoisted, rivals)):
            return True
        if declared.is_const:
            return False
        return any(use.action is Action.WRITE for use in self.uses_of(declared))

    @cached_property
    def _declared_words(self) -> frozenset[str]:
        words = {name.rpartition(".")[2] for name in self.values}
        return frozenset(words.union(entry.definition.word for entry in self.entries.values()))

    @cached_property
    def _chunks_by_word(self) -> dict[str, list[Chunk]]:
        found = defaultdict(list)
        for _, chunk in self.chunks:
            for word in chunk.words & self._declared_words:
                found[word].append(chunk)
        return found


def _is_alias_of(declared: Declaration, name: str) -> bool:
    return declared.kind is Kind.ALIAS and declared.source == name and not declared.members


def _is_hoisted(declared: Declaration) -> bool:
    return declared.node is not None and declared.node.type.endswith("function_declaration")
