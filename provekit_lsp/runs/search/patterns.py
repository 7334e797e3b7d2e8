"""Strings that a regular expression matches, so that the search gets past a parser's front door."""

import re
import warnings
from importlib import import_module
from random import Random
from typing import Any

# The standard library's own parser has no public name, and no type stubs under its private one.
_PARSER = import_module("re._parser")
_NAMED_GROUP = re.compile(r"\(\?<(?![=!])")
_CATEGORIES = {"DIGIT": "019", "SPACE": " ", "WORD": "aZ1"}
_ANYTHING = "a1 Z-."
_MOST_REPEATS = 40


def matching_strings(pattern: str, count: int) -> list[str]:
    """Up to `count` strings, most of which match. Assertions and back references are left out."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            parsed = _PARSER.parse(_NAMED_GROUP.sub("(?P<", pattern))
    except (re.error, OverflowError, RecursionError):
        return []
    random = Random(pattern.encode("utf-8", "backslashreplace"))
    return list(dict.fromkeys(_sequence(parsed, random) for _ in range(count)))


def _sequence(parts: Any, random: Random) -> str:
    return "".join(_part(str(kind), detail, random) for kind, detail in parts)


def _part(kind: str, detail: Any, random: Random) -> str:
    match kind:
        case "LITERAL":
            return chr(detail)
        case "ANY" | "NOT_LITERAL":
            return random.choice(_ANYTHING)
        case "RANGE":
            return chr(random.choice(detail))
        case "CATEGORY":
            return random.choice(_CATEGORIES.get(str(detail).removeprefix("CATEGORY_"), "a-"))
        case "IN" if str(detail[0][0]) == "NEGATE":
            return random.choice(_ANYTHING)
        case "IN":
            return _sequence([random.choice(detail)], random)
        case "BRANCH":
            return _sequence(random.choice(detail[1]), random)
        case "SUBPATTERN":
            return _sequence(detail[-1], random)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, body = detail
            times = min(least + random.choice((0, 0, 1, 1, 2)), most, _MOST_REPEATS)
            return "".join(_sequence(body, random) for _ in range(times))[:200]
    return ""
