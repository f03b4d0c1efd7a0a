"""A derivation rewrites the query, and then each term on a right side, down to the data."""

from dataclasses import dataclass

from reasoner.values.expression import Expression, Probability


@dataclass(frozen=True)
class Step:
    """`term` equals `equals` by `rule`, for every value of the variables on either side."""

    rule: str
    term: Probability
    equals: Expression
    # The sets of names to which the rule is applied.
    arguments: tuple[tuple[str, ...], ...] = ()
