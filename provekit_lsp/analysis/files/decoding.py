"""From a file as it was saved to the one form that the rest of ProveKit reads."""

import codecs
import re

from provekit_lsp.analysis.errors import AnalysisError

MAX_FILE_BYTES = 4 * 2**20

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CODING_LINE = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n|\r|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)


class Unreadable(AnalysisError):
    """A file that exists and cannot be read as text. The message does not repeat its name."""


class TooLarge(Unreadable):
    def __init__(self) -> None:
        super().__init__(f"it is larger than the limit of {MAX_FILE_BYTES // 2**20} MB")


def normalize(path: str, raw: bytes) -> bytes:
    """The text as UTF-8, with line feeds and no byte order mark."""
    if len(raw) > MAX_FILE_BYTES:
        raise TooLarge
    encoding = encoding_of(path, raw)
    # Python refuses a stray byte, while Node and tsc read it as U+FFFD.
    errors = "strict" if path.endswith(".py") else "replace"
    try:
        text = raw.decode(encoding, errors)
    except LookupError:
        raise Unreadable(f"its coding line names an unknown encoding, {encoding}") from None
    except UnicodeError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise Unreadable(
            f"line {line} is not valid {encoding}; save it as UTF-8, or add a coding line"
        ) from None
    if "\0" in text and (path.endswith(".py") or "\ufffd" in text):
        raise Unreadable("it holds NUL bytes, so it is not text")
    return normalize_text(text)


def normalize_text(text: str) -> bytes:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return text.encode("utf-8", "replace")


def encoding_of(path: str, raw: bytes) -> str:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return encoding
    # Source starts with ASCII, so UTF-16 without a mark shows in where its zero bytes are.
    if raw[1:4:2] == b"\0\0":
        return "utf-16-le"
    if raw[0:3:2] == b"\0\0":
        return "utf-16-be"
    declared = _CODING_LINE.match(raw[:1024]) if path.endswith(".py") else None
    if declared is None:
        return "utf-8"
    # Emacs adds the kind of line end to the name, and Python accepts that.
    return re.sub(r"-(unix|dos|mac)$", "", declared[1].decode())
