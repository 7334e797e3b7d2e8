def deltas(old: list[int], new: list[int]) -> list[int]:
    if len(old) != len(new):
        raise ValueError("the lists must match")
    return [new[i] - old[i] for i in range(len(old))]
