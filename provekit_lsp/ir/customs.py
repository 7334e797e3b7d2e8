"""What the search and the policy need to know about how a language is used."""

from collections.abc import Mapping
from dataclasses import dataclass

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.types import Type
from provekit_lsp.ir.values import Value


@dataclass(frozen=True, slots=True)
class Customs:
    plausible: tuple[Type, ...]
    """The types to try for a parameter that has none, likeliest first."""
    library_values: Mapping[str, tuple[Value, ...]]
    """Inputs for `Opaque` types, by name."""
    stand_in: Value
    """Passed for a type of which no value can be made."""
    plain_objects: bool
    """Whether callers write an object's fields out, rather than construct it."""
    counts_are_floats: bool
    """Whether one type serves for both counts and measures."""
    exceptions: Mapping[Rule, tuple[str, ...]]
    """The class that a broken rule raises, and its bases."""
    refusals: Mapping[str, tuple[Rule, ...]]
    """Patterns for the names of functions whose protocol is to fail in these ways, like `pop`."""
