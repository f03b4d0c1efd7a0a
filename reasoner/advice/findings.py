"""A list of advice that also says what it leaves open."""

from __future__ import annotations

import warnings
from typing import TypeVar

from reasoner.results.result import Result

Finding = TypeVar("Finding")


class Findings(list[Finding]):
    """Only what was proven is in the list.

    `result` is the answer on the graph as drawn. `undecided` has the candidates that were
    neither proven nor ruled out, and `skipped` the edges of `among` that do not apply, with why.
    """

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result
        self.undecided: list[str] = []
        self.skipped: list[str] = []

    def warn_if_incomplete(self) -> None:
        if self.undecided:
            warnings.warn(
                f"this list may be incomplete: {len(self.undecided):,} candidates stayed"
                " undecided; see its .undecided, and try a higher time_limit or `among`",
                stacklevel=3,
            )
