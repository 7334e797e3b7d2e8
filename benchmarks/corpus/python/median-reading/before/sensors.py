def median_reading(readings: list[int | None]) -> int:
    valid = sorted(value for value in readings if value is not None)
    if not readings:
        return 0
    return valid[len(valid) // 2]
