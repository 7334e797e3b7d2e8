class Pile:
    def __init__(self) -> None:
        self.items: list[str] = []

    def put(self, item: str) -> None:
        self.items.append(item)

    def take(self) -> str:
        if not self.items:
            raise IndexError("the pile is empty")
        return self.items.pop()


def depth_after(tags: str) -> int:
    open_tags = Pile()
    for tag in tags:
        if tag != "/":
            open_tags.put(tag)
        elif open_tags.items:
            open_tags.take()
    return len(open_tags.items)
