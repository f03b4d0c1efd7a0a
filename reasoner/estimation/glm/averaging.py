"""Standardisation and inverse weighting: each factor in turn supplies values or weighs them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NoReturn

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtri

from reasoner.data.arrays import Array
from reasoner.estimation.algebra import Addition, Contraction, Factor, Key, Part, Term, terms_of
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.evaluator import Evaluator
from reasoner.estimation.frames import Frame, Spread, check_size
from reasoner.estimation.frequencies import Lookup
from reasoner.estimation.glm.fitting import Library, Regression
from reasoner.estimation.glm.forms import Fitted, is_empirical, rewrite
from reasoner.estimation.glm.models import Fit, normal_weights
from reasoner.estimation.patterns import Patterns
from reasoner.estimation.plan import Fixed, Node, Values
from reasoner.syntax import listed, quote

# An amount with more levels than this is modelled as normal, unless its table is asked for.
FEW_AMOUNTS = 10
# The most strata of the query's variables within which rows are averaged without a model.
FEW_STRATA = 64
# A sum with more terms than this, and than four a row, is simulated.
MOST_TERMS = 2**16


class Regressions(Evaluator):
    def __init__(
        self,
        patterns: Patterns,
        library: Library,
        asked: Collection[Key],
        averaged: Key | None,
    ) -> None:
        """`asked` are the query's variables, among them the one whose mean is wanted, if any."""
        super().__init__(patterns)
        self.library, self.averaged = library, averaged
        self.continuous = {name for name, column in patterns.columns.items() if column.continuous}
        self.tabulated = {k for k in asked if k != averaged and k.name not in self.continuous}
        few = patterns.combinations(self.tabulated) <= FEW_STRATA
        self.strata = self.tabulated if few else set()
        self._divisors: set[Part] = set()
        self._normal_amounts: set[str] = set()
        self._simulated = False
        self.budget = max(MOST_TERMS, 4 * patterns.size)
        # The same simulated values serve both sides of a contrast, so most of their noise cancels.
        self.generator = np.random.default_rng(0)

    def _is_amount(self, key: Key) -> bool:
        column = self.patterns.columns[key.name]
        most = 2 if key == self.averaged else FEW_AMOUNTS
        many = column.numeric and not column.coded and column.size > most
        return column.continuous or (many and key not in self.tabulated)

    def _regression(self, term: Fitted, linear: bool = False) -> Regression:
        regression = self.library.regression(self, term, linear)
        self.models.append(str(regression))
        return regression

    def _check_matchable(self, term: Term, keys: Collection[Key], frame: Frame) -> None:
        for key in sorted(frame.columns.keys() & keys):
            if key.name in self.continuous or frame.columns[key].dtype.kind == "f":
                _refuse(term, key)

    def term(self, term: Term, frame: Frame, power: int) -> Node:
        if not isinstance(term, Fitted):
            self._check_matchable(term, term.free, frame)
            return Lookup(self.table(term), frame)
        self._check_matchable(term, term.outcomes, frame)
        regression = self._regression(term)
        classes = frame.columns[term.outcomes[0]] if term.outcomes else np.ones(frame.size, int)
        # What matters is whether the rows are divided by it, not whether their total divides.
        return regression.chance(frame, classes, divides=term in self._divisors)

    def spread(
        self, part: Contraction, frame: Frame, kept: Collection[Key], power: int = 1
    ) -> tuple[Spread, Node | None]:
        means = [key for key in kept if key == self.averaged and self._is_amount(key)]
        part = rewrite(part, self.strata, means)
        spread, pending = Spread.start(frame.only(part.free)), list(part.factors)
        self._divisors.update(factor.part for factor in pending if factor.power < 0)
        unbound = {*kept, *part.summed}
        room = max(self.budget, min(frame.size, FEW_STRATA) * self.patterns.size)
        while True:
            spread, pending = self.multiply_ready(spread, pending, power)
            unbound -= spread.frame.columns.keys()
            if not unbound:
                return replace(spread, frame=spread.frame.only(kept)), None
            needed = set(kept).union(*(factor.part.free for factor in pending))
            if done := spread.frame.columns.keys() - needed:
                spread = spread.sum_out(done)
            # Without divisors to come, a light row stays light.
            sampled = all(own > 0 for _, own in pending) and unbound >= set(kept)
            if sampled and spread.frame.size > 2 * room:
                spread = self._thin(spread, room / frame.size)
            spread = self._advance(spread, pending, unbound)

    def _advance(self, spread: Spread, pending: list[Factor], unbound: set[Key]) -> Spread:
        """Give values to some more variables."""
        suppliers = [
            part
            for part, power in pending
            if isinstance(part, Term) and power > 0 and unbound.isdisjoint(part.given)
        ]
        # Where a table of frequencies divides, a value that no row shows may still have weight.
        gridded = {
            key
            for part, power in pending
            if power < 0 or not isinstance(part, Term)
            for term in terms_of(self._form(part))
            if is_empirical(term)
            for key in term.free & part.free & unbound
            if not self._is_amount(key)
        }
        if not gridded:
            for term in sorted(suppliers, key=lambda term: not is_empirical(term)):
                if not isinstance(term, Fitted):
                    pending.remove(Factor(term))
                    return self._rows(spread, term)
                if not self._is_amount(term.outcomes[0]):
                    return self._levels(spread, term.outcomes[0])
                pending.remove(Factor(term))
                return self._normal(spread, term, pending, unbound)
        key = min(gridded or unbound, key=lambda key: (self._is_amount(key), key))
        if key.name in self.continuous:
            _refuse(next(t for f in pending for t in terms_of(f.part) if key in t.free), key)
        return self._levels(spread, key)

    def _form(self, part: Part) -> Part:
        """A part with all its sums rewritten, which shows the factors that stay tables."""
        if isinstance(part, Contraction):
            part = rewrite(part, self.strata)
            return Contraction(
                part.summed, tuple(Factor(self._form(p), n) for p, n in part.factors)
            )
        if isinstance(part, Addition):
            return Addition(self._form(part.left), part.sign, self._form(part.right))
        return part

    def _levels(self, spread: Spread, key: Key) -> Spread:
        levels = self.levels(key)
        check_size(
            spread.frame.size * levels.size, self.patterns.size, [*spread.frame.columns, key]
        )
        return spread.cross(levels)

    def _rows(self, spread: Spread, term: Term) -> Spread:
        """Pair each row with the cells of a table that agree with it, and weigh it by them."""
        frame, table = spread.frame, self.table(term)
        self._check_matchable(term, term.free, frame)
        new = [key for key in term.outcomes if key not in frame.columns]
        if not table.cells.size:
            spread = spread.cross(Frame(1, {key: np.zeros(1, np.int8) for key in new}))
            return spread.times(Lookup(table, spread.frame))
        # A row that no cell agrees with keeps one partner, at which the table is zero or unknown.
        taken = matches = np.maximum(table.cells.matches(frame), 1)
        if matches.sum() > self.budget and frame.size > FEW_STRATA:
            taken = np.minimum(matches, max(1, self.budget // frame.size))
        check_size(int(taken.sum()), self.patterns.size, [*frame.columns, *new])
        rows, partners = table.cells.partners(frame, taken, self.generator.random(table.cells.size))
        spread = spread.take(rows, partners.columns)
        if taken is not matches:
            self._simulated = True
            spread = spread.times(Fixed(Values((matches / taken)[rows, None])))
        return spread.times(Lookup(table, spread.frame))

    def _normal(
        self, spread: Spread, term: Fitted, pending: list[Factor], unbound: set[Key]
    ) -> Spread:
        """Give an amount a few values around its fitted mean, with normal weights."""
        (key,) = term.outcomes
        regression = self._regression(term, linear=True)
        given, of_row = spread.frame.only(term.given).distinct()
        matrix = regression.design.matrix(given)
        fit = regression.model.point
        centre = np.zeros(given.size) if fit is None else np.nan_to_num(fit.predict(matrix)[:, 0])
        scale = 1.0 if fit is None else max(float(fit.spread), 1e-6 * np.abs(centre).max(), 1e-100)

        size = spread.frame.size
        later = sum(self._is_amount(other) for other in unbound if other != self.averaged)
        counts = [n for n in (7, 5, 3) if size * n ** max(later, 1) <= self.budget]
        if any(key in factor.part.free for factor in pending):
            self._normal_amounts.add(key.name)
        else:
            counts = [2]  # only the mean matters, and two values give it exactly
        if counts:
            nodes, base = hermegauss(counts[0])
            rows, degree = np.repeat(np.arange(size), len(nodes)), len(nodes) - 1
            nodes, base = np.tile(nodes, size), np.tile(base / base.sum(), size)
        else:
            self._simulated = True
            copies = max(1, self.budget // size)
            rows, degree = np.repeat(np.arange(size), copies), 2
            nodes = ndtri((self.generator.permutation(len(rows)) + 0.5) / len(rows))
            base = np.full(len(rows), 1 / copies)
        of_row = of_row[rows]

        def weights(fit: Fit) -> Array:
            shift = ((fit.predict(matrix)[:, 0] - centre) / scale)[of_row]
            return np.asarray(
                base * normal_weights(nodes, shift, float(fit.spread) / scale, degree)
            )

        spread = spread.take(rows, {key: centre[of_row] + scale * nodes})
        return spread.times(regression.predict(given, weights, of_row))

    def _thin(self, spread: Spread, count: float) -> Spread:
        """Keep about `count` rows an origin, the heavy ones first, reweighed to the same totals."""
        self._simulated = True
        weights, origin = np.abs(spread.point().numbers()[:, 0]), spread.origin
        totals = np.bincount(origin, weights)
        shares = weights / np.where(totals > 0, totals, np.nan)[origin]
        chances = np.fmin(shares * max(count, 2), 1)
        # Even steps along the rows leave each origin some; unshuffled, they would hit one level.
        order = np.lexsort((self.generator.random(len(origin)), origin))
        passed = np.floor(self.generator.random() + np.r_[0, np.cumsum(chances[order])])
        rows = order[np.diff(passed) > 0]
        return spread.take(rows).times(Fixed(Values(1 / chances[rows, None])))

    def remarks(self) -> Iterator[str]:
        yield from super().remarks()
        if self._normal_amounts:
            yield f"Taken as normal around the fitted mean: {listed(self._normal_amounts)}."
        if self._simulated:
            yield "A long sum was simulated, which adds a little noise."


def _refuse(term: Term, key: Key) -> NoReturn:
    raise NoEstimateError(
        f"the factor {term.text} has no regression form in this formula: it needs the density of"
        f" the continuous {quote(key.name)} at given values. Cut {quote(key.name)} with bins"
    )
