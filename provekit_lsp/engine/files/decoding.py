"""From a file as it was saved to the one form that the rest of ProveKit reads."""

import json
import tokenize

from provekit_lsp.errors import AnalysisError

MAX_FILE_BYTES = 4 * 2**20


class Unreadable(AnalysisError):
    """A file that exists and cannot be read as text. The message does not repeat its name."""


class TooLarge(Unreadable):
    def __init__(self) -> None:
        super().__init__(f"it is larger than the limit of {MAX_FILE_BYTES // 2**20} MB")


def normalize(path: str, raw: bytes) -> bytes:
    """The text as UTF-8, with line feeds and no byte order mark."""
    if len(raw) > MAX_FILE_BYTES:
        raise TooLarge
    # Python refuses a stray byte, while Node and tsc read it as U+FFFD.
    errors = "strict" if path.endswith(".py") else "replace"
    try:
        text = raw.decode(encoding := encoding_of(path, raw), errors)
    except (SyntaxError, LookupError) as error:
        raise Unreadable(f"{error}; save it as UTF-8, or add a coding line") from None
    except UnicodeError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise Unreadable(
            f"line {line} is not valid {encoding}; save it as UTF-8, or add a coding line"
        ) from None
    # Any even number of bytes reads as UTF-16, but no source is without ASCII.
    is_noise = b"\0" in raw and bool(text) and not any(map(str.isascii, text))
    if is_noise or ("\0" in text and (path.endswith(".py") or "\ufffd" in text)):
        raise Unreadable("it holds NUL bytes, so it is not text")
    return normalize_text(text)


def normalize_text(text: str) -> bytes:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return text.encode("utf-8", "replace")


def encoding_of(path: str, raw: bytes) -> str:
    """Which form of Unicode it is, or for Python what its coding line says."""
    form = json.detect_encoding(raw)
    if form != "utf-8" or not path.endswith(".py"):
        return form
    # Only ASCII is passed, so that a stray byte is reported later, with its line.
    lines = raw[:1024].decode("ascii", "ignore").encode().splitlines(keepends=True)
    return tokenize.detect_encoding(iter(lines).__next__)[0]
