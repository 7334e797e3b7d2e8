"""Answers the JavaScript engine's questions about one view of a project."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from provekit_lsp.environment.node_imports import Resolver
from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir.replayable import Engine
from provekit_lsp.languages.frontend.memo import Recent
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import TYPESCRIPT
from provekit_lsp.languages.replaying import Declarations, Suggested, Version
from provekit_lsp.languages.typescript.replay.images import module_image, script_image

_CONTRACT_HINT = re.compile(rb"@requires|@ensures|\bassert\b|\binvariant\s*\(")
_ASSERT = re.compile(rb"(?!.*@requires)")
_REMEMBERED_BYTES = 2 << 20

Images = Recent[tuple[str, Version], Mapping[str, object]]


class JavaScriptReplaying:
    def __init__(self) -> None:
        self._images: Images = Recent(_REMEMBERED_BYTES)

    def open(self, sources: Sources, project: Project, suggested: Suggested) -> "JavaScriptProgram":
        return JavaScriptProgram(sources, project, suggested, self._images)


class JavaScriptProgram(Declarations):
    """A question is a file's path. With a line feed and a specifier, it asks what that names."""

    engine: Engine = "javascript"

    def __init__(
        self, sources: Sources, project: Project, suggested: Suggested, images: Images
    ) -> None:
        super().__init__(sources, project, suggested)
        self._images = images
        self._resolved: dict[str, tuple[str | None, tuple[str, ...]]] = {}

    def answer(self, question: str) -> Mapping[str, object] | None:
        found = self.fingerprint(question)
        if not isinstance(found, Version):
            return {"path": found} if found else None
        if question.endswith(".json"):
            return {"json": found.text.decode(errors="replace")}
        if (image := self._images.get((question, found))) is None:
            contracts = self.contracts(question, _CONTRACT_HINT, _ASSERT)
            image = module_image(question, found.text, contracts)
            self._images.put((question, found), image, len(found.text), question)
        return image

    def fingerprint(self, question: str) -> object:
        if "\n" in question:
            return self._resolve(question)[0]
        return self.version(question) if self.files(question) else None

    def files(self, question: str) -> tuple[str, ...]:
        if "\n" in question:
            return self._resolve(question)[1]
        inside = not question.startswith("/") and ".." not in question.split("/")
        return (question,) if inside and question.endswith((*TYPESCRIPT.suffixes, ".json")) else ()

    def script(self, text: str) -> object:
        return script_image(text)

    def _resolve(self, question: str) -> tuple[str | None, tuple[str, ...]]:
        """The file that an import names, and the paths that were tried."""
        if question not in self._resolved:
            importer, _, specifier = question.partition("\n")
            noted = _Noted(self.sources)
            if specifier.startswith(".") and specifier.endswith(".json"):
                path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier))
                found = path if self.files(path) and noted.read(path) is not None else None
            else:
                found = Resolver(noted).file(importer, specifier)
            self._resolved[question] = (found, tuple(noted.tried))
        return self._resolved[question]


class _Noted:
    def __init__(self, sources: Sources) -> None:
        self.tried: list[str] = []
        self._sources = sources

    def read(self, path: str) -> bytes | None:
        self.tried.append(path)
        return self._sources.read(path)

    def paths(self) -> Sequence[str]:
        return self._sources.paths()
