"""What works on this machine, found by checking a small faulty program in each language."""

import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from importlib.metadata import version
from pathlib import Path

from provekit_lsp.engine.files.git_command import GitError
from provekit_lsp.engine.settings.project import settings_file
from provekit_lsp.engine.settings.user import UserSettings, load_user_settings, user_config_file
from provekit_lsp.environment.programs import find_program
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import Analysis
from provekit_lsp.features.baseline import load_baseline
from provekit_lsp.features.git import Repository
from provekit_lsp.features.hook import Hook
from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.languages.language import LANGUAGES
from provekit_lsp.llm.settings import ModelSettingsError, read_model_settings
from provekit_lsp.results.reports import FileReport, Notice, Replay, Stage
from provekit_lsp.rules.catalogue import entry
from provekit_lsp.runs.interpreters import for_packages
from provekit_lsp.runs.support import can_run, confinement

_REINSTALL = "Install ProveKit again, in a new virtual environment."


class State(StrEnum):
    WORKS = "works"
    OFF = "off"
    """Optional, and not in use."""
    BROKEN = "broken"


@dataclass(frozen=True)
class Diagnosis:
    part: str
    state: State
    detail: str
    remedy: str = ""


def diagnose(folder: Path) -> Iterator[Diagnosis]:
    """Each part in turn, as soon as it is known. None of the user's code is run or sent."""
    config = user_config_file()
    try:
        user = load_user_settings()
        yield Diagnosis("Your settings", State.WORKS, _or_defaults(config))
    except AnalysisError as error:
        user = UserSettings()
        yield Diagnosis("Your settings", State.BROKEN, str(error), "The rest uses the defaults.")
    yield _project(user, folder)
    yield _cache(user)
    trusted = user.trusts(folder)
    yield _confinement()
    with _Sample(replace(user, cache=False, trust=trusted, jobs=1)) as sample:
        yield _solver(sample)
        yield _python_runs(sample, user, trusted)
        yield _packages(user, folder)
        yield _runs(
            sample, "TypeScript runs", ".ts", f"QuickJS {version('quickjs-ng')}", _REINSTALL
        )
        yield _model(sample, user)
    yield _git(folder)


class _Sample:
    """The catalogue's example of a division by zero, as a project of its own."""

    def __init__(self, user: UserSettings) -> None:
        self.notices: list[Notice] = []
        self.analysis = Analysis(user, on_notice=self.notices.append)
        self._folder = tempfile.TemporaryDirectory(prefix="provekit-doctor-")
        suffixes = {language.name: language.suffixes[0] for language in LANGUAGES}
        for example in entry(Rule.DIVISION_BY_ZERO).examples:
            for name, text in (("failing", example.failing), ("fixed", example.fixed)):
                file = Path(self._folder.name, name + suffixes[example.language])
                file.write_text(text, encoding="utf-8")

    def __enter__(self) -> "_Sample":
        return self

    def __exit__(self, *_: object) -> None:
        self.analysis.close()
        self._folder.cleanup()

    def check(self, name: str, until: Stage) -> FileReport:
        self.notices.clear()
        (report,) = self.analysis.check([Path(self._folder.name, name)], until=until).result()
        self.notices += report.notices
        return report

    def complaints(self) -> str:
        return " ".join(notice.message for notice in self.notices)


def _or_defaults(file: Path) -> str:
    return str(file) if file.is_file() else f"the defaults; there is no {file}"


def _project(user: UserSettings, folder: Path) -> Diagnosis:
    try:
        with Analysis(user, folders=[folder]) as analysis:
            root = analysis.workspace(folder).root
        accepted = len(load_baseline(root).entries)
    except AnalysisError as error:
        return Diagnosis("Project", State.BROKEN, str(error))
    file = settings_file(root)
    detail = f"{root}, with {f'settings in {file.name}' if file else 'the default settings'}"
    baseline = f" and a baseline of {accepted:,}" if accepted else ""
    return Diagnosis("Project", State.WORKS, detail + baseline)


def _cache(user: UserSettings) -> Diagnosis:
    if not user.cache:
        return Diagnosis("Cache", State.OFF, "turned off in your settings")
    notices: list[Notice] = []
    with Analysis(user, on_notice=notices.append) as analysis:
        info = analysis.cache_info()
    if notices:
        remedy = "Delete that folder, or set PROVEKIT_CACHE_DIR to one that you can write to."
        return Diagnosis("Cache", State.BROKEN, notices[0].message, remedy)
    return Diagnosis("Cache", State.WORKS, str(info.folder))


