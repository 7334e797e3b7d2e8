"""The editor's settings, and those of the user that come with `initialize`."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from provekit_lsp.errors import SettingsError
from provekit_lsp.server.names import SOURCE


class Lenses(StrEnum):
    ALL = "all"
    NOTABLE = "notable"
    """What is violated, changed, or proven."""
    FINDINGS = "findings"
    OFF = "off"


@dataclass(frozen=True, slots=True)
class EditorSettings:
    """A workspace may set these, so they must never grant anything."""

    lens: Lenses = Lenses.NOTABLE
    check_while_typing: bool = False
    compare_with_head: bool = True


def read_editor_settings(section: object, base: EditorSettings) -> EditorSettings:
    """Read the `provekit` section. What it leaves out is as in `base`."""
    table = _table(section)
    lens = table.get("lens", base.lens)
    flags = {"checkWhileTyping": base.check_while_typing, "compareWithHead": base.compare_with_head}
    if lens not in list(Lenses):
        raise SettingsError(f"{SOURCE}.lens must be one of {', '.join(Lenses)}, not {lens!r}.")
    for name in flags:
        if not isinstance(value := table.get(name, flags[name]), bool):
            raise SettingsError(f"{SOURCE}.{name} must be true or false, not {value!r}.")
        flags[name] = value
    return EditorSettings(Lenses(str(lens)), *flags.values())


def user_overrides(options: object) -> dict[str, object]:
    """The initialization options under the names of the user's config file."""
    given = _table(options)
    names = {"name": "model", "api-base": "apiBase"}
    model = {key: given[name] for key, name in names.items() if given.get(name)}
    if judge := given.get("judgeModel"):
        model["roles"] = {"judge": judge}
    return {
        "trust": given.get("trust"),
        "interpreter": given.get("interpreter"),
        "environment": given.get("environment"),
        "replay": given.get("replay"),
        "jobs": given.get("jobs"),
        "model": model or None,
    }


def _table(value: object) -> Mapping[str, object]:
    """Clients send null for a setting that is not set, and Lua an empty list for no settings."""
    if not isinstance(value, Mapping):
        return {}
    return {key: each for key, each in value.items() if each is not None}
