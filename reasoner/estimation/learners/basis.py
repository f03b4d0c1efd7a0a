"""The columns of a regression. A term is a product of blocks, each a function of some variables."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np

from reasoner.data.arrays import Array, group, interactions
from reasoner.errors import DataError
from reasoner.estimation.rows import Rows
from reasoner.values.names import listed, quote

MOST_CATEGORIES = 500
# With more rows than this, blocks are computed again each time.
_KEPT_ROWS = 20_000

# Values that stand in for the rows' own: an array of one code, or of one float for an amount.
At = Mapping[str, Array]


class BasisBlock(NamedTuple):
    """`line` is a main effect, and `cells` has a column for each combination of levels.

    The others are curves in an amount: its `square`, a `step` or a `corner` at `cut`, a `bend` at
    each of some quantiles, and cosines in its rank: the first few for `smooth`, many for `wave`.
    """

    shape: Literal["line", "cells", "square", "step", "corner", "bend", "smooth", "wave"]
    names: tuple[str, ...]
    cut: float = 0


BasisTerm = tuple[BasisBlock, ...]


class Basis:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self._scales: dict[str, tuple[float, float, Array]] = {}
        self._kept: dict[object, Array] = {}

    def is_amount(self, name: str) -> bool:
        return not self.rows.columns[name].categorical

    def main_effects(self, names: Sequence[str], cells: Collection[str]) -> list[BasisTerm]:
        """The intercept, each variable, and a mean for each combination of those in `cells`."""
        terms: list[BasisTerm] = [(), *((BasisBlock("line", (name,)),) for name in names)]
        own = tuple(name for name in names if name in cells)
        joint = len(own) > 1 or any(map(self.is_amount, own))
        return [*terms, (BasisBlock("cells", own),)] if joint else terms

    def label(self, term: BasisTerm) -> str:
        """A term as a model formula writes it."""

        def label(block: BasisBlock) -> str:
            if block.shape == "cells":
                return ":".join(f"C({quote(name)})" for name in block.names)
            if block.shape != "line":
                return f"s({listed(block.names)})"
            if len(block.names) > 1:
                return "(all)"
            plain = self.is_amount(name := block.names[0]) or self.rows.columns[name].size <= 2
            return quote(name) if plain else f"C({quote(name)})"

        return ":".join(map(label, term))

    def matrix(self, terms: Iterable[BasisTerm], at: At, places: Array) -> Array:
        """The terms side by side, at some rows."""
        ones = np.ones((len(places), 1))
        blocks = ([self._block(block, at, places) for block in term] or [ones] for term in terms)
        return np.hstack([reduce(interactions, term) for term in blocks])

    def values(self, name: str, at: At, places: Array) -> Array:
        return at[name].repeat(len(places)) if name in at else self.rows.columns[name].codes[places]

    def _block(self, block: BasisBlock, at: At, places: Array) -> Array:
        if self.rows.size > _KEPT_ROWS:
            return self._compute(block, at, places)
        key = block, *((name, at[name].item()) for name in block.names if name in at)
        if key not in self._kept:
            self._kept[key] = self._compute(block, at, np.arange(self.rows.size))
        return np.asarray(self._kept[key].take(places, axis=0))

    def _compute(self, block: BasisBlock, at: At, places: Array) -> Array:
        shape, names, cut = block
        if shape == "line" and len(names) > 1:
            return self.matrix([(BasisBlock("line", (name,)),) for name in names], at, places)
        if shape == "cells" or not self.is_amount(names[0]):
            return self._dummies(names, at, places)
        column, values = self.rows.columns[names[0]], self.values(names[0], at, places)
        centre, spread, ranks = self._scale(names[0])
        amounts = column.amounts_at(values)
        z = (amounts[:, None] - centre) / spread
        root = self.rows.design.people ** (1 / 3)
        if shape == "step":
            return np.asarray((amounts[:, None] > cut) - 0.5)
        if shape == "corner":
            return np.asarray(abs(z - (cut - centre) / spread))
        if shape == "bend":
            even = np.linspace(0, 1, min(int(4 + root / 2), 20))
            knots = np.interp(0.01 + 0.49 * (1 - np.cos(np.pi * even)), ranks, column.numbers)
            knots = (knots - centre) / spread
            return np.asarray(abs(z - knots) * np.sqrt(np.gradient(knots)))
        if shape in ("smooth", "wave"):
            count = min(int(2 + root / 7), 7) if shape == "smooth" else min(int(2 * root), 40)
            turns = np.arange(1, min(count + 1, column.size))
            exact = values.dtype.kind == "f"
            rank = np.interp(amounts, column.numbers, ranks) if exact else ranks[values]
            return np.asarray(np.cos(np.pi * rank[:, None] * turns) / turns)
        # Far out, a square goes on as a line.
        return z if shape == "line" else z * z.clip(-4, 4) - 1

    def _scale(self, name: str) -> tuple[float, float, Array]:
        """An amount's mean and standard deviation, and the rank of each of its levels."""
        if name not in self._scales:
            column = self.rows.columns[name]
            shares = np.bincount(column.codes + 1, self.rows.mass, column.size + 1)[1:]
            shares = shares / shares.sum()
            centre = float(shares @ column.numbers)
            spread = np.sqrt(shares @ (column.numbers - centre) ** 2)
            self._scales[name] = centre, spread or 1, shares.cumsum() - shares / 2
        return self._scales[name]

    def _dummies(self, names: tuple[str, ...], at: At, places: Array) -> Array:
        """A centred column for each combination that occurs, or just one where there are two."""
        if (key := ("levels", names)) not in self._kept:
            own = np.array([self.rows.columns[name].codes for name in names])
            own = own[:, (own >= 0).all(axis=0)]
            self._kept[key] = own[:, group(own, own.shape[1])[1]]
        levels = self._kept[key]
        if (count := levels.shape[1]) > MOST_CATEGORIES:
            raise DataError(
                f"{listed(names)} has {count:,} categories, and a regression takes at most"
                f" {MOST_CATEGORIES}"
            )
        same = np.ones((len(places), count), bool)
        for name, codes in zip(names, levels, strict=True):
            same &= self.values(name, at, places)[:, None] == codes
        return np.asarray(same[:, int(count == 2) :] - 1 / max(count, 1))
