"""The Python program to replay. The engine instruments it, with its own interpreter's parser."""

import posixpath
import re
from collections.abc import Mapping
from functools import cached_property

from provekit_lsp.environment.python_imports import PythonImports
from provekit_lsp.environment.sources import Sources, mentioning
from provekit_lsp.ir.replayable import Engine
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.python.frontend.reading.parsing import in_older_syntax
from provekit_lsp.languages.replaying import Declarations, Stated, Suggested, Version

_IMPORT = "import "
_LAYOUT = "layout "
_OLDER = "older "
_MOST_MODELS = 60
_DJANGO_MODELS = re.compile(r"(^|/)models(/\w+)?\.py$")
_TESTS = re.compile(r"(^|/)tests?[/_]")

_CONTRACT_HINT = re.compile(rb"\b(?:pre|post|require|ensure|assert)\b")
_SUBCLASS = re.compile(rb"^\s*class \w+\(", re.MULTILINE)
_INHERITED = re.compile(rb"""(?m)icontract|(?:^|["'])[ \t]*(?:pre|post)(?:\[[^\]\n]*\])?[ \t]*:""")
_DECORATOR = re.compile(rb"@[\w.]*(?:require|ensure)\b")
_ASSERT = re.compile(rb"(?:.*[:;])?[ \t]*assert\b")


class PythonReplaying:
    def open(self, sources: Sources, project: Project, suggested: Suggested) -> "PythonProgram":
        return PythonProgram(sources, project, suggested)


def create() -> PythonReplaying:
    return PythonReplaying()


class PythonProgram(Declarations):
    """A question is a file's path, `import NAME FOLDER`, or `layout FRAMEWORK`.

    `older PATH` asks for a file in the syntax of older Pythons.
    """

    engine: Engine = "python"

    def answer(self, question: str) -> Mapping[str, object] | None:
        if question.startswith(_LAYOUT):
            return self._layout(question)
        found = self.fingerprint(question)
        if not isinstance(found, Version):
            return {"path": found} if found else None
        if question.startswith(_OLDER):
            return {"text": in_older_syntax(found.text)[0].decode(errors="replace")}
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
        if question.startswith(_LAYOUT):
            return self._layout(question)
        if question.startswith(_IMPORT):
            return self._import(question)[0]
        question = question.removeprefix(_OLDER)
        return self.version(question) if self.files(question) else None

    def script(self, text: str) -> object:
        return text

    def files(self, question: str) -> tuple[str, ...]:
        if question.startswith(_IMPORT):
            return self._import(question)[1]
        question = question.removeprefix(_OLDER)
        inside = not question.startswith("/") and ".." not in question.split("/")
        return (question,) if inside and question.endswith(".py") else ()

    def may_inherit_contracts(self, text: bytes) -> frozenset[str]:
        return self._handed_down if _SUBCLASS.search(text) else frozenset()

    @cached_property
    def _handed_down(self) -> frozenset[str]:
        """Only PEP 316's and icontract's are inherited."""
        paths = {
            it for word in ("pre", "post", "icontract") for it in mentioning(self.sources, word)
        }
        texts = {path: self.sources.read(path) or b"" for path in sorted(paths)}
        return frozenset(
            each.ref.name.rpartition(".")[2]
            for path, text in texts.items()
            if path.endswith(".py") and _INHERITED.search(text)
            for each in self.project.outline(path).units
            if "." in each.ref.name
            and any(
                it.search(text, each.span.start, each.span.end) for it in (_INHERITED, _DECORATOR)
            )
        )

    def _layout(self, question: str) -> dict[str, list[str]]:
        """The files that a framework loads before any other: settings, and then models."""
        if question not in self._layouts:
            if question == _LAYOUT + "django":
                settings = self._mentioning("INSTALLED_APPS", rb"^INSTALLED_APPS\b[^=\n]*=")
                models = self._mentioning("django", rb"^class \w+\(")
                models = [path for path in models if _DJANGO_MODELS.search(path)]
            else:
                settings, models = [], self._mentioning("__tablename__", rb"__tablename__ *=")
            self._layouts[question] = {"settings": settings[:1], "models": models[:_MOST_MODELS]}
        return self._layouts[question]

    def _mentioning(self, word: str, pattern: bytes) -> list[str]:
        paths = (each for each in mentioning(self.sources, word) if each.endswith(".py"))
        own = sorted((each for each in paths if not _TESTS.search(each)), key=len)
        return [each for each in own if re.search(pattern, self.sources.read(each) or b"", re.M)]

    @cached_property
    def _layouts(self) -> dict[str, dict[str, list[str]]]:
        return {}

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
