"""The least counts that the corpus must reach. They only rise."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path

from benchmarks.accuracy.command import BenchmarkError

FLOORS = Path(__file__).with_name("floors.json")


def read_floors(file: Path) -> dict[str, int]:
    """Refuses a floor that is negative, or lower than in any commit of the file."""
    try:
        floors = _parse(file.read_text(encoding="utf-8"), file)
    except OSError as error:
        raise BenchmarkError(f"{file} cannot be read: {error.strerror}") from None
    for commit in _git(file, "log", "--format=%h", "--", file.name).split():
        for name, earlier in _parse(_git(file, "show", f"{commit}:./{file.name}"), file).items():
            if floors.get(name, 0) < earlier:
                raise BenchmarkError(
                    f"the floor of {name!r} was {earlier} in {commit}: floors only rise"
                )
    return floors


def raise_floors(file: Path, counts: Mapping[str, int]) -> None:
    floors = {name: max(floor, counts.get(name, 0)) for name, floor in read_floors(file).items()}
    file.write_text(json.dumps(floors, indent=2) + "\n", encoding="utf-8")


def _parse(text: str, file: Path) -> dict[str, int]:
    try:
        floors = json.loads(text)
    except ValueError as error:
        raise BenchmarkError(f"{file} is not JSON: {error}") from None
    if not isinstance(floors, dict) or "caught" not in floors:
        raise BenchmarkError(f"{file} must be an object with a floor for 'caught'")
    for name, floor in floors.items():
        if type(floor) is not int or floor < 0:
            raise BenchmarkError(f"{file}: the floor of {name!r} must be a count, not {floor!r}")
    return floors


def _git(file: Path, *words: str) -> str:
    """Nothing outside a repository, where there is no history to compare with."""
    try:
        return subprocess.run(
            ["git", *words], cwd=file.parent, capture_output=True, text=True
        ).stdout
    except FileNotFoundError:
        return ""
