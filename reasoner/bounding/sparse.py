"""What few events in a stratum hide from the standard error, once the missing rows' odds move."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reasoner.data.arrays import Array, group
from reasoner.data.design import Design
from reasoner.estimation.report import wilson

_CRITICAL = 1.96


def shifted(chance: Array, factor: Array) -> Array:
    """The chance once its odds are multiplied by a factor."""
    return np.asarray(chance * factor / (1 - chance + chance * factor))


def shifted_slope(chance: Array, factor: Array) -> Array:
    """The derivative of `shifted` in the chance."""
    return np.asarray(factor / (1 - chance + chance * factor) ** 2)


@dataclass(frozen=True)
class Strata:
    """Each array has an entry for each missing row."""

    numbers: Array
    # How many recorded people, and PSUs, of equal weight the row's stratum is worth.
    people: Array
    units: Array

    @staticmethod
    def of(numbers: Array, recorded: Array, design: Design, missing: Array) -> Strata:
        """The first two are for the design's rows, and `missing` has the missing rows' strata."""
        weights = design.weights * recorded
        totals = np.bincount(numbers, weights) ** 2
        people = units = totals / (np.bincount(numbers, weights**2 / design.counts) + 1e-300)
        if design.psus is not None:
            parts, examples = group([numbers, design.psus], len(numbers))
            squares = np.bincount(numbers[examples], np.bincount(parts, weights) ** 2)
            units = totals / (squares + 1e-300)
        return Strata(missing, people[missing].clip(1), units[missing].clip(1))

    def unseen(self, chance: Array, factor: Array, weight: Array) -> float:
        """How far a weighted sum of shifted chances may lie above its usual interval."""
        # With no events, nothing shows that they do not come in whole PSUs.
        size = np.where(chance < 1e-6, self.units, self.people)
        start = shifted(chance, factor)
        # The shift is concave, so noise pulls each stratum down, by a part of one event's worth.
        more = (chance * size + 1) / (size + 1)
        bias = (shifted(more, factor) - start) * (1 - 1 / (1 + more * (factor - 1).clip(0)))
        # Chance takes few strata to their Wilson's end at once, so the worst one stands for all.
        pull, plain = _CRITICAL**2 / size / 2, _CRITICAL * np.sqrt(chance * (1 - chance) / size)
        end, slope = wilson(chance, plain, pull), shifted_slope(chance, factor)
        skew = shifted(end, factor) - start - (end - chance) - (slope - 1) * plain
        beyond = np.bincount(self.numbers, weight * (skew - bias))
        return float(weight @ bias + beyond.max(initial=0))
