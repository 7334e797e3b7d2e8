class Link:
    def __init__(self, value: int) -> None:
        self.value = value
        self.next: Link | None = None


class Queue:
    def __init__(self) -> None:
        self._head: Link | None = None
        self._tail: Link | None = None
        self._used = False

    def put(self, value: int) -> None:
        link = Link(value)
        if self._used:
            self._tail.next = link
        else:
            self._head = link
        self._tail = link
        self._used = True

    def take(self) -> int | None:
        link = self._head
        if link is None:
            return None
        self._head = link.next
        if self._head is None:
            self._tail = None
        return link.value
