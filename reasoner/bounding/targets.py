"""One cell of a query's table, as a function of means in the model."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from math import inf, isclose, prod
from typing import Any, Literal

import numpy as np

from reasoner.bounding.cells import JointCells
from reasoner.data.arrays import Array
from reasoner.values.cached import cached_property

Range = tuple[float, float]
# A divisor this small beside what it divides counts as zero.
_NOTHING = 1e-9


@dataclass(frozen=True, eq=False)
class MeanScore:
    """The mean of a product of scores, given conditions, under actions.

    Each holds a number for every level of its node. Those of conditions and actions are 0 or 1.
    """

    scores: Mapping[str, Array]
    given: Mapping[str, Array]
    actions: Mapping[str, Array]

    @property
    def names(self) -> list[str]:
        return [*self.scores, *self.given]

    @property
    def span(self) -> Range:
        """The values that it could take in any model."""
        span = (1.0, 1.0)
        for scores in self.scores.values():
            span = _product(span, (float(scores.min()), float(scores.max())))
        return span

    @property
    def held(self) -> dict[str, Array]:
        """The conditions on one value. A range blocks no path, as its node still varies."""
        return {name: its for name, its in self.given.items() if np.count_nonzero(its) == 1}

    def differences(self, other: MeanScore) -> set[str]:
        """The nodes that the two treat differently."""
        parts = (
            (self.scores, other.scores),
            (self.given, other.given),
            (self.actions, other.actions),
        )
        return {
            name
            for own, its in parts
            for name in {*own, *its}
            if not np.array_equal(own.get(name, ()), its.get(name, ()))
        }

    def weights(self, cells: JointCells) -> Array:
        """Two rows of weights for the cells of a law, whose sums are a numerator and a divisor."""
        weights = np.ones((2, cells.size))
        for name, chosen in {**self.given, **self.actions}.items():
            if name in cells.codes:
                weights *= chosen[cells.codes[name]]
        for name, scores in self.scores.items():
            weights[0] *= scores[cells.codes[name]]
        return weights


@dataclass(frozen=True, eq=False)
class Target:
    """A mean, or the difference or ratio of two targets."""

    left: Target | MeanScore
    operator: Literal["", "-", "/"] = ""
    right: Target | None = None

    @property
    def means(self) -> list[MeanScore]:
        left = [self.left] if isinstance(self.left, MeanScore) else self.left.means
        return left + (self.right.means if self.right else [])

    @cached_property
    def divides(self) -> bool:
        parts = (part for part in (self.left, self.right) if isinstance(part, Target))
        return self.operator == "/" or any(part.divides for part in parts)

    @property
    def limits(self) -> Range:
        """The values that it could take in any model."""
        return self.span({mean: mean.span for mean in self.means})

    def alike(
        self, parts: Callable[[MeanScore], list[Mapping[str, Array]]]
    ) -> list[list[MeanScore]]:
        """Its means, in groups that agree on some of their parts."""
        groups: dict[str, list[MeanScore]] = {}
        for mean in dict.fromkeys(self.means):
            key = [sorted((n, its.tolist()) for n, its in part.items()) for part in parts(mean)]
            groups.setdefault(repr(key), []).append(mean)
        return list(groups.values())

    def ignores_scale(self, means: Collection[MeanScore]) -> bool:
        """Whether it stays the same when these means are all multiplied by one number."""
        values = {mean: 2.0 + place for place, mean in enumerate(self.means)}
        scaled = values | {mean: 3 * values[mean] for mean in means}
        return isclose(self.value(values), self.value(scaled))

    def with_means(self, means: Mapping[MeanScore, MeanScore]) -> Target:
        if isinstance(self.left, MeanScore):
            return Target(means[self.left])
        assert self.right is not None
        return Target(self.left.with_means(means), self.operator, self.right.with_means(means))

    def fraction(self, values: Mapping[MeanScore, Any]) -> tuple[Any, Any]:
        """A numerator and a divisor, from the means as numbers or as a solver's variables."""
        if isinstance(self.left, MeanScore):
            return values[self.left], 1.0
        assert self.right is not None
        (top, bottom), (its_top, its_bottom) = (t.fraction(values) for t in (self.left, self.right))
        if self.operator == "-":
            return top * its_bottom - its_top * bottom, bottom * its_bottom
        return top * its_bottom, bottom * its_top

    def slopes(self, values: Mapping[MeanScore, float]) -> dict[MeanScore, float]:
        """The derivative by each mean, times the square of the divisor."""
        top, bottom = self.fraction(values)
        # Both parts of the fraction are linear in each mean.
        moved = {mean: self.fraction({**values, mean: values[mean] + 1}) for mean in self.means}
        return {mean: above * bottom - top * below for mean, (above, below) in moved.items()}

    def value(self, values: Mapping[MeanScore, float]) -> float:
        top, bottom = self.fraction(values)
        if self.divides and abs(bottom) <= _NOTHING * abs(top):
            return float(np.sign(top) * (-inf if bottom < 0 else inf)) if top else np.nan
        return float(top / bottom)

    def span(self, spans: Mapping[MeanScore, Range]) -> Range:
        """The values that it could take if each mean moved in its span by itself."""
        if isinstance(self.left, MeanScore):
            return spans[self.left]
        assert self.right is not None
        return combined(self.left.span(spans), self.operator, self.right.span(spans))


def combined(left: Range, operator: str, right: Range) -> Range:
    """Arithmetic on ranges.

    >>> combined((1, 2), "-", (0, 1)), combined((1, 2), "/", (0, 4))
    ((0, 2), (0.25, inf))
    """
    low, high = right
    if operator == "-":
        return left[0] - high, left[1] - low
    if operator == "/":
        if low < 0 < high or low == high == 0:
            return -inf, inf
        right = (1 / high if high else -inf, 1 / low if low else inf)
    return _product(left, right)


def _product(one: Sequence[float], other: Sequence[float]) -> Range:
    corners = [prod((a, b)) if a and b else 0.0 for a in one for b in other]
    return min(corners), max(corners)
