"""What a project's runs depend on, apart from its code."""

from dataclasses import dataclass

from provekit_lsp.environment.node_packages import NodeModules
from provekit_lsp.environment.python_packages import Packages

SANDBOXES = ("system", "wasm")


@dataclass(frozen=True, slots=True)
class RunConditions:
    """`interpreter` is one that the user chose and trusts. No `sandbox` means the best one."""

    interpreter: str = ""
    packages: Packages | None = None
    node_modules: tuple[NodeModules, ...] = ()
    sandbox: str = ""
