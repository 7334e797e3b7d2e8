"""How languages differ, where the executor knows both ways."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Traits:
    receiver: str
    equal: str
    unequal: str
    attribute_error: str
    """What a member of an absent value raises."""
    longest: int
    """Proofs assume that every collection is shorter."""
    has_undefined: bool
    """Whether there is a second absent value, which stands in for whatever is missing."""
    strict_arity: bool
    """Whether calls and unpacking fail on a wrong count."""
    one_number_type: bool
    """Whether whole numbers are floats too."""
    immutable_tuples: bool
    utf16: bool
    value_before_target: bool
    """The order in which an assignment is evaluated."""
    early_defaults: bool
    """Whether a default is made once, when its function is defined."""
    unbound_variables: bool
    """Whether a variable that only a branch sets has no value on other paths."""
    binds_methods: bool
    """Whether a method keeps its receiver when read. If not, any function gets one when called."""
    multiple_inheritance: bool
    throws_anything: bool
    iterates_entries: bool
    """Whether a loop over a map gets its entries, rather than its keys."""

    maps_grow_in_loops: bool
    """Whether a map or set may change its size while a loop runs over it."""

    def string_literal(self, text: str) -> str:
        """A string as the units that the language counts and indexes."""
        if not self.utf16 or text.isascii():
            return text
        units = text.encode("utf-16-be", "surrogatepass")
        return "".join(chr(int.from_bytes(units[at : at + 2])) for at in range(0, len(units), 2))
