"""The few operations that library models are written with. docs/architecture.md lists them."""

from provekit_lsp.languages.builder.intrinsics import containers, scalars
from provekit_lsp.languages.builder.intrinsics.knowledge import unknown
from provekit_lsp.languages.builder.intrinsics.table import TABLE

__all__ = ["TABLE", "containers", "scalars", "unknown"]
