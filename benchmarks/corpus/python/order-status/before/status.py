from typing import Literal

LABELS = {
    "open": "Open",
    "paid": "Paid",
}


def label(status: Literal["open", "paid", "refunded"]) -> str:
    return LABELS[status]
