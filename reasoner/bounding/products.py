"""A program in the form that branching needs: bounded variables, linear rows and products."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from reasoner.bounding.cancelling import with_implied
from reasoner.bounding.descent import Aim
from reasoner.bounding.program import NOISE, ONE, LinearProgram, SparseRows, Summands, alike
from reasoner.bounding.targets import MeanScore, Range, combined
from reasoner.data.arrays import Array
from reasoner.limits import NEVER, Deadline

# An error in a chance may be this much larger in a row, as presolving divides by chances.
_MAGNIFIED = 1000
# A fit leaves chances under this in place of zeros, and presolving rounds only some of them away.
_TINY = 1e-8


class Objective(NamedTuple):
    aim: Aim
    weights: Mapping[MeanScore, Array]
    spans: Mapping[MeanScore, Range]
    # Whether some model that fits gives it a value, so that those with 0 / 0 need not count.
    defined: bool


class Products:
    """`scale * x[result] = x[left] * x[right]`, with rows that are zero or at most zero.

    The variable `height`, plus `base`, is at most the goal's signed value, if there is a goal.
    """

    def __init__(
        self,
        program: LinearProgram,
        goal: Objective | None,
        heights: Range,
        misfit: float,
        deadline: Deadline = NEVER,
    ) -> None:
        """Some model has the program's law to within `misfit`, though maybe none exactly."""
        self.originals = originals = program.originals
        tiny = np.any((originals.data > 0) & (originals.data < _TINY))
        self.slack = NOISE + _MAGNIFIED * max(misfit, 10 * NOISE * tiny)
        self._ranges = [(1.0, 1.0), *[(0.0, 1.0)] * (originals.shape[1] - 1)]
        self._zero, self._at_most = SparseRows(), SparseRows()
        self._zero.extend(program.zero)
        self._at_most.extend(program.at_most[program.at_most.max(axis=1).toarray().ravel() > 0])
        self._products: list[tuple[int, int, int, float]] = []
        needed, means = np.flatnonzero(program.needed), goal.weights if goal else {}
        sides = [program.part[needed] @ originals, originals[program.share[needed]]]
        sides.append(program.whole[needed] @ originals)
        # Where the equations hold, a product that repeats another misses by as much as it does.
        points = program.points[:, :1] + program.points * (np.arange(program.points.shape[1]) > 0)
        part, share, whole = (side @ points for side in sides)
        first, size = alike(part - share * whole)
        kept = np.flatnonzero((first == np.arange(len(first))) & (size != 0))
        forms = [side[kept] for side in sides] + [originals[column] for column in program.odds.T]
        # A mean is its least value plus a share of its width.
        for mean, (top, bottom) in means.items():
            low, high = mean.span
            forms.append(csr_array([(top - low * bottom) / (high - low or 1), bottom] @ originals))
        named = self._named(forms, program.points)
        for result, left, right in zip(*named[:3], strict=True):
            if 0 < abs(left.times * right.times) < _TINY:
                # Its equation would magnify that rounding.
                self._at_most.add(1, _row(result, Multiple(self, ONE, -2 * _TINY)))
            else:
                self._tie(result, left, right)
        for a, b, c, d, gamma in zip(*named[3:7], program.gamma, strict=True):
            self._at_most.add(1, _row(a * d, c * b * -gamma))
        self.base, height = heights[0], self.variable(0, heights[1] - heights[0])
        # Variables that are above 0 wherever the objective has a value.
        self.positive: list[int] = []
        if goal:
            self._aim(goal, height, named[7:])
        self.height, self.box = height.place, np.array(self._ranges).T
        self.zero, self.at_most = (r.matrix(len(self._ranges)) for r in (self._zero, self._at_most))
        columns = np.array(self._products).reshape(-1, 4).T
        (self.result, self.left, self.right), self.scale = columns[:3].astype(int), columns[3]
        self.zero = with_implied(
            self.zero, self.result, self.left, self.right, self.scale, deadline
        )

    def with_sums(self, weights: Array) -> Products:
        """With one more product for each row, which weighs products that have one left factor."""
        wider, (count, width) = copy(self), (len(weights), self.box.shape[1])
        rows, products = np.nonzero(weights)
        terms, each = weights[rows, products], np.arange(2 * count)
        zero, at_most = SparseRows(), SparseRows()
        zero.extend(self.zero)
        zero.add(
            2 * count,
            Summands(rows, self.right[products], terms),
            Summands(rows + count, self.result[products], terms * self.scale[products]),
            Summands(each, width + each, -1),
        )
        at_most.extend(self.at_most)
        wider.zero, wider.at_most = (its.matrix(width + 2 * count) for its in (zero, at_most))
        sizes = abs(wider.zero[self.zero.shape[0] :, :width]) @ np.abs(self.box).max(0)
        wider.box = np.c_[self.box, [-sizes, sizes]]
        wider.left = np.r_[self.left, self.left[np.abs(weights).argmax(1)]]
        wider.right = np.r_[self.right, width + each[:count]]
        wider.result = np.r_[self.result, width + each[count:]]
        wider.scale = np.r_[self.scale, np.ones(count)]
        return wider

    def variable(self, low: float, high: float) -> Multiple:
        self._ranges.append((low, high))
        return Multiple(self, len(self._ranges) - 1, 1)

    def product(self, left: Multiple, right: Multiple) -> Multiple:
        result = self.variable(*combined(self._range(left), "*", self._range(right)))
        self._tie(result, left, right)
        return result

    def difference(self, left: Multiple, right: Multiple) -> Multiple:
        result = self.variable(*combined(self._range(left), "-", self._range(right)))
        self._zero.add(1, _row(left * -1, right, result))
        return result

    def _range(self, term: Multiple) -> Range:
        return combined(self._ranges[term.place], "*", (term.times, term.times))

    def _tie(self, result: Multiple, left: Multiple, right: Multiple) -> None:
        times = left.times * right.times
        if ONE in (left.place, right.place):
            self._zero.add(1, _row(result, Multiple(self, left.place + right.place, -times)))
        else:
            self._products.append((result.place, left.place, right.place, result.times / times))

    def _named(self, blocks: list[csr_array], points: Array) -> list[list[Multiple]]:
        """Forms that lie between 0 and 1, each as a multiple of a variable."""
        width = len(points)
        forms = vstack([eye_array(width), *blocks], "csr")
        first, size = alike(forms @ points)
        first[size == 0] = ONE
        new = np.unique(first[first >= width])
        places = np.r_[:width, np.zeros(len(first) - width, int)]
        places[new] = [self.variable(0, 1).place for _ in new]
        self._zero.extend(forms[new], Summands(np.arange(len(new)), places[new], -1))
        terms = [
            Multiple(self, *its) for its in zip(places[first], size / size[first], strict=True)
        ]
        for term in terms[width:]:
            if term.place != ONE and term.times * self._ranges[term.place][1] > 1:
                self._ranges[term.place] = 0, 1 / term.times
        ends = np.cumsum([width, *(block.shape[0] for block in blocks)])
        return [terms[start:end] for start, end in pairwise(ends)]

    def _aim(self, goal: Objective, height: Multiple, fractions: list[list[Multiple]]) -> None:
        means, divisors, one = {}, [], Multiple(self, ONE, 1)
        for mean, (top, bottom) in zip(goal.weights, fractions, strict=True):
            low, high = mean.span
            ends = (np.array(goal.spans[mean]) - low) / (high - low or 1) + [-1e-7, 1e-7]
            share = self.variable(*ends.clip(0, 1))
            self._tie(top, share, bottom)
            divisors.append(bottom)
            means[mean] = share * (high - low) - one * -low if low else share * high
        top, bottom = goal.aim.target.fraction(means)
        # No mean of a ratio changes sign, so a typical divisor has the sign of them all.
        sign = np.sign(goal.aim.target.fraction({m: sum(goal.spans[m]) for m in means})[1])
        top, bottom = top * sign, (bottom if isinstance(bottom, Multiple) else one) * sign
        self._at_most.add(1, _row(height * bottom, bottom * self.base, top * -goal.aim.sign))
        if goal.aim.target.divides and min(self._range(top) + self._range(bottom)) >= 0:
            divisors.append(top - bottom * -1)
        self.positive = [its.place for its in divisors if goal.defined and its.place != ONE]


@dataclass(frozen=True)
class Multiple:
    """A number times a variable. Arithmetic on two of them adds a variable for the result."""

    problem: Products
    place: int
    times: float

    def __mul__(self, other: Multiple | float) -> Multiple:
        if isinstance(other, Multiple):
            return self.problem.product(self, other)
        return Multiple(self.problem, self.place, self.times * other)

    __rmul__ = __mul__

    def __sub__(self, other: Multiple) -> Multiple:
        return self.problem.difference(self, other)


def _row(*terms: Multiple) -> Summands:
    places, weights = zip(*((term.place, term.times) for term in terms), strict=True)
    return Summands(np.zeros(len(terms), int), np.array(places), np.array(weights))
