"""Find out how a project tests: with what, and in which file."""

import posixpath
import re
from dataclasses import dataclass

from provekit_lsp.environment.node_imports import read_json
from provekit_lsp.environment.sources import Sources
from provekit_lsp.languages.typescript.frontend.modules.outlines import is_test_path

NODE_TEST = "node:test"

_IMPORTED = re.compile(rb"""["'](vitest|node:test|@jest/globals)["']""")
_MARKER = re.compile(r"\.(?:test|spec)(?=\.\w+$)")
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs")
_TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")


@dataclass(frozen=True, slots=True)
class Setup:
    """`sample` is the text of the test file, or of the nearest one if it is yet to be made."""

    path: str
    framework: str
    sample: bytes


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
    imported = _IMPORTED.search(sample)
    named = imported[1].decode().replace("@jest/globals", "jest") if imported else None
    return Setup(path, named or _from_packages(sources, source), sample)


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


def _from_packages(sources: Sources, source: str) -> str:
    folder = source
    while folder:
        folder = posixpath.dirname(folder)
        package = read_json(sources.read(posixpath.join(folder, "package.json")) or b"")
        declared = str([package.get(key) for key in ("devDependencies", "dependencies", "scripts")])
        if found := re.search(r"\bvitest\b", declared) or re.search(r"\bjest\b", declared):
            return found[0]
    return NODE_TEST


def _stem(path: str) -> str:
    return posixpath.splitext(_MARKER.sub("", posixpath.basename(path)))[0]
