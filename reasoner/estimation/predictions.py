"""Run a program with fitted models, at every row at once.

A key either takes each row's own value or runs along an axis. A value is an array with the rows
first and then one dimension for each axis, any of which may have length 1. Where the masses have
a column for each of several bootstrap draws, the first axis is `DRAW`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from math import log, prod, sqrt
from typing import Any

import numpy as np

from reasoner.data.arrays import Array
from reasoner.estimation.backward import Lever
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.learners.basis import At
from reasoner.estimation.learners.slot import Fit, Learners
from reasoner.estimation.program import (
    Key,
    Known,
    Mean,
    Operation,
    Total,
    Use,
    Uses,
    keys_in,
    keys_of,
    pins_of,
)
from reasoner.formulas.normal import Joint
from reasoner.values.names import listed, quote

KeyLevels = Mapping[Key, Array]
MOST_VALUES = 2**25
DRAW = Key("draw", -1)


class Predictions:
    def __init__(
        self, learners: Learners, mass: Array, tick: Callable[[], object] | None = None
    ) -> None:
        """With a `tick`, which is called at each fit, the models are also described."""
        self.learners, self.rows, self.mass, self.tick = learners, learners.rows, mass, tick
        # The models that were fitted, in words, and the strata for which they had no rows.
        self.models: dict[str, None] = {}
        self.empty: dict[str, None] = {}
        # The rows that entered some model, and the fewest people that one was fitted on.
        self.used, self.fewest = np.zeros(self.rows.size, bool), self.rows.design.people
        # The share of noise in each model that has weights, or is of weights.
        self.noise: dict[Operation, float] = {}
        # A divisor is kept above this share of its mean, which falls as the rows grow.
        people = max(self.rows.design.people, 1000)
        self._floor = 10 / (sqrt(people) * log(people))
        # The most values that one array has held.
        self.largest = 1
        self._values: dict[object, Array] = {}

    def shape(self, axes: KeyLevels) -> tuple[int, ...]:
        shape = (self.rows.size, *map(len, axes.values()))
        if prod(shape) > max(MOST_VALUES, 16 * self.rows.size):
            raise NoEstimateError(
                f"the models would be needed at more than {MOST_VALUES:,} combinations of a row and"
                f" of {listed({key.name for key in axes})}."
                " Choose values for some, or use fewer levels"
            )
        self.largest = max(self.largest, prod(shape))
        return shape

    def widened(self, axes: KeyLevels, keys: Joint | tuple[Key, ...]) -> KeyLevels:
        """The axes, and after them all levels of more keys."""
        return {**axes, **{k: self.rows.levels(k.name) for k in keys_of(keys) if k not in axes}}

    def codes(self, key: Key, axes: KeyLevels, own: bool = False) -> Array:
        """A key's values. With `own`, they are the rows' even if it has an axis."""
        if own or key not in axes:
            return self.along_rows(self.rows.columns[key.name].codes, axes)
        return axes[key].reshape(1, *(-1 if other == key else 1 for other in axes))

    def along_rows(self, values: Array, axes: KeyLevels) -> Array:
        return _padded(values, 1 + len(axes))

    def inside(self, joint: Joint, axes: KeyLevels) -> Array:
        """Which rows have some mass, these keys recorded, and these pins."""
        inside = _padded(self.rows.where(joint), self.mass.ndim) & (self.mass > 0)
        return self.along_rows(inside, axes)

    def average(self, values: Array) -> Array:
        """The mean over the rows at which there is a value."""
        known = ~np.isnan(values) * _padded(self.mass, values.ndim)
        return np.asarray((np.where(known, values, 0) * known).sum(axis=0) / known.sum(axis=0))

    def product(self, product: Uses, axes: KeyLevels) -> Array:
        sides = [np.ones([1] * (1 + len(axes)))] * 2
        for use, power in product:
            sides[power < 0] = sides[power < 0] * self.value(use, axes) ** abs(power)
        above, below = sides
        if len(below) > 1:
            below = np.maximum(below, self._floor * self.average(below))
        return np.asarray(above / below)

    def value(self, use: Use, axes: KeyLevels) -> Array:
        step, names = use.step, dict(zip(use.keys, use.step.inputs, strict=True)) | {DRAW: DRAW}
        if isinstance(step, Known):
            return step.function(*(self.codes(key, axes) for key in use.keys)).astype(float)
        own = {names[key]: levels for key, levels in axes.items() if key in names}
        call = step, *((key, levels.tobytes()) for key, levels in own.items())
        if call not in self._values:
            self._values[call] = self._compute(step, own)
        missing = [place + 1 for place, key in enumerate(axes) if key not in names]
        return np.expand_dims(self._values[call], missing)

    def _compute(self, step: Operation, axes: KeyLevels) -> Array:
        if isinstance(step, Total):
            wide = self.widened(axes, step.over)
            total = sum(scale * self.product(term, wide) for scale, term in step.terms)
            values = np.broadcast_to(total, self.shape(wide))
            values = values.sum(axis=tuple(range(1 + len(axes), 1 + len(wide))))
        else:
            assert isinstance(step, Mean | Lever)
            values = self._predict(step, axes)
        recorded = self.rows.where(key for key in step.inputs if key not in axes)
        return np.where(self.along_rows(recorded, axes), values, np.nan)

    def _predict(self, step: Mean | Lever, axes: KeyLevels) -> Array:
        """A model is fitted at each level of the inputs that are not its conditions."""
        wide = self.widened(axes, frozenset(step.inputs) - step.given)
        draws = {key: levels for key, levels in wide.items() if key == DRAW}
        others = {key: wide[key] for key in wide if key not in step.given and key != DRAW}
        chosen = {key: levels for key, levels in wide.items() if key in step.given}
        # Numpy is much quicker along the rows than along a short axis.
        values: Any = np.empty(self.shape(wide), order="F")
        for fixed in _points(others):
            at = draws | {key: others[key][[place]] for key, place in fixed.items()}
            predict = self._lever(step, at) if isinstance(step, Lever) else self._fit(step, at)
            for point in _points(chosen):
                cell = [(fixed | point)[key] for key in wide if key != DRAW]
                found = predict({key.name: chosen[key][[p]] for key, p in point.items()})
                values[..., *cell] = _padded(found, self.mass.ndim)
        for key in reversed(list(wide)[len(axes) :]):
            codes = _padded(self.rows.columns[key.name].codes, values.ndim)
            values = np.take_along_axis(values, codes, axis=-1)[..., 0]
        return np.asarray(values)

    def _training(self, step: Mean, at: KeyLevels) -> tuple[list[str], Array, Array]:
        """The predictors, the target and the weight."""
        at = {key: level for key, level in at.items() if key not in step.given}
        target = self.product(step.target, at)
        for outcome in step.event:
            level = at[outcome] if outcome.value is None else int(outcome.value)
            target = self.rows.columns[outcome.name].codes == level
        weight = self.along_rows(self.mass, at) * self.product(step.weight, at)
        inside = self.inside(step.given | step.over, at)
        weight = np.where(inside, weight, 0).reshape(self.mass.shape)
        shape = weight.shape if target.size > len(target) else (len(weight),)
        target = np.broadcast_to(target.squeeze(), shape)
        return [key.name for key in keys_of(step.given)], target, weight

    def _fit(self, step: Mean, at: KeyLevels) -> Callable[[At], Array]:
        names, target, weight = self._training(step, at)
        fit = self.learners.fit(names, target, weight, positive=not step.carries)
        used = weight != 0
        if step.weight or not (step.carries or step.event):
            self.noise[step] = max(self.noise.get(step, 0), fit.noise)
        if self.tick:
            self.used |= used
            if fit.terms:
                self.tick()
                self._describe(step, fit, used)

        def predict(point: At) -> Array:
            own = {Key(name): code.item() for name, code in point.items()}
            own = {key: code for key, code in own.items() if key.name in self.learners.cells}
            there = self.rows.where(key._replace(value=str(code)) for key, code in own.items())
            if (filled := (used.T & there).any(axis=-1)).all():
                return fit.predict(point)
            self.empty[self.rows.describe(own, pins_of(step.given))] = None
            return np.where(filled, _padded(fit.predict(point), used.ndim), np.nan)

        return predict

    def _lever(self, step: Lever, at: KeyLevels) -> Callable[[At], Array]:
        mean = step.mean.step
        assert isinstance(mean, Mean)
        own = {key: at[k] for key, k in zip(mean.inputs, step.mean.keys, strict=True) if k in at}
        names, target, weight = self._training(mean, own)
        recorded = self.rows.where(key for key in keys_of(mean.given) if key not in own)
        pull = np.nan_to_num(self.mass * recorded * self.product(step.weight, at).ravel())
        point = {key.name: level for key, level in own.items() if key in mean.given}
        data = self.learners.training(target, weight, positive=not mean.carries)
        return self.learners.lever(names, data, point, pull)

    def _describe(self, step: Mean, fit: Fit, used: Array) -> None:
        pins = self.rows.describe({}, pins_of(step.given))
        facts = fit.kind + ", weighted" * bool(step.weight) + f", where {pins}" * bool(pins)
        count = self.rows.copies @ used
        self.models[f"{_label(step)} ~ {fit.terms} ({facts}, {count:,} rows)"] = None
        self.fewest = min(self.fewest, int(self.rows.people @ used))


def _padded(values: Array, dimensions: int) -> Array:
    return values.reshape(values.shape + (1,) * (dimensions - values.ndim))


def _points(axes: KeyLevels) -> Iterator[dict[Key, int]]:
    return (dict(zip(axes, at, strict=True)) for at in np.ndindex(*map(len, axes.values())))


def _label(step: Mean) -> str:
    for outcome in step.event:
        return quote(outcome.name) + (f"={outcome.value}" if outcome.value else "")
    if not step.carries:
        return "weight"
    if step.plain:
        return listed(key.name for key in keys_in(step.target) & step.over)
    return f"fitted {listed(filter(None, step.carries))}"
