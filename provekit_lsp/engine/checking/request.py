"""What the main process asks for when it has a file checked, and what it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from provekit_lsp.engine.files.snapshot import Read
from provekit_lsp.ir.advice import Advice
from provekit_lsp.ir.source import Ref
from provekit_lsp.results.reports import FileReport, Stage


@dataclass(frozen=True)
class Request:
    """A report that is not `final` may show earlier runs of an unchanged proof without checking
    that they still hold, so that it comes soon and findings do not flicker.

    A `careful` check announces even the reading of each function, to find one that kills workers.
    Given the `previous` text, the worker first sends a partial report on what was edited. A
    `gradual` check sends more of them for as long as it lasts.
    """

    stage: Stage
    final: bool = True
    careful: bool = False
    previous: bytes | None = None
    gradual: bool = False
    is_after_edit: bool = False
    may_run_edited: bool = False
    """Whether an edited function may be run ahead of its stage, to confirm a finding."""
    advice: Mapping[Ref, Advice] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    """A report, and what was read to make it.

    It is `repeatable` unless a crash or a clock had a part in it. One that `has_some_runs` shows
    the runs of some functions, and lacks those of others.
    """

    report: FileReport
    reads: frozenset[Read] = frozenset()
    repeatable: bool = True
    has_some_runs: bool = False
