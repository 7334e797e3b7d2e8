"""What this system can do for a run."""

import os
from functools import cache


def can_run() -> bool:
    return hasattr(os, "fork")


@cache
def confinement() -> str:
    """Why runs cannot be confined here, or nothing if they can."""
    if not can_run():
        return "this system cannot fork a process"
    # The module needs `resource`, which only systems that can fork have.
    from provekit_lsp.runs.guest import confine

    return confine.unavailable()
