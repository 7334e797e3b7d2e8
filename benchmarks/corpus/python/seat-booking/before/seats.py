class Coach:
    """
    inv: 0 <= self._booked <= self._seats
    """

    def __init__(self) -> None:
        self._seats = 5
        self._booked = 0

    def book(self) -> None:
        if self._booked < self._seats:
            self._booked += 1

    def cancel(self) -> None:
        if self._booked > 0:
            self._booked -= 1

    def remove_row(self) -> None:
        if self._seats >= 4:
            self._seats -= 4
