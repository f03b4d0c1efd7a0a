"""The error for sound input from which no number follows."""

from reasoner.errors import ReasonerError
from reasoner.results.result import Result


class NoEstimateError(ReasonerError):
    """The query has no formula, or its formula cannot be evaluated in the way asked for."""

    # The answer of `recover` for the query.
    result: Result | None = None

    @staticmethod
    def without_formula(result: Result) -> "NoEstimateError":
        if result.obstruction is not None:
            why = f"is not recoverable. {result.obstruction.explanation}"
        elif result.cases:
            why = (
                "has a formula in each compatible graph, but no common one. Draw the members' edges"
            )
        else:
            why = f"is unknown: {result.reason}"
        error = NoEstimateError(f"no estimate, since {result.query} {why}")
        error.result = result
        return error
