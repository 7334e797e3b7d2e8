"""Build `ir.program.Class` from a class's statement, its methods and its ancestors."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, takewhile
from typing import TYPE_CHECKING

from provekit_lsp.ir import code
from provekit_lsp.ir.program import Class, ClassKind, Field
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import NEVER, Basic, Type, options, union
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.python.frontend.guessing.fields import (
    FieldWrite,
    settled,
    type_of_value,
)
from provekit_lsp.languages.python.frontend.guessing.parameters import type_of_literal
from provekit_lsp.languages.python.frontend.guessing.weighing import weigh
from provekit_lsp.languages.python.frontend.linking import data_models
from provekit_lsp.languages.python.frontend.linking.columns import columns_of
from provekit_lsp.languages.python.frontend.linking.constants import store_pattern
from provekit_lsp.languages.python.frontend.linking.hierarchy import (
    fields_of_named_tuple,
    plain_name,
)
from provekit_lsp.languages.python.frontend.linking.outlines import is_public_class, is_test_path
from provekit_lsp.languages.python.frontend.lowering import decorators
from provekit_lsp.languages.python.frontend.lowering.units import (
    lower_constant,
    lower_invariants,
    lower_limits,
)
from provekit_lsp.languages.python.frontend.reading.files import File
from provekit_lsp.languages.python.frontend.reading.parsing import callee_of, dotted, keyword_of
from provekit_lsp.languages.python.frontend.reading.symbols import ClassSymbol, FunctionSymbol

if TYPE_CHECKING:
    from provekit_lsp.languages.python.frontend.project import PythonProject

_INERT_BASES = re.compile(
    r"builtins\.object|abc\.ABC|typing\.(Generic|Protocol|NamedTuple)|collections\.namedtuple"
    r"|enum\.(Int|Str)?Enum|icontract\.DBC"
)
_DATA_DECORATORS = re.compile(
    r"dataclasses\.dataclass|attr\.(s|attrs|define|mutable|frozen|dataclass)"
)
_INERT_DECORATORS = re.compile(
    r"typing\.(final|runtime_checkable)|enum\.unique|icontract\.invariant|deal\.inv"
)
_FIELD_MAKERS = ("dataclasses.field", "attr.ib", "attr.attrib", "attr.field")
_HOOKS = (
    "__getattr__", "__getattribute__", "__setattr__", "__new__", "__post_init__",
    "__attrs_post_init__", "_missing_", "_generate_next_value_",
)  # fmt: skip
_EMPTY: dict[str, code.Expr] = {
    "builtins.list": code.Items("list", ()),
    "builtins.set": code.Items("set", ()),
    "builtins.dict": code.Entries(()),
}


@dataclass(slots=True)
class _Draft:
    """A class as its ancestors are folded in, from the most distant one."""

    ref: Ref
    kind: ClassKind
    foreign: list[str]
    fields: dict[str, Field] = field(default_factory=dict)
    writes: dict[str, list[Type]] = field(default_factory=dict)
    methods: dict[str, Ref] = field(default_factory=dict)
    constants: dict[str, code.Expr] = field(default_factory=dict)
    invariants: list[tuple[Ref, code.Claim]] = field(default_factory=list)
    abstract: set[str] = field(default_factory=set)
    constructor: Ref | None = None
    is_model: bool = False
    preset: set[str] = field(default_factory=set)


class Classes:
    def __init__(self, project: PythonProject) -> None:
        self._project = project
        self._hierarchy = project.hierarchy
        self._resolver = project.resolver

    def build(self, ref: Ref) -> Class | None:
        file = self._project.modules.file(ref.path)
        if file is None or not (ref.name in file.symbols.classes or self._tuple_fields(file, ref)):
            return None
        order = self._hierarchy.order(ref)
        bases = self._hierarchy.foreign_bases(ref)
        draft = _Draft(ref, _kind_from(bases), [b for b in bases if not _INERT_BASES.fullmatch(b)])
        draft.is_model = any(base in data_models.BASES for base in bases)
        if draft.kind is ClassKind.VALUE_ENUM:
            draft.foreign = [b for b in draft.foreign if b not in ("builtins.int", "builtins.str")]
        for each in reversed(order):
            self._fold(draft, each)
        fields = sorted(self._fields(draft), key=lambda each: each.keyword_only)
        foreign = tuple(dict.fromkeys([*draft.foreign, *(h for h in _HOOKS if h in draft.methods)]))
        return Class(
            ref,
            draft.kind,
            order[1:],
            foreign,
            tuple(self._as_others_use_them(fields, draft, file)),
            draft.methods,
            draft.constructor,
            tuple(draft.constants.items()),
            tuple(draft.invariants),
            public=is_public_class(file, ref.name),
            abstract=bool(draft.abstract) or self._hierarchy.is_protocol(ref),
            takes_fields=len(foreign) == 1 and foreign[0] in data_models.BASES,
            columns=columns_of(self._resolver, self._hierarchy, ref),
        )

    def _fold(self, draft: _Draft, ref: Ref) -> None:
        file = self._project.modules.file(ref.path)
        assert file is not None
        for name, annotation in self._tuple_fields(file, ref):
            kind = self._project.type_of(Ref(ref.path, ""), annotation)
            draft.fields[name] = Field(name, kind, generated=True)
        symbol = file.symbols.classes.get(ref.name)
        if symbol is None:
            return
        if file.symbols.is_damaged(symbol):
            draft.foreign.append("a syntax error")
        is_data = self._fold_header(draft, ref, symbol)
        is_tuple = "typing.NamedTuple" in [self._real(ref, each) for each in symbol.node.bases]
        for name in dict.fromkeys([*symbol.members.annotations, *symbol.members.symbols]):
            self._fold_member(draft, file, symbol, name, generates=is_data or is_tuple)
        context = self._project.context(ref)
        slots = symbol.members.value("__slots__")
        if slots and ref == draft.ref and not symbol.node.bases:
            listed = {each.value for each in ast.walk(slots) if isinstance(each, ast.Constant)}
            if "__dict__" not in listed and not listed >= draft.writes.keys() - draft.preset:
                draft.foreign.append("__slots__ as a __setattr__")
        if draft.is_model:
            self._fold_model(draft, ref, file, symbol)
        claims = lower_invariants(context, file.symbols.parsed, symbol.node)
        draft.invariants += [(ref, claim) for claim in claims]

    def _fold_model(self, draft: _Draft, ref: Ref, file: File, cls: ClassSymbol) -> None:
        real = partial(self._real, ref)
        context = self._project.context(ref)
        for name, annotation in cls.members.annotations.items():
            known = draft.fields.get(name)
            if known is None or name.startswith("_") or "ClassVar" in ast.unparse(annotation):
                continue
            column = data_models.read(name, annotation, cls.members.value(name), real)
            default = self._lowered(draft, ref, column.default) if column.default else None
            draft.fields[name] = replace(known, default=default, generated=True, keyword_only=True)
            draft.invariants += [(ref, each) for each in lower_limits(context, column.limits)]
            if not column.is_understood:
                draft.foreign.append(f"the constraints of {name}")
        methods = file.symbols.methods.get(cls.name, ())
        applied = (each for method in methods for each in file.facts(method).decorators)
        is_hooked = any(data_models.is_hook(self._resolver.external(ref.path, d)) for d in applied)
        if is_hooked or data_models.SETTINGS & cls.members.symbols.keys():
            draft.foreign.append("its validators or settings")

    def _fold_header(self, draft: _Draft, ref: Ref, symbol: ClassSymbol) -> bool:
        """Read the decorators and the metaclass, and say whether they make a data class."""
        is_data = False
        for each in symbol.node.decorator_list:
            real = self._real(ref, callee_of(each))
            if _DATA_DECORATORS.fullmatch(real):
                is_data = True
                frozen = real == "attr.frozen" or _is(keyword_of(each, "frozen"), True)
                draft.kind = ClassKind.FROZEN_DATA if frozen else ClassKind.DATA
                if any(_is(keyword_of(each, option), False) for option in ("init", "eq")):
                    draft.foreign.append(f"{real} without init or eq")
                else:
                    draft.constructor = None
            elif not _INERT_DECORATORS.fullmatch(real):
                draft.foreign.append(real or dotted(callee_of(each)) or "a decorator")
        for keyword in symbol.node.keywords:
            if keyword.arg == "metaclass" and self._real(ref, keyword.value) != "abc.ABCMeta":
                draft.foreign.append(dotted(keyword.value) or "a metaclass")
        return is_data

    def _fold_member(
        self, draft: _Draft, file: File, cls: ClassSymbol, name: str, *, generates: bool
    ) -> None:
        ref = Ref(file.path, cls.name)
        symbols = cls.members.symbols.get(name, [])
        if symbols:
            for table in (draft.methods, draft.constants):
                table.pop(name, None)
            draft.methods.pop(name + "=", None)
            draft.abstract.discard(name)
        methods = [each for each in symbols if isinstance(each, FunctionSymbol)]
        for method in methods:
            for write in self._project.field_writes(file, method):
                _record(draft, write)
        if methods and len(methods) == len(symbols) and name not in cls.members.conditional:
            self._fold_methods(draft, file, name, methods)
        elif isinstance(only := cls.members.only(name), ClassSymbol):
            draft.constants[name] = self._portable(draft, ref, code.Global(only.name))
        elif not (name.startswith("__") and name.endswith("__")):
            self._fold_attribute(draft, ref, cls, name, generates=generates)
        elif methods or isinstance(cls.members.value(name), ast.Name | ast.Call | ast.Lambda):
            draft.foreign.append(name)

    def _fold_methods(
        self, draft: _Draft, file: File, name: str, found: list[FunctionSymbol]
    ) -> None:
        draft.fields.pop(name, None)
        for method in found:
            written = file.facts(method).decorators
            applied = [(each, self._resolver.external(file.path, each)) for each in written]
            if any(each.endswith(".deleter") for each in written):
                continue
            role = decorators.role_of_method(name, applied)
            ref = Ref(file.path, method.name)
            draft.methods[name + "=" if role is code.Role.SETTER else name] = ref
            if role is code.Role.CONSTRUCTOR:
                draft.constructor = ref
            if decorators.is_abstract(applied):
                draft.abstract.add(name)

    def _fold_attribute(
        self, draft: _Draft, ref: Ref, cls: ClassSymbol, name: str, *, generates: bool
    ) -> None:
        value, annotation = cls.members.value(name), cls.members.annotations.get(name)
        written = ast.unparse(annotation) if annotation else ""
        made = value is not None and self._real(ref, callee_of(value)) in _FIELD_MAKERS
        if draft.kind in (ClassKind.ENUM, ClassKind.VALUE_ENUM) and name in cls.members.symbols:
            if not (name.startswith("_") and name.endswith("_")):
                draft.constants[name] = self._enum_value(draft, ref, cls, value)
        elif generates and (made or (annotation and "ClassVar" not in written)):
            if not written.endswith("KW_ONLY"):
                draft.fields[name] = self._generated(draft, ref, cls, name, made=made)
        elif name in draft.fields and draft.fields[name].generated:
            pass  # The constructor sets the field, which hides this attribute.
        elif (
            value
            and not draft.foreign
            and self._project.constants.is_constant_member(ref, name, value)
        ):
            draft.constants[name] = self._lowered(draft, ref, value)
            draft.fields.pop(name, None)
        elif annotation:
            declared = self._project.type_of(ref, annotation)
            declared = union([declared, Basic.NONE]) if _is(value, None) else declared
            _record(draft, FieldWrite(name, declared, declared=True))
        else:
            _record(draft, FieldWrite(name, type_of_value(self._project.context(ref), value)))
        known = draft.fields.get(name)
        if (known and known.default) or (name in cls.members.symbols and not made):
            draft.preset.add(name)
        is_descriptor = isinstance(value, ast.Call) and not made and name not in draft.constants
        file = self._project.modules.file(ref.path)
        if (
            is_descriptor
            and type_of_literal(value) is Basic.ANY
            and file
            and name in file.uses_of(name).fields
        ):
            draft.foreign.append(f"the descriptor {name}")

    def _generated(
        self, draft: _Draft, ref: Ref, cls: ClassSymbol, name: str, *, made: bool
    ) -> Field:
        value = cls.members.value(name)
        kind = self._project.type_of(ref, cls.members.annotations.get(name))
        default = None if value is None else self._lowered(draft, ref, value)
        takes = True
        if value is not None and made:
            given = keyword_of(value, "default")
            factory = keyword_of(value, "default_factory") or keyword_of(value, "factory")
            default = None if given is None else self._lowered(draft, ref, given)
            if factory is not None:
                unknown = code.Unknown("a default factory", type=kind, pure=True)
                default = _EMPTY.get(self._real(ref, factory), unknown)
            takes = not _is(keyword_of(value, "init"), False)
            if keyword_of(value, "converter") or keyword_of(value, "validator"):
                draft.foreign.append(f"the converter or validator of {name}")
        if default == code.Const(None):
            kind = union([kind, Basic.NONE])
        found = Field(name, kind, private=name.startswith("_"), default=default, generated=takes)
        return replace(found, keyword_only=_is_keyword_only(cls, name))

    def _enum_value(
        self, draft: _Draft, ref: Ref, cls: ClassSymbol, value: ast.expr | None
    ) -> code.Expr:
        if value is not None and self._real(ref, callee_of(value)) == "enum.auto":
            if "enum.StrEnum" in self._hierarchy.foreign_bases(ref):
                name = next(key for key in cls.members.symbols if cls.members.value(key) is value)
                return code.Const(name.lower())
            earlier = [getattr(each, "value", None) for each in draft.constants.values()]
            numbers = [each for each in earlier if isinstance(each, int)]
            # Versions of Python disagree on what follows values that are out of order.
            if earlier == sorted(numbers) and not draft.foreign:
                return code.Const(numbers[-1] + 1 if numbers else 1)
        elif value is not None and dotted(value) in draft.constants:
            draft.foreign.append("an alias of a member")
            return draft.constants[dotted(value)]
        elif value is not None:
            lowered = self._lowered(draft, ref, value)
            if isinstance(lowered, code.Const) and lowered in draft.constants.values():
                draft.foreign.append("an alias of a member")
            return lowered
        return code.Unknown("a computed value", pure=True)

    def _lowered(self, draft: _Draft, ref: Ref, value: ast.expr) -> code.Expr:
        symbol = self._hierarchy.symbol(ref)
        names = {each.id for each in ast.walk(value) if isinstance(each, ast.Name)}
        of_class = symbol is not None and not names.isdisjoint(symbol.members.symbols)
        if of_class or self._project.constants.height(ref.path, value) is None:
            return code.Unknown("a computed value", pure=True)
        return self._portable(draft, ref, lower_constant(self._project.context(ref), value))

    def _portable(self, draft: _Draft, ref: Ref, value: code.Expr) -> code.Expr:
        """A subclass in another file would read the value's names in the wrong module."""
        if ref.path != draft.ref.path and any(isinstance(n, code.Global) for n in walk(value)):
            return code.Unknown("an inherited value", pure=True)
        return value

    def _fields(self, draft: _Draft) -> Iterator[Field]:
        for name, known in draft.fields.items():
            if name + "=" in draft.methods:
                continue
            if name in draft.methods or name in draft.constants:
                draft.methods.pop(name, None)
                draft.constants.pop(name, None)
                draft.writes.setdefault(name, []).append(Basic.ANY)
            known = replace(known, preset=name in draft.preset or bool(draft.foreign))
            is_cleared = Basic.NONE in draft.writes.get(name, ())
            if known.guessed:
                yield self._guessed(draft, known)
            elif is_cleared and not {Basic.NONE, Basic.ANY} & {*options(known.type)}:
                # The class itself goes against the declared type, which is then only a hint.
                yield replace(known, type=union([known.type, Basic.NONE]), guessed=True)
            else:
                yield known

    def _as_others_use_them(
        self, fields: list[Field], draft: _Draft, home: File
    ) -> Iterator[Field]:
        """An underscore is only a convention, which subclasses and neighbours often ignore."""
        ref, modules = draft.ref, self._project.modules
        helpers = (name for name in draft.methods if name[:1] == "_" and name[-2:] != "__")
        is_open = any(each.private for each in fields) and any(
            self._is_shared(ref, name, home) for name in helpers
        )
        knowing = modules.mentioning(plain_name(ref)) if any(f.guessed for f in fields) else ()
        for each in fields:
            if each.private and (is_open or self._is_shared(ref, each.name, home)):
                each = replace(each, private=False)
            if each.guessed and self._is_stored(each.name, [home.path, *knowing]):
                each = replace(each, stored_elsewhere=True)
            yield each

    def _is_stored(self, name: str, paths: Iterable[str]) -> bool:
        modules, store = self._project.modules, store_pattern(name)
        likely = (each for each in paths if not is_test_path(each) and modules.search(store, each))
        return any(
            "." + name in it.uses_of(name).stored for it in filter(None, map(modules.file, likely))
        )

    def _is_shared(self, ref: Ref, name: str, home: File) -> bool:
        modules = self._project.modules
        access = rb"\." + re.escape(name.encode())
        outside = re.compile(rb"%b\b(?<!\bself%b)" % (access, access))
        paths = (each for each in modules.mentioning(name) if not is_test_path(each))
        likely = (each for each in paths if modules.search(outside, each))
        files = chain([home], filter(None, map(modules.file, likely)))
        return any(name in each.uses_of(name).reached for each in files) or any(
            self._names_field(heir, name) for heir in self._hierarchy.subclasses(ref)
        )

    def _names_field(self, cls: Ref, name: str) -> bool:
        file = self._project.modules.file(cls.path)
        methods = file.symbols.methods.get(cls.name, ()) if file else ()
        return any(file and f".{name}".encode() in file.piece(each).text for each in methods)

    def _guessed(self, draft: _Draft, known: Field) -> Field:
        written = settled(known.name, draft.writes)
        if written == NEVER or Basic.ANY in options(written):
            context = self._project.context(draft.ref)
            used = weigh(context.field_clues(known.name), "", context.type_of)
            unknown = [used if each is Basic.ANY else each for each in options(written)]
            written = union(unknown or [used])
        return replace(known, type=written, guessed=written is not Basic.ANY)

    def _tuple_fields(self, file: File, ref: Ref) -> list[tuple[str, ast.expr | None]]:
        symbol = file.symbols.classes.get(ref.name)
        calls = symbol.node.bases if symbol else [file.symbols.module.value(ref.name)]
        found = (fields_of_named_tuple(self._resolver, ref.path, each) for each in calls)
        return next(filter(None, found), [])

    def _real(self, ref: Ref, node: ast.expr) -> str:
        return self._resolver.external(ref.path, dotted(node))


