"""How a check grows with the methods of a class, the functions of a file and a chain of imports."""

from collections.abc import Callable, Iterator

from benchmarks.speed.batch import check_command, timed
from benchmarks.speed.bench import Bench, Row, duration

Files = dict[str, str]


def _methods(count: int) -> Files:
    head = "class Tally:\n    def __init__(self) -> None:\n        self._count = 0\n"
    method = "\n    def add_{0}(self, n: int) -> int:\n        self._count += abs(n)\n"
    method += "        return {0} // (self._count + 1)\n"
    return {"main.py": head + "".join(map(method.format, range(count)))}


def _functions(count: int) -> Files:
    function = "def share_{0}(n: int) -> int:\n    return {0} // (abs(n) + 1)\n"
    return {"main.py": "\n\n".join(map(function.format, range(count)))}


def _chain(count: int) -> Files:
    link = "import part_{1}\n\n\ndef step(n: int) -> int:\n    return part_{1}.step(n) + {0}\n"
    files = {f"part_{at}.py": link.format(at, at + 1) for at in range(1, count)}
    last = "def step(n: int) -> int:\n    return 1 // (abs(n) + 1)\n"
    return {"main.py": link.format(0, 1), **files, f"part_{count}.py": last}


_SHAPES: dict[str, tuple[Callable[[int], Files], int]] = {
    "methods in a class": (_methods, 20),
    "functions in a file": (_functions, 40),
    "files in a chain of imports": (_chain, 50),
}


def scaling(bench: Bench) -> Iterator[Row]:
    for name, (make, usual) in _SHAPES.items():
        small, large = (_cold_and_edited(bench, make(count)) for count in (usual, 10 * usual))
        for check, few, many in zip(("Cold check", "One edit"), small, large, strict=True):
            measure, against = f"{check}, {10 * usual} {name}", f"{usual}: {duration(few)}"
            yield Row(measure, duration(many), against, many / few, at_most=10)


def _cold_and_edited(bench: Bench, files: Files) -> tuple[float, float]:
    root, environment, command = bench.folder(), bench.environment(), check_command(())
    for path, text in {**files, "provekit.toml": ""}.items():
        (root / path).write_text(text)
    cold = timed(command, root, environment).seconds
    (root / "main.py").write_text(files["main.py"].replace("    return ", "    return 7 + ", 1))
    return cold, timed(command, root, environment).seconds
