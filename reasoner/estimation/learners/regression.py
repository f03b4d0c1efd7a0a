"""Penalised linear, logistic and log-linear regression, by Newton's method."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit

from reasoner.data.arrays import Array
from reasoner.estimation.learners.basis import At
from reasoner.estimation.rows import pieces

Link = Literal["linear", "logistic", "log-linear"]
# The design matrix at some rows.
Features = Callable[[At, Array], Array]

_CHUNK = 20_000
_MOST_STEPS = 50
# So much ridge for each person settles what repeated terms leave open.
TRACE = 1e-11
# A fit is settled once a step gains this little deviance for each person.
_SETTLED, _MOST_DRAW_STEPS, _MOST_PRODUCTS = 1e-8, 8, 2**23


@dataclass(frozen=True)
class Training:
    """The rows that a mean is fitted on."""

    places: Array
    target: Array
    weight: Array
    # Each row's sum of squared weights, which sets how much its residual can be trusted.
    squares: Array
    link: Link
    # Whether this is a chance or a weight, whose noise a division would magnify.
    divides: bool = False

    @property
    def binary(self) -> bool:
        return self.link == "logistic" and not np.any(self.target % 1)

    def take(self, chosen: Array) -> Training:
        parts = self.places, self.target, self.weight, self.squares
        places, target, weight, squares = (part[chosen] for part in parts)
        return replace(self, places=places, target=target, weight=weight, squares=squares)

    def average(self, values: Array) -> float:
        return float(self.weight @ values / self.weight.sum())


def respond(link: Link, linear: Array) -> tuple[Array, Array]:
    """The mean, and its derivative by the linear predictor."""
    if link == "linear":
        return linear, np.ones(linear.shape)
    mean = expit(linear) if link == "logistic" else np.exp(np.minimum(linear, 200))
    return mean, mean * (1 - mean) if link == "logistic" else mean


class Solved(NamedTuple):
    coefficients: Array
    residual: Array
    # Each row's weight in the Hessian.
    curvature: Array
    hessian: Array


def solve(
    data: Training,
    design: Array,
    penalty: Array,
    start: Array | None = None,
    close: float = _SETTLED,
) -> Solved:
    """The first column is the intercept. `start` may leave out the last coefficients."""
    coefficients = np.zeros(design.shape[1])
    if start is not None:
        coefficients[: len(start)] = start
    elif data.link != "linear":
        level = data.average(data.target)
        coefficients[0] = np.log(level / (1 - level) if data.link == "logistic" else level)

    def loss(coefficients: Array) -> float:
        linear = design @ coefficients
        logistic = data.link == "logistic"
        total = np.logaddexp(0, linear) if logistic else respond(data.link, linear)[0]
        return float(data.weight @ (total - data.target * linear) + penalty @ coefficients**2 / 2)

    for _ in range(_MOST_STEPS):
        mean, slope = respond(data.link, design @ coefficients)
        curvature = data.weight * slope
        hessian = _gram(design, curvature) + np.diag(penalty)
        score = (data.weight * (data.target - mean)) @ design - penalty * coefficients
        step = np.linalg.solve(hessian, score)
        change = np.zeros(1) if data.link == "linear" else abs(design @ step)
        if np.max(change) > 1:
            before = loss(coefficients)
            while loss(coefficients + step) > before and abs(step).max() > 1e-9:
                step /= 2
        coefficients = coefficients + step
        if np.sum(curvature * change**2) <= close * data.weight.sum():
            break
    residual = data.target - respond(data.link, design @ coefficients)[0]
    return Solved(coefficients, residual, curvature, hessian)


def _gram(design: Array, weight: Array) -> Array:
    scaled = design * np.sqrt(weight)[:, None]
    return np.asarray(scaled.T @ scaled)


@dataclass(frozen=True)
class Regression:
    text: str
    features: Features
    link: Link
    # A column of coefficients for each fold, and the column that serves each row.
    coefficients: Array
    folds: Array
    hessian: Array
    # The share of the residuals' variance that the error of a cross-fitted model makes up.
    noise: float = 0
    limits: tuple[float, float] = (-np.inf, np.inf)

    @staticmethod
    def fit(
        text: str, features: Features, data: Training, penalty: Array, folds: Array
    ) -> Regression:
        """A fold is left out by one Newton step from the whole fit. For a line that is exact."""
        design = features({}, data.places)
        whole = solve(data, design, np.broadcast_to(penalty, design.shape[1]))
        columns, noise = np.tile(whole.coefficients[:, None], folds.max() + 1), 0.0
        if folds.any():
            for fold in range(folds.max() + 1):
                if not (out := folds[data.places] == fold).all():
                    part = design[out]
                    hessian = whole.hessian - _gram(part, whole.curvature[out])
                    score = (data.weight[out] * whole.residual[out]) @ part
                    columns[:, fold] -= np.linalg.solve(hessian, score)
            leverage = np.sum(design @ np.linalg.inv(whole.hessian) * design, 1) * whole.curvature
            noise = float(np.average(leverage, weights=data.squares * whole.residual**2 + 1e-300))
        return Regression(text, features, data.link, columns, folds, whole.hessian, noise)

    def redrawn(self, data: Training, targets: Array, weights: Array) -> Array:
        """Coefficients for each row of targets and weights, or NaN where full steps find none."""
        design = self.features({}, data.places)
        found = np.full((len(weights), size := design.shape[1]), np.nan)
        if (design.size + 4 * found.size) * size > 2 * _MOST_PRODUCTS:
            return found
        # With the products of the columns at hand, one multiplication gives all the Hessians.
        left, right = np.triu_indices(size)
        products, pairs = design.T[left] * design.T[right], np.empty((size, size), int)
        pairs[left, right] = pairs[right, left] = np.arange(len(left))
        ridge, targets = TRACE * data.weight.sum(), np.where(weights != 0, targets, 0)
        settled = _SETTLED * data.weight.sum()
        draws, coefficients = np.arange(len(found)), np.tile(self.coefficients.T, (len(found), 1))
        for _ in range(_MOST_DRAW_STEPS):
            mean, slope = respond(self.link, coefficients @ design.T)
            hessians = ((weights * slope) @ products.T).take(pairs, axis=1) + ridge * np.eye(size)
            scores = (weights * (targets - mean)) @ design - ridge * coefficients
            try:
                steps = np.linalg.solve(hessians, scores[:, :, None])[:, :, 0]
            except np.linalg.LinAlgError:
                break
            coefficients += steps
            done = (abs(np.vecdot(scores, steps)) < settled) | (self.link == "linear")
            found[draws[done]] = coefficients[done]
            if done.all():
                break
            draws, coefficients, targets, weights = (
                a[~done] for a in (draws, coefficients, targets, weights)
            )
        return found

    def _linear(self, at: At) -> Iterator[tuple[Array, Array, Array]]:
        for places in pieces(np.arange(len(self.folds)), _CHUNK):
            design = self.features(at, places)
            by_fold = design @ self.coefficients
            yield places, design, by_fold[places - places[0], self.folds[places]]

    def predict(self, at: At) -> Array:
        linear = np.concatenate([linear for *_, linear in self._linear(at)])
        return respond(self.link, linear)[0].clip(*self.limits)

    def lever(self, at: At, weight: Array) -> Regression:
        """How far each row's residual moves a weighted sum of the predictions at some values."""
        pull = sum(
            (weight[places] * respond(self.link, linear)[1]) @ design
            for places, design, linear in self._linear(at)
        )
        coefficients = np.linalg.solve(self.hessian, pull)[:, None]
        return Regression("", self.features, "linear", coefficients, self.folds * 0, self.hessian)
