import pytest

from provekit_lsp.llm.secrets import redact, without_keys
from provekit_lsp.llm.settings import ModelSettingsError, Role, read_model_settings
from provekit_lsp.llm.text import shorten


def test_no_name_means_no_model():
    assert read_model_settings({}, {"PROVEKIT_JUDGE_MODEL": "a/judge"}) is None
    assert read_model_settings({"name": "a/b"}, {"PROVEKIT_MODEL": ""}) is None


def test_each_role_falls_back_to_its_neighbour_and_then_to_the_name():
    table = {"name": "a/file", "roles": {"derive": "a/derive"}, "timeout": 5}
    environ = {"PROVEKIT_MODEL": "a/main", "PROVEKIT_JUDGE_MODEL": "a/judge"}
    settings = read_model_settings(table, environ)
    assert settings.model_for(Role.REPAIR) == "a/derive"
    assert settings.model_for(Role.AUDIT) == "a/judge"
    assert settings.model_for(Role.HARNESS) == "a/main"
    assert settings.limits.timeout == 5


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"nmae": "a/b"}, "model.nmae is not a setting"),
        ({"name": 3}, "model.name must be a string"),
        ({"roles": {"poet": "a/b"}}, "model.roles.poet is not a role"),
        ({"roles": "a/b"}, "model.roles must be a table"),
        ({"timeout": 0}, "model.timeout must be a number above 0"),
        ({"timeout": float("nan")}, "model.timeout must be a number above 0"),
        ({"retries": 1.5}, "model.retries must be a whole number of 0 or more"),
        ({"concurrency": True}, "model.concurrency must be a whole number above 0"),
        ({"name": "a/b", "api-base": "localhost"}, "must start with http"),
    ],
)
def test_a_bad_setting_is_named(table, message):
    with pytest.raises(ModelSettingsError, match=message):
        read_model_settings(table, {})


def test_a_child_gets_no_keys():
    keys = ["OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY", "HF_TOKEN", "PROVEKIT_API_KEY"]
    others = ["PATH", "KEYBOARD", "GIT_CONFIG_KEY_0"]
    assert list(without_keys(dict.fromkeys(keys + others, "x"))) == others


def test_credentials_in_an_address_are_redacted():
    assert redact("at http://me:pw@127.0.0.1/v1") == "at http://[redacted]@127.0.0.1/v1"


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("fits exactly", "fits exactly"),
        ("one two, three four", "one two…"),
        ("unbreakable-word-here", "unbreakable…"),
        ("a\nb\x1b[0m\u202e", "a b [0m"),
    ],
)
def test_notes_are_shortened_at_a_word(text, short):
    assert shorten(text, 12) == short
