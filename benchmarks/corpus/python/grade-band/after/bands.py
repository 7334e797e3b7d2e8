BANDS = ["F", "D", "C", "B", "A"]


def band(score: int) -> str:
    if score < 0 or score > 100:
        raise ValueError("a score is a percentage")
    return BANDS[min(score // 20, 4)]
