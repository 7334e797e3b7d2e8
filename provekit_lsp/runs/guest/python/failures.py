"""Turn an exception into an outcome: which rule it breaks, and at which operation."""

from __future__ import annotations

import ast
import dis
import os
import re
from collections import ChainMap
from collections.abc import Callable
from types import FrameType
from typing import NamedTuple

from .. import endless
from ..link import Json, stopped
from . import lacks
from .halts import Broken, Endless, Stop
from .sites import Site, site_at
from .snapshots import values_in
from .world import Refused

_OWN_FOLDER = os.path.dirname(os.path.dirname(__file__))
_MOST_CALLS = 16
_NO_SUCH_DATE = re.compile(r"^(month|day|hour|minute|second) .*(must be in|out of range)")
_CALENDAR_ARITHMETIC = re.compile(r"\.(year|month|day|hour|minute|second) *[-+]|\.replace\(year=")

_RULES: tuple[tuple[type[BaseException], str, str], ...] = (
    (ZeroDivisionError, "", "division-by-zero"),
    (UnboundLocalError, "", "unbound-variable"),
    (NameError, "free variable", "unbound-variable"),
    (AttributeError, "^'NoneType' object", "null-dereference"),
    (TypeError, r"NoneType|not None\b", "null-dereference"),
    (TypeError, r"reduce\(\) of empty", "empty-sequence"),
    (IndexError, "empty", "empty-sequence"),
    (IndexError, "out.of.(range|bounds)|no such group", "index-out-of-range"),
    (KeyError, "pop from an empty|dictionary is empty", "empty-sequence"),
    (KeyError, "", "missing-key"),
    (StopIteration, "", "empty-sequence"),
    (ValueError, "values to unpack", "unpack-mismatch"),
    (ValueError, "empty sequence|argument is empty|zero-size array", "empty-sequence"),
    (ValueError, r"at least \w+ data|for empty data", "empty-sequence"),
    (ValueError, "not in (list|deque|tuple)|(substring|subsection) not found", "missing-key"),
    (
        ValueError,
        "math domain error|^expected a .* input|negative shift|must not be zero|cannot be zero"
        "|negative values|non-?negative|not in range|empty separator|empty range|float NaN"
        "|cannot be 0|negative count|larger than population",
        "domain-error",
    ),
    (ArithmeticError, "DivisionUndefined", "division-by-zero"),
    (OverflowError, "", "domain-error"),
    (RuntimeError, "changed (size )?during iteration|mutated during", "changed-while-iterating"),
    (TypeError, "'coroutine'", "missing-await"),
    (AttributeError, "'coroutine'", "missing-await"),
    (ValueError, "format code|format specifier|unsupported format", "type-error"),
    # A set stands in for a frozenset, which could be a key.
    (TypeError, "^(?!unhashable type: 'set')", "type-error"),
    (AttributeError, "", "type-error"),
)


class StackEntry(NamedTuple):
    site: Site
    frame: FrameType


def describe(error: BaseException, claims_at: Callable[[str], list[Json]]) -> Json:
    """The outcome of a call that raised. `claims_at` gives the contracts of a file."""
    if isinstance(error, RuntimeError) and isinstance(error.__cause__, StopIteration):
        error = error.__cause__
    if stop := _as_stop(error):
        return stopped(stop.cause, stop.detail)
    frames, library = trace(error)
    if isinstance(error, Broken):
        return _broken(error, frames)
    if isinstance(error, Endless):
        return _endless(error, frames)
    if library.endswith(("/os.py", "<frozen os>")) and isinstance(error, KeyError):
        return stopped("declined", f"it reads the environment variable {error}")
    if not frames:
        return {"kind": "rejected", "reason": f"{type(error).__name__}: {_message(error)}"}
    site, frame = frames[-1]
    if lacking := isinstance(error, AttributeError) and lacks.excuse(error, frame):
        return stopped("declined", lacking)
    if isinstance(error, UnboundLocalError):
        site = _unbound_read(site, _message(error))
    values = values_in(site.text, ChainMap(dict(frame.f_locals), frame.f_globals))
    asserted = isinstance(site.node, ast.Assert) and isinstance(error, AssertionError)
    if asserted and (claim := _precondition_in(site, claims_at(site.source.path))):
        return _broken(Broken("precondition", claim, None, values), frames[:-1])
    explicit = isinstance(site.node, ast.Raise) and not library
    rule = "assertion" if asserted else None if explicit else _rule(error, site, library)
    return _failed(rule, site.place, frames[:-1], values) | {
        "exception": type(error).__name__,
        "bases": [base.__name__ for base in type(error).__mro__[1:-1]],
        "message": _message(error),
        "explicit": explicit,
    }


def why_not_loaded(name: str, error: BaseException) -> Stop:
    if isinstance(error, Stop) and error.cause == "declined":
        return error
    if isinstance(error, ModuleNotFoundError):
        return Stop("declined", f"it needs `{error.name}`, which is not installed")
    stop = _as_stop(error)
    reason = stop.detail if stop else f"{type(error).__name__}: {_message(error)}"
    return Stop("declined", f"`{name}` could not be defined ({reason})")


def trace(error: BaseException) -> tuple[list[StackEntry], str]:
    """The project's frames, outermost first, and the library file that raised, if one did."""
    frames: list[StackEntry] = []
    library = ""
    entry = error.__traceback__
    while entry:
        code = entry.tb_frame.f_code
        if site := site_at(entry.tb_frame, entry.tb_lineno):
            frames.append(
                StackEntry(_exact(site, _operation(code.co_code, entry.tb_lasti)), entry.tb_frame)
            )
            library = ""
        elif not code.co_filename.startswith(_OWN_FOLDER):
            library = code.co_filename
        entry = entry.tb_next
    return frames, library


