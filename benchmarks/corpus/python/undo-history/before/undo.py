class History:
    def __init__(self) -> None:
        self._edits: list[str] = []
        self._dirty = False

    def record(self, edit: str) -> None:
        self._edits.append(edit)
        self._dirty = True

    def clear(self) -> None:
        self._edits = []

    def undo(self) -> str:
        if not self._dirty:
            return ""
        edit = self._edits.pop()
        self._dirty = bool(self._edits)
        return edit
