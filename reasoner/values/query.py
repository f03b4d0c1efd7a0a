"""What is asked of a graph."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Query:
    """P(outcomes | given, do(actions)), or its mean E[...], with names in the order typed."""

    outcomes: tuple[str, ...]
    given: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    # Chosen values as typed, by name. An indicator's is "0" or "1".
    values: tuple[tuple[str, str], ...] = ()
    mean: bool = False
    # For OR(...), the exposures: the names of `given` or `actions` that the odds ratios compare.
    exposures: tuple[str, ...] = ()
    # A name, one of < <= > >=, and a number as typed.
    thresholds: tuple[tuple[str, str, str], ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.outcomes + self.given + self.actions

    def __str__(self) -> str:
        from reasoner.syntax import query_text

        return query_text(self)


@dataclass(frozen=True)
class Contrast:
    """The difference or the ratio of two queries."""

    left: Query
    operator: Literal["-", "/"]
    right: Query

    def __str__(self) -> str:
        return f"{self.left} {self.operator} {self.right}"
