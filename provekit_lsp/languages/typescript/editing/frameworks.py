"""Find out how a project tests: with what, and in which file."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from provekit_lsp.environment.node_imports import read_json
from provekit_lsp.environment.sources import Sources
from provekit_lsp.languages.typescript.frontend.modules.outlines import is_test_path

NODE_TEST = "node:test"
MOCHA = "mocha"

_IMPORTED = re.compile(rb"""["'](vitest|node:test|@jest/globals|mocha)["']""")
_ONLY_MOCKS = re.compile(rb"\{ mock \}.*")
"""Mocha has no mocks, so its tests borrow Node's."""
_RELATIVE = re.compile(rb"""(?:from |require\()["']\.\.?/[^"'\n]*?(\.[cm]?[jt]s)?["']""")
_MARKER = re.compile(r"\.(?:test|spec)(?=\.\w+$)")
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs")
_TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")


@dataclass(frozen=True, slots=True)
class Setup:
    """`sample` is the text of the test file, or of the nearest one if it is yet to be made.

    With `has_globals`, tests use the framework's names without importing them. `suffix` is what an
    import of a TypeScript file ends in, and `packages` are the project's dependencies.
    """

    path: str
    framework: str
    sample: bytes
    has_globals: bool
    is_module: bool
    suffix: str
    packages: frozenset[str]


def setup_for(sources: Sources, source: str) -> Setup:
    tests = [
        each
        for each in sources.paths()
        if each.endswith(_JAVASCRIPT + _TYPESCRIPT) and is_test_path(each) and each != source
    ]
    tests.sort(
        key=lambda each: (-len(posixpath.commonpath([each, source])), not _MARKER.search(each))
    )
    path = next((each for each in tests if _is_for(each, source, sources)), None)
    path = path or _new_path(source, tests[0] if tests else None, sources)
    sample = sources.read(path) or (sources.read(tests[0]) if tests else None) or b""
    imported = _IMPORTED.search(_ONLY_MOCKS.sub(b"", sample))
    named = imported[1].decode().replace("@jest/globals", "jest") if imported else None
    manifests = [read_json(text) for text in _above(sources, source, "package.json")]
    framework = named or _from_packages(manifests)
    listed = (each.get(key) for each in manifests for key in ("dependencies", "devDependencies"))
    packages = frozenset(name for each in listed if isinstance(each, dict) for name in each)
    is_module = path.endswith((".mts", ".mjs")) or any(
        each.get("type") == "module" for each in manifests[:1]
    )
    has_types = path.endswith(_JAVASCRIPT) or "@types/jest" in packages
    is_global = bool(sample) or (framework == "jest" and has_types)
    has_globals = framework == MOCHA or (framework != NODE_TEST and not named and is_global)
    suffix = _suffix(sources, source, sample, framework, is_module=is_module)
    return Setup(path, framework, sample, has_globals, is_module, suffix, packages)


def _suffix(
    sources: Sources, source: str, sample: bytes, framework: str, *, is_module: bool
) -> str:
    if source.endswith(_TYPESCRIPT) and (habit := _RELATIVE.search(sample)):
        return (habit[1] or b"").decode()
    options = b"".join(_above(sources, source, "tsconfig.json")).lower()
    is_strict = re.search(rb'"module(resolution)?"\s*:\s*"node(next|\d\d)"', options) is not None
    allows_real = re.search(rb'(tsextensions|importextensions)"\s*:\s*true', options) is not None
    if framework == NODE_TEST and (allows_real or not options):
        return ".ts"
    return ".js" if is_strict and is_module else ""


def _is_for(test: str, source: str, sources: Sources) -> bool:
    if _stem(test) != _stem(source):
        return False
    is_beside = posixpath.dirname(test) == posixpath.dirname(source)
    return is_beside or f"/{_stem(source)}".encode() in (sources.read(test) or b"")


def _new_path(source: str, nearest: str | None, sources: Sources) -> str:
    """Beside the source, unless the project keeps its tests in a folder of their own."""
    marker = _MARKER.search(nearest or "")
    name = _stem(source) + (marker[0] if marker else ".test") + posixpath.splitext(source)[1]
    folder = posixpath.dirname(nearest or "")
    path = posixpath.join(folder, name)
    if is_test_path(f"{folder}/") and sources.read(path) is None:
        return path
    return posixpath.join(posixpath.dirname(source), name)


def _from_packages(manifests: Sequence[Mapping[str, object]]) -> str:
    for package in manifests:
        declared = str([package.get(key) for key in ("devDependencies", "dependencies", "scripts")])
        for name in ("vitest", "jest", MOCHA):
            if re.search(rf"\b{name}\b", declared):
                return name
    return NODE_TEST


def _above(sources: Sources, source: str, name: str) -> Iterator[bytes]:
    """The files of that name in the folders around a source, the nearest first."""
    folder = source
    while folder:
        folder = posixpath.dirname(folder)
        if text := sources.read(posixpath.join(folder, name)):
            yield text


def _stem(path: str) -> str:
    return posixpath.splitext(_MARKER.sub("", posixpath.basename(path)))[0]
