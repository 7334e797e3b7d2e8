"""What a generated test says. `tests/node` runs such tests under the real runners."""

import pytest

from tests.support.checking import check_folder, shared_analysis, write_files
from tests.support.generated_tests import add_tests

SHARE = "export function share(n: number): number {\n  return 1 / n;\n}\n"
VITEST = {"package.json": '{"type": "module", "devDependencies": {"vitest": "1"}}'}
CASES = {
    "the mended result": (
        {"a.py": "def last(xs: list[int]):\n    return xs[len(xs)] if xs else 7\n"},
        "    result = last([0])\n    assert result == 0\n",
    ),
    "a mocked call": (
        {
            "a.py": "import requests\n\n\ndef top(url: str):\n    response = requests.get(url)\n"
            '    return response.json().get("items", [])[0]\n'
        },
        'mock_get.return_value.json.return_value = {"items": []}',
    ),
    "chai": (
        {"a.ts": SHARE, "b.test.ts": "import { expect } from 'chai'\nit('b', () => expect(1))\n"}
        | {"package.json": '{"devDependencies": {"mocha": "1"}}'},
        "import { expect } from 'chai'\nimport { share } from './a'\n\nit('share: ",
    ),
    "nodenext": (
        {"a.ts": SHARE, "tsconfig.json": '{"compilerOptions": {"module": "NodeNext"}}', **VITEST},
        'import { expect, test } from "vitest";\nimport { share } from "./a.js";\n',
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_test_is_offered_until_it_exists(name, tmp_path):
    files, expected = CASES[name]
    folder = write_files(tmp_path, {"provekit.toml": "", **files})
    (path,) = add_tests(folder)
    assert expected in (folder / path).read_text()
    assert add_tests(folder) == []


def test_no_test_is_offered_that_would_reach_the_real_outside(tmp_path):
    source = (
        "import os\n\n\ndef first(folder: str):\n"
        "    return os.path.getsize(folder), os.listdir(folder)[0]\n"
    )
    folder = write_files(tmp_path, {"provekit.toml": "", "a.py": source})
    assert add_tests(folder) == []
    write_files(folder, {"a.py": source.replace("os.path.getsize(folder), ", "")})
    assert add_tests(folder) == ["test_a.py"]


def test_no_test_is_offered_that_would_write_a_real_file(tmp_path):
    source = 'def f(n: int):\n    open("log", "w").write("a")\n    return 1 / n\n'
    folder = write_files(tmp_path, {"provekit.toml": "", "a.py": source})
    assert add_tests(folder) == []
    write_files(folder, {"a.py": "def f(n: int):\n    return 1 / n\n"})
    assert add_tests(folder) == ["test_a.py"]


def test_a_mock_that_was_tried_does_not_hide_the_finding_afterwards(tmp_path):
    source = "import fs from 'node:fs';\n"
    source += "export const first = (at: string) => fs.readdirSync(at)[0].trim();"
    write_files(tmp_path, {"provekit.toml": "", "a.ts": source})
    assert len(add_tests(tmp_path)) == 1
    write_files(tmp_path, {"a.ts": source.replace("trim", "trimEnd")})
    (found,) = check_folder(shared_analysis(True), tmp_path).findings
    assert found.message.startswith("When fs.readdirSync(at) returns []")
