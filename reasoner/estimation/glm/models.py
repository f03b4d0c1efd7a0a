"""Linear and logistic regressions, refitted on each draw, and their predictions."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from math import factorial

import numpy as np
import sklearn
from numpy.polynomial.hermite_e import hermevander
from scipy.special import softmax
from sklearn.linear_model import LinearRegression, LogisticRegression

from reasoner.data.arrays import Array
from reasoner.estimation.plan import Draws, Node, Values

# A fitted propensity below this means that some rows have nobody to stand for them.
LEAST_PROPENSITY = 1e-6


@dataclass(frozen=True)
class Fit:
    # One column a class, or one for the mean.
    coefficients: Array
    # Directions in which the rows do not vary, so that nothing can be predicted along them.
    blind: Array
    # The residuals' deviation; or each class's least chance among the rows, 0 if it has none.
    spread: Array

    def predict(self, matrix: Array) -> Array:
        predicted = matrix @ self.coefficients
        if self.blind.size:
            predicted[np.abs(matrix @ self.blind).max(axis=1) > 1e-5] = np.nan
        return np.asarray(predicted)


class Model:
    """A regression of `target`: linear on amounts, or logistic on the codes of `classes`."""

    def __init__(self, matrix: Array, target: Array, classes: int | None, weights: Node) -> None:
        self.matrix, self.target, self.classes, self.weights = matrix, target, classes, weights
        self.point = self._fit(weights.point.numbers()[:, 0])
        self._last: tuple[Draws, list[Fit | None]] = (None, [])

    def fits(self, draws: Draws, weights: Values) -> list[Fit | None]:
        if draws is None:
            return [self.point]
        if self._last[0] is not draws:
            self._last = (draws, [self._fit(column) for column in weights.numbers().T])
        return self._last[1]

    def _fit(self, weights: Array) -> Fit | None:
        if not (weights >= 0).all() or not weights.any():
            return None
        rows = np.flatnonzero(weights)
        matrix, target, weights = self.matrix[rows], self.target[rows], weights[rows]
        weights = weights / weights.mean()
        # An orthonormal basis lets redundant terms do no harm, and shows what is not estimable.
        sizes, axes = np.linalg.eigh((matrix.T * weights) @ matrix / len(rows))
        seen = sizes > 1e-13 * sizes[-1]
        basis = axes[:, seen] / np.sqrt(sizes[seen])
        features = matrix @ basis
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            if self.classes is None:
                line = LinearRegression(fit_intercept=False).fit(features, target, weights).coef_
                deviation = np.sqrt(np.average((target - features @ line) ** 2, weights=weights))
                return Fit(basis @ line[:, None], axes[:, ~seen], deviation)
            present = np.flatnonzero(np.bincount(target, minlength=self.classes))
            logits = np.zeros((len(basis.T), self.classes))
            if len(present) > 1:
                fitted = _logistic(features, target, weights)
                logits[:, present[-len(fitted) :]] = fitted.T
        least = np.zeros(self.classes)
        least[present] = _chances(features @ logits[:, present]).min(axis=0).clip(1e-300)
        return Fit(basis @ logits, axes[:, ~seen], least)


def _logistic(features: Array, target: Array, weights: Array) -> Array:
    # The penalty is too small to move an estimate, but keeps separated classes finite.
    model = LogisticRegression(C=1e8, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    with warnings.catch_warnings():
        # Separation is reported through the least chances, where it matters.
        warnings.simplefilter("ignore")
        return np.asarray(model.fit(features, target, weights).coef_)


def _chances(logits: Array) -> Array:
    # Classes first, since reducing a short last axis is slow.
    return np.asarray(softmax(np.ascontiguousarray(logits.T), axis=0).T)


def chances(fit: Fit, matrix: Array) -> Array:
    """Each class's probability at each row."""
    return _chances(np.where(fit.spread > 0, fit.predict(matrix), -np.inf))


class Prediction(Node):
    """Something computed from each draw's fit. `cause` says why a row has no prediction."""

    def __init__(
        self, model: Model, size: int, predict: Callable[[Fit], Array], cause: Callable[[int], str]
    ) -> None:
        self.model, self.count, self.predict, self.cause = model, size, predict, cause
        super().__init__(model.weights)

    def compute(self, draws: Draws, *inputs: Values) -> Values:
        fits = self.model.fits(draws, inputs[0])
        predicted = np.full((len(fits), self.count), np.nan)
        for at, fit in enumerate(fits):
            if fit is not None:
                predicted[at] = self.predict(fit)
        return Values.of(np.ascontiguousarray(predicted.T))

    def blame(self, row: int) -> tuple[Node, int] | str:
        unknown = np.flatnonzero(np.isnan(self.model.weights.point.numbers()[:, 0]))
        return (self.model.weights, int(unknown[0])) if len(unknown) else self.cause(row)


def normal_weights(nodes: Array, shift: Array, ratio: float, degree: int) -> Array:
    """Reweigh nodes of the standard normal law to the moments of N(shift, ratio**2).

    So a variable's values stay as they were chosen on the data, while its law moves with each
    draw. With Gauss-Hermite nodes, the moments up to `degree` are matched exactly.
    """
    polynomials = hermevander(nodes, degree)
    before, moment = np.zeros_like(shift), np.ones_like(shift)
    weights = np.ones_like(shift)
    for order in range(1, degree + 1):
        before, moment = moment, shift * moment + (order - 1) * (ratio**2 - 1) * before
        weights += polynomials[:, order] * moment / factorial(order)
    return weights
