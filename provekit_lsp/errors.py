"""The failures that reach a user as a message."""

import os


class AnalysisError(Exception):
    """The job cannot be done. The message names the cause, and is fit to show as it is."""


class SettingsError(AnalysisError):
    """A settings file or variable that cannot be used."""


class JobTimeoutError(AnalysisError):
    """A worker passed its deadline and was killed."""


class JobCrashError(AnalysisError):
    """A worker died, or a job raised something that it should not have."""


class Abandoned(BaseException):
    """Nobody wants the job's result any more. No handler of ordinary errors catches this."""


def describe_crash(error: BaseException) -> str:
    """One line for a bug report. With PROVEKIT_DEBUG set, the traceback goes to stderr too."""
    import traceback

    if os.environ.get("PROVEKIT_DEBUG"):
        traceback.print_exception(error)
    frames = [(frame.f_code.co_filename, n) for frame, n in traceback.walk_tb(error.__traceback__)]
    place = f" at {os.path.basename(frames[-1][0])}:{frames[-1][1]}" if frames else ""
    detail = str(error).partition("\n")[0][:200]
    return f"{type(error).__name__}{place}{': ' if detail else ''}{detail}"
