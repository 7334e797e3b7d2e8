"""Finding a program by its name, never in the folder that is being checked."""

import os
import shutil


def find_program(name: str) -> str | None:
    """Windows looks in the working directory first, and so does a relative entry of PATH."""
    file = f"{name}.exe" if os.name == "nt" and not name.lower().endswith(".exe") else name
    folders = filter(os.path.isabs, os.get_exec_path())
    return next(filter(None, (shutil.which(os.path.join(each, file)) for each in folders)), None)
