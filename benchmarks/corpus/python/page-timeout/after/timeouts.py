def deadline(now: int, timeout: int | None = None) -> int:
    if timeout is None:
        timeout = 30
    return now + timeout


def pages(rows: int, per_page: int | None = None) -> int:
    size = per_page or 20
    return rows // size
