"""The clock that every search watches."""

from math import inf
from time import monotonic


class OutOfTime(Exception):
    """Unwinds a search. `recover` turns it into the verdict `unknown`."""


class Deadline:
    def __init__(self, seconds: float = inf) -> None:
        self.seconds = seconds
        self._end = monotonic() + seconds

    def remaining(self) -> float:
        return self._end - monotonic()

    def check(self) -> None:
        if monotonic() >= self._end:
            raise OutOfTime


NEVER = Deadline()
