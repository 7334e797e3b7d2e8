"""Stable hashes of frozen values."""

from hashlib import blake2b


def digest(*values: object) -> str:
    """Hash values whose `repr` is complete and ordered: no sets, and no default object reprs."""
    return blake2b(repr(values).encode("utf-8", "backslashreplace"), digest_size=16).hexdigest()
