"""Opens and saves in real files, with a person's pauses between them."""

import ast
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from benchmarks.speed.bench import Bench, Row, duration
from benchmarks.speed.client import Client
from benchmarks.speed.editor import connect, spread

FILES = {"typed": "rich.text", "untyped": "configparser", "Django": "django.forms.fields"}
_BUG = "()[{}]"
"""Both tools report it, wherever it stands."""
_PAUSE_SECONDS = 2
_PATIENCE_SECONDS = 30
_REST_SECONDS = 120


@dataclass
class _Times:
    opens: list[float] = field(default_factory=list)
    findings: list[float] = field(default_factory=list)
    ends: list[float] = field(default_factory=list)
    harmless: float = 0.0


def real(bench: Bench) -> Iterator[Row]:
    for kind, module in FILES.items():
        ours, theirs = (_times(bench, tool, module) for tool in ("provekit", "basedpyright"))
        save = median(theirs.findings)
        ratio = median(ours.findings) / save
        against = f"basedpyright {spread(theirs.findings)}"
        yield Row(f"Save to its finding, {kind}", spread(ours.findings), against, ratio, None, 0.33)
        for measure, own, peer, most in (
            ("Save to the end of its work", median(ours.ends), save, 3),
            ("An unused import, to the end of its work", ours.harmless, theirs.harmless, 1),
            ("First open to a finding", ours.opens[0], theirs.opens[0], 1.5),
            ("Second open to a finding", ours.opens[1], theirs.opens[1], 0.3),
        ):
            against = f"basedpyright {duration(peer)}"
            yield Row(f"{measure}, {kind}", duration(own), against, own / peer, at_most=most)


def _times(bench: Bench, tool: str, module: str) -> _Times:
    root, environment, times = bench.folder(), bench.environment(), _Times()
    file = _copy(module, root)
    text = file.read_text()
    first, *places = _places(text, bench.rounds // 2 + 1)
    for is_last in (False, True):
        with connect(bench, tool, root, environment) as client:
            started = time.perf_counter()
            client.open(file, _broken(text, first, 0))
            times.opens.append(_until_found(client, file, first, started))
            client.settle(_REST_SECONDS)
            if is_last:
                _edit(client, file, text, places, times)
    return times


def _edit(client: Client, file: Path, text: str, places: list[ast.stmt], times: _Times) -> None:
    for number, place in enumerate(places, 1):
        _save(client, file, text)
        time.sleep(_PAUSE_SECONDS)
        started = time.perf_counter()
        client.save(file, _broken(text, place, number))
        times.findings.append(_until_found(client, file, place, started))
        times.ends.append(client.settle(_REST_SECONDS) - started)
    _save(client, file, text)
    times.harmless = _save(
        client, file, re.sub(r"(?m)^import ", "import zlib\nimport ", text, count=1)
    )


def _until_found(client: Client, file: Path, place: ast.stmt, started: float) -> float:
    """A finding that does not come counts as the whole wait."""
    with suppress(TimeoutError):
        client.await_diagnostic(file, place.lineno - 1, present=True, seconds=_PATIENCE_SECONDS)
    return time.perf_counter() - started


def _save(client: Client, file: Path, text: str) -> float:
    started = time.perf_counter()
    client.save(file, text)
    return client.settle(_REST_SECONDS) - started


def _copy(module: str, root: Path) -> Path:
    """The module's whole package becomes the project."""
    spec = find_spec(module)
    assert spec and spec.origin
    origin = Path(spec.origin)
    top = origin.parents[module.count(".") - 1] if "." in module else origin
    if top.is_dir():
        shutil.copytree(top, root / top.name, ignore=shutil.ignore_patterns("__pycache__", "*.?o"))
    else:
        shutil.copy(top, root)
    return root / origin.relative_to(top.parent)


def _places(text: str, count: int) -> list[ast.stmt]:
    """The first statements of public functions, spread over the file from its middle on."""
    tree = ast.parse(text)
    classes = [it for it in tree.body if isinstance(it, ast.ClassDef) and it.name[0] != "_"]
    bodies = (
        each.body[ast.get_docstring(each) is not None :]
        for scope in (tree, *classes)
        for each in scope.body
        if isinstance(each, ast.FunctionDef) and each.name[0] != "_" and not each.decorator_list
    )
    firsts = sorted((body[0] for body in bodies if body), key=lambda each: each.lineno)
    chosen = [firsts[len(firsts) * at // count] for at in range(count)]
    return chosen[count // 2 :] + chosen[: count // 2]


def _broken(text: str, place: ast.stmt, number: int) -> str:
    lines = text.splitlines(keepends=True)
    lines.insert(place.lineno - 1, f"{' ' * place.col_offset}{_BUG.format(number)}\n")
    return "".join(lines)
