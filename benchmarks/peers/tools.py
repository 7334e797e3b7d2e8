"""How each tool is run on a folder, and what counts as one of its reports."""

import ast
import re
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import cast

from benchmarks.accuracy.command import BenchmarkError

_SECONDS = 600
_SECONDS_A_CONDITION = 3


@dataclass(frozen=True)
class Tool:
    """`reports` takes the tools' installation and a scratch copy of one side of a pair."""

    language: str
    reports: Callable[[Path, Path], list[str]]


def crosshair(peers: Path, folder: Path, *, assisted: bool) -> list[str]:
    files = sorted(folder.rglob("*.py"))
    for file in files if assisted else ():
        file.write_text(with_postconditions(file.read_text(encoding="utf-8")), encoding="utf-8")
    limit = f"--per_condition_timeout={_SECONDS_A_CONDITION}"
    return _run([peers / "bin/crosshair", "check", limit, *files], folder, r": error: ")


def with_postconditions(source: str) -> str:
    """Make CrossHair look at every public function.

    It is also told what ProveKit assumes: that leading asserts are preconditions, and that an
    explicit `raise` is intended.
    """
    module = ast.parse(source)
    raised = {
        ast.unparse(node.exc.func if isinstance(node.exc, ast.Call) else node.exc)
        for node in ast.walk(module)
        if isinstance(node, ast.Raise) and node.exc
    }
    contract = "\npost: True\n" + (f"raises: {', '.join(sorted(raised))}\n" if raised else "")
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef) and not re.match("_(?!_)", node.name):
            stated = ast.get_docstring(node)
            body = node.body[stated is not None :]
            leading = takewhile(lambda step: isinstance(step, ast.Assert), body)
            needs = "".join(f"\npre: {ast.unparse(cast(ast.Assert, it).test)}" for it in leading)
            node.body = [ast.Expr(ast.Constant(f"\n{stated or ''}{needs}{contract}")), *body]
    return ast.unparse(module)


def basedpyright(peers: Path, folder: Path) -> list[str]:
    """Its warnings are about style, so only errors count."""
    return _run([peers / "bin/basedpyright", "--level", "error", "."], folder, r" - error: ")


def tsc(peers: Path, folder: Path, *, flags: Sequence[str] = ()) -> list[str]:
    files = sorted(it for it in folder.rglob("*") if re.fullmatch(r"\.[cm]?[jt]sx?", it.suffix))
    modules = peers / "node_modules"
    options = "--noEmit --strict --allowJs --checkJs --skipLibCheck --target es2022 --types node"
    command = [modules / ".bin/tsc", *options.split(), "--typeRoots", modules / "@types", *flags]
    return _run([*command, *files], folder, r"\): error TS\d+")


def _run(command: Sequence[str | Path], folder: Path, report: str) -> list[str]:
    """A tool that fails without a report has not finished, and is never taken to be silent."""
    try:
        ended = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchmarkError(str(error)) from None
    reports = [line.strip() for line in ended.stdout.splitlines() if re.search(report, line)]
    if ended.returncode and not reports:
        raise BenchmarkError(f"{command[0]}: {(ended.stderr or ended.stdout).strip()[-300:]}")
    return reports


TOOLS = {
    "crosshair": Tool("python", partial(crosshair, assisted=False)),
    "crosshair-assisted": Tool("python", partial(crosshair, assisted=True)),
    "basedpyright": Tool("python", basedpyright),
    "tsc": Tool("typescript", tsc),
    "tsc-indexes": Tool("typescript", partial(tsc, flags=["--noUncheckedIndexedAccess"])),
}
