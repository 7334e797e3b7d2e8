"""Replacing a file so that a reader, or a kill, finds the old text or the new and never half."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from provekit_lsp.errors import AnalysisError


def replace_file(file: Path, text: str | bytes, *, executable: bool = False) -> None:
    """Write bytes or UTF-8, making the folder if need be. A file keeps its permissions."""
    if file.exists() and not file.is_file():
        raise AnalysisError(f"cannot write {file}: it is not a regular file")
    draft = file.with_name(f".{file.name}.{os.getpid()}.tmp")
    mode = 0o777 if executable else 0o666
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as stream:
            stream.write(
                text.encode("utf-8", "backslashreplace") if isinstance(text, str) else text
            )
            stream.flush()
            os.fsync(stream.fileno())
        if file.exists() and not executable:
            shutil.copymode(file, draft)
        draft.replace(file)
    except OSError as error:
        raise AnalysisError(f"cannot write {file}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            draft.unlink()
