"""The error for sound input from which no number follows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reasoner.errors import ReasonerError

if TYPE_CHECKING:
    from reasoner.result import Result


class NoEstimateError(ReasonerError):
    """The query has no formula, or its formula cannot be evaluated in the way asked for."""

    # The answer of `recover` for the query.
    result: Result | None = None
