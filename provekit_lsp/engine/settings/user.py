"""What only the user may set: in their config file, the environment, flags or the editor."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from platformdirs import user_cache_path, user_config_path

from provekit_lsp.engine.settings.reading import Table, parse_toml, read_text
from provekit_lsp.environment.conditions import SANDBOXES, RunConditions
from provekit_lsp.environment.node_packages import find_node_modules
from provekit_lsp.environment.programs import find_program
from provekit_lsp.environment.python_packages import find_packages
from provekit_lsp.errors import SettingsError

USER_KEYS = (
    "cache",
    "cache-dir",
    "cache-size",
    "replay",
    "trust",
    "trusted",
    "interpreter",
    "environment",
    "sandbox",
    "jobs",
    "model",
)
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass(frozen=True)
class UserSettings:
    """`cache_size` is in megabytes, and `jobs` is 0 to suit the machine.

    `environment` is a Python environment or its interpreter, of which only the packages are used.
    `model` is the table as it was written, which the `llm` package reads.
    """

    cache: bool = True
    cache_dir: Path = field(default_factory=lambda: user_cache_path("provekit", appauthor=False))
    cache_size: float = 512
    replay: bool = True
    trust: bool = False
    trusted: tuple[Path, ...] = ()
    interpreter: str = ""
    environment: str = ""
    sandbox: str = ""
    jobs: int = 0
    model: Mapping[str, object] = field(default_factory=dict)

    def run_conditions(self, root: Path) -> RunConditions:
        return RunConditions(
            self.interpreter if self.trusts(root) else "",
            find_packages(root, self.interpreter or self.environment),
            find_node_modules(root),
            self.sandbox,
        )

    def trusts(self, root: Path) -> bool:
        real = os.path.realpath
        return self.trust or any(Path(real(root)).is_relative_to(real(it)) for it in self.trusted)


def load_user_settings(overrides: Mapping[str, object] | None = None) -> UserSettings:
    """The config file, then the environment, then `overrides`, in which None means not set."""
    file = user_config_file()
    text = read_text(file)
    stored = Table(parse_toml(file, text) if text else {}, str(file))
    stored.check_version()
    given = {key: value for key, value in (overrides or {}).items() if value is not None}
    settings = _apply(UserSettings(), stored, file.parent)
    settings = _apply(settings, Table(_from_environment(), "the environment"), Path())
    return _apply(settings, Table(given, "your settings"), Path())


def user_config_file() -> Path:
    named = os.environ.get("PROVEKIT_CONFIG")
    return Path(named) if named else user_config_path("provekit", appauthor=False) / "config.toml"


def _from_environment() -> dict[str, object]:
    values: dict[str, object] = {
        "cache-dir": os.environ.get("PROVEKIT_CACHE_DIR", ""),
        "interpreter": os.environ.get("PROVEKIT_INTERPRETER", ""),
        "sandbox": os.environ.get("PROVEKIT_SANDBOX", ""),
    }
    if trust := os.environ.get("PROVEKIT_TRUST"):
        if trust.lower() not in _FLAGS:
            raise SettingsError(f"PROVEKIT_TRUST must be 1 or 0, not {trust!r}.")
        values["trust"] = _FLAGS[trust.lower()]
    return values


def _apply(old: UserSettings, table: Table, base: Path) -> UserSettings:
    def place(text: str) -> Path:
        return Path(os.path.abspath(base / os.path.expanduser(text)))

    table.allow_only(("version", *USER_KEYS))
    cache_dir, interpreter = table.text("cache-dir"), table.text("interpreter")
    if os.path.dirname(interpreter):
        interpreter = str(place(interpreter))
    elif interpreter:
        interpreter = find_program(interpreter) or interpreter
    if (sandbox := table.text("sandbox")) and sandbox not in SANDBOXES:
        raise SettingsError(f"The sandbox must be {' or '.join(SANDBOXES)}, not {sandbox!r}.")
    return replace(
        old,
        environment=str(place(named)) if (named := table.text("environment")) else old.environment,
        sandbox=sandbox or old.sandbox,
        cache=table.flag("cache", old.cache),
        cache_dir=place(cache_dir) if cache_dir else old.cache_dir,
        cache_size=table.number("cache-size", old.cache_size, 1, 10**6),
        replay=table.flag("replay", old.replay),
        trust=table.flag("trust", old.trust),
        trusted=old.trusted + tuple(map(place, table.texts("trusted"))),
        interpreter=interpreter or old.interpreter,
        jobs=int(table.number("jobs", old.jobs, 0, 256)),
        model={**old.model, **table.table("model").values},
    )
