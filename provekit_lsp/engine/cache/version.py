"""A hash of everything in ProveKit that could change a result."""

import sys
from functools import cache
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path

import provekit_lsp

_OUTSIDE = ("cli", "server", "llm", "prompts")
_LIBRARIES = {
    "z3": "z3_solver-*",
    "tree_sitter": "tree_sitter*-*",
    "deno": "deno-*",
}


@cache
def engine_digest() -> str:
    """Covers the code and the library models, and the versions of Python, Z3 and the grammars."""
    package = Path(provekit_lsp.__file__).parent
    digest = blake2b(f"{provekit_lsp.__version__} {sys.version}".encode(), digest_size=16)
    for folder in sorted(each for each in package.iterdir() if each.name not in _OUTSIDE):
        for file in sorted(folder.rglob("*.*")):
            if "__pycache__" not in file.parts and file.is_file():
                digest.update(file.read_bytes())
    for module, pattern in _LIBRARIES.items():
        digest.update(_installed_version(module, pattern).encode())
    return digest.hexdigest()


def _installed_version(module: str, pattern: str) -> str:
    """The names of the metadata folders beside a module. `importlib.metadata` is far slower."""
    spec = find_spec(module)
    if spec is None or spec.origin is None:
        return ""
    origin = Path(spec.origin)
    folder = origin.parents[1] if spec.submodule_search_locations else origin.parent
    names = sorted(found.name for found in folder.glob(pattern))
    return " ".join(names) or f"{origin} {origin.stat().st_mtime_ns}"
