def mean(xs: list[float]) -> float:
    return sum(xs) / len(xs)


def report(scores: list[float]) -> str:
    return f"mean {mean(scores)}"


def unit_price(total: int, qty: int) -> float:
    return total / qty


def pad(text: str, width: int) -> str:
    return " " * (width - len(text)) + text


def first_word(line, options):
    return line.split(options["separator"])[0]
