"""The limits past which a function is refused by name. Each is above what people write."""

MAX_NESTING = 150
"""Levels of statements and expressions. A chain of `+` nests once a link, and one of `elif` not."""

MAX_FUNCTION_BYTES = 250_000

MAX_CONSTANT_NODES = 2_000
"""A larger table is read as a variable of its type."""

MAX_CLAIM_LENGTH = 2_000


class Refused(Exception):
    """A unit cannot be lowered. The message becomes `Unit.broken`."""


class Nesting:
    """Enter it once for each level of the tree that is being lowered."""

    def __init__(self) -> None:
        self._depth = 0

    def __enter__(self) -> None:
        if self._depth >= MAX_NESTING:
            raise too_deep()
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1


def too_deep() -> Refused:
    return Refused(f"it nests more than {MAX_NESTING} levels deep")


def check_size(length: int) -> None:
    if length > MAX_FUNCTION_BYTES:
        raise Refused(f"it is longer than {MAX_FUNCTION_BYTES:,} bytes")
