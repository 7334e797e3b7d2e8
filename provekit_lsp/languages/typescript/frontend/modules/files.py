"""The modules of a project, read on demand and remembered by their content."""

import re
from collections.abc import Iterator
from typing import Protocol

from provekit_lsp.environment.node_imports import Resolver, is_installed
from provekit_lsp.environment.sources import Sources, mentioning
from provekit_lsp.languages.frontend.memo import Recent
from provekit_lsp.languages.language import TYPESCRIPT
from provekit_lsp.languages.typescript.frontend.modules.chunks import Chunk
from provekit_lsp.languages.typescript.frontend.modules.module import Module
from provekit_lsp.languages.typescript.frontend.modules.splitting import split
from provekit_lsp.languages.typescript.frontend.parsing import Dialect, dialect_of, trees_of

_PASSES_ON = re.compile(rb"export\s+(?:type\s+)?\*|require\(")
_KEPT_BYTES = 4_000_000
"""A service of a large application reads about 2 MB, and all of it again at each save."""
_EXPORTED_FUNCTION = re.compile(rb"^export function\b", re.MULTILINE)


class Registry:
    """What a process has read so far, in any view of any project."""

    def __init__(self) -> None:
        self._modules: Recent[tuple[str, bytes], Module] = Recent(_KEPT_BYTES)
        self._chunks: Recent[tuple[Dialect, bytes, int], Chunk] = Recent(_KEPT_BYTES)

    def module(self, path: str, text: bytes) -> Module:
        return self._modules.get((path, text)) or self._modules.put(
            (path, text), self._read(path, text), len(text) + 1, path
        )

    def _read(self, path: str, text: bytes) -> Module:
        dialect = dialect_of(path)
        layout = split(trees_of(dialect).parse(path, text).root_node, text)
        chunks = []
        # Equal statements of one file get a chunk each, so that a definition has one place.
        copies: dict[bytes, int] = {}
        for position, (start, end) in enumerate(layout.statements):
            statement = text[start:end]
            copies[statement] = copies.get(statement, 0) + 1
            key = (dialect, statement, copies[statement])
            chunks.append(
                self._chunks.get(key)
                or self._chunks.put(
                    key, Chunk(dialect, statement), end - start + 1, (path, position)
                )
            )
        return Module(path, text, layout, chunks)


class Modules(Protocol):
    """What it takes to follow a name."""

    def module(self, path: str) -> Module | None: ...

    def may_export(self, path: str, name: str) -> bool: ...

    def imported(self, importer: str, specifier: str) -> str | None: ...

    def declarations(self, importer: str, specifier: str) -> str | None: ...

    def prisma_schema(self, importer: str) -> bytes: ...


class Files:
    """One view of a project."""

    def __init__(self, registry: Registry, sources: Sources) -> None:
        self.resolver = Resolver(sources)
        self._registry = registry
        self._sources = sources
        self._texts: dict[str, bytes | None] = {}
        self._modules: Recent[str, Module] = Recent(_KEPT_BYTES)

    def text(self, path: str) -> bytes | None:
        if path not in self._texts:
            text = self._sources.read(path)
            if text and is_installed(path):
                # In a file of declarations, `declare` may be left out.
                text = _EXPORTED_FUNCTION.sub(b"export declare function", text)
            self._texts[path] = text
        return self._texts[path]

    def module(self, path: str) -> Module | None:
        if (known := self._modules.get(path)) is not None:
            return known
        text = self.text(path)
        if text is None:
            return None
        return self._modules.put(path, self._registry.module(path, text), len(text) + 1)

    def interface(self, path: str) -> str | None:
        module = self.module(path)
        return module.interface if module else None

    def may_export(self, path: str, name: str) -> bool:
        text = self.text(path) or b""
        return name.encode() in text or _PASSES_ON.search(text) is not None

    def imported(self, importer: str, specifier: str) -> str | None:
        return self.resolver.file(importer, specifier)

    def declarations(self, importer: str, specifier: str) -> str | None:
        return self.resolver.declarations(importer, specifier)

    def prisma_schema(self, importer: str) -> bytes:
        return self.resolver.nearest(importer, "prisma/schema.prisma", "schema.prisma") or b""

    def paths_with(self, word: str) -> list[str]:
        return [it for it in mentioning(self._sources, word) if it.endswith(TYPESCRIPT.suffixes)]

    def mentioning(self, word: str, form: re.Pattern[bytes] | None = None) -> Iterator[Module]:
        """The modules whose text holds the word, in that `form`. No other file is parsed."""
        for path in self.paths_with(word):
            if (not form or form.search(self.text(path) or b"")) and (module := self.module(path)):
                yield module
