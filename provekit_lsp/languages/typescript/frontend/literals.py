"""The values of number and string literals."""

import math
import re

from tree_sitter import Node

from provekit_lsp.languages.frontend.trees import text_of

_ESCAPE = re.compile(
    r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([0-3][0-7]{0,2}|[4-7][0-7]?)|(.))",
    re.DOTALL,
)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v"}
_LINE_ENDS = "\n\u2028\u2029"
_LAST_CODE_POINT = 0x10FFFF


def number_value(text: str) -> int | float | None:
    """A literal as `Const` holds it, or None for a bigint."""
    text = text.replace("_", "").lower()
    if text.endswith("n"):
        return None
    if re.fullmatch("0[0-7]+", text):
        text = f"0o{text}"
    try:
        return normal(float(int(text, 0) if text.startswith(("0x", "0o", "0b")) else text))
    except OverflowError:
        return math.inf
    except ValueError:
        return None


def normal(value: float) -> int | float:
    """An int for a whole number of at most 2**53 in size, other than minus zero."""
    is_minus_zero = value == 0 and math.copysign(1, value) < 0
    return int(value) if value.is_integer() and abs(value) <= 2**53 and not is_minus_zero else value


def string_value(node: Node) -> str:
    return unescaped(text_of(node)[1:-1])


def unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    # The round trip joins escaped surrogate pairs, and keeps lone halves.
    units = _ESCAPE.sub(_character, text).encode("utf-16-le", "surrogatepass")
    return units.decode("utf-16-le", "surrogatepass")


def _character(escape: re.Match[str]) -> str:
    braced, unit, byte, octal, other = escape.groups()
    if other is not None:
        return "" if other in _LINE_ENDS else _CONTROLS.get(other, other)
    return chr(min(int(octal, 8) if octal else int(braced or unit or byte, 16), _LAST_CODE_POINT))
