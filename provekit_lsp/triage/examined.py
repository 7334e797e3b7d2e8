"""Everything that is known about one unit when the policy is applied."""

from dataclasses import dataclass, field

from provekit_lsp.ir.advice import Advice
from provekit_lsp.ir.doubts import Doubt
from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.proofs import Proof
from provekit_lsp.runs.evidence.facts import Evidence, Failure


@dataclass(frozen=True)
class Examined:
    """`evidence` is None when nothing has been run, or not yet.

    `reached` has its failures under calls of the package's entrances, which are in other files.
    """

    outline: Outline
    proof: Proof
    evidence: Evidence | None = None
    advice: Advice = field(default_factory=Advice)
    doubts: tuple[Doubt, ...] = ()
    reached: tuple[Failure, ...] = ()
