"""The conditions of a function, sorted by whether they tell its callers anything.

This reads text and not syntax. A mistake only moves a condition between a list and a count, and
each check still states its own.
"""

import re
from dataclasses import dataclass

from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.results.reports import FunctionReport, ReportedCheck

_STRING = re.compile(r"""(["'])(?:\\.|(?!\1).)*\1""")
_ROOT_NAME = re.compile(r"(?<![\w$.])(?!\d)[\w$]+")
_ALWAYS_IN_SCOPE = {"self", "this", "len", "and", "or", "not", "in", "None", "null", "undefined"}
_TYPE_GUESS = re.compile(r"(\S+) is (an? .+|None or an? .+)")
_NEXT_GUESS = re.compile(r", (?=[\w$.]+ is )")
_CLASS_WORDS = {"str": "string", "float": "number"}


@dataclass(frozen=True, slots=True)
class Conditions:
    """`requires` is of the contract, and `holds_if` beyond it. `assumes` sums up all the rest."""

    requires: tuple[str, ...]
    holds_if: tuple[str, ...]
    assumes: tuple[str, ...]


def conditions_of(function: FunctionReport, text: bytes) -> Conditions:
    """`text` is that of the function's file."""
    source = _source(function, text)
    in_scope = _ALWAYS_IN_SCOPE | set(_ROOT_NAME.findall(_signature(source)))
    contract = function.contract.requires
    conditional = [check for check in function.checks if check.verdict is Verdict.REQUIRES]
    outside = {check.id for check in conditional if _is_of_outside_code(check)}
    parts = (part for check in conditional if check.id not in outside for part in _parts(check))
    every = dict.fromkeys([*contract, *parts])
    tested = [each for each in every if _is_tested(each, source)]
    others = [each for each in every if each not in tested and each not in contract]
    inner = [each for each in others if not _subjects(each) <= in_scope]
    assumes = {
        "the types that it tests for": len(tested),
        f"no failure in {_counted(len(outside), 'operation')} that it cannot see into": len(
            outside
        ),
        f"{_counted(len(inner), 'condition')} on values inside it": len(inner),
    }
    return Conditions(
        tuple(each for each in contract if each not in tested),
        tuple(each for each in others if each not in inner),
        tuple(words for words, count in assumes.items() if count),
    )


def _source(function: FunctionReport, text: bytes) -> str:
    """From the name on, since decorators have brackets too."""
    if function.is_module:
        return ""
    start, end = function.name_location.span.start, function.location.span.end
    return _STRING.sub('""', text[start:end].decode("utf-8", "replace"))


def _signature(source: str) -> str:
    """Up to the bracket that closes the parameters, or the arrow after a bare one."""
    depth = 0
    for found in re.finditer(r"[()]|=>", source):
        depth += {"(": 1, ")": -1}.get(found[0], 0)
        # A route's middleware has brackets of its own, ahead of the handler's.
        if depth <= 0 and not source.startswith(",", found.end()):
            return source[: found.start()]
    return ""


def _is_of_outside_code(check: ReportedCheck) -> bool:
    return check.rule == Rule.UNCHECKED and not _TYPE_GUESS.fullmatch(check.requires)


def _parts(check: ReportedCheck) -> list[str]:
    """Each check lists all the types guessed on its way, so the lists overlap."""
    return _NEXT_GUESS.split(check.requires or check.goal)


def _subjects(condition: str) -> set[str]:
    """The names that a condition is about. What follows "is" is prose, or names a container."""
    code = _STRING.sub('""', condition).partition(" is ")[0]
    return set(_ROOT_NAME.findall(code)) or {code}


def _is_tested(condition: str, source: str) -> bool:
    """Whether it is a guessed type that the function tests for itself."""
    guess = _TYPE_GUESS.fullmatch(condition)
    if guess is None:
        return False
    name, words = re.escape(guess[1]), set(re.findall(r"\w+", guess[2]))
    tests = re.findall(rf"\bisinstance\(\s*{name}\s*,([^)]*)|\b{name} instanceof (\w+)", source)
    classes = re.findall(r"\w+", " ".join(map("".join, tests)))
    return any(_CLASS_WORDS.get(each, each) in words for each in classes)


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
