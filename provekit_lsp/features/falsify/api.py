"""Start a hunt, for the server and the command line. Nothing here waits for a worker."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from provekit_lsp.engine.jobs import Job, job
from provekit_lsp.engine.tasks import Priority, Task
from provekit_lsp.engine.workspace import require_language
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import Analysis
from provekit_lsp.features.falsify.log import Log
from provekit_lsp.features.falsify.results import (
    Attempt,
    Generator,
    Named,
    Progress,
    Request,
    Result,
    Suite,
)

if TYPE_CHECKING:
    from provekit_lsp.features.review.session import ModelSession

T = TypeVar("T")

_SILENT_SECONDS = 90.0

OnProgress = Callable[[Progress], None]


def falsify(
    analysis: Analysis, request: Request, *, on_progress: OnProgress = lambda _: None
) -> Task[Result]:
    """`on_progress` is called on another thread. Cancelling the task ends the hunt."""
    _require_runs(analysis, request.target)
    model = analysis.model() if Generator.MODEL in request.generators else None
    if model is None and request.generators == (Generator.MODEL,):
        raise AnalysisError("the model generator needs a model: set PROVEKIT_MODEL")
    hunt = _Hunt(analysis, request, on_progress)
    threading.Thread(target=hunt.run, args=(model,), name="falsify", daemon=True).start()
    return hunt.task


def build_suite(
    analysis: Analysis,
    request: Request,
    faulty: Sequence[Named] = (),
    *,
    on_progress: OnProgress = lambda _: None,
) -> Task[Suite]:
    """Tests of the target that fail on the `faulty` versions or, with none, on its mutants."""
    from provekit_lsp.features.falsify import jobs  # Slow to import.

    _require_runs(analysis, request.target)
    return _submit(analysis, job(jobs.suite, request, tuple(faulty)), request, on_progress)


def _require_runs(analysis: Analysis, target: Named) -> None:
    require_language(target.file)
    if not analysis.user.replay:
        raise AnalysisError("falsify has to run the code, but `replay` is off in your settings")


def _submit(
    analysis: Analysis, work: Job[T], request: Request, on_progress: Callable[[Any], None]
) -> Task[T]:
    return analysis.run(
        work,
        request.target.file,
        on_progress=on_progress,
        timeout=_SILENT_SECONDS,
        priority=Priority.BACKGROUND,
    )


class _Hunt:
    def __init__(self, analysis: Analysis, request: Request, on_progress: OnProgress) -> None:
        self.task: Task[Result] = Task()
        self._analysis = analysis
        self._request = request
        self._on_progress = on_progress
        self._log = Log(request, analysis.user.cache_dir)

    def run(self, model: "ModelSession | None") -> None:
        from provekit_lsp.features.falsify import jobs

        try:
            result = self._run(job(jobs.hunt, self._request))
            if model and not result.kill and not result.proven:
                result = self._ask(model, result)
            self.task.finish(result)
        except CancelledError:
            self.task.cancel()
        except Exception as error:
            self.task.fail(error)

    def _ask(self, model: "ModelSession", result: Result) -> Result:
        # This is slow to import, and most hunts have no model.
        from provekit_lsp.features.falsify import jobs
        from provekit_lsp.features.falsify.asking import model_attempts

        tried = [result]

        def try_program(number: int, program: str) -> Attempt:
            tried.append(self._run(job(jobs.try_program, self._request, number, program)))
            return tried[-1].attempts[0]

        attempts = list(result.attempts)
        self._on_progress(Progress("asking the model", 1.0))
        brief = self._run(job(jobs.brief, self._request))
        for attempt in model_attempts(model.client, brief, try_program, model.report):
            self._log.add(replace(result, attempts=(attempt,)))
            attempts.append(attempt)
        return replace(result, attempts=tuple(attempts), kill=tried[-1].kill)

    def _run(self, work: Job[T]) -> T:
        step = _submit(self._analysis, work, self._request, self._heard)
        self.task.own(step)
        return step.result()

    def _heard(self, news: Progress | Result) -> None:
        """Attempts are logged as they end, so that a cancelled hunt leaves its record too."""
        if isinstance(news, Result):
            self._log.add(news)
        else:
            self._on_progress(news)
