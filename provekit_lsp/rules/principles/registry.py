"""The principles that a project has: the shipped ones, its own, and the ids that are retired."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from provekit_lsp.rules.principles.principle import (
    VERSION,
    Principle,
    PrincipleError,
    parse,
    render,
)

FOLDER = Path(".provekit", "principles")
_RETIRED = FOLDER / "retired"
_SHIPPED = Path(__file__).parent / "shipped"
_LARGEST_FILE = 100_000


@dataclass(frozen=True, slots=True)
class Registry:
    """What a project adds to the shipped principles."""

    own: tuple[Principle, ...] = ()
    retired: tuple[str, ...] = ()

    @property
    def principles(self) -> tuple[Principle, ...]:
        return shipped() + self.own

    @property
    def taken(self) -> frozenset[str]:
        """The ids that a new principle may not have."""
        return frozenset((*self.retired, *(principle.id for principle in self.principles)))


def load_registry(root: Path) -> Registry:
    """Raises `PrincipleError`, naming the file that cannot be used."""
    own: list[Principle] = []
    for file in sorted((root / FOLDER).glob("*.toml")):
        try:
            principle = _read(file)
            if any(other.id == principle.id for other in (*shipped(), *own)):
                raise PrincipleError(f"another principle has the id {principle.id}")
            own.append(principle)
        except PrincipleError as error:
            raise PrincipleError(f"{file}: {error}.") from None
    retired = sorted(file.stem for file in (root / _RETIRED).glob("*.toml"))
    return Registry(tuple(own), tuple(retired))


@cache
def shipped() -> tuple[Principle, ...]:
    return tuple(_read(file) for file in sorted(_SHIPPED.glob("*.toml")))


def _read(file: Path) -> Principle:
    try:
        if not file.is_file() or file.stat().st_size > _LARGEST_FILE:
            raise PrincipleError(f"it is not a file of at most {_LARGEST_FILE:,} bytes")
        return parse(file.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise PrincipleError("it is not UTF-8") from None
    except OSError as error:
        raise PrincipleError(f"it cannot be read: {error.strerror}") from None


def add(root: Path, principle: Principle) -> Path:
    """Store a validated principle. It never replaces a file."""
    return _create(root, FOLDER / f"{principle.id}.toml", render(principle))


def retire(root: Path, principle_id: str, uses: int, errors: int) -> None:
    """Leave a record that outlives the principle's own file, so that its id is never reused."""
    record = f'version = {VERSION}\nid = "{principle_id}"\nuses = {uses}\nerrors = {errors}\n'
    _create(root, _RETIRED / f"{principle_id}.toml", record)


def _create(root: Path, relative: Path, text: str) -> Path:
    file = root / relative
    # A cloned project's links must not lead a write out of it.
    if not file.resolve().is_relative_to(root.resolve()):
        raise PrincipleError(f"{relative.as_posix()} leads out of the project")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as error:
        raise PrincipleError(f"{relative.as_posix()} cannot be made: {error.strerror}") from None
    return file
