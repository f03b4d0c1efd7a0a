"""Local search for models that fit a law, while a target pulls on them.

It minimises the divergence from the law less a multiple of the target, by damped Gauss-Newton
steps within the box. No pull gives the maximum likelihood, a fading pull gives a witness, and a
steady one gives a point of the profile likelihood.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import atan2, sqrt

import numpy as np

from reasoner.bounding.factorise import Gram
from reasoner.bounding.family import MARGIN, FamilyMember
from reasoner.bounding.targets import Target
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

# A model fits when no chance, and no limit on odds, is off by more than this.
EXACT = 1e-9
Loss = Callable[[FamilyMember], float]


@dataclass(frozen=True, eq=False)
class Aim:
    """One end of a target, as a height that is smooth and bounded."""

    target: Target
    # 1 for the upper end, and -1 for the lower.
    sign: int
    unit: float

    def height(self, model: FamilyMember) -> float:
        return self._height(*self.target.fraction(model.means(self.target)))

    def height_of(self, value: float) -> float:
        return self._height(value, 1)

    def value_at(self, height: float) -> float:
        if self.target.divides and abs(height) >= np.pi / 2:
            return float(self.sign * height * np.inf)
        return self.sign * self.unit * float(np.tan(height) if self.target.divides else height)

    def gradient(self, model: FamilyMember) -> Array:
        means = model.means(self.target)
        top, bottom = self.target.fraction(means)
        scale = self.sign / self.unit
        if self.target.divides:
            scale /= bottom**2 + (top / self.unit) ** 2 + 1e-300
        return model.gradient({m: scale * slope for m, slope in self.target.slopes(means).items()})

    def _height(self, top: float, bottom: float) -> float:
        top *= self.sign / self.unit
        return atan2(top if bottom >= 0 else -top, abs(bottom)) if self.target.divides else top


@dataclass(frozen=True, eq=False)
class Divergence:
    """Kullback and Leibler's from a law, with a penalty for broken limits on odds."""

    chances: Array
    stiffness: float = 100

    def __call__(self, model: FamilyMember) -> float:
        seen, limits = self.chances > 0, model.outputs[len(self.chances) :]
        ratios = model.chances[seen] / self.chances[seen]
        excess = ratios - 1
        # The plain difference loses its digits near 1.
        terms = np.where(
            np.abs(excess) < 1e-4, excess**2 * (0.5 - excess / 3), excess - np.log(ratios + 1e-300)
        )
        unseen = model.chances[~seen].sum()
        return float(self.chances[seen] @ terms + unseen + self.stiffness / 2 * limits @ limits)

    def misfit(self, model: FamilyMember) -> float:
        """The largest error in a chance or a limit."""
        errors = model.outputs.copy()
        errors[: len(self.chances)] -= self.chances
        return float(np.abs(errors).max())


def descend(
    model: FamilyMember,
    divergence: Divergence,
    deadline: Deadline,
    aim: Aim | None = None,
    pull: float = 0,
    steps: int = 100,
) -> FamilyMember:
    def loss(model: FamilyMember) -> float:
        return divergence(model) - (pull * aim.height(model) if aim else 0)

    if not model.family.size:
        return model
    now, slow = loss(model), 0
    damping = min(1.0, max(pull, sqrt(divergence(model)) / 10, 1e-10))
    for _ in range(steps):
        if not deadline.remaining() or (not aim and divergence.misfit(model) < MARGIN):
            break
        local = Quadratic(model, divergence)
        gradient = local.gradient - (pull * aim.gradient(model) if aim else 0)
        found, gain, damping = local.improved(loss, gradient, damping, local.metric, deadline)
        if not gain:
            break
        model, now = found, now - gain
        slow = slow + 1 if gain < (1e-7 * pull if aim else 1e-7 * now) else 0
        if slow == 2:
            break
    return model


