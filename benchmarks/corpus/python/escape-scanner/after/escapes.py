class Cursor:
    def __init__(self, text: str, context=None) -> None:
        self.codes = [ord(char) for char in text]
        self.starts = [0]
        self.end = len(text)
        self.context = context


def skip_escape(cursor: Cursor, line: int = 0) -> int:
    at = cursor.starts[line]
    if at >= cursor.end or cursor.codes[at] != 92:
        return at
    at += 1
    if at < cursor.end and cursor.codes[at] == 110:
        at += 1
    return at
