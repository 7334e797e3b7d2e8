"""Turn what the hooks wrote into witnesses."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from provekit_lsp.engine.context import JobContext
from provekit_lsp.ir.code import UNDEFINED, Passing
from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.ir.values import (
    Arguments,
    Collection,
    Constructed,
    EnumMember,
    Mapping,
    Value,
    Witness,
)
from provekit_lsp.runs.evidence.gather import signatures_for
from provekit_lsp.runs.search.generate import needs_receiver
from provekit_lsp.runs.search.signatures import assemble, is_optional


def witnesses(context: JobContext, calls: Sequence[Any]) -> list[Witness]:
    """The calls of one file's functions, without those that lack an argument or a receiver."""
    reader = _Reader(context, calls[0]["path"])
    found = {}
    for call in calls:
        with suppress(LookupError, TypeError, ValueError):
            witness = reader.witness(call)
            found[repr(witness)] = witness
    return list(found.values())


class _Reader:
    def __init__(self, context: JobContext, recorded_path: str) -> None:
        self._project = context.project
        self._signatures = signatures_for(context.project, context.language, context.path)
        self._prefix = recorded_path.removesuffix(context.path)
        self._text = context.sources.read(context.path) or b""
        units = context.project.outline(context.path).units
        self._units = [each for each in units if each.ref.name != MODULE_UNIT and not each.is_test]

    def witness(self, call: Any) -> Witness:
        ref, given = self._function(call["name"], call.get("line")), call["arguments"]
        unit = self._project.unit(ref)
        if unit is None:
            raise LookupError(ref)
        if isinstance(given, list):
            receiver = self._value(call["receiver"]) if needs_receiver(unit) else None
            return Witness(ref, self._arguments(ref, given), receiver)
        receiver = given[unit.function.parameters[0].name] if needs_receiver(unit) else None
        return Witness(ref, self._arguments(ref, given), self._value(receiver))

    def _function(self, name: str, line: int | None) -> Ref:
        """Python gives a function's own name and first line, and Node its name in the module."""
        for outline in reversed(self._units):
            dotted = outline.ref.name.partition("#")[0]
            if line is None and dotted == name:
                return outline.ref
            if line is not None and dotted.rpartition(".")[2] == name:
                ends = (outline.span.start, outline.name_span.start)
                first, last = (self._text.count(b"\n", 0, end) + 1 for end in ends)
                if first <= line <= last:
                    return outline.ref
        raise LookupError(name)

    def _arguments(self, callee: Ref, given: dict[str, Any] | list[Any]) -> Arguments:
        if isinstance(given, list):
            return Arguments(tuple(map(self._value, given)))
        signature = self._signatures.of(callee)
        bound = {
            each.name: self._value(given[each.name])
            for each in signature
            if each.passing is not Passing.KEYWORD_REST
            and (each.name in given or not is_optional(each))
        }
        return assemble(signature, bound)

    def _value(self, recorded: Any) -> Value:
        match recorded:
            case None | bool() | int() | float() | str():
                return recorded
            case ["undefined"]:
                return UNDEFINED
            case ["bytes", digits]:
                return bytes.fromhex(digits)
            case ["list" | "tuple" | "set" | "deque" as kind, items]:
                return Collection(kind, tuple(map(self._value, items)))
            case ["dict" | "object" as kind, entries]:
                return Mapping(kind, tuple((self._value(k), self._value(v)) for k, v in entries))
            case ["enum", cls, str(name)]:
                return EnumMember(self._class(*cls), name)
            case ["new", cls, given]:
                return Constructed(self._class(*cls), self._arguments(self._class(*cls), given))
        raise ValueError(recorded)

    def _class(self, path: str, name: str) -> Ref:
        ref = Ref(path.removeprefix(self._prefix), name)
        if not path.startswith(self._prefix) or self._project.class_(ref) is None:
            raise LookupError(ref)
        return ref