def _record(draft: _Draft, write: FieldWrite) -> None:
    known = draft.fields.get(write.name)
    private = write.name.startswith("_")
    if write.declared and not (known and known.generated):
        draft.fields[write.name] = Field(write.name, write.type, private=private)
    elif known is None:
        draft.fields[write.name] = Field(write.name, guessed=True, private=private)
    draft.writes.setdefault(write.name, []).append(write.type)


def _is_keyword_only(cls: ClassSymbol, name: str) -> bool:
    value = cls.members.value(name)
    if value is not None and (own := keyword_of(value, "kw_only")):
        return _is(own, True)
    before = takewhile(lambda each: each[0] != name, cls.members.annotations.items())
    marked = any(dotted(annotation).endswith("KW_ONLY") for _, annotation in before)
    return marked or any(_is(keyword_of(each, "kw_only"), True) for each in cls.node.decorator_list)


def _kind_from(bases: list[str]) -> ClassKind:
    if {"enum.IntEnum", "enum.StrEnum"} & {*bases}:
        return ClassKind.VALUE_ENUM
    if "enum.Enum" in bases:
        mixed = {"builtins.int", "builtins.str"} & {*bases}
        return ClassKind.VALUE_ENUM if mixed else ClassKind.ENUM
    is_tuple = {"typing.NamedTuple", "collections.namedtuple"} & {*bases}
    return ClassKind.NAMED_TUPLE if is_tuple else ClassKind.PLAIN


def _is(node: ast.expr | None, value: bool | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is value
