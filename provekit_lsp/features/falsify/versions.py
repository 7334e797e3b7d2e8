"""A function as it stands in one view of a project, and how its calls carry over to another."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

from provekit_lsp.environment.sources import Sources, mentioning
from provekit_lsp.errors import AnalysisError
from provekit_lsp.ir import types
from provekit_lsp.ir.code import Parameter, Passing, Role
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.program import Outline, Unit
from provekit_lsp.ir.runs import Runner
from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.ir.values import Constructed, EnumMember, Witness
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import Language
from provekit_lsp.runs.evidence.gather import signatures_for
from provekit_lsp.runs.search.anatomy import Part, rewrite
from provekit_lsp.runs.search.generate import needs_receiver
from provekit_lsp.runs.search.signatures import Signatures, is_optional

OpenRunner = Callable[[Language, Sources, Project], Runner]


@dataclass(frozen=True)
class Version:
    """`ref` names a function or a class. `label` is what messages call this version."""

    label: str
    language: Language
    sources: Sources
    project: Project
    ref: Ref
    open_runner: OpenRunner

    @staticmethod
    def find(
        label: str, language: Language, sources: Sources, wanted: Ref, open_runner: OpenRunner
    ) -> "Version":
        """`wanted` may leave out the class of a method, if that leaves no doubt."""
        if sources.read(wanted.path) is None:
            raise AnalysisError(f"{label}: there is no file {wanted.path}")
        project = language.front_end().open(sources)
        version = Version(
            label, language, sources, project, _resolve(label, project, wanted), open_runner
        )
        if not version.units:
            raise AnalysisError(f"{label}: {wanted.name} has no public methods")
        for unit in version.units:
            if unit.broken:
                raise AnalysisError(f"{label}: {unit.ref.name} cannot be read: {unit.broken}")
        return version

    def with_text(self, label: str, text: bytes) -> "Version":
        sources = _Edited(self.sources, self.ref.path, text)
        project = self.language.front_end().open(sources)
        return replace(self, label=label, sources=sources, project=project)

    @cached_property
    def runner(self) -> Runner:
        return self.open_runner(self.language, self.sources, self.project)

    @cached_property
    def signatures(self) -> Signatures:
        return signatures_for(self.project, self.language, self.ref.path)

    @cached_property
    def text(self) -> bytes:
        return self.sources.read(self.ref.path) or b""

    @cached_property
    def units(self) -> tuple[Unit, ...]:
        """The function, or else the class's constructor and public methods."""
        cls = None if self.project.unit(self.ref) else self.project.class_(self.ref)
        refs = [self.ref]
        if cls:
            refs = [ref for name, ref in cls.methods.items() if not name.startswith(("_", "#"))]
            refs = [ref for ref in (cls.constructor, *refs) if ref and ref.path == self.ref.path]
        found = (unit for ref in dict.fromkeys(refs) if (unit := self.project.unit(ref)))
        # An inherited method is to be called on this class, not on the one that defines it.
        return tuple(replace(unit, owner=self.ref) if cls else unit for unit in found)

    @property
    def is_class(self) -> bool:
        return self.owner == self.ref

    @cached_property
    def owner(self) -> Ref | None:
        return self.units[0].owner

    @property
    def hash(self) -> str:
        return digest(self.text, self.ref.name)

    def outline(self, ref: Ref) -> Outline:
        return next(each for each in self.project.outline(ref.path).units if each.ref == ref)

    def counterpart(self, ref: Ref, origin: "Version") -> Ref:
        """What a function or class of another version corresponds to in this one."""
        if ref == origin.ref:
            return self.ref
        owners = origin.owner, self.owner
        if owners[0] and owners[1] and ref.path == owners[0].path:
            first, dot, rest = ref.name.partition(".")
            if first == owners[0].name:
                return Ref(owners[1].path, owners[1].name + dot + rest)
        beside = posixpath.relpath(ref.path, posixpath.dirname(origin.ref.path) or ".")
        moved = posixpath.normpath(posixpath.join(posixpath.dirname(self.ref.path), beside))
        found = Ref(self.ref.path if ref.path == origin.ref.path else moved, ref.name)
        if self.sources.read(found.path) is None:
            return ref
        return found if self.project.class_(found) or self.project.unit(found) else ref

    def adopt(self, witness: Witness, origin: "Version") -> Witness:
        """The same call, made of this version."""

        def change(part: Part) -> Part:
            if isinstance(part, Constructed | EnumMember):
                return replace(part, cls=self.counterpart(part.cls, origin))
            return part

        function = self.counterpart(witness.function, origin)
        pairs = zip(
            origin.signatures.of(witness.function), self.signatures.of(function), strict=False
        )
        names = {
            theirs.name: ours.name for theirs, ours in pairs if theirs.passing is Passing.EITHER
        }
        witness = rewrite(witness, change)
        keywords = tuple((names.get(k, k), value) for k, value in witness.arguments.keywords)
        return replace(
            witness, function=function, arguments=replace(witness.arguments, keywords=keywords)
        )

    def has_fields_of(self, other: "Version") -> bool:
        """Whether receivers can be compared: a refactor is free to change what they hold."""
        classes = [each.owner and each.project.class_(each.owner) for each in (self, other)]
        shapes = [cls and (cls.ref.name, {f.name for f in cls.fields}) for cls in classes]
        return shapes[0] == shapes[1]


