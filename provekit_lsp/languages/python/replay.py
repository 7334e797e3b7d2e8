"""The Python program to replay. The engine instruments it, with its own interpreter's parser."""

import re
from collections.abc import Mapping

from provekit_lsp.ir.replayable import Engine
from provekit_lsp.languages.protocol import Project, Sources
from provekit_lsp.languages.replaying import Declarations, Stated, Suggested, Version

_CONTRACT_HINT = re.compile(rb"\b(?:pre|post|require|ensure|assert)\b")
_ASSERT = re.compile(rb"(?:.*[:;])?[ \t]*assert\b")


class PythonReplaying:
    def open(self, sources: Sources, project: Project, suggested: Suggested) -> "PythonProgram":
        return PythonProgram(sources, project, suggested)


def create() -> PythonReplaying:
    return PythonReplaying()


class PythonProgram(Declarations):
    """A question is a file's path, or a folder's, which ends in a slash."""

    engine: Engine = "python"

    def answer(self, question: str) -> Mapping[str, object] | None:
        found = self.fingerprint(question)
        if not isinstance(found, Version):
            return {"folder": True} if found else None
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
        if question.endswith("/"):
            folder = question.lstrip("/")
            return any(path.startswith(folder) for path in self.sources.paths())
        return self.version(question) if self.files(question) else None

    def script(self, text: str) -> object:
        return text

    def files(self, question: str) -> tuple[str, ...]:
        inside = not question.startswith("/") and ".." not in question.split("/")
        return (question,) if inside and question.endswith(".py") else ()


def _claim(path: str, claim: Stated) -> dict[str, object]:
    place = [path, claim.span.start, claim.span.end]
    return {"text": claim.text, "place": place, "inline": claim.inline}
