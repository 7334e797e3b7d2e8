"""Observed calls in the user's cache folder: one private file for each source file."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from provekit_lsp.errors import AnalysisError
from provekit_lsp.ir import codec
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Witness

VERSION = 1
MOST_CALLS = 12
_MOST_FILE_BYTES = 256 << 10
_MOST_PROJECT_BYTES = 16 << 20


def observed(cache_dir: Path, root: Path, ref: Ref) -> tuple[Witness, ...]:
    """The recorded calls of a function. A record that cannot be read counts as none."""
    with suppress(AnalysisError):
        return _read(_file(cache_dir, root, ref.path)).get(ref.name, ())
    return ()


def observed_stamp(cache_dir: Path, root: Path, path: str) -> tuple[int, int] | None:
    """Changes whenever the records of a source file do."""
    return _stamp(_file(cache_dir, root, path))


def remember(cache_dir: Path, root: Path, path: str, calls: Sequence[Witness]) -> None:
    """Add calls to a file's records. The newest are kept, within the limits."""
    file = _file(cache_dir, root, path)
    merged: dict[str, dict[str, Witness]] = {}
    for witness in (*calls, *(each for known in _read(file).values() for each in known)):
        merged.setdefault(witness.function.name, {}).setdefault(repr(witness), witness)
    for count in range(MOST_CALLS, -1, -1):
        functions = {name: tuple(found.values())[:count] for name, found in merged.items()}
        data = b"%d\n%s" % (VERSION, codec.encode(functions))
        if len(data) <= _MOST_FILE_BYTES:
            break
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
        draft.write(data)
    os.replace(draft.name, file)


def trim(cache_dir: Path, root: Path) -> None:
    """Drop a project's oldest records, down to its limit."""
    files = [(file.stat(), file) for file in folder(cache_dir, root).glob("*.calls")]
    size = 0
    for status, file in sorted(files, key=lambda each: -each[0].st_mtime_ns):
        size += status.st_size
        if size > _MOST_PROJECT_BYTES:
            file.unlink(missing_ok=True)


def forget(cache_dir: Path, root: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder(cache_dir, root))


def folder(cache_dir: Path, root: Path) -> Path:
    return cache_dir / "observed" / _name(str(root))


def _file(cache_dir: Path, root: Path, path: str) -> Path:
    return folder(cache_dir, root) / f"{_name(path)}.calls"


_name = lru_cache(maxsize=1024)(digest)


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _read(file: Path) -> Mapping[str, tuple[Witness, ...]]:
    stamp = _stamp(file)
    return _decoded(file, stamp) if stamp else {}


@lru_cache(maxsize=8)
def _decoded(file: Path, stamp: tuple[int, int]) -> Mapping[str, tuple[Witness, ...]]:
    with suppress(OSError, ValueError, AttributeError, TypeError):
        version, _, body = file.read_bytes().partition(b"\n")
        if int(version) > VERSION:
            raise AnalysisError(
                f"{file} is from a newer ProveKit. Upgrade, or run `provekit observe --clear`."
            )
        return {
            name: tuple(each for each in calls if isinstance(each, Witness))
            for name, calls in codec.decode(body).items()
        }
    return {}