def _exact(site: Site, operation: str) -> Site:
    """Versions of Python differ on whether a method call or an assert has its own position."""
    if operation == "LOAD_METHOD" and isinstance(site.node, ast.Call):
        return site.source.site(site.node.func)
    if site.whole is None:
        return site
    wanted = "RAISE" if isinstance(site.whole.node, ast.Assert) else "CALL"
    return site.whole if wanted in operation else site


def _unbound_read(site: Site, message: str) -> Site:
    """Python fuses a variable's instruction with the one before it, and blames that one."""
    if not isinstance(site.node, (ast.Name, ast.Constant)) or f"'{site.text}'" in message:
        return site
    names = (each for each in site.source.sites if isinstance(each.node, ast.Name))
    later = [each for each in names if each.start > site.start and f"'{each.text}'" in message]
    return min(later, key=lambda each: each.start, default=site)


def _operation(code: bytes, offset: int) -> str:
    while offset and dis.opname[code[offset]] == "CACHE":
        offset -= 2
    return dis.opname[code[offset]]


def _as_stop(error: BaseException) -> Stop | None:
    if isinstance(error, Stop):
        return error
    if isinstance(error, Refused):
        return Stop("blocked", str(error))
    if isinstance(error, RuntimeError) and _message(error) == "can't start new thread":
        return Stop("blocked", "it tried to start a thread")
    if isinstance(error, MemoryError):
        return Stop("memory", "it ran out of memory")
    if isinstance(error, RecursionError):
        return Stop("memory", "it ran out of stack")
    if isinstance(error, (SystemExit, KeyboardInterrupt)):
        return Stop("exit", "it exited the program")
    if isinstance(error, ModuleNotFoundError) and error.name:
        return why_not_loaded("", error)
    if isinstance(error, FileNotFoundError) and error.errno:
        return Stop("blocked", "it tried to read a file")
    return None


def _rule(error: BaseException, site: Site, library: str) -> str | None:
    message = _message(error)
    is_container = "collections" in library or "pandas" in library
    if library and isinstance(error, (KeyError, StopIteration)) and not is_container:
        return None
    if library and "has no attribute" in message and "'NoneType'" not in message:
        return None  # Such as a setting that the real program would have had.
    if isinstance(error, KeyError) and re.search(r"\.format(_map)?\(", site.text):
        return "type-error"
    if isinstance(error, AssertionError) and message.startswith("Expected code to be unreachable"):
        return "assertion"
    if isinstance(error, ValueError) and library.endswith("enum.py"):
        # As with a date, a value that was handed in is refused, and a computed one is a fault.
        return "domain-error" if re.search(r"[-+*]", site.text) else None
    if isinstance(error, ValueError) and _NO_SUCH_DATE.search(message):
        # A date that was handed in piece by piece is refused, as text is by a parser.
        return "domain-error" if _CALENDAR_ARITHMETIC.search(site.text) else None
    rules = (
        rule for kind, text, rule in _RULES if isinstance(error, kind) and re.search(text, message)
    )
    return next(rules, None)


def _precondition_in(assertion: Site, contracts: list[Json]) -> str:
    for claims in contracts:
        for claim in claims["requires"]:
            if claim["inline"] and assertion.start <= claim["place"][1] < assertion.end:
                return str(claim["text"])
    return ""


def _broken(error: Broken, callers: list[StackEntry]) -> Json:
    if error.place is not None:
        return _failed(error.rule, error.place, callers, error.values) | {"claim": error.claim}
    if not callers:
        return {"kind": "rejected", "claim": error.claim}
    failure = _failed(error.rule, callers[-1].site.place, callers[:-1], error.values)
    return failure | {"claim": error.claim}


def _endless(error: Endless, frames: list[StackEntry]) -> Json:
    site, callers = error.site, frames[:-1]
    if isinstance(site.node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        code = frames[-1].frame.f_code
        first = next(i for i, each in enumerate(frames) if each.frame.f_code is code)
        # The last call that the function made is one that recurs. The first may not be.
        last = next(each for each in reversed(callers) if each.frame.f_code is code)
        place, callers = last.site.place, frames[:first]
    elif callers and frames[-1].frame.f_code.co_name == "<genexpr>":
        # A generator only hands items on. The call that drains it is what feeds its source.
        place, callers = callers[-1].site.place, callers[:-1]
    else:
        place = [site.source.path, site.start, _header_end(site)]
    failure = _failed("non-termination", place, callers, error.values)
    return failure | {"drifts": error.verdict == endless.DRIFTS}


def _header_end(loop: Site) -> int:
    if not isinstance(loop.node, ast.stmt):
        return loop.end
    colon = re.compile(rb":[ \t]*(#.*)?$", re.MULTILINE).search(
        loop.source.text, loop.start, loop.end
    )
    return colon.start() if colon else loop.end


def _failed(
    rule: str | None, place: Json, callers: list[StackEntry], values: Json
) -> dict[str, Json]:
    # A comprehension has a frame of its own, but nobody calls it.
    calls = [each.site.place for each in callers if not _is_comprehension(each.site)]
    return {
        "kind": "failed",
        "rule": rule,
        "place": place,
        "calls": calls[:_MOST_CALLS],
        "values": values,
    }


def _is_comprehension(site: Site) -> bool:
    return isinstance(site.node, (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp))


def _message(error: BaseException) -> str:
    try:
        return re.sub(r" at 0x[0-9a-f]+", "", str(error))[:300]
    except Exception:
        return ""
