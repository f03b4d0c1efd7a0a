"""What can be said of a claim."""

from enum import StrEnum


class Verdict(StrEnum):
    RECOVERABLE = "recoverable"
    RECOVERABLE_PER_GRAPH = "recoverable_per_graph"
    NOT_RECOVERABLE = "not_recoverable"
    UNKNOWN = "unknown"
