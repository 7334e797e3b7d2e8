"""Expanded types, kept from one view of a project to the next.

A library's types can take seconds to spell out, and an edit inside a function changes none.
Another edit costs only the types that its own file declares.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeAlias, TypeVar, cast

from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.languages.frontend.memo import Traced
from provekit_lsp.languages.typescript.frontend.modules.files import Files
from provekit_lsp.languages.typescript.frontend.modules.module import Module
from provekit_lsp.languages.typescript.frontend.modules.origins import Declared, Origins
from provekit_lsp.languages.typescript.frontend.types.resolver import TypeResolver

_Question: TypeAlias = tuple[Any, ...]
"""A method of `Files`, or `declared`, then its arguments."""
KnownTypes: TypeAlias = Traced[Hashable, _Question, Any]
T = TypeVar("T")


class RememberedTypes:
    def __init__(self, files: Files, known: KnownTypes) -> None:
        self._files = files
        self._known = known
        self._answers: dict[_Question, object] = {}

    def get(self, module: Module, key: Hashable, expand: Callable[[TypeResolver], Type]) -> Type:
        """`key` says what `expand` asks about the module."""
        return self._get(module, key, expand, is_outermost=True)

    def declared(self, ref: Ref, arguments: tuple[Type, ...], room: int) -> Type | None:
        module = self._files.module(ref.path)
        if module is None:
            return Basic.ANY
        origin, key = Declared(module, ref.name), (ref, arguments, room)
        return self._get(
            module, key, lambda it: it.declared(origin, arguments, room), is_outermost=False
        )

    def _get(
        self,
        module: Module,
        key: Hashable,
        expand: Callable[[TypeResolver], T],
        *,
        is_outermost: bool,
    ) -> T:
        def compute(ask: Callable[[_Question], object]) -> T:
            files = _Noting(self._files, ask)
            files.module(module.path)
            return expand(TypeResolver(Origins(files), files.declared if is_outermost else None))

        return cast(T, self._known.get((module.path, key), self._answer, compute, 1, None))

    def _answer(self, question: _Question) -> object:
        if question not in self._answers:
            method, *arguments = question
            owner = self if method == "declared" else self._files
            self._answers[question] = getattr(owner, method)(*arguments)
        return self._answers[question]


class _Noting:
    """A `Modules` that notes what its answers rest on."""

    def __init__(self, files: Files, ask: Callable[[_Question], object]) -> None:
        self._files = files
        self._ask = ask

    def module(self, path: str) -> Module | None:
        self._ask(("interface", path))
        return self._files.module(path)

    def declared(self, ref: Ref, arguments: tuple[Type, ...], room: int) -> Type | None:
        return cast("Type | None", self._ask(("declared", ref, arguments, room)))

    def may_export(self, path: str, name: str) -> bool:
        return bool(self._ask(("may_export", path, name)))

    def imported(self, importer: str, specifier: str) -> str | None:
        return cast("str | None", self._ask(("imported", importer, specifier)))

    def declarations(self, importer: str, specifier: str) -> str | None:
        return cast("str | None", self._ask(("declarations", importer, specifier)))

    def prisma_schema(self, importer: str) -> bytes:
        return cast(bytes, self._ask(("prisma_schema", importer)))
