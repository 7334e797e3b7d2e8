"""Which models to ask, and within what limits. Only the user sets these, never a project."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any


class Role(StrEnum):
    """A job for the model. Its text is `prompts/<role>.md`."""

    DERIVE = "derive"
    REPAIR = "repair"
    JUDGE = "judge"
    INTENT = "intent"
    REFINE = "refine"
    HARNESS = "harness"
    AUDIT = "audit"
    PRINCIPLE = "principle"
    GENERATOR = "generator"
    MEND = "mend"


_STANDS_IN = {Role.REPAIR: Role.DERIVE, Role.AUDIT: Role.JUDGE, Role.INTENT: Role.JUDGE}


class ModelSettingsError(ValueError):
    """A setting that cannot be used. The text names it."""


@dataclass(frozen=True, slots=True)
class Limits:
    """Times are in seconds. `max_calls`, `max_tokens` and `max_cost` hold for any one hour."""

    timeout: float = 60.0
    retries: int = 2
    backoff: float = 1.0
    concurrency: int = 4
    reply_tokens: int = 16_000
    refinements: int = 2
    harnesses: int = 2
    max_calls: int = 200
    max_tokens: int = 500_000
    max_cost: float = 2.0


_MAY_BE_ZERO = frozenset({"retries", "backoff", "refinements", "harnesses"})


@dataclass(frozen=True, slots=True)
class ModelSettings:
    """`name` is a litellm model name. It serves every role that `roles` leaves out."""

    name: str
    api_base: str | None = field(default=None, repr=False)
    roles: tuple[tuple[Role, str], ...] = ()
    limits: Limits = Limits()

    def model_for(self, role: Role) -> str:
        chosen = dict(self.roles)
        return chosen.get(role) or chosen.get(_STANDS_IN.get(role, role)) or self.name


def read_model_settings(
    table: Mapping[str, object], environ: Mapping[str, str]
) -> ModelSettings | None:
    """Combine the user's `[model]` table with the environment, which wins. None means no model."""
    known = ["name", "api-base", "roles", *(_key(limit.name) for limit in fields(Limits))]
    for key in table:
        if key not in known:
            raise ModelSettingsError(f"model.{key} is not a setting; there are {', '.join(known)}")
    roles, limits = _roles(table.get("roles", {})), _limits(table)
    if judge := environ.get("PROVEKIT_JUDGE_MODEL", "").strip():
        roles[Role.JUDGE] = judge
    name = environ.get("PROVEKIT_MODEL", _text("name", table.get("name", ""))).strip()
    if not name:
        return None
    base = environ.get("PROVEKIT_API_BASE") or _text("api-base", table.get("api-base", ""))
    if base and not base.startswith(("http://", "https://")):
        raise ModelSettingsError("the model's API base must start with http:// or https://")
    return ModelSettings(name, base or None, tuple(sorted(roles.items())), limits)


def _roles(table: object) -> dict[Role, str]:
    if not isinstance(table, Mapping):
        raise ModelSettingsError("model.roles must be a table from roles to model names")
    for role in table:
        if role not in list(Role):
            raise ModelSettingsError(
                f"model.roles.{role} is not a role; there are {', '.join(Role)}"
            )
    return {Role(role): _text(f"roles.{role}", name) for role, name in table.items()}


def _limits(table: Mapping[str, object]) -> Limits:
    given: dict[str, Any] = {}
    for limit in fields(Limits):
        value = table.get(key := _key(limit.name), limit.default)
        whole, zero = limit.type is int, limit.name in _MAY_BE_ZERO
        if not _is_amount(value, whole=whole) or (value == 0 and not zero):
            kind = "a whole number" if whole else "a number"
            least = "of 0 or more" if zero else "above 0"
            raise ModelSettingsError(f"model.{key} must be {kind} {least}, not {value!r}")
        given[limit.name] = value
    return Limits(**given)


def _key(field_name: str) -> str:
    return field_name.replace("_", "-")


def _is_amount(value: object, *, whole: bool) -> bool:
    if isinstance(value, float):
        return not whole and 0 <= value < math.inf
    return isinstance(value, int) and not isinstance(value, bool) and value >= 0


def _text(key: str, value: object) -> str:
    if not isinstance(value, str):
        raise ModelSettingsError(f"model.{key} must be a string")
    return value
