"""Reading other versions of a project from git, without touching the work tree."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from provekit_lsp.engine.files.decoding import normalize
from provekit_lsp.engine.files.git_command import GitError, git, start_git
from provekit_lsp.engine.files.ignoring import holds_installed_code
from provekit_lsp.engine.workspace import Workspace
from provekit_lsp.languages.language import language_of

_REGULAR_FILE_MODES = ("100644", "100755")
_FORK_POINT_SUFFIX = "..."


@dataclass(frozen=True)
class Repository:
    """A work tree, by its top folder."""

    top: Path

    @staticmethod
    def around(path: Path) -> "Repository":
        folder = path.absolute() if path.is_dir() else path.absolute().parent
        try:
            return Repository(Path(git(folder, "rev-parse", "--show-toplevel").rstrip("\n")))
        except GitError as error:
            if "not a git repository" in str(error):
                raise GitError(f"{folder} is not in a git repository") from error
            raise

    def resolve(self, ref: str) -> str:
        """The commit that a ref names. `main...` names the one where this branch left `main`."""
        name = ref.removesuffix("HEAD") if ref.endswith(f"{_FORK_POINT_SUFFIX}HEAD") else ref
        try:
            if name.endswith(_FORK_POINT_SUFFIX):
                return self._fork_point(name.removesuffix(_FORK_POINT_SUFFIX))
            return self._commit(name)
        except GitError as error:
            message = f"{ref!r} names no commit in {self.top}"
            if self._ask("rev-parse", "--is-shallow-repository") == "true":
                message += ". This is a shallow clone: fetch more of its history"
            raise GitError(message) from error

    def head(self) -> str:
        """The last commit or, before the first one, the empty tree."""
        try:
            return self._commit("HEAD")
        except GitError:
            return self._ask("hash-object", "-t", "tree", "--stdin")

    def changed_files(self, commit: str, *, staged: bool = False) -> list[Path]:
        """What differs from a commit, in the index or in the work tree. A rename counts twice."""
        where = ["--cached"] if staged else []
        names = self._list("diff", "-z", "--name-only", "--no-renames", *where, commit, "--")
        if not staged:
            names += self._list("ls-files", "-z", "--others", "--exclude-standard")
        return sorted({self.top / name for name in names})

    def sources(self, workspace: Workspace, commit: str | None) -> "GitSources":
        """A project as it is at a commit or, with none, as it is staged."""
        listing = ("ls-tree", "-rz", commit) if commit else ("ls-files", "-z", "--stage")
        root, blobs = workspace.root.resolve(), {}
        for line in self._list(*listing):
            description, _, name = line.partition("\t")
            mode, *words = description.split()
            file = self.top / name
            if mode in _REGULAR_FILE_MODES and file.is_relative_to(root):
                blobs[file.relative_to(root).as_posix()] = words[1 if commit else 0]
        return GitSources(self, workspace, blobs)

    def merge_heads(self) -> list[str]:
        """The other parents of the commit that is being made."""
        file = self.top / self._ask("rev-parse", "--git-path", "MERGE_HEAD")
        return file.read_text("ascii").split() if file.is_file() else []

    def hooks_folder(self) -> Path:
        """Shared by all worktrees, unless `core.hooksPath` says otherwise."""
        return self.top / self._ask("rev-parse", "--git-path", "hooks")

    def hooks_serve_other_repositories(self) -> bool:
        setting = self._ask("config", "--show-scope", "--default=", "--get", "core.hooksPath")
        return setting.startswith(("global", "system"))

    def would_commit(self, file: Path) -> bool:
        """Whether a file is tracked, or `git add` would take it."""
        real, top = file.parent.resolve() / file.name, self.top.resolve()
        if not real.is_relative_to(top) or ".git" in real.relative_to(top).parts:
            return False
        try:
            return not self._ask("check-ignore", "--", str(real))
        except GitError:
            return True

    def _commit(self, name: str) -> str:
        return self._ask("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def _fork_point(self, name: str) -> str:
        return self._ask("merge-base", self._commit(name), "HEAD")

    def _ask(self, *arguments: str) -> str:
        return git(self.top, *arguments).rstrip("\n")

    def _list(self, *arguments: str) -> list[str]:
        return git(self.top, *arguments).split("\0")[:-1]


class GitSources:
    """`Sources` read from git's objects, through one process. Use it in a `with` block."""

    def __init__(self, repository: Repository, workspace: Workspace, blobs: dict[str, str]) -> None:
        self._blobs = blobs
        # Excluded files are listed, as on disk: they are not checked, but proofs rest on them.
        self._paths = sorted(
            path
            for path in blobs
            if language_of(path) and not any(map(holds_installed_code, path.split("/")[:-1]))
        )
        self._lock = threading.Lock()
        self._reader = start_git(repository.top, "cat-file", "--batch")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._reader.kill()
            self._reader.communicate()

    def paths(self) -> Sequence[str]:
        return self._paths

    def read(self, path: str) -> bytes | None:
        blob = self._blobs.get(path)
        if blob is None:
            return None
        requests, replies = self._reader.stdin, self._reader.stdout
        assert requests and replies
        with self._lock:
            requests.write(f"{blob}\n".encode())
            requests.flush()
            header = replies.readline().split()
            if len(header) != 3:
                raise GitError(f"git has no content for {path} (object {blob})")
            raw = replies.read(int(header[2]) + 1)[:-1]
        return normalize(path, raw)
