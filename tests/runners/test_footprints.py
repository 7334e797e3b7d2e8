"""An edit redoes the runs that it can affect, and no others."""

import pytest

from provekit_lsp.engine.footprints import Footprints
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.language import language_of
from tests.support.running import Running

SOURCES = {
    "main.py": """
        TABLE = {"a": 1}
        def unused(x=2):
            return x + 3
        def helper():
            return 4
        def made():
            return 5
        MADE = list(map(lambda f: f(), [made]))
        def prepare():
            return 6
        prepare()
        def entry():
            return helper() + TABLE["a"] + MADE[0]
    """,
    "main.js": """
        const TABLE = { a: 1 };
        function unused(x = 2) { return x + 3; }
        const helper = () => 4;
        function made() { return 5; }
        const MADE = [0].map(made);
        function prepare() { return 6; }
        prepare();
        function entry() { return helper() + TABLE.a + MADE[0]; }
    """,
}


def footprints(path, text):
    code = Running({path: text})
    language = language_of(path)
    return code, Footprints(language, code.sources, language.front_end().open(code.sources))


@pytest.mark.parametrize("path", SOURCES)
def test_only_edits_that_a_run_can_see_change_its_footprint(path):
    code, before = footprints(path, SOURCES[path])
    assert code.result("entry") == "10"
    entered = before.entered(code.runner, Ref(path, "entry"))

    def digests(of):
        return [of.surroundings(path), *map(of.function, entered)]

    def is_seen(old, new):
        return digests(footprints(path, SOURCES[path].replace(old, new))[1]) != digests(before)

    assert [digit for digit in "123456" if not is_seen(digit, "9")] == ["2", "3", "6"]
    assert is_seen("return 6", 'TABLE["a"] = 6')
    assert is_seen("2", "made()")
    remark = "# A remark." if path.endswith(".py") else "// A remark."
    last = "def entry" if path.endswith(".py") else "function entry"
    assert not is_seen(last, f"{remark}\n\n\n        {last}")


def test_a_main_block_and_an_unused_standard_import_are_not_seen():
    def surroundings(imported, result="1"):
        text = f"import {imported}\n\ndef f():\n    return {result}\n\nKEPT = os\n"
        text += 'if __name__ == "__main__":\n    f()\n\n    f()\n'
        return footprints("main.py", text)[1].surroundings("main.py")

    assert surroundings("zlib") == surroundings("lzma", result="2")
    assert surroundings("zlib") != surroundings("os")
    assert surroundings("zlib") != surroundings("signals")


@pytest.mark.parametrize(
    ("path", "before", "inert", "seen"),
    [
        ("main.py", "from os import sep", "from os import getcwd, sep", "from app import sep"),
        ("main.ts", "import { sep } from 'a';", "import {\n b,\n sep } from 'a';", "let sep;"),
        ("main.ts", "", "import { EOL } from 'node:os';", "import { sep } from 'b';"),
    ],
)
def test_an_unused_name_in_an_import_is_not_seen(path, before, inert, seen):
    body = "def f():\n    return sep\n" if path == "main.py" else "function f() { return sep; }"

    def surroundings(head):
        return footprints(path, f"{head}\n{body}")[1].surroundings(path)

    assert surroundings(inert) == surroundings(before) != surroundings(seen)


def test_a_call_in_documentation_does_not_tie_a_class_to_every_run():
    def surroundings(result, last=""):
        text = 'class Client:\n    """Use it so:\n\n    Client()\n    """\n'
        text += (
            f"    def get(self):\n        return {result}\n\ndef f(c):\n    return c.get\n{last}"
        )
        return footprints("main.py", text)[1].surroundings("main.py")

    assert surroundings(1) == surroundings(2)
    assert surroundings("f(1)") == surroundings("f(2)")
    assert surroundings("f(1)", "MADE = Client()") != surroundings("f(2)", "MADE = Client()")


def test_a_file_that_is_imported_by_way_of_others_counts():
    code = Running(
        {
            "main.py": "import a\ndef entry(): return a.f()",
            "a.py": "import b\ndef f(): return b.g()",
            "b.py": "import c\ndef g(): return c.h()",
            "c.py": "def h(): return 1",
        }
    )
    assert code.result("entry") == "1"
    assert {"a.py", "b.py", "c.py"} <= code.runner.files()


def test_an_edit_to_a_class_that_the_module_calls_counts_only_if_it_names_the_modules_own():
    def surroundings(line):
        text = f"SEEN = []\nclass A:\n    def f(self):\n        {line}\nONE = A()\nONE.f\n"
        return footprints("main.py", text)[1].surroundings("main.py")

    assert surroundings("self.x = 1") == surroundings("self.y = 2")
    assert surroundings("self.x = 1") != surroundings("SEEN.append(1)")
