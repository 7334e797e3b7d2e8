def on_hand(stock: dict[str, int], code: str) -> int:
    if code.upper() not in stock:
        return 0
    return stock[code.upper()]
