"""A quick regression of many targets at once, for guesses that need not be right."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from reasoner.data.arrays import Array, group, group_sums
from reasoner.data.columns import Column
from reasoner.estimation.learners.basis import BasisBlock, BasisTerm
from reasoner.estimation.learners.slot import Learners
from reasoner.values.cached import cached_property

_PEOPLE_FOR_A_COLUMN, _MOST_COLUMNS, _THIN = 10, 64, 6


def too_fine(column: Column) -> bool:
    """Whether it has too many categories to help a guess."""
    return column.categorical and column.size > _MOST_COLUMNS


class Smoother:
    """It is linear in the target, so the guess of a difference is the difference of the guesses."""

    def __init__(
        self, learners: Learners, names: Sequence[str], chosen: Array, wanted: Array
    ) -> None:
        """It is fitted on the `chosen` rows, and gives 0 outside them and the `wanted`."""
        rows, self.learners = learners.rows, learners
        self.names = [name for name in names if not too_fine(rows.columns[name])]
        self.places = np.flatnonzero(chosen | wanted)
        self.weight = (rows.mass * chosen)[self.places]
        self.squares = (rows.squares * chosen)[self.places]
        self.people = self.weight.sum() ** 2 / self.squares.sum()
        codes = [rows.columns[name].codes[self.places] for name in names]
        self.strata, examples = group(codes, len(self.places))
        self.saturated = len(examples) <= self.people / _PEOPLE_FOR_A_COLUMN / 2

    @cached_property
    def _folds(self) -> list[tuple[Array, Array, Array]]:
        """Each fold's rows and design, and the inverse of the Gram matrix of the other folds."""
        basis, folds = self.learners.basis, self.learners.folds[self.places]

        def width(terms: list[BasisTerm]) -> int:
            return int(basis.matrix([(), *terms], {}, self.places[:1]).shape[1] - 1)

        terms = basis.main_effects(self.names, self.learners.cells)
        ridges = [1e-6] + [0.1] * (width(terms) - 1)
        for ridge, more in _richer(self.learners, self.names):
            if len(ridges) + width(more) <= min(self.people / _PEOPLE_FOR_A_COLUMN, _MOST_COLUMNS):
                terms, ridges = terms + more, ridges + [ridge] * width(more)
        order = np.argsort(folds, kind="stable")
        ends = np.flatnonzero(np.diff(folds[order])) + 1
        rows, designs = (
            np.split(order, ends),
            np.split(basis.matrix(terms, {}, self.places[order]), ends),
        )
        grams = np.array([(x.T * self.weight[at]) @ x for at, x in zip(rows, designs, strict=True)])
        inverses = np.linalg.inv(_others(grams) + np.diag(ridges) * self.weight.sum() / self.people)
        return list(zip(rows, designs, inverses, strict=True))

    def __call__(self, targets: Array) -> Array:
        """The targets have the rows first."""
        weighted = targets.reshape(len(targets), -1)[self.places] * self.weight[:, None]
        fitted = np.zeros((len(targets), weighted.shape[1]))
        if self.saturated:
            totals, sizes = group_sums(weighted, self.strata), np.bincount(self.strata, self.weight)
            # In a thin stratum a person's guess is their own outcome, which hides its variance.
            sizes[sizes**2 <= _THIN * np.bincount(self.strata, self.squares)] = np.inf
            fitted[self.places] = (totals / sizes[:, None])[self.strata]
        else:
            scores = _others(np.array([design.T @ weighted[at] for at, design, _ in self._folds]))
            for (at, design, inverse), score in zip(self._folds, scores, strict=True):
                fitted[self.places[at]] = design @ (inverse @ score)
        return fitted.reshape(targets.shape)


def _others(by_fold: Array) -> Array:
    """For each fold, the total of the others, if there are any."""
    return np.asarray(by_fold.sum(axis=0) - by_fold if len(by_fold) > 1 else by_fold)


def _richer(learners: Learners, names: Sequence[str]) -> Iterator[tuple[float, list[BasisTerm]]]:
    """Further terms with their ridge, the most useful first."""
    own = tuple(name for name in names if name in learners.cells)
    arms = [BasisBlock("cells", own)] * bool(own)
    lines = [BasisBlock("line", (name,)) for name in names if name not in own]
    amounts = filter(learners.basis.is_amount, names)
    curves = [BasisBlock(shape, (name,)) for name in amounts for shape in ("square", "smooth")]
    yield 0.1, [(arm, line) for arm in arms for line in lines]
    yield 3, [(curve,) for curve in curves]
    yield 3, [(arm, curve) for arm in arms for curve in curves]
    yield 10, list(combinations(lines, 2))
