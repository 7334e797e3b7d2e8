"""Reading other versions of a project from git, without touching the work tree."""

import os
import subprocess
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from provekit_lsp.analysis.errors import AnalysisError
from provekit_lsp.analysis.files.decoding import normalize
from provekit_lsp.analysis.files.ignoring import Ignores
from provekit_lsp.analysis.workspace import Workspace
from provekit_lsp.languages.language import language_of
from provekit_lsp.llm.secrets import without_keys

_REGULAR_FILE_MODES = ("100644", "100755")
_FORK_POINT_SUFFIX = "..."


class GitError(AnalysisError):
    """Git is missing, or refused."""


@dataclass(frozen=True)
class Repository:
    """A work tree, by its top folder."""

    top: Path

    @staticmethod
    def around(path: Path) -> "Repository":
        folder = path.absolute() if path.is_dir() else path.absolute().parent
        try:
            return Repository(Path(_git(folder, "rev-parse", "--show-toplevel").rstrip("\n")))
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

    def hooks_folder(self) -> Path:
        """Shared by all worktrees, unless `core.hooksPath` says otherwise."""
        return self.top / self._ask("rev-parse", "--git-path", "hooks")

    def _commit(self, name: str) -> str:
        return self._ask("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def _fork_point(self, name: str) -> str:
        return self._ask("merge-base", self._commit(name), "HEAD")

    def _ask(self, *arguments: str) -> str:
        return _git(self.top, *arguments).rstrip("\n")

    def _list(self, *arguments: str) -> list[str]:
        return _git(self.top, *arguments).split("\0")[:-1]


class GitSources:
    """`Sources` read from git's objects, through one process. Use it in a `with` block."""

    def __init__(self, repository: Repository, workspace: Workspace, blobs: dict[str, str]) -> None:
        self._blobs = blobs
        # Excluded files are listed, as on disk: they are not checked, but proofs rest on them.
        ignores = Ignores(workspace.root)
        self._paths = sorted(
            path
            for path in blobs
            if language_of(path) and ignores.hidden_part(path, is_folder=False) is None
        )
        self._lock = threading.Lock()
        self._reader = subprocess.Popen(
            ["git", "cat-file", "--batch"],
            cwd=repository.top,
            env=_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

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


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=_environment(), input=b"", capture_output=True
        )
    except OSError as error:
        raise GitError(f"cannot run git in {folder}: {error.strerror}") from error
    if done.returncode:
        raise GitError(f"git {arguments[0]} in {folder}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout)


def _environment() -> dict[str, str]:
    """Git gives a hook variables that hold only in the top folder, and we may ask from another."""
    environment = without_keys(os.environ) | {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"}
    if "GIT_WORK_TREE" not in environment:
        environment.pop("GIT_DIR", None)
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
        if name in environment:
            environment[name] = os.path.abspath(environment[name])
    return environment
