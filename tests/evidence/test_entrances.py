"""A text reaches a package's inner files through its public functions in other files."""

import pytest

from provekit_lsp.engine.settings.user import UserSettings
from provekit_lsp.features.analysis import Analysis
from tests.support.checking import check, check_folder, write_files

PYTHON = {
    "md/__init__.py": "from .main import parse\n",
    "md/main.py": """
        from .blocks import _State, _quote

        def parse(text: str):
            state = _State(text)
            for start, letter in enumerate(text):
                if letter == "\\n":
                    _quote(state, start + 1)
    """,
    "md/blocks.py": """
        class _State:
            def __init__(self, text):
                self.text = text

            def at(self, position):
                return self.text[position]

        def _quote(state, start):
            if start < len(state.text) and state.text[start] == ">":
                return state.at(start + 1)
    """,
}
TYPESCRIPT = {
    "src/index.ts": 'export { parse } from "./main";\n',
    "src/main.ts": """
        import { quote } from "./blocks";
        export function parse(text: string) {
          for (const line of text.split("\\n")) quote({ words: line.split(" "), next: 0 });
        }
    """,
    "src/blocks.ts": """
        export function quote(state: any) {
          if (state.words[state.next] !== ">") return "";
          return state.words[state.next + 1].trim();
        }
    """,
}


def found_in(checked, path):
    return [each for each in checked.findings if each.location.path == path]


def test_the_failure_is_shown_where_the_position_was_worked_out():
    checked = check(PYTHON, replay=True)
    (finding,) = found_in(checked, "md/blocks.py")
    assert finding in checked.function("_quote").checks
    assert finding.witness_text == "from md.main import parse; parse('\\n>')"
    assert finding.replay == "reproduced"


def test_an_index_file_is_the_entrance_of_a_typescript_package():
    (finding,) = found_in(check(TYPESCRIPT, replay=True), "src/blocks.ts")
    assert finding.witness_text.endswith('parse(">")')


@pytest.mark.parametrize("previous", [None, b"an earlier text"])
def test_the_finding_goes_with_its_fix(tmp_path, previous):
    write_files(tmp_path, {"provekit.toml": "", **PYTHON})
    file = tmp_path / "md/blocks.py"
    with Analysis(UserSettings(cache=False, trust=True, jobs=1)) as analysis:
        assert found_in(check_folder(analysis, tmp_path), "md/blocks.py")
        file.write_text(file.read_text().replace("if start <", "if start + 1 <"))
        assert not check_folder(analysis, tmp_path, previous=previous).findings
