"""Generated tests, under the real runners: they fail on the bugs, and pass once those are fixed."""

import json
import re
import subprocess
import sys

import pytest

from tests.node.conftest import PACKAGES
from tests.support.generated_tests import add_tests, repair_all

pytestmark = pytest.mark.node

TYPESCRIPT = """
    import fs from "node:fs";

    export function last(names: string[]): string {
      if (names.length === 0) return "";
      return names[names.length].trim();
    }

    export function share(total: number, people: number): number {
      return total / people;
    }

    export function newest(folder: string) {
      return fs.readdirSync(folder)[0].trim();
    }

    export function origins() {
      return process.env.SHOP_ORIGINS!.split(",");
    }
"""
CLAIM = """
    /** @ensures result > rows.length */
    export function size(rows: { kind: "a" | "b" }[]): number {
      return rows.length + %d;
    }
"""
PYTHON = """
    import os


    def last(names: list[str]) -> str:
        return names[len(names)] if names else ""


    def share(total: int, people: int):
        return total / people


    def heading(path: str) -> str:
        with open(path) as file:
            return file.read().splitlines()[0]


    def origins():
        return os.getenv("SHOP_ORIGINS").split(",")
"""
MOCHA = 'import { strict as assert } from "node:assert";\n\nit("old", () => assert.ok(true));\n'
RUNNERS = {
    "jest": ({"devDependencies": {"jest": "*", "@types/jest": "*"}}, "jest --preset ts-jest"),
    "jest without types": ({"devDependencies": {"jest": "*"}}, "jest --preset ts-jest"),
    "vitest": ({"type": "module", "devDependencies": {"vitest": "*"}}, "vitest run"),
    "mocha": ({"type": "module", "devDependencies": {"mocha": "*"}}, "mocha out/shop.test.js"),
}
OPTIONS = {"strict": True, "noUnusedLocals": True, "module": "nodenext", "target": "es2022"}
OPTIONS |= {"esModuleInterop": True, "skipLibCheck": True, "outDir": "out"}


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    return done.returncode, re.sub(r"\x1b\[[\d;]*m", "", done.stdout + done.stderr)


@pytest.mark.parametrize("name", RUNNERS)
def test_witnesses_join_one_file_that_passes_the_type_check(project, name):
    package, command = RUNNERS[name]
    types = ["node", *{"jest": ["jest"], "mocha": ["mocha"]}.get(name, [])]
    files = {
        "shop.ts": TYPESCRIPT + CLAIM % 0,
        "package.json": json.dumps(package),
        "tsconfig.json": json.dumps({"compilerOptions": OPTIONS | {"types": types}}),
    }
    folder = project(files | ({"shop.test.ts": MOCHA} if name == "mocha" else {})).path
    assert add_tests(folder) == ["shop.test.ts"] * 5
    assert add_tests(folder) == []

    def outcome():
        tool, *arguments = command.split()
        checks = [] if name == "mocha" else ["--noEmit"]
        assert run(folder, PACKAGES / ".bin/tsc", *checks) == (0, "")
        return run(folder, PACKAGES / ".bin" / tool, *arguments)

    assert re.search(r"\b5 fail(ed|ing)", outcome()[1])
    source = folder / "shop.ts"
    source.write_text(source.read_text().replace("rows.length + 0", "rows.length + 1"))
    repair_all(folder, "shop.ts")
    status, output = outcome()
    assert status == 0, output


def test_witnesses_join_one_file_for_pytest(project):
    folder = project({"shop.py": PYTHON}).path
    assert add_tests(folder) == ["test_shop.py"] * 4
    assert add_tests(folder) == []
    command = [sys.executable, "-B", "-m", "pytest", "-q", "test_shop.py"]
    assert "4 failed" in run(folder, *command)[1]
    repair_all(folder, "shop.py")
    assert "4 passed" in run(folder, *command)[1]
