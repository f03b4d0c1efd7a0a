"""A list of advice that also says what it leaves open."""

from __future__ import annotations

import html
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from reasoner.results.result import Result, result_text

Item = TypeVar("Item")

_MOST_UNDECIDED = 20


class Findings(list[Item], ABC):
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

    def text(self) -> str:
        """The answer and the advice, as `reasoner advise` prints them."""
        undecided = self.undecided[:_MOST_UNDECIDED]
        if more := len(self.undecided) - len(undecided):
            undecided.append(f"... and {more:,} more")
        sections = (
            result_text(self.result),
            *self._sections(),
            section("Left out:", self.skipped),
            section("Undecided, so the list may be incomplete:", undecided),
        )
        return "\n\n".join(filter(None, sections))

    def to_dict(self) -> dict[str, Any]:
        """The result's JSON, which `check` replays, with the advice beside it."""
        return self.result.to_dict() | {"skipped": self.skipped, "undecided": self.undecided}

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.text())}</pre>"

    @abstractmethod
    def _sections(self) -> Iterator[str]: ...


def section(heading: str, lines: Sequence[str]) -> str:
    return "\n  ".join([heading, *lines]) if lines else ""
