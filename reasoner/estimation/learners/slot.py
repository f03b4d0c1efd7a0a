"""The one place where a conditional mean is fitted, by strata, a regression or a learner."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from reasoner.data.arrays import Array, group, group_sums
from reasoner.estimation.learners.basis import At, Basis
from reasoner.estimation.learners.flexible import fit_flexible
from reasoner.estimation.learners.regression import (
    TRACE,
    Features,
    Link,
    Regression,
    Training,
    respond,
)
from reasoner.estimation.program import Key
from reasoner.estimation.rows import Rows
from reasoner.values.names import listed

if TYPE_CHECKING:
    from reasoner.estimation.learners.terms import Terms

# With this many people in each stratum, the default learner is the strata's means.
WELL_FILLED = 30
_KEPT_ROWS = 20_000


@dataclass(frozen=True)
class Method:
    """The user's choice of how to fit."""

    # None takes tables where the formula allows them.
    model: str | None = None
    terms: Terms | None = None
    learners: tuple[Any, Any] | None = None
    seed: int | None = 0


class Fit(NamedTuple):
    # The fitted mean at every row. It is arbitrary where a predictor is missing.
    predict: Callable[[At], Array]
    # The predictors and the kind of model, in words.
    terms: str = ""
    kind: str = ""
    noise: float = 0


def pooled(target: Array, weight: Array) -> tuple[Array, Array]:
    """The mean target and weight of each row over the draws, if there are any."""
    if weight.ndim == 1:
        return target, weight
    weight = np.where(np.isfinite(weight), weight, 0)
    if target.ndim > 1:
        target = np.nansum(target * weight, axis=1) / weight.sum(axis=1)
    return target, weight.mean(axis=1)


