"""Solve for two models at once, with equal recorded laws and answers that lie apart."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np

from reasoner.limits import Deadline
from reasoner.models.contraction import Array, Axes
from reasoner.models.logits import Logits, Sums
from reasoner.models.network import SUMS, Model, Network, answer_weights
from reasoner.models.threads import Blas
from reasoner.values.query import Query

# Logits stay within this bound. Laws that agree only in the limit of a zero entry then stay apart.
_BOUND = 5.0
# The gap counts for more than one cell of the law, or the two models would merge. However small
# it is, to miss all of it costs at least so much.
_WEIGHT, _LEAST_PULL = 3.0, 0.05
_AGREEMENT = 1e-13
_MOST_CELLS = 3000
# A descent has stalled when so many steps leave this much of the sum of squares.
_PATIENCE, _LEFT = 4, 0.6
_MOST_STEPS, _MOST_RETREATS = 80, 8
# The part of a step at which its curvature is measured.
_PROBE = 0.1
# The factors by which to widen a gap, boldest first, unless it may be mere rounding.
_WIDENINGS, NOISE = (4, 2, 1.5), 1e-10
# The first damping, where the laws agree already.
_BOLD = 1e-5
# Errors are the first model's values less the second's.
SIGNS = np.array([[1], [-1]])
BLAS = Blas()


class PairSolver:
    """Least squares on the logarithms of the recorded law and of one answer.

    A point has a row for each model, which a hyperbolic tangent turns into logits.
    """

    def __init__(
        self, network: Network, query: Query, random: np.random.Generator, deadline: Deadline
    ) -> None:
        self.logits = logits = Logits(network)
        self._deadline, self._odds = deadline, bool(query.exposures)
        recording = network.recording()
        kept: Axes = tuple(network.columns)
        if prod(network.columns.values()) > _MOST_CELLS:
            # Nearby models that agree on enough random sums of the cells agree on all cells.
            count, kept = len(logits.free) + 20, (SUMS,)
            recording = network.recording(lambda _, states: random.random((states, count)) ** 4)
        self._recorded = Sums(logits, recording, kept, (), deadline)

        # The models are to differ in one random cell of the query's table.
        cell = {
            name: np.eye(network.levels[name])[:, random.integers(network.levels[name], size=1)]
            for name in query.names
        }
        weights, powers = answer_weights(query, cell)
        self._asked = Sums(logits, weights, (SUMS,), query.actions, deadline)
        self._powers = np.array(powers)

        # Dropout rules some cells out.
        even = self.entries(np.zeros((2, len(logits.free))))
        self.occurs = self._recorded.values(even)[0] > 0
        self._defined = self._asked.values(even).all()

    def entries(self, point: Array) -> Array:
        return self.logits.entries(_BOUND * np.tanh(point / _BOUND))

    def point(self, models: Sequence[Model]) -> Array:
        """The point of two models, or the nearest within the bound."""
        logits = self.logits
        entries = np.array(
            [np.concatenate([its[n] for n in logits.places], None) for its in models]
        )
        odds = entries[:, logits.free] / entries[:, logits.starts[logits.rows[logits.free]]]
        return np.asarray(_BOUND * np.arctanh((np.log(odds) / _BOUND).clip(-0.99, 0.99)))

    def gap(self, point: Array) -> float:
        """The logarithm of the ratio of the two answers."""
        return float(np.subtract(*self._log_answers(self.entries(point)))) if self._defined else 0

    def difference(self, point: Array) -> float:
        """How far apart the two answers are, as probabilities or as log odds ratios."""
        if not self._defined:
            return 0
        logs = self._log_answers(self.entries(point))
        return float(np.ptp(logs if self._odds else np.exp(logs)))

    @BLAS.one_thread()
    def solve(self, point: Array, gap: float, damping: float = 1e-2) -> Array | None:
        """Descend to a point whose log answers are `gap` apart, unless the descent stalls.

        This is Levenberg-Marquardt. Its valleys are narrow and bent, so each step is corrected
        for their curvature.
        """
        if not self._defined or not gap:
            return None
        errors = self._errors(point, gap)
        squares = [errors @ errors]
        while abs(errors[:-1]).max() > _AGREEMENT or abs(errors[-1]) > abs(gap * _weight(gap)) / 4:
            stalled = len(squares) > _PATIENCE and squares[-1] > _LEFT * squares[-1 - _PATIENCE]
            if stalled or len(squares) > _MOST_STEPS:
                return None
            linear = _LeastSquares(self._slopes(point, gap))
            for _ in range(_MOST_RETREATS):
                self._deadline.check()
                step = linear.step(errors, damping)
                near = self._errors(point + _PROBE * step.reshape(2, -1), gap)
                bend = ((near - errors) / _PROBE - step @ linear.slopes) / _PROBE
                correction = linear.step(bend, damping)
                if correction @ correction < step @ step:
                    step += correction
                there = point + step.reshape(2, -1)
                if (new := self._errors(there, gap)) @ new < squares[-1]:
                    point, errors, damping = there, new, max(damping / 5, 1e-13)
                    break
                damping *= 4
            else:
                return None
            squares.append(errors @ errors)
        return point

    def widened(self, point: Array, enough: float) -> Array:
        """Keep two models' laws equal, and push their answers apart while that goes well."""
        factors = list(_WIDENINGS)
        while factors and NOISE < self.difference(point) < enough:
            if (wider := self.solve(point, factors[0] * self.gap(point), _BOLD)) is None:
                del factors[0]
            else:
                point = wider
        return point

    def law_slopes(self, entries: Array) -> Array:
        """For each model and logit, the derivatives of the logarithm of the recorded law."""
        law, slopes = self._recorded.slopes(entries)
        whole = slopes.sum(2, keepdims=True) / law.sum(1)[:, None, None]
        return np.asarray(slopes[..., self.occurs] / law[:, None, self.occurs] - whole)

    def _slopes(self, point: Array, gap: float) -> Array:
        entries = self.entries(point)
        parts, slopes = self._asked.slopes(entries)
        answer = slopes @ (_weight(gap) * self._powers / parts)[..., None]
        both = np.concatenate([self.law_slopes(entries), answer], axis=2)
        both *= (SIGNS * (1 - np.tanh(point / _BOUND) ** 2))[..., None]
        return both.reshape(point.size, -1)

    def _log_answers(self, entries: Array) -> Array:
        return np.asarray(np.log(self._asked.values(entries)) @ self._powers)

    def _errors(self, point: Array, gap: float) -> Array:
        entries = self.entries(point)
        one, other = self._recorded.values(entries)[:, self.occurs]
        apart = np.subtract(*self._log_answers(entries)) - gap
        return np.append(np.log(one / other * (other.sum() / one.sum())), _weight(gap) * apart)


def _weight(gap: float) -> float:
    return max(_WEIGHT, _LEAST_PULL / abs(gap))


class _LeastSquares:
    """Damped least squares for errors with these slopes, through the smaller Gram matrix."""

    def __init__(self, slopes: Array) -> None:
        self.slopes, self._few_errors = slopes, slopes.shape[0] >= slopes.shape[1]
        self._gram = slopes.T @ slopes if self._few_errors else slopes @ slopes.T

    def step(self, errors: Array, damping: float) -> Array:
        damped = self._gram + damping * np.eye(len(self._gram))
        if self._few_errors:
            return np.asarray(-self.slopes @ np.linalg.solve(damped, errors))
        return np.asarray(-np.linalg.solve(damped, self.slopes @ errors))
