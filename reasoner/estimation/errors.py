"""The error for sound input from which no number follows."""

from __future__ import annotations

import shlex

from reasoner.advice.nearby import nearby
from reasoner.errors import ReasonerError
from reasoner.limits import Deadline
from reasoner.results.result import Result
from reasoner.values.query import Contrast, Query

_SECONDS_FOR_ADVICE = 2


class NoEstimateError(ReasonerError):
    """The query has no formula, or its formula cannot be evaluated in the way asked for."""

    # The answer of `recover` for the query.
    result: Result | None = None
    # The whole query, if it has no formula.
    unanswered: Query | Contrast | None = None

    def with_files(self, graph: str, *data: str) -> str:
        """The message, with the commands to run next. `data` is a file and its options."""
        if self.unanswered is None:
            return super().__str__()
        arguments = shlex.join([graph, str(self.unanswered), *data])
        return (
            f"{super().__str__()}\nTo see what the data still say:"
            f"\n  reasoner bounds {arguments}"
            f"\n  reasoner sensitivity {arguments} --gamma 1,2,4"
        )

    def __str__(self) -> str:
        return self.with_files("GRAPH", "DATA")


def without_formula(result: Result, time_limit: float) -> NoEstimateError:
    """Why there is no estimate, and what can be estimated in its place."""
    if result.obstruction is not None:
        why = f"is not recoverable. {result.obstruction.explanation}"
        deadline = Deadline(min(time_limit, _SECONDS_FOR_ADVICE))
        if others := nearby(result.graph, result.query, deadline):
            why += "\nThese can be estimated:" + "".join(f"\n  {other}" for other in others)
    elif result.cases:
        why = "has a formula in each compatible graph, but no common one. Draw the members' edges"
    else:
        why = f"is unknown: {result.reason}"
    error = NoEstimateError(f"no estimate, since {result.query} {why}")
    error.result = result
    return error
