"""Stated contracts. One call breaks a precondition, and one method an invariant."""


def discounted(cents: int, percent: int) -> int:
    """
    pre: cents >= 0
    pre: 0 <= percent <= 100
    post: __return__ <= cents
    """
    return cents - cents * percent // 100


def group_price(cents: int, people: int) -> int:
    """pre: cents >= 0 and people >= 1"""
    return discounted(cents, 5 * people)


class Venue:
    """inv: 0 <= self._sold <= 200"""

    def __init__(self) -> None:
        self._sold = 0

    def sell(self) -> bool:
        if self._sold == 200:
            return False
        self._sold += 1
        return True

    def refund(self) -> None:
        self._sold -= 1
