"""The Python program to replay. The engine instruments it, with its own interpreter's parser."""

import posixpath
import re
from collections.abc import Mapping
from functools import cached_property

from provekit_lsp.environment.python_imports import PythonImports
from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir.replayable import Engine
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.replaying import Declarations, Stated, Suggested, Version

_IMPORT = "import "

_CONTRACT_HINT = re.compile(rb"\b(?:pre|post|require|ensure|assert)\b")
_ASSERT = re.compile(rb"(?:.*[:;])?[ \t]*assert\b")


class PythonReplaying:
    def open(self, sources: Sources, project: Project, suggested: Suggested) -> "PythonProgram":
        return PythonProgram(sources, project, suggested)


def create() -> PythonReplaying:
    return PythonReplaying()


class PythonProgram(Declarations):
    """A question is a file's path, or `import NAME FOLDER`."""

    engine: Engine = "python"

    def answer(self, question: str) -> Mapping[str, object] | None:
        found = self.fingerprint(question)
        if not isinstance(found, Version):
            return {"path": found} if found else None
        contracts = [
            {
                "at": contract.name_span.start,
                "requires": [_claim(question, claim) for claim in contract.requires],
                "ensures": [_claim(question, claim) for claim in contract.ensures],
            }
            for contract in self.contracts(question, _CONTRACT_HINT, _ASSERT)
        ]
        return {"text": found.text.decode(errors="replace"), "contracts": contracts}

    def fingerprint(self, question: str) -> object:
        if question.startswith(_IMPORT):
            return self._import(question)[0]
        return self.version(question) if self.files(question) else None

    def script(self, text: str) -> object:
        return text

    def files(self, question: str) -> tuple[str, ...]:
        if question.startswith(_IMPORT):
            return self._import(question)[1]
        inside = not question.startswith("/") and ".." not in question.split("/")
        return (question,) if inside and question.endswith(".py") else ()

    def _import(self, question: str) -> tuple[str, tuple[str, ...]]:
        """The module's path, which for a namespace package ends in a slash, and what was read."""
        if question not in self._resolved:
            _, name, folder = question.split(" ", 2)
            imports = self._imports
            imports.looked_at.clear()
            path = imports.find(posixpath.join(folder, "any.py"), name) or ""
            if path and not imports.exists(path):
                path = posixpath.dirname(path) + "/"
            self._resolved[question] = path, tuple(imports.looked_at)
        return self._resolved[question]

    @cached_property
    def _imports(self) -> PythonImports:
        return PythonImports(self.sources)

    @cached_property
    def _resolved(self) -> dict[str, tuple[str, tuple[str, ...]]]:
        return {}


def _claim(path: str, claim: Stated) -> dict[str, object]:
    place = [path, claim.span.start, claim.span.end]
    return {
        "text": claim.text,
        "place": place,
        "inline": claim.inline,
        "exception": claim.exception,
    }
