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
from provekit_lsp.environment.conditions import RunConditions
from provekit_lsp.environment.programs import find_program
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import Analysis
from provekit_lsp.features.baseline import load_baseline
from provekit_lsp.features.git import Repository
from provekit_lsp.features.hook import Hook
from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.ir.runs import Stopped
from provekit_lsp.languages.language import LANGUAGES
from provekit_lsp.llm.settings import ModelSettingsError, read_model_settings
from provekit_lsp.results.not_run import not_run, sentence
from provekit_lsp.results.reports import FileReport, Notice, Replay, Stage
from provekit_lsp.rules.catalogue import entry
from provekit_lsp.runs.sandboxes.choice import launch_for, uses_wasm
from provekit_lsp.runs.sandboxes.launch import Launch

_SAMPLE_FILES = 4
_SAMPLE_BYTES = range(200, 6000)
_OTHER_INTERPRETER = "Set PROVEKIT_INTERPRETER to a Python of version 3.9 or later, or unset it."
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
    """Each part in turn, as soon as it is known. None of the user's code is sent anywhere."""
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
    conditions = user.run_conditions(folder)
    with _Sample(replace(user, cache=False, trust=trusted, jobs=1)) as sample:
        yield _solver(sample)
        yield _runs(sample, "Python runs", ".py", launch_for("python", conditions))
        yield _python_packages(conditions)
        yield _runs(sample, "TypeScript runs", ".ts", launch_for("javascript", conditions))
        yield _node_packages(conditions)
        yield _model(sample, user)
    yield _own_code(user, folder)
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


def _python_packages(conditions: RunConditions) -> Diagnosis:
    part, found = "Python packages", conditions.packages
    if found is None:
        remedy = "Stand-ins take their place until they are in .venv, or in an active environment."
        return Diagnosis(part, State.OFF, "no environment was found", remedy)
    if uses_wasm(conditions.sandbox):
        return Diagnosis(part, State.WORKS, f"{found.folder}, with stand-ins for compiled ones")
    own = "{}.{}".format(*sys.version_info)
    if found.version != own and not (found.interpreter or conditions.interpreter):
        detail = f"{found.folder} is for Python {found.version}, which is no longer there"
        return Diagnosis(part, State.OFF, detail, "Make the environment again.")
    return Diagnosis(part, State.WORKS, found.folder)


def _node_packages(conditions: RunConditions) -> Diagnosis:
    if folders := [each.folder for each in conditions.node_modules]:
        return Diagnosis("npm packages", State.WORKS, ", ".join(folders))
    remedy = "Stand-ins take their place until they are installed."
    return Diagnosis("npm packages", State.OFF, "no node_modules was found", remedy)


def _own_code(user: UserSettings, folder: Path) -> Diagnosis:
    """Run a few of the project's files, with its real environment."""
    part = "Your code"
    try:
        with Analysis(replace(user, cache=False), folders=[folder]) as analysis:
            workspace = analysis.workspace(folder)
            sources = workspace.sources()
            paths = [it for it in sources.paths() if len(sources.read(it) or b"") in _SAMPLE_BYTES]
            some = paths[:: len(paths) // _SAMPLE_FILES + 1]
            files = [workspace.root / each for each in some]
            reports = analysis.check(files, until=Stage.RUNS).result() if files else []
    except AnalysisError as error:
        return Diagnosis(part, State.OFF, str(error))
    ran = sum(each.was_run for report in reports for each in report.functions)
    causes = not_run(reports)
    if not ran and not causes:
        return Diagnosis(part, State.OFF, "nothing was found to run")
    detail = f"{ran:,} ran of the functions in a sample of {len(files)} of its files"
    return Diagnosis(part, State.WORKS if ran else State.OFF, detail, sentence(causes))


def _runs(sample: _Sample, part: str, suffix: str, launch: Launch | Stopped) -> Diagnosis:
    if not sample.analysis.user.replay:
        why = "`replay` is false in your settings"
        return Diagnosis(part, State.OFF, f"{why}, so only the solver is used")
    if isinstance(launch, Stopped):
        return Diagnosis(part, State.OFF, f"{launch.detail}, so only the solver is used")
    is_own = suffix == ".py" and sample.analysis.user.interpreter
    remedy = _OTHER_INTERPRETER if is_own else _REINSTALL
    try:
        checks = list(sample.check(f"failing{suffix}", Stage.RUNS).checks())
    except AnalysisError as error:
        return Diagnosis(part, State.BROKEN, str(error), remedy)
    if any(check.replay is Replay.REPRODUCED for check in checks):
        return Diagnosis(part, State.WORKS, launch.name)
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
