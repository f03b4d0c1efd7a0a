"""The errors that bad input raises. A negative answer is a result, never an error."""


class ReasonerError(Exception):
    """Bad input. The message names the place and the cause."""


class GraphError(ReasonerError):
    """A graph that cannot be read, or that breaks a rule of m-graphs."""


class QueryError(ReasonerError):
    """A query that cannot be read, or that does not fit its graph."""


class FormulaError(ReasonerError):
    """A formula that cannot be read, or that does not fit its graph."""


class DataError(ReasonerError):
    """Data that cannot be read, or that contradict the graph."""
