def indent_of(line: str) -> int:
    if not line:
        return 0
    width = 0
    while width < len(line) and line[width] == " ":
        width += 1
    return width
