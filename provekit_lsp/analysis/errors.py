"""The failures that reach a user as a message."""


class AnalysisError(Exception):
    """The job cannot be done. The message names the cause, and is fit to show as it is."""


class SettingsError(AnalysisError):
    """A settings file or variable that cannot be used."""


class JobTimeoutError(AnalysisError):
    """A worker passed its deadline and was killed."""


class JobCrashError(AnalysisError):
    """A worker died, or a job raised something that it should not have."""
