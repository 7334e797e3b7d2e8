from typing import Literal

LABELS = {
    "open": "Open",
    "paid": "Paid",
    "refunded": "Refunded",
}


def label(status: Literal["open", "paid", "refunded"]) -> str:
    return LABELS[status]
