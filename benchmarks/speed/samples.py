"""The code that is measured."""

import random
import shutil
import sysconfig
from collections.abc import Sequence
from functools import cache
from pathlib import Path

# Each has a contract, because CrossHair looks at no function without one.
_FUNCTIONS = (
    '''def clamp_{n}(value: int, low: int) -> int:
    """post: __return__ >= low"""
    if value < low:
        return low
    return value + {n}
''',
    '''def mean_{n}(scores: list[int]) -> float:
    """post: __return__ >= 0"""
    if not scores:
        return {n}
    return abs(sum(scores)) / len(scores)
''',
    '''def last_{n}(names: list[str]) -> str:
    """post: len(__return__) >= 0"""
    if len(names) == 0:
        return "nobody {n}"
    return names[len(names) - 1]
''',
    '''def pages_{n}(rows: int, size: int) -> int:
    """post: __return__ >= 0"""
    if size <= 0 or rows < 0:
        return 0
    return (rows + size + {n}) // size
''',
)

# All three tools see this bug: adding to None.
_EDITED = '''def edited(count: int | None) -> int:
    """post: __return__ == __return__"""
    if count {test}:
        return 0
    return count + {edit}
'''
_LINES_A_FUNCTION = 7
_LIBRARY = Path(sysconfig.get_path("stdlib"))
_NOT_LIBRARY = {"test", "tests", "idlelib", "lib2to3", "encodings", "pydoc_data", "site-packages"}


def module(functions: int, edit: int, *, broken: bool) -> str:
    """A file whose middle function is new for each `edit`, so that no cache has seen it."""
    parts = [_FUNCTIONS[n % len(_FUNCTIONS)].format(n=n) for n in range(functions - 1)]
    parts.insert(functions // 2, _EDITED.format(test="== 0" if broken else "is None", edit=edit))
    return "\n\n".join(parts)


def broken_line(functions: int) -> int:
    """Counted from 0."""
    return functions // 2 * _LINES_A_FUNCTION + 4


def library_sample(lines: int) -> list[Path]:
    """A seeded sample of the standard library's modules, of at least so many lines."""
    paths = sorted(file.relative_to(_LIBRARY) for file in _LIBRARY.rglob("*.py"))
    paths = [path for path in paths if _NOT_LIBRARY.isdisjoint(path.parts)]
    random.Random(0).shuffle(paths)
    sample, total = [], 0
    for path in paths:
        if total >= lines:
            break
        sample.append(path)
        total += _length(path)
    return sample


def split_evenly(modules: Sequence[Path], count: int) -> list[list[Path]]:
    parts: list[list[Path]] = [[] for _ in range(count)]
    for path in sorted(modules, key=_length, reverse=True):
        min(parts, key=lambda part: sum(map(_length, part))).append(path)
    return parts


def copy_library(project: Path, modules: Sequence[Path]) -> int:
    """Make a project of these modules, and give their number of lines."""
    for path in modules:
        # As a package, so that its `os.py` does not stand in for the real one.
        target = project / "library" / path
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(_LIBRARY / path, target)
    for folder in {file.parent for file in project.rglob("*.py")}:
        (folder / "__init__.py").touch()
    (project / "pyproject.toml").touch()
    return sum(map(_length, modules))


@cache
def _length(module: Path) -> int:
    return (_LIBRARY / module).read_bytes().count(b"\n")