class Learners:
    def __init__(
        self,
        rows: Rows,
        method: Method,
        cells: Collection[str] = (),
        exact: Collection[tuple[str, float]] = (),
    ) -> None:
        """No model may smooth over the query's own categories, `cells`, or its `exact` amounts."""
        self.rows, self.method, self.cells, self.basis = rows, method, set(cells), Basis(rows)
        self.exact = sorted(exact)
        self.folds = np.zeros(rows.size, int) if rows.folds is None else rows.folds
        self._fits: dict[object, Fit] = {}
        self._designs: dict[tuple[str, ...], tuple[str, Features]] = {}

    def fit(
        self, names: Sequence[str], target: Array, weight: Array, positive: bool = False
    ) -> Fit:
        """The weighted mean of `target` given some columns. `weight` includes the rows' mass.

        A target within 0 and 1 gets predictions that are too, and so with a `positive` one.
        The weight, and then the target too, may have a column for each bootstrap draw.
        """
        data = self.training(*pooled(target, weight), positive)
        if not len(data.places) or not np.isfinite(data.target + data.weight).all():
            return Fit(lambda _: np.full(self.rows.size, np.nan))
        if np.ptp(data.target) <= 1e-12 * abs(data.target[0]):
            # A target that all rows share may still differ between draws.
            level = data.target[0] if target.ndim == 1 else np.fmax.reduce(target[data.places])
            return Fit(lambda _: np.full((self.rows.size, *np.shape(level)), level))
        if data.target[0] == 1 and data.binary:  # so that an event and its opposite agree
            other = self.fit(names, 1 - target, weight, positive)
            return other._replace(predict=lambda at: 1 - other.predict(at))
        digest = (hash(own.tobytes()) for own in (data.places, data.target, data.weight))
        if (key := (*names, data.link, positive, weight.shape, *digest)) not in self._fits:
            self._fits[key] = (
                self._fit(tuple(names), data)
                if weight.ndim == 1
                else self._fit_draws(names, data, target, weight)
            )
        return self._fits[key]

    def forget(self) -> None:
        self._fits.clear()

    def training(self, target: Array, weight: Array, positive: bool = False) -> Training:
        places = np.flatnonzero(weight != 0)
        target, weight = target[places].astype(float), weight[places]
        squares = (weight / self.rows.mass[places]) ** 2 * self.rows.squares[places]
        link: Link = "log-linear" if positive and target.min(initial=0) >= 0 else "linear"
        if target.min(initial=0) >= 0 and target.max(initial=0) <= 1:
            link = "logistic"
        return Training(places, target, weight, squares, link, positive)

    def _fit(self, names: tuple[str, ...], data: Training) -> Fit:
        if self.cells.issuperset(names) or self._well_filled(names, data):
            return Fit(self.strata(names, data), listed(names), "means of strata")
        if self.method.learners is None:
            model = self._regression(names, data)
            return Fit(model.predict, model.text, model.link, model.noise)
        from reasoner.estimation.learners.supplied import Supplied

        features = partial(self.basis.matrix, self.basis.main_effects(names, self.cells)[1:])
        given = Supplied(self.method.learners, features, data, self.rows, self.method.seed or 0)
        return Fit(given.predict, listed(names), type(given.learner).__name__)

    def _fit_draws(self, names: Sequence[str], data: Training, target: Array, weight: Array) -> Fit:
        """All draws start from the regression on their pool. Awkward ones are fitted alone."""
        targets, everyone = np.broadcast_to(target.T, weight.T.shape), np.arange(self.rows.size)
        if self.cells.issuperset(names):
            own = weight[data.places]
            means = np.where(own != 0, targets.T[data.places], 0)
            return Fit(self.strata(names, replace(data, target=means, weight=own)))
        start = self._regression(names, data)
        coefficients = start.redrawn(data, targets[:, data.places], weight.T[:, data.places])
        awkward = np.flatnonzero(np.isnan(coefficients[:, 0]))
        alone = {at: self.fit(names, targets[at], weight[:, at], data.divides) for at in awkward}

        def predict(at: At) -> Array:
            values = respond(data.link, coefficients @ start.features(at, everyone).T)[0]
            for draw, fit in alone.items():
                values[draw] = fit.predict(at)
            return values.T

        return Fit(predict)

    def _well_filled(self, names: tuple[str, ...], data: Training) -> bool:
        columns = [self.rows.columns[name] for name in names]
        if self.method.model == "glm" or not all(column.categorical for column in columns):
            return False
        strata, examples = group((c.codes[data.places] for c in columns), len(data.places))
        people = np.bincount(strata, data.weight) ** 2 / np.bincount(strata, data.squares)
        return len(examples) == prod(c.size for c in columns) and people.min() >= WELL_FILLED

    def strata(self, names: Sequence[str], data: Training) -> Callable[[At], Array]:
        """The saturated learner. It gives NaN in a stratum that has no training row."""

        def predict(at: At) -> Array:
            everyone, size = np.arange(self.rows.size), len(data.places)
            values = partial(self.basis.values, places=everyone)
            both = (np.r_[values(name, {})[data.places], values(name, at)] for name in names)
            strata, examples = group(both, size + self.rows.size)
            above, below = (
                group_sums(own.reshape(size, -1), strata[:size], count=len(examples))
                for own in (data.weight * data.target, data.weight)
            )
            return np.asarray(above / below)[strata[size:]].reshape(-1, *data.weight.shape[1:])

        return predict

    def lever(self, names: list[str], data: Training, at: At, pull: Array) -> Callable[[At], Array]:
        """See `Regression.lever`. A flexible one is fitted in the query's own cell alone."""
        if not len(data.places) or not np.ptp(data.target) > 0:
            return lambda _: np.zeros(self.rows.size)
        exact = [name for name in at if name in dict(self.exact)]
        arm = self.cells.intersection(at) if exact and self.method.model != "glm" else ()
        inside = self.rows.where(Key(name, value=str(at[name].item())) for name in arm)
        own = data.take(inside[data.places])
        if len(own.places) and np.ptp(own.target):
            names, data = [name for name in names if name not in arm], own
        else:
            inside[:] = True
        lever = self._regression(names, data, exact).lever(at, pull)
        return lambda point: lever.predict(point) * inside

    def _regression(
        self, names: Sequence[str], data: Training, bending: Sequence[str] = ()
    ) -> Regression:
        if self.method.model != "glm":
            cells = [name for name in names if name in self.cells]
            return fit_flexible(self.basis, names, cells, data, self.folds, self.exact, bending)
        if (key := tuple(names)) not in self._designs:
            self._designs[key] = self._listed(key)
        ridge = np.array(TRACE * data.weight.sum())
        return Regression.fit(*self._designs[key], data, ridge, self.folds * 0)

    def _listed(self, names: tuple[str, ...]) -> tuple[str, Features]:
        """The main effects and the user's terms. A bootstrap asks for the same columns again."""
        terms, extra = self.basis.main_effects(names, self.cells), self.method.terms
        labels, more = extra.within(names, self.basis) if extra else ([], None)
        kept: dict[object, Array] = {}

        def features(at: At, places: Array) -> Array:
            main = self.basis.matrix(terms, at, places)
            return np.hstack([main, more(at, places)]) if more else main

        def remembered(at: At, places: Array) -> Array:
            if (key := tuple((name, value.item()) for name, value in at.items())) not in kept:
                kept[key] = features(at, np.arange(self.rows.size))
            return kept[key] if len(places) == self.rows.size else kept[key].take(places, axis=0)

        text = " + ".join([*map(self.basis.label, terms[1:]), *labels])
        return text, remembered if self.rows.size <= _KEPT_ROWS else features
