import os
import sys
from pathlib import Path

import pytest

from provekit_lsp.engine.settings.project import Settings, load_settings
from provekit_lsp.engine.settings.user import USER_KEYS, load_user_settings
from provekit_lsp.errors import SettingsError
from provekit_lsp.results.reports import Severity
from tests.support.checking import write_files

TEXT = 'exclude = ["old/"]\neffort = 2\nrules.missing-key = "off"\n'
READ = Settings(exclude=("old/",), effort=2, severities=(("missing-key", Severity.NONE),))


@pytest.mark.parametrize(
    "files",
    [
        {"provekit.toml": TEXT},
        {"provekit.toml": TEXT.replace("\n", "\r\n").encode("utf-8-sig")},
        {"provekit.toml": TEXT.encode("utf-16")},
        {"provekit.toml": "[tool.provekit]\n" + TEXT},
        {"pyproject.toml": "[project]\nname = 'x'\n[tool.provekit]\n" + TEXT},
        {"provekit.toml": TEXT, "pyproject.toml": "[tool.provekit]\neffort = 9\n"},
    ],
)
def test_settings_are_read_from_either_file(tmp_path, files):
    assert load_settings(write_files(tmp_path, files)) == READ


def test_a_broken_pyproject_without_our_table_is_not_our_business(tmp_path):
    assert load_settings(write_files(tmp_path, {"pyproject.toml": "[[["})) == Settings()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("exlude = []", "`exlude` is not a setting. Did you mean `exclude`?"),
        ("rules.division_by_zero = 'off'", "Did you mean `division-by-zero`?"),
        ("rules.assertion = 'warn'", "cannot be 'warn'. Did you mean `warning`?"),
        ("exclude = 'old'", "`exclude` must be a list of strings"),
        ("effort = nan", "`effort` must be from 0.01 to 100"),
        ("timeout = true", "`timeout` must be a number"),
        ("rules = 3", "`rules` must be a table"),
        ("version = 2\nnew = 1", "this ProveKit reads up to 1"),
        ("\neffort = = 1", "line 2"),
    ],
)
def test_a_bad_setting_is_named_with_its_file(tmp_path, text, message):
    with pytest.raises(SettingsError) as error:
        load_settings(write_files(tmp_path, {"provekit.toml": text.encode()}))
    assert message in str(error.value)
    assert "provekit.toml" in str(error.value)


@pytest.mark.parametrize("key", USER_KEYS)
def test_a_project_cannot_set_what_is_the_users(tmp_path, key):
    with pytest.raises(SettingsError, match="can only be set by the user"):
        load_settings(write_files(tmp_path, {"provekit.toml": f"{key} = true"}))


def test_flags_beat_the_environment_which_beats_the_config_file(monkeypatch):
    config = Path(os.environ["PROVEKIT_CONFIG"])
    config.write_text("jobs = 3\ninterpreter = 'python3.9'\ntrust = true\nreplay = false\n")
    monkeypatch.setenv("PROVEKIT_INTERPRETER", "python-of-the-variable")
    monkeypatch.setenv("PROVEKIT_TRUST", "0")
    user = load_user_settings({"trust": True, "replay": None})
    assert (user.jobs, user.interpreter, user.trust, user.replay) == (
        3,
        "python-of-the-variable",
        True,
        False,
    )


def test_trust_covers_a_listed_folder_and_what_is_under_it(tmp_path):
    user = load_user_settings({"trusted": [str(tmp_path / "work")]})
    assert user.trusts(tmp_path / "work" / "app")
    assert not user.trusts(tmp_path / "workshop")


def test_a_bare_interpreter_is_found_on_the_path(monkeypatch):
    program = Path(sys.executable)
    monkeypatch.setenv("PATH", str(program.parent))
    assert load_user_settings({"interpreter": program.name}).interpreter == sys.executable
