"""Library models: ordinary functions in the user's language, which are inlined like any other.

The model of `math.sqrt` is the function `sqrt` in the file `math.model`, and that of the method
`str.split` is `split` in `str.model`. Overloads are `name`, `name__2` and so on, and the first
whose parameter types fit is used. See docs/architecture.md.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir.program import ConstantBinding, Program, Unit
from provekit_lsp.ir.source import Ref

SUFFIX = ".model"


@dataclass
class Library:
    """The models in a folder. `pure` holds the dotted prefixes of functions that, with or without
    a model, change nothing but may call what they are given. Those in `total` never raise."""

    open: Callable[[Sources], Program]
    suffix: str
    folder: Path
    pure: tuple[str, ...]
    total: tuple[str, ...]
    _overloads: dict[str, tuple[Unit, ...]] = field(default_factory=dict)

    @cached_property
    def program(self) -> Program:
        return self.open(self)

    @cached_property
    def _files(self) -> dict[str, Path]:
        # The prefix keeps a model's own `import math` from finding a model file.
        files = sorted(self.folder.glob(f"*{SUFFIX}"))
        return {self._path(file.name.removesuffix(SUFFIX)): file for file in files}

    def read(self, path: str) -> bytes | None:
        return (
            self._files[path].read_bytes().replace(b"\r\n", b"\n") if path in self._files else None
        )

    def paths(self) -> Sequence[str]:
        return list(self._files)

    def overloads(self, dotted: str) -> tuple[Unit, ...]:
        if dotted not in self._overloads:
            path, name = self._place(dotted)
            found: list[Unit] = []
            # A name that is a reserved word is written with an underscore after it.
            spellings = [name, f"{name}_"] if path in self._files else []
            while unit := next(
                filter(None, (self.program.unit(Ref(path, s)) for s in spellings)), None
            ):
                found.append(unit)
                spellings = [f"{name}__{len(found) + 1}"]
            self._overloads[dotted] = tuple(found)
        return self._overloads[dotted]

    def constant(self, dotted: str) -> ConstantBinding | None:
        path, name = self._place(dotted)
        binding = self.program.binding(path, name) if path in self._files else None
        return binding if isinstance(binding, ConstantBinding) else None

    def _place(self, dotted: str) -> tuple[str, str]:
        module, _, name = dotted.rpartition(".")
        return self._path(module or "globalThis"), name

    def _path(self, module: str) -> str:
        return f"model_{module.replace('.', '_')}{self.suffix}"
