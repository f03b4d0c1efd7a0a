"""A derivation: equalities between terms, each justified by one rule."""

from dataclasses import dataclass

from reasoner.values.expression import Expression, Probability


@dataclass(frozen=True)
class Step:
    """`term` equals `equals` by `rule`, for every value of the variables on either side.

    The first step rewrites the query, and later ones each term on a right side, down to the data.
    """

    rule: str
    term: Probability
    equals: Expression
    # The sets of names to which the rule is applied.
    arguments: tuple[tuple[str, ...], ...] = ()
