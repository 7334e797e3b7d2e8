"""Makes a model's prose fit to show."""


def shorten(text: str, limit: int = 200) -> str:
    """One printable line of at most `limit` characters, cut at a word with an ellipsis."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    if len(line) <= limit:
        return line
    whole_words = line[:limit].rpartition(" ")[0]
    return (whole_words.rstrip(",;:.") or line[: limit - 1]) + "…"
