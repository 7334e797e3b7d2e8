"""Says in a few words how a run ended."""

import re

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.runs import Failed, Outcome, Rejected, Returned, Stopped

_LONGEST = 100
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def ending(outcome: Outcome) -> str:
    """Completes "The run ..."."""
    match outcome:
        case Returned(result):
            return f"returned {_clipped(result.text)}"
        case Rejected(claim=claim, reason=reason):
            return f"was not made: {f'the input breaks {claim}' if claim else _clipped(reason)}"
        case Stopped(detail=detail):
            return f"stopped: {detail}"
        case Failed(exception=exception, message=message) if exception:
            return f"raised {exception}: {_clipped(message)}" if message else f"raised {exception}"
        case Failed(Rule.NON_TERMINATION, drifts=drifts):
            return "moved away from the exit for ever" if drifts else "came back to the same state"
        case Failed(Rule.NON_EXHAUSTIVE, message=message):
            return message
        case Failed(claim=claim, message=message):
            return f"broke {claim}" if claim else f"showed that {_clipped(message)}"


def _clipped(text: str) -> str:
    line = " ".join(_COLOUR.sub("", text).split())
    return line if len(line) <= _LONGEST else line[: _LONGEST - 1] + "…"
