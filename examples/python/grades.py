"""Ordinary code with no contracts. Two of these functions fail on an ordinary argument."""


def mean(scores: list[float]) -> float:
    return sum(scores) / len(scores)


def best(scores: list[float]) -> float:
    """Proven: the test rules out the empty list."""
    if not scores:
        return 0.0
    return max(scores)


def initials(name: str) -> str:
    """The test falls short: a name of spaces alone has no words."""
    if not name:
        return ""
    return name.split()[0][0].upper()


def _page_count(rows: int, size: int) -> int:
    """Private, so its need for a size other than 0 is checked at its callers."""
    return max(1, (rows + size - 1) // size)


def report_pages(scores: list[float]) -> int:
    return _page_count(len(scores), 25)