def _confinement() -> Diagnosis:
    obstacle = confinement()
    if not obstacle:
        return Diagnosis("Confinement", State.WORKS, "Landlock, seccomp and resource limits")
    return Diagnosis("Confinement", State.OFF, obstacle)


def _solver(sample: _Sample) -> Diagnosis:
    for name in ("fixed.py", "failing.py", "fixed.ts", "failing.ts"):
        try:
            verdicts = {check.verdict for check in sample.check(name, Stage.SOLVER).checks()}
        except AnalysisError as error:
            return Diagnosis("Solver", State.BROKEN, str(error), _REINSTALL)
        if not verdicts or (verdicts == {Verdict.PROVEN}) != name.startswith("fixed"):
            detail = sample.complaints() or f"wrong answer for the sample {name}"
            return Diagnosis("Solver", State.BROKEN, detail, _REINSTALL)
    return Diagnosis("Solver", State.WORKS, f"Z3 {version('z3-solver')}, in both languages")


def _python_runs(sample: _Sample, user: UserSettings, trusted: bool) -> Diagnosis:
    part = "Python runs"
    if confinement():
        return Diagnosis(part, State.OFF, "they cannot be confined, so only the solver is used")
    interpreter = (trusted and user.interpreter) or sys.executable
    remedy = "Set PROVEKIT_INTERPRETER to a Python of version 3.9 or later, or unset it."
    return _runs(sample, part, ".py", interpreter, remedy)


def _packages(user: UserSettings, folder: Path) -> Diagnosis:
    part, found = "Python packages", user.packages(folder)
    if found is None:
        remedy = (
            "To run code that imports any, install them in .venv, or activate their environment."
        )
        return Diagnosis(part, State.OFF, "no environment was found", remedy)
    own = "{}.{}".format(*sys.version_info)
    is_chosen = user.interpreter and user.trusts(folder)
    if found.version != own and not is_chosen and for_packages(found).path == sys.executable:
        detail = f"{found.folder} is for Python {found.version}, so its compiled ones cannot load"
        return Diagnosis(part, State.OFF, detail, f"Put python{found.version} on PATH.")
    return Diagnosis(part, State.WORKS, found.folder)


def _runs(sample: _Sample, part: str, suffix: str, engine: str, remedy: str) -> Diagnosis:
    if not (can_run() and sample.analysis.user.replay):
        why = "`replay` is false in your settings" if can_run() else confinement()
        return Diagnosis(part, State.OFF, f"{why}, so only the solver is used")
    try:
        checks = list(sample.check(f"failing{suffix}", Stage.RUNS).checks())
    except AnalysisError as error:
        return Diagnosis(part, State.BROKEN, str(error), remedy)
    if any(check.replay is Replay.REPRODUCED for check in checks):
        return Diagnosis(part, State.WORKS, engine)
    why = sample.complaints() or " ".join(check.replay_note for check in checks)
    return Diagnosis(part, State.BROKEN, f"a sample's failure was not reproduced. {why}", remedy)


def _model(sample: _Sample, user: UserSettings) -> Diagnosis:
    try:
        model = read_model_settings(user.model, os.environ)
        if model is None:
            remedy = "To use one, set PROVEKIT_MODEL to its litellm name."
            return Diagnosis("Model", State.OFF, "none is set, so nothing is sent anywhere", remedy)
        sample.check("failing.py", Stage.MODEL)
    except (ModelSettingsError, AnalysisError) as error:
        return Diagnosis("Model", State.BROKEN, str(error))
    if sample.notices:
        remedy = "Check PROVEKIT_MODEL, PROVEKIT_API_BASE and the provider's key."
        return Diagnosis("Model", State.BROKEN, sample.complaints(), remedy)
    return Diagnosis("Model", State.WORKS, f"{model.name} answered about a sample")


def _git(folder: Path) -> Diagnosis:
    if find_program("git") is None:
        return Diagnosis("Git", State.OFF, "not on PATH", "Install it for diff, --since and hook.")
    try:
        repository = Repository.around(folder)
    except GitError as error:
        return Diagnosis("Git", State.OFF, str(error))
    hook = "with" if Hook.of(repository).is_installed() else "without"
    return Diagnosis("Git", State.WORKS, f"{repository.top}, {hook} ProveKit's hook")