@dataclass(frozen=True)
class _Edited:
    """Sources with one file changed, in nothing that the index of its words could notice."""

    base: Sources
    path: str
    text: bytes

    def read(self, path: str) -> bytes | None:
        return self.text if path == self.path else self.base.read(path)

    def paths(self) -> Sequence[str]:
        return self.base.paths()

    def mentioning(self, word: str) -> Sequence[str]:
        return mentioning(self.base, word)


def require_same_signatures(target: Version, reference: Version) -> None:
    if reference.language != target.language:
        raise AnalysisError(f"{reference.label} is in another language than {target.label}")
    for unit in target.units:
        other = reference.project.unit(reference.counterpart(unit.ref, target))
        if other is None:
            raise AnalysisError(f"{reference.label} has no counterpart of {unit.ref.name}")
        if cause := _mismatch(unit, other):
            raise AnalysisError(
                f"the signatures of {unit.ref.name} and {reference.label} do not match: {cause}"
            )


def _mismatch(ours: Unit, theirs: Unit) -> str:
    if needs_receiver(ours) != needs_receiver(theirs):
        return "only one of them is a method"
    first, second = (_own_parameters(unit) for unit in (ours, theirs))
    if len(first) != len(second):
        return f"they take {len(first)} and {len(second)} parameters"
    for one, other in zip(first, second, strict=True):
        by_name = Passing.KEYWORD in (one.passing, other.passing)
        is_rest = {each.passing in (Passing.REST, Passing.KEYWORD_REST) for each in (one, other)}
        if (by_name and one.name != other.name) or len(is_rest) > 1:
            return f"{one.name} and {other.name} are passed differently"
        kinds = _kinds(one), _kinds(other)
        if all(kinds) and not kinds[0] & kinds[1] and not (is_optional(one) and is_optional(other)):
            return f"no value fits the types of both {one.name} and {other.name}"
    return ""


def _own_parameters(unit: Unit) -> tuple[Parameter, ...]:
    has_receiver = unit.function.role not in (Role.FUNCTION, Role.STATIC)
    return unit.function.parameters[has_receiver:]


def _kinds(parameter: Parameter) -> set[object]:
    """The broad kinds of value that a parameter is declared to take, or none if it takes any."""
    kinds: set[object] = set()
    for option in types.options(parameter.type):
        plain = option.of if isinstance(option, types.Exactly) else option
        if parameter.guessed or plain in (types.Basic.ANY, types.Basic.GENERIC):
            return set()
        is_number = plain in (types.Basic.INT, types.Basic.FLOAT)
        kinds.add("number" if is_number else plain if isinstance(plain, types.Basic) else "object")
    return kinds


def _resolve(label: str, project: Project, wanted: Ref) -> Ref:
    names = [each.ref.name for each in project.outline(wanted.path).units]
    names = [name for name in names if name != MODULE_UNIT]
    plain = {
        name: name.rpartition("#")[0] if name.rpartition("#")[2].isdigit() else name
        for name in names
    }
    if wanted.name.endswith("#1") and wanted.name[:-2] in names:
        return Ref(wanted.path, wanted.name[:-2])
    found = [name for name in names if wanted.name in (name, plain[name])]
    found = found or [name for name in names if plain[name].endswith(f".{wanted.name}")]
    if len(found) == 1:
        return Ref(wanted.path, found[0])
    if project.class_(wanted):
        return wanted
    if found:
        choices = ", ".join(f"{n}#1" if n == wanted.name else n for n in found)
        raise AnalysisError(f"{label}: {wanted.name} is ambiguous. Name one of {choices}")
    close = get_close_matches(wanted.name, names, 3)
    hint = f". Did you mean {' or '.join(close)}?" if close else ""
    raise AnalysisError(f"{label}: {wanted.path} has no function {wanted.name}{hint}")
