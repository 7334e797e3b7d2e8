"""Reading ProveKit's own files back after an editor or a spreadsheet has saved them."""

import codecs
from pathlib import Path

from provekit_lsp.analysis.errors import AnalysisError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DOS_END_OF_FILE = "\x1a"


def read_saved_text(file: Path) -> str:
    """The text with line feeds: Unicode with or without a byte-order mark, else Windows-1252."""
    if file.exists() and not file.is_file():
        raise AnalysisError(f"cannot read {file}: it is not a regular file")
    try:
        raw = file.read_bytes()
    except OSError as error:
        raise AnalysisError(f"cannot read {file}: {error.strerror}") from error
    marked = next((name for mark, name in _MARKS if raw.startswith(mark)), "utf-8-sig")
    try:
        text = raw.decode(marked)
    except UnicodeDecodeError:
        text = raw.decode("cp1252", "replace")
    if "\0" in text:
        raise AnalysisError(f"{file} is not text that ProveKit can read: save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix(_DOS_END_OF_FILE)
