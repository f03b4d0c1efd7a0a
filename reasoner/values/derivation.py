"""A derivation: equalities between terms, each justified by one rule."""

from __future__ import annotations

from dataclasses import dataclass

from reasoner.values.expression import Expression, Probability


@dataclass(frozen=True)
class Step:
    """`term` equals `equals` by `rule`, for every value of the variables on either side.

    The first step rewrites the query. Each term on a right side is either rewritten by a later
    step or recorded in the data. An indicator with a value in `term` has that value in `equals`.
    """

    rule: str
    term: Probability
    equals: Expression
    # The condition on the graph that justifies the step, in words; empty for plain algebra.
    because: str
    # The sets of names to which the rule is applied, so that `check` can apply it again.
    arguments: tuple[tuple[str, ...], ...] = ()
