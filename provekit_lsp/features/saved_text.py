"""Reading ProveKit's own files back after an editor or a spreadsheet has saved them."""

from pathlib import Path

from provekit_lsp.errors import AnalysisError

_DOS_END_OF_FILE = "\x1a"


def read_saved_text(file: Path) -> str:
    """The text with line feeds: Unicode with or without a byte-order mark, else Windows-1252."""
    if file.exists() and not file.is_file():
        raise AnalysisError(f"cannot read {file}: it is not a regular file")
    try:
        raw = file.read_bytes()
    except OSError as error:
        raise AnalysisError(f"cannot read {file}: {error.strerror}") from error
    from bs4.dammit import UnicodeDammit  # Slow to import, and many projects have no such file.

    text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise AnalysisError(f"{file} is not text that ProveKit can read: save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix(_DOS_END_OF_FILE)
