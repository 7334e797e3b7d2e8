"""Keeps providers' keys out of messages, prompts, the cache and child processes."""

import os
import re
from collections.abc import Mapping

_SECRET_NAME = re.compile(
    r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(_|$)|^PROVEKIT_API_BASE$"
)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/@\s\"]+@")

# A shorter value, such as "none" or "1", is a placeholder and occurs in ordinary text.
_SHORTEST_KEY = 12


def without_keys(environ: Mapping[str, str]) -> dict[str, str]:
    """An environment that a child process may have."""
    return {name: value for name, value in environ.items() if not _is_secret(name)}


def redact(text: str) -> str:
    """Blank out every key of this process's environment, and credentials in addresses."""
    keys = [v for n, v in os.environ.items() if _is_secret(n) and len(v) >= _SHORTEST_KEY]
    for key in sorted(keys, key=len, reverse=True):
        text = text.replace(key, "[redacted]")
    return _URL_CREDENTIALS.sub("[redacted]@", text)


def _is_secret(name: str) -> bool:
    # Git reads GIT_CONFIG_KEY_0 and the like, which name settings.
    return bool(_SECRET_NAME.search(name.upper())) and not name.startswith("GIT_CONFIG_")
