"""Installing the pre-commit hook, beside any that is already there."""

import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from provekit_lsp.analysis.atomic import replace_file
from provekit_lsp.analysis.errors import AnalysisError
from provekit_lsp.analysis.git import Repository

_MARKER = "# Written by `provekit hook install`. `provekit hook uninstall` removes it."
_EARLIER_SUFFIX = ".before-provekit"

# `-P` keeps the repository off the module path, or its files could stand in for ProveKit's own.
_SCRIPT = """\
#!/bin/sh
{marker}

if [ -x "$0{suffix}" ]; then
    "$0{suffix}" "$@" || exit
fi

python={python}
if [ -x "$python" ]; then
    "$python" -P -m provekit_lsp check --staged
else
    provekit check --staged
fi || {{
    echo "ProveKit stopped this commit. To commit anyway: git commit --no-verify" >&2
    exit 1
}}
"""
_CALLS_BY_ITS_OWN_NAME = (b'basename "$0"', b"basename $0", b'basename -- "$0"', b"${0##*/}")


@dataclass(frozen=True)
class Hook:
    """A repository's pre-commit hook. One that was there before is renamed, and runs first."""

    file: Path

    @staticmethod
    def of(repository: Repository) -> "Hook":
        return Hook(Path(os.path.normpath(repository.hooks_folder() / "pre-commit")))

    @property
    def earlier(self) -> Path:
        return self.file.with_name(self.file.name + _EARLIER_SUFFIX)

    def is_installed(self) -> bool:
        return _MARKER.encode() in self._text()

    def install(self) -> None:
        displaces = os.path.lexists(self.file) and not self.is_installed()
        if displaces:
            self._require_movable()
            self.file.rename(self.earlier)
        python = shlex.quote(Path(sys.executable).as_posix())
        script = _SCRIPT.format(marker=_MARKER, suffix=_EARLIER_SUFFIX, python=python)
        try:
            replace_file(self.file, script, executable=True)
        except BaseException:
            if displaces:
                self.earlier.replace(self.file)
            raise

    def uninstall(self) -> None:
        """Remove our hook, which must be installed, and put the earlier one back."""
        if os.path.lexists(self.earlier):
            self.earlier.replace(self.file)
        else:
            self.file.unlink()

    def _require_movable(self) -> None:
        if os.path.lexists(self.earlier):
            raise AnalysisError(
                f"both {self.file} and {self.earlier} are someone else's hooks. Remove one of them"
            )
        text = self._text()
        dispatches = any(sign in text for sign in _CALLS_BY_ITS_OWN_NAME)
        # Husky's stubs source a script that does the same.
        if dispatches or self.file.parent.parent.name == ".husky":
            raise AnalysisError(
                f"{self.file} finds its work by its own name, so it cannot be renamed. Add "
                "`provekit check --staged` to the commands that your hook manager runs"
            )

    def _text(self) -> bytes:
        return self.file.read_bytes() if self.file.is_file() else b""
