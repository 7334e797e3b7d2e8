"""What basedpyright or tsc reports in one file of a project, as checks."""

import json
import re
import subprocess
from pathlib import Path

from benchmarks.accuracy.command import BenchmarkError, Check

_TSC_OPTIONS = {
    **dict.fromkeys(("strict", "allowJs", "checkJs", "noEmit", "skipLibCheck"), True),
    "noImplicitAny": False,
    "jsx": "preserve",
    "module": "preserve",
    "paths": {"*": ["./*", "./src/*"], "@/*": ["./src/*", "./*"]},
}


def run_type_checker(peers: Path, folder: Path, target: str, seconds: float) -> list[Check]:
    """Only errors count. Code without types is checked too."""
    if target.endswith(".py"):
        command = [str(peers / "bin/basedpyright"), "--level", "error", "--outputjson", target]
        found = json.loads(_output(command, folder, seconds))["generalDiagnostics"]
        placed = (each for each in found if "range" in each and each["severity"] == "error")
        errors = [(it["range"]["start"]["line"] + 1, it.get("rule", "")) for it in placed]
    else:
        config = {"compilerOptions": _TSC_OPTIONS, "files": [target]}
        (folder / "one.json").write_text(json.dumps(config))
        command = [str(peers / "node_modules/.bin/tsc"), "--project", "one.json"]
        error = re.compile(rf"^{re.escape(target)}\((\d+),\d+\): error (TS\d+)", re.MULTILINE)
        errors = [(int(at), rule) for at, rule in error.findall(_output(command, folder, seconds))]
    return [Check(target, range(at, at + 1), (), rule, is_alarm=True) for at, rule in errors]


def _output(command: list[str], folder: Path, seconds: float) -> str:
    try:
        ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=seconds)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchmarkError(str(error)) from None
    if ended.returncode and not ended.stdout:
        raise BenchmarkError(f"{command[0]}: {ended.stderr.strip()[-300:]}")
    return ended.stdout
