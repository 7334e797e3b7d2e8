"""What the search and the policy need to know about how a language is used."""

from collections.abc import Mapping
from dataclasses import dataclass

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.types import Type
from provekit_lsp.ir.values import Value


@dataclass(frozen=True, slots=True)
class Conventions:
    plausible: tuple[Type, ...]
    """The types to try for a parameter that has none, likeliest first."""
    library_values: Mapping[str, tuple[Value, ...]]
    """Inputs for `Opaque` types, by name."""
    plain_objects: bool
    """Whether callers write an object's fields out, rather than construct it."""
    counts_are_floats: bool
    """Whether one type serves for both counts and measures."""
    exceptions: Mapping[Rule, tuple[str, ...]]
    """The class that a broken rule raises, and its bases."""
    refusals: Mapping[str, tuple[Rule, ...]]
    """Patterns for the names of functions whose protocol is to fail in these ways, like `pop`."""
    sizes: tuple[str, ...]
    """The endings of the attributes that give a collection's size."""
    type_tests: tuple[str, ...]
    item_readers: tuple[str, ...]
    """Methods that give one item of a collection."""
    lookups: tuple[str, ...]
    """Methods that fail, or give nothing, for a key or an index that is not there."""
    key_tests: tuple[str, ...]
    map_classes: tuple[str, ...]
    clamps: tuple[str, ...]
    """Functions that bring a number into a range or make it whole."""
    for_measures: tuple[str, ...] = ()
    """Names whose use shows that a number need not be a count."""
