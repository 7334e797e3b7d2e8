def peak(samples: list[int], stop: int | None = None) -> int:
    if stop is None:
        stop = len(samples)
    window = [samples[at] for at in range(stop)]
    return max(window)
