"""Where a file's units stand, and who can call them."""

import re

from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.source import MODULE_UNIT, Ref, Span
from provekit_lsp.languages.frontend.protocol import FileOutline
from provekit_lsp.languages.python.frontend.reading.files import File
from provekit_lsp.languages.python.frontend.reading.parsing import is_private
from provekit_lsp.languages.python.frontend.reading.pieces import Facts
from provekit_lsp.languages.python.frontend.reading.symbols import FunctionSymbol

_TEST_FILE = re.compile(r"(^|/)(tests?/|test_[^/]*$|[^/]*_tests?\.py$|tests?\.py$|conftest\.py$)")
_PLAIN_DECORATORS = re.compile(
    r"(\w+\.)?(staticmethod|classmethod|(cached_)?property|abstractmethod|overload|override|final"
    r"|setter|getter|deleter|(lru_)?cache)|(icontract|deal)\.\w+"
)
_ACCESSORS = ("property", ".setter", ".getter", ".deleter")


def outline_of(file: File) -> FileOutline:
    path, layout = file.path, file.layout
    functions = [(each, file.facts(each)) for each in file.symbols.functions.values()]
    callers = _callers(file, functions)
    in_tests = is_test_path(path)
    module = Outline(
        Ref(path, MODULE_UNIT), Span(0, len(file.text)), Span(0, 0), True, is_test=in_tests
    )
    units = [module]
    errors = [layout.in_file(fault.span) for fault in file.symbols.faults]
    for function, facts in functions:
        start, end, _ = layout.pieces[function.index]
        called_as = _called_as(function)
        is_accessor = any(each.endswith(_ACCESSORS) for each in facts.decorators)
        named = called_as in file.uses.exposed and not is_accessor
        escapes = named or function.plain_name in file.symbols.uses.exposed
        registered = not all(map(_PLAIN_DECORATORS.fullmatch, facts.decorators))
        calling = callers.get(called_as, [])
        if is_accessor:
            calling = [other.name for other, its in functions if _touches(its, function.plain_name)]
        elif function.plain_name == "__init__":
            calling = [*callers.get(_class_name(function.owner), []), *calling]
        units.append(
            Outline(
                Ref(path, function.name),
                Span(start, end),
                facts.name.shifted(start),
                _is_public(file, function.owner, function.plain_name),
                escapes or registered,
                tuple(dict.fromkeys(calling)),
                in_tests or (function.plain_name.startswith("test_") and _imports_tests(file)),
            )
        )
        if facts.fault:
            errors.append(facts.fault.span.shifted(start))
    return FileOutline(tuple(units), layout.comments, tuple(sorted(errors)))


def is_test_path(path: str) -> bool:
    return _TEST_FILE.search(path) is not None


def is_public_class(file: File, name: str) -> bool:
    symbol = file.symbols.classes.get(name)
    return _is_public(file, symbol.owner if symbol else "", _class_name(name))


def _is_public(file: File, owner: str, name: str) -> bool:
    plain = not is_private(name)
    if owner:
        return plain and (is_public_class(file, owner) or _has_public_heir(file, owner))
    exported = file.symbols.exported
    return plain if exported is None else name in exported


def _has_public_heir(file: File, name: str) -> bool:
    heirs = [name]
    for known in heirs:
        heirs += [each for each in file.symbols.heirs.get(known, ()) if each not in heirs]
    return any(is_public_class(file, each) for each in heirs[1:] if "." not in each)


def _callers(file: File, functions: list[tuple[FunctionSymbol, Facts]]) -> dict[str, list[str]]:
    callers: dict[str, list[str]] = {name: [MODULE_UNIT] for name in file.symbols.uses.called}
    for function, facts in functions:
        for name in facts.uses.called:
            callers.setdefault(name, []).append(function.name)
    return callers


def _called_as(function: FunctionSymbol) -> str:
    return "." + function.plain_name if function.owner else function.plain_name


def _class_name(name: str) -> str:
    return name.rpartition(".")[2].partition("#")[0]


def _touches(facts: Facts, name: str) -> bool:
    uses = facts.uses
    return uses.mentions("." + name) or name in uses.fields or "." + name in uses.stored


def _imports_tests(file: File) -> bool:
    return b"pytest" in file.symbols.parsed.text or b"unittest" in file.symbols.parsed.text
