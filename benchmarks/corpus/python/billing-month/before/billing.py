from datetime import date


def next_invoice(today: date) -> date:
    if today.year > 9000:
        raise ValueError("too far ahead")
    return date(today.year, today.month + 1, 1)
