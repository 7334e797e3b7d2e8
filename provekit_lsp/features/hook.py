"""Installing the pre-commit hook, beside any that is already there."""

import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.atomic import replace_file
from provekit_lsp.features.git import Repository

_MARKER = "# Written by `provekit hook install`. `provekit hook uninstall` removes it."
_EARLIER_SUFFIX = ".before-provekit"

# `-P` keeps the repository off the module path, or its files could stand in for ProveKit's own.
_START = f"""\
#!/bin/sh
{_MARKER}

if [ -x "$0{_EARLIER_SUFFIX}" ]; then
    "$0{_EARLIER_SUFFIX}" "$@" || exit
fi

"""
_CHECK = """\
if [ -x "$python" ]; then
    "$python" -P -m provekit_lsp check --staged
else
    provekit check --staged
fi || {
    echo "ProveKit stopped this commit. To commit anyway: git commit --no-verify" >&2
    exit 1
}
"""
_OUR_LINES = re.compile(r"^python=.*\n" + re.escape(_CHECK), re.MULTILINE)
_BY_HAND = "Add `provekit check --staged` to the commands that it runs"
_CALLS_BY_ITS_OWN_NAME = (b'basename "$0"', b"basename $0", b'basename -- "$0"', b"${0##*/}")


@dataclass(frozen=True)
class Hook:
    """A repository's pre-commit hook. One that was there before is renamed, and runs first."""

    repository: Repository
    file: Path

    @staticmethod
    def of(repository: Repository) -> "Hook":
        return Hook(repository, Path(os.path.normpath(repository.hooks_folder() / "pre-commit")))

    @property
    def earlier(self) -> Path:
        return self.file.with_name(self.file.name + _EARLIER_SUFFIX)

    def is_installed(self) -> bool:
        return _MARKER.encode() in self._text()

    def obstacle(self) -> str:
        """Why installing would harm a hook that is not this user's own, in this repository."""
        if self.repository.hooks_serve_other_repositories():
            return f"core.hooksPath makes {self.file} the hook of all your repositories. {_BY_HAND}"
        if ".husky" in self.file.parts[-3:]:
            return f"Husky manages this repository's hooks. {_BY_HAND}"
        if self.repository.would_commit(self.file):
            return f"{self.file} is shared with everyone who has the repository. {_BY_HAND}"
        if not os.path.lexists(self.file) or self.is_installed():
            return ""
        if os.path.lexists(self.earlier):
            return f"both {self.file} and {self.earlier} are other hooks. Remove one of them"
        if any(sign in self._text() for sign in _CALLS_BY_ITS_OWN_NAME):
            return (
                f"{self.file} finds its work by its own name, so it cannot be renamed. {_BY_HAND}"
            )
        return ""

    def install(self) -> None:
        """Lines that the user has added to our hook are kept."""
        if obstacle := self.obstacle():
            raise AnalysisError(obstacle)
        ours = f"python={shlex.quote(Path(sys.executable).as_posix())}\n{_CHECK}"
        if self.is_installed():
            self._write(_OUR_LINES.sub(lambda _: ours, self._script()))
            return
        displaces = os.path.lexists(self.file)
        if displaces:
            self.file.rename(self.earlier)
        try:
            self._write(_START + ours)
        except BaseException:
            if displaces:
                self.earlier.replace(self.file)
            raise

    def uninstall(self) -> None:
        """Remove our lines. If the user has added none, put the earlier hook back."""
        rest, found = _OUR_LINES.subn("", self._script())
        if not found:
            raise AnalysisError(f"ProveKit's lines in {self.file} were edited. Remove them by hand")
        if rest.strip() != _START.strip():
            self._write(rest.replace(f"{_MARKER}\n", ""))
        elif os.path.lexists(self.earlier):
            self.earlier.replace(self.file)
        else:
            self.file.unlink()

    def _write(self, script: str) -> None:
        replace_file(self.file, script, executable=True)

    def _script(self) -> str:
        return self.file.read_text("utf-8")

    def _text(self) -> bytes:
        return self.file.read_bytes() if self.file.is_file() else b""
