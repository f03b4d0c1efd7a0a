"""Who has next to no chance of being recorded or treated, by the fitted models."""

from __future__ import annotations

from collections.abc import Collection
from functools import reduce

import numpy as np

from reasoner.data.arrays import Array
from reasoner.data.survey import EXTREME_WEIGHT
from reasoner.estimation.backward import Residuals
from reasoner.estimation.predictions import KeyLevels, Predictions
from reasoner.estimation.program import Key, Mean, Total, Use, keys_of, propensity
from reasoner.values.names import quote

# A cell is NA where more than this share of its population has under 1/50 of the average chance.
MOST_LEFT_OUT = 0.05


class Overlap:
    def __init__(self, found: Predictions, cells: KeyLevels, given: Collection[Key]) -> None:
        self.found, self.cells = found, cells
        self.given = [key for key in given if key in cells and cells[key].dtype.kind != "f"]
        self.lost = np.zeros(found.shape(cells)[1:], bool)
        # The worst finding of each kind: its size, and its remark.
        self._worst: dict[str, tuple[float, str]] = {}

    def remarks(self) -> list[str]:
        kinds = ["lost"] if "lost" in self._worst else ["weak", "heavy"]
        return [self._worst[kind][1] for kind in kinds if kind in self._worst]

    def judge(self, part: Residuals, axes: KeyLevels, inside: Array) -> None:
        """Look at the chances by which a part divides, each alone and all together."""
        divisors = [
            use
            for use, power in part.factor + part.weight
            if power < 0 and use.keys and (isinstance(use.step, Total) or _event(use))
        ]
        for uses in [[use] for use in divisors] + [divisors] * (len(divisors) > 1):
            names = sorted({key.name for use in uses for key in use.keys if key not in axes})
            if names:
                chance = reduce(np.multiply, (self._chance(use, axes) for use in uses))
                self._judge(np.broadcast_to(chance, self.found.shape(axes)), axes, names)
        if recorded := list(filter(propensity, divisors)):
            chance = reduce(np.multiply, (self.found.value(use, axes) for use in recorded))
            weight = np.where(inside & (chance > 0), 1 / chance, 1).max()
            if weight > EXTREME_WEIGHT:
                self._note("heavy", weight, f"Extreme weights: one row stands for {weight:,.0f}.")

    def _chance(self, use: Use, axes: KeyLevels) -> Array:
        """The fitted chance, but 0 in a category in which the event never happens."""
        found, step, chance = self.found, use.step, self.found.value(use, axes)
        if not isinstance(step, Mean):
            return chance
        names = dict(zip(step.inputs, use.keys, strict=True))
        happens = found.inside(step.given, axes)
        for v in step.event:
            value = found.codes(names[v], axes) if v.value is None else int(v.value)
            happens = happens & (found.codes(v, axes, own=True) == value)
        for key in keys_of(step.given):
            if (column := found.rows.columns[key.name]).categorical and names[key] not in axes:
                seen = np.zeros((column.size + 1, *happens.shape[1:]), bool)
                places, *levels = np.nonzero(happens)
                seen[column.codes[places], *levels] = True
                chance = chance * seen[column.codes]
        return chance

    def _judge(self, chance: Array, axes: KeyLevels, names: list[str]) -> None:
        found = self.found
        for key in self.given:
            own = found.codes(key, axes, own=True)
            chance = np.where((own == found.codes(key, axes)) | (own < 0), chance, np.nan)
        ratio = chance / found.average(chance)
        for kind, limit, most in ("lost", 50, MOST_LEFT_OUT), ("weak", 50, 0.01), ("weak", 10, 0.1):
            rare = np.where(np.isnan(ratio), np.nan, ratio < 1 / limit)
            shares = np.nan_to_num(found.average(rare))
            if kind == "lost":
                self.lost |= (shares > most).reshape(*self.lost.shape, -1).any(axis=-1)
            if (share := shares.max()) > most:
                who = self._who(rare.reshape(len(rare), -1)[:, shares.argmax()], names)
                start = "NA for lack of overlap" if kind == "lost" else "Weak overlap"
                text = (
                    f"{start}: {share:.0%} of the population has under 1/{limit} of the average"
                    f" chance of being recorded or treated, mostly those with {who}."
                )
                self._note(kind, share, text)

    def _note(self, kind: str, size: float, text: str) -> None:
        self._worst[kind] = max(self._worst.get(kind, (0, "")), (size, text))

    def _who(self, rare: Array, names: list[str]) -> str:
        """The values of the variable that best tells the marked rows from the others."""
        known = ~np.isnan(rare) & (self.found.mass > 0)
        mass, marked, options = self.found.mass[known], rare[known] > 0, []
        for name in names:
            column = self.found.rows.columns[name]
            codes = column.codes[known].astype(int)
            bins = codes if column.categorical else codes * 20 // column.size
            counts = np.bincount(bins, mass * marked)
            rates = np.nan_to_num(counts / np.bincount(bins, mass))
            levels = np.unique(codes[marked & (rates[bins] >= rates.max() / 2)])
            if column.categorical:
                values = "=" + " or ".join(map(str, column.labels[levels[:5]]))
            else:
                values = " from {:.4g} to {:.4g}".format(*column.numbers[levels[[0, -1]]])
            options.append((counts @ rates, quote(name) + values))
        return str(max(options)[1])


def _event(use: Use) -> frozenset[Key]:
    return use.step.event if isinstance(use.step, Mean) else frozenset()