class Quadratic:
    """The divergence to second order around a model, with Fisher's information as curvature."""

    def __init__(self, model: FamilyMember, divergence: Divergence) -> None:
        chances = divergence.chances
        self._model, self.slopes = model, model.slopes()
        fitted, limits = np.split(model.outputs, [len(chances)])
        seen = np.where(chances > 0, 1 / np.maximum(fitted, 1e-6 * chances + 1e-300), 0)
        self._weights = np.r_[seen, np.full(len(limits), divergence.stiffness)]
        pressure = np.where(chances > 0, (fitted - chances) * seen, 1)
        self.gradient = np.r_[pressure, divergence.stiffness * limits] @ self.slopes
        self.curvature = Gram(self.slopes, self._weights)

    @property
    def metric(self) -> Array:
        diagonal = self.curvature.diagonal
        # Where selection is rare its entries curve so much that they would freeze all others.
        return np.asarray(diagonal + 0.1 * min(np.median(diagonal), 1) + 1e-6)

    def improved(
        self,
        loss: Loss,
        gradient: Array,
        damping: float,
        metric: Array,
        deadline: Deadline,
        walls: Array | None = None,
    ) -> tuple[FamilyMember, float, float]:
        """A model with less loss, if there is one; the gain; and the damping for the next step.

        `walls` is the curvature of a barrier at the faces, which no step then reaches.
        """
        now = loss(self._model)
        for attempt in range(12):
            with suppress(np.linalg.LinAlgError):
                found, gain, expected = self._step(loss, now, gradient, damping * metric, walls)
                if gain > 0:
                    damping *= (
                        0.1 if gain > 0.75 * expected else 0.5 if gain > 0.3 * expected else 2
                    )
                    return found, gain, max(damping, 1e-14)
            if not deadline.remaining():
                break
            damping *= 4 + 2 * attempt
        return self._model, 0, 1

    def _step(
        self, loss: Loss, now: float, gradient: Array, damping: Array, walls: Array | None
    ) -> tuple[FamilyMember, float, float]:
        """The next model, its gain, and the gain that was expected of it."""
        model, point = self._model, self._model.point
        room, bend, passes = (1.0, 0 * point, 8) if walls is None else (0.95, walls, 1)
        low, high = room * (model.family.least - point), room * (1 - MARGIN - point)
        free = ~np.where(gradient > 0, low > -model.family.least, high < MARGIN)
        step = np.zeros(len(point))
        for _ in range(passes):
            solve = self.solver(free, damping + bend)
            step[free] = 0
            step += solve(-gradient - self.curvature @ step)
            inside = step.clip(low, high)
            free, outside = free & (inside == step), inside != step
            step = inside
            if not outside.any():
                break
        expected = -float(step @ (gradient + (self.curvature @ step + bend * step) / 2))
        found = model.family.member(point + step)
        gain, wanted = now - loss(found), model.outputs + self.slopes @ step
        # The models that fit lie on a curved surface, which a straight step leaves.
        for _ in range(3):
            if gain > 0.9 * expected:
                break
            step = step + solve((self._weights * (wanted - found.outputs)) @ self.slopes)
            corrected = model.family.member(point + (step := step.clip(low, high)))
            if not (more := now - loss(corrected)) > gain:
                break
            found, gain = corrected, more
        return found, gain, expected

    def solver(self, free: Array, damping: Array) -> Callable[[Array], Array]:
        """Newton's step for a force, in which only some coordinates move."""
        moving = np.flatnonzero(free)
        if not len(moving):
            return np.zeros_like
        solve = self.curvature.solver(moving, damping[moving])

        def step(force: Array) -> Array:
            found = np.zeros(len(force))
            found[moving] = solve(force[moving])
            return found

        return step

    def influence(self, gradient: Array) -> Array:
        """How a row of each kind moves a function with this gradient, on the model's face."""
        point = self._model.point
        step = self.solver(np.minimum(point, 1 - point) > 1e-9, 1e-9 * self.metric)(gradient)
        return np.asarray(self._weights * (self.slopes @ step))[: len(self._model.chances) - 1]
