"""Tells a forgotten import or a stale variable from a global that the host or a script provides."""

import re
from functools import cache
from importlib.resources import files

from provekit_lsp.languages.typescript.frontend.modules.files import Files
from provekit_lsp.languages.typescript.frontend.modules.module import Module

_FAMILIES = re.compile(
    r"(?:HTML|SVG|CSS|DOM|IDB|RTC|GPU|Web[A-Z]|Media|Audio|Video|Speech|Performance|Payment|MIDI"
    r"|FileSystem|ServiceWorker|Readable|Writable)\w*|on[a-z]+|\w+(?:Event|Node)"
)
"""The globals that `globals.txt` need not list one by one."""
_IS_MODULE = re.compile(rb"(?m)^(?:import|export)\b|\brequire\(|^define\(|\bmodule\.exports\b")
_INJECTS_NAMES = re.compile(rb'"(?:nuxt|nitropack|meteor[\w-]*|wxt|[\w-]*auto-import)"')
_OF_SAILS = re.compile(r"[A-Z]\w*|sails|async|_")
_OF_TOOLS = re.compile(r"config|eslintrc|gulpfile|webpack|[Gg]runtfile")
_MADE_GLOBAL = (
    rb"\b(?:window|global|globalThis|self|root)\b[^=\n]{0,12}\W%(name)b\W{0,3}\s*=[^=]"
    rb"|declare (?:\w+ )+%(name)b\b|declare global|/\*\s*globals?\b[^*]*\b%(name)b\b"
)
_AT_TOP = rb"(?m)^(?:async )?(?:var|let|const|function|class)[ *]+(?:[{\[][^=;]*?\b)?%(name)b\b"
_BEFORE_A_BINDING = re.compile(rb"\b(?:import|const|let|var|function|class|enum)\b[^=;'\"]*\Z")
_AFTER_A_PARAMETER = re.compile(rb"\)? ?=>")
_CALLED_HELPER = rb"(?<![.\w$])(?=[a-z]+[A-Z])%(name)b\("
_NEAR = 400
_MOST_FILES = 200
_MOST_SLIPS = 2
"""If more files than this read a name without binding it, it is a global of the project."""


def is_never_defined(module: Module, name: str, project: Files) -> bool:
    """Only a name that the project binds elsewhere counts, and nothing may make it a global."""
    if not name.isidentifier() or name in _host_names() or _FAMILIES.fullmatch(name):
        return False
    if module.declaration(name) or name in module.types or not _IS_MODULE.search(module.text):
        return False
    word = {b"name": re.escape(name.encode())}
    manifest = project.resolver.nearest(module.path, "package.json") or b""
    if b'"sails"' in manifest and _OF_SAILS.fullmatch(name):
        return False
    if _INJECTS_NAMES.search(manifest) or re.search(rb"typeof %(name)b\b" % word, module.text):
        return False
    texts = {path: project.text(path) or b"" for path in project.paths_with(name)[:_MOST_FILES]}
    made_global = re.compile(_MADE_GLOBAL % word)
    at_top = re.compile(_AT_TOP % word)
    read = re.compile(rb"(?<![.\w$])%(name)b[.(]\w" % word)
    alone = re.compile(rb"%(name)b\b(?<![.\w$]%(name)b)" % word)
    binders = {path for path, text in texts.items() if _binds(text, alone)}
    believers = [path for path in texts.keys() - binders if read.search(texts[path])]
    # Another function of the file has a variable of that name, so the code was likely copied.
    is_copied = name[0].islower() and _binds(module.text, alone)
    # A script's global would be spelt like a product, or be known to more than one file.
    is_copied |= len(texts) == 1 and bool(re.search(_CALLED_HELPER % word, module.text))
    if not (is_copied or (binders and len(believers) <= max(_MOST_SLIPS, len(binders) // 10))):
        return False
    return not any(
        (_OF_TOOLS.search(path.rpartition("/")[2]) and not is_copied)
        or made_global.search(text)
        or (at_top.search(text) and not _IS_MODULE.search(text))
        for path, text in texts.items()
    )


def _binds(text: bytes, name: re.Pattern[bytes]) -> bool:
    return any(
        _AFTER_A_PARAMETER.match(text, each.end())
        or _BEFORE_A_BINDING.search(text, max(each.start() - _NEAR, 0), each.start())
        for each in name.finditer(text)
    )


@cache
def _host_names() -> frozenset[str]:
    """Those of the language, browsers, workers and Node."""
    return frozenset(files(__package__).joinpath("globals.txt").read_text("utf-8").split())
