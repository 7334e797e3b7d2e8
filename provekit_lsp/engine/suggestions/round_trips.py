"""Suggests that a function is undone by the one that is named as its inverse."""

import re

from provekit_lsp.ir import code, types
from provekit_lsp.ir.advice import SuggestedClaim
from provekit_lsp.ir.program import FunctionBinding, Program, Unit
from provekit_lsp.ir.types import Basic
from provekit_lsp.languages.language import PYTHON, Language
from provekit_lsp.languages.signals import phrasing_of

_INVERSES = {
    "encode": "decode",
    "serialize": "deserialize",
    "serialise": "deserialise",
    "pack": "unpack",
    "escape": "unescape",
    "quote": "unquote",
    "to": "from",
    "compress": "decompress",
    "encrypt": "decrypt",
}
_FORWARD = re.compile(rf"({'|'.join(_INVERSES)})((?:_|(?=[A-Z]))\w+)?")


def round_trips(program: Program, language: Language, unit: Unit) -> tuple[SuggestedClaim, ...]:
    """Only for a declared int or string, which compares by its value in any language."""
    function, named = unit.function, _FORWARD.fullmatch(unit.ref.name)
    if not (named and _is_simple(function)):
        return ()
    parameter, name = function.parameters[0], _INVERSES[named[1]] + (named[2] or "")
    if parameter.guessed or parameter.type not in (Basic.INT, Basic.STR):
        return ()
    binding = program.binding(unit.ref.path, name)
    inverse = program.unit(binding.ref) if isinstance(binding, FunctionBinding) else None
    if not (inverse and _is_simple(inverse.function)):
        return ()
    if parameter.type not in types.options(inverse.function.result or parameter.type):
        return ()
    equal = "==" if language is PYTHON else "==="
    claim = f"{name}({phrasing_of(language).result}) {equal} {parameter.name}"
    is_stated = any(f"{name}(" in each.text for each in function.ensures)
    reason = f"It is named as the inverse of {name}."
    return () if is_stated else (SuggestedClaim(claim, reason, "signal"),)


def _is_simple(function: code.Function) -> bool:
    is_deferred = function.is_async or function.is_generator or function.stub
    return len(function.parameters) == 1 and not is_deferred
