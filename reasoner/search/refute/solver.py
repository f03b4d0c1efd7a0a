"""Solve for two models at once, with equal recorded laws and answers that lie apart."""

from __future__ import annotations

from math import prod

import numpy as np

from reasoner.limits import Deadline
from reasoner.models.answers import SUMS, answer_weights
from reasoner.models.contraction import Array, Axes, Table
from reasoner.models.logits import Logits, Sums
from reasoner.models.network import Network
from reasoner.values.query import Query

# Logits stay within this bound. Laws that agree only in the limit of a zero entry then stay apart.
_BOUND = 4.0
_AGREEMENT = 1e-13
_MOST_CELLS = 3000
# A descent ends when so many steps have not cut the sum of squares by this factor.
_PATIENCE, _PROGRESS = 8, 0.7
_MOST_STEPS = 150


class Solver:
    """Levenberg-Marquardt on the logarithms of the recorded law and of one answer.

    A point has a row for each model, which a hyperbolic tangent turns into logits.
    """

    def __init__(self, network: Network, query: Query, deadline: Deadline) -> None:
        self.network, self._query, self._deadline = network, query, deadline
        self.logits = logits = Logits(network)
        weights = network.recording()
        kept: Axes = tuple(network.columns)
        if prod(network.columns.values()) > _MOST_CELLS:
            # Laws that agree on enough random sums of their cells agree on all.
            random, count = np.random.default_rng(0), 2 * len(logits.free) + 20
            for column, states in network.columns.items():
                weights.append(Table((column, SUMS), random.random((states, count)) ** 4))
            kept = (SUMS,)
        self._recorded = Sums(logits, weights, kept, (), deadline)
        self.occurs = self._recorded.values(logits.entries(np.zeros(len(logits.free)))) > 0
        self.steps = 0

    def aim(self, random: np.random.Generator) -> bool:
        """Choose the answer in which the models are to differ. False if it is 0 or undefined."""
        network, query = self.network, self._query
        settings = {
            name: np.eye(network.levels[name])[:, random.integers(network.levels[name], size=1)]
            for name in query.names
        }
        weights, powers = answer_weights(network, query, settings)
        self._asked = Sums(self.logits, weights, (SUMS,), query.actions, self._deadline)
        self._powers = np.array(powers)
        return bool(self._asked.values(self.entries(np.zeros(len(self.logits.free)))).all())

    def entries(self, row: Array) -> Array:
        return self.logits.entries(_BOUND * np.tanh(row / _BOUND))

    def solve(self, point: Array, gap: float) -> Array | None:
        """A point near this one whose log answers are `gap` apart, unless the descent stalls."""
        errors, damping = self._errors(point, gap), 1e-2
        history = [float(errors @ errors)]
        while abs(errors[:-1]).max() > _AGREEMENT or abs(errors[-1]) > gap / 10:
            stalled = len(history) > _PATIENCE and history[-1] > _PROGRESS * history[-1 - _PATIENCE]
            if stalled or len(history) > _MOST_STEPS:
                self.last = history
                return None
            self.steps += 1
            slopes = np.vstack([self._slopes(point[0]), -self._slopes(point[1])])
            wide = len(slopes) >= len(errors)
            gram = slopes.T @ slopes if wide else slopes @ slopes.T
            for _ in range(8):
                self._deadline.check()
                damped = gram + damping * np.eye(len(gram))
                if wide:
                    step = slopes @ np.linalg.solve(damped, errors)
                else:
                    step = np.linalg.solve(damped, slopes @ errors)
                there = point - step.reshape(point.shape)
                if (new := self._errors(there, gap)) @ new < history[-1]:
                    point, errors, damping = there, new, max(damping / 5, 1e-13)
                    break
                damping *= 4
            history.append(float(errors @ errors))
        self.last = history
        return point

    def law_slopes(self, entries: Array) -> Array:
        """The derivatives of the logarithm of the recorded law, with a row for each logit."""
        law, slopes = self._recorded.slopes(entries)
        whole = slopes.sum(1, keepdims=True) / law.sum()
        return np.asarray(slopes[:, self.occurs] / law[self.occurs] - whole)

    def _slopes(self, row: Array) -> Array:
        entries = self.entries(row)
        parts, slopes = self._asked.slopes(entries)
        both = np.column_stack([self.law_slopes(entries), slopes @ (self._powers / parts)])
        return np.asarray(both * (1 - np.tanh(row / _BOUND) ** 2)[:, None])

    def _errors(self, point: Array, gap: float) -> Array:
        logs = []
        for entries in map(self.entries, point):
            law = self._recorded.values(entries)[self.occurs]
            answer = np.log(self._asked.values(entries)) @ self._powers
            logs.append(np.append(np.log(law / law.sum()), answer))
        logs[1][-1] += gap
        return np.asarray(logs[0] - logs[1])
