"""The one way in which asking a model fails."""


class ModelFault(Exception):
    """Its text is a sentence for the user, and holds no key."""


class Unreachable(ModelFault):
    """No reply came. `transient` says that asking again may help, after `retry_after` seconds."""

    def __init__(self, message: str, *, transient: bool = False, retry_after: float = 0) -> None:
        super().__init__(message)
        self.transient = transient
        self.retry_after = retry_after


class BadReply(ModelFault):
    """The reply was empty, cut off or not in the role's format."""


class BudgetSpent(ModelFault):
    """The request was not sent, because a limit of the user's has been reached."""
