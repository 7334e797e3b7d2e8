"""What a job that runs in a worker is given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from provekit_lsp.engine.cache.memo import Memo
from provekit_lsp.engine.checking.derivations import Derivations
from provekit_lsp.engine.checking.searches import Searches
from provekit_lsp.engine.checking.sources import EditedSources, RemoteSources, WatchedSources
from provekit_lsp.engine.workers.host import Host
from provekit_lsp.engine.workers.link import Link
from provekit_lsp.engine.workers.messages import Setup
from provekit_lsp.engine.workspace import require_language
from provekit_lsp.environment.sources import Searchable
from provekit_lsp.ir.proofs import Proof, Suggestions
from provekit_lsp.ir.runs import Runner
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import Language
from provekit_lsp.triage.decide import Weighed


class JobContext:
    """One file, in one snapshot of its project. Proofs and runs go through the cache."""

    def __init__(self, link: Link, setup: Setup, view: Searchable, memo: Memo) -> None:
        self.link = link
        self.setup = setup
        self.view = view
        self.sources = WatchedSources(view)
        self.memo = memo
        self.root = setup.root
        self.path = setup.path
        self.settings = setup.settings
        self.user = setup.user
        self.weighed: Weighed = {}

    @cached_property
    def language(self) -> Language:
        return require_language(self.root / self.path)

    @cached_property
    def project(self) -> Project:
        """Opened for this job alone, so that `sources` learn what its results depend on."""
        return self.language.front_end().open(self.sources)

    @cached_property
    def derived(self) -> Derivations:
        return Derivations(self)

    @cached_property
    def searches(self) -> Searches:
        return Searches(self)

    def runner(self, ensures: Mapping[Ref, Sequence[str]] | None = None) -> Runner:
        """Its runs also evaluate `ensures`, as if the source stated them."""
        return self.searches.runner(ensures)

    def proof(self, ref: Ref, suggestions: Suggestions | None = None) -> Proof:
        return self.derived.proof(ref, suggestions or Suggestions()).value

    def with_text(self, path: str, text: bytes) -> JobContext:
        """A copy in which one file is replaced or added."""
        edited = EditedSources(self.view, path, text)
        return JobContext(self.link, self.setup, edited, self.memo)

    def at(self, path: str) -> JobContext:
        return JobContext(self.link, replace(self.setup, path=path), self.view, self.memo)

    def progress(self, value: object = None) -> None:
        """Tell the caller, and start the deadline anew. This ends a job that was cancelled."""
        self.link.ask(Host.progress, value)


_view: tuple[int, RemoteSources] | None = None
_memo: tuple[int, Memo] | None = None
_last: JobContext | None = None


def enter(link: Link, setup: Setup) -> JobContext:
    """Where every job starts. A worker keeps its view and its memo from one job to the next.

    The stages of one file's check share a context, so each question is answered once.
    """
    global _view, _memo, _last
    if _last is not None and _last.setup == setup and _last.link is link:
        return _last
    if _view is None or _view[0] != setup.view:
        is_same_file = _last and (_last.root, _last.path) == (setup.root, setup.path)
        likely = sorted(_view[1].asked) if _view and is_same_file else ()
        _view = (setup.view, RemoteSources(link, likely))
    if _memo is None or _memo[0] != setup.epoch:
        _memo = (setup.epoch, Memo(link))
    _last = JobContext(link, setup, _view[1], _memo[1])
    return _last
