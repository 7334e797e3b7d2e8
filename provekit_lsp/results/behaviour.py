"""What an edit did to a function's behaviour. This informs, and never alarms."""

from dataclasses import dataclass
from enum import StrEnum

from provekit_lsp.ir.values import Witness


class Outcome(StrEnum):
    CHANGED = "changed"
    SAME = "same"
    """Proven for every input."""
    TESTED = "tested"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Behaviour:
    """`before` and `after` say what `witness` gave. It stands while `key` does.

    `literals` has those of the two results that a test could state, by "old" and "new".
    """

    function: str
    outcome: Outcome
    key: str = ""
    runs: int = 0
    witness: str = ""
    before: str = ""
    after: str = ""
    call: Witness | None = None
    literals: tuple[tuple[str, str], ...] = ()
    opinion: str = ""

    def words(self, ref: str = "HEAD") -> str:
        match self.outcome:
            case Outcome.CHANGED:
                change = f"changed since {ref}: {self.witness} was {self.before}, now {self.after}"
                return f"{change} ({self.opinion})" if self.opinion else change
            case Outcome.SAME:
                return f"same as {ref} (proven)"
            case Outcome.TESTED:
                return f"same as {ref} on {self.runs:,} run{'s' * (self.runs != 1)}"
        return ""
