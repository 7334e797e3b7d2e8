"""The Python front end."""

from provekit_lsp.environment.sources import Sources
from provekit_lsp.languages.frontend.protocol import FrontEnd, Project
from provekit_lsp.languages.python.frontend.project import Memory, PythonProject


def create() -> FrontEnd:
    return PythonFrontEnd()


class PythonFrontEnd:
    def __init__(self) -> None:
        self._memory = Memory()

    def open(self, sources: Sources) -> Project:
        return PythonProject(sources, self._memory)
