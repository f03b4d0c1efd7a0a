"""A quick regression of many targets at once, for guesses that need not be right."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from reasoner.data.arrays import Array, group
from reasoner.estimation.learners.basis import Block, Term
from reasoner.estimation.learners.slot import Learners

_PEOPLE_FOR_A_COLUMN, _MOST_COLUMNS, _MOST_VALUES = 10, 150, 2**22


class Smoother:
    """It is linear in the target, so the guess of a difference is the difference of the guesses."""

    def __init__(self, learners: Learners, names: Sequence[str], chosen: Array) -> None:
        rows = learners.rows
        self.weight, self.folds = rows.mass * chosen, learners.folds
        columns, self.design = [rows.columns[name] for name in names], None
        self.strata = group((column.codes for column in columns), rows.size)[0]
        people = self.weight.sum() ** 2 / (rows.squares @ chosen)
        most = people / _PEOPLE_FOR_A_COLUMN
        if len(np.unique(self.strata[chosen])) <= most / 2:
            return
        most = min(most, _MOST_COLUMNS, _MOST_VALUES / rows.size)
        everyone = np.arange(rows.size)
        blocks = [
            learners.basis.matrix(learners.basis.main_effects(names, learners.cells), {}, everyone)
        ]
        ridges = [np.full(blocks[0].shape[1], 0.1)]
        for ridge, terms in _richer(learners, names):
            width = learners.basis.matrix([(), *terms], {}, everyone[:1]).shape[1] - 1
            if terms and width + sum(map(len, ridges)) <= most:
                blocks.append(learners.basis.matrix(terms, {}, everyone))
                ridges.append(np.full(width, ridge))
        self.design, ridges[0][0] = np.hstack(blocks), 1e-6
        self.places = [np.flatnonzero(self.folds == fold) for fold in np.unique(self.folds)]
        grams = [(self.design[at].T * self.weight[at]) @ self.design[at] for at in self.places]
        ridge = np.diag(np.concatenate(ridges)) * self.weight.sum() / people
        self.inverses = np.linalg.inv(_others(np.array(grams)) + ridge)

    def __call__(self, targets: Array) -> Array:
        """The fit at every row. The targets have the rows first."""
        weighted = targets.reshape(len(targets), -1) * self.weight[:, None]
        if self.design is None:
            totals = np.array([np.bincount(self.strata, v) for v in (self.weight, *weighted.T)])
            fitted = np.nan_to_num(totals[1:] / totals[0]).T[self.strata]
        else:
            scores = np.array([self.design[at].T @ weighted[at] for at in self.places])
            fitted = np.empty(weighted.shape)
            for at, coefficients in zip(self.places, self.inverses @ _others(scores), strict=True):
                fitted[at] = self.design[at] @ coefficients
        return np.asarray(fitted.reshape(targets.shape))


def _others(by_fold: Array) -> Array:
    """For each fold, the total of the others, if there are any."""
    return np.asarray(by_fold.sum(axis=0) - by_fold if len(by_fold) > 1 else by_fold)


def _richer(learners: Learners, names: Sequence[str]) -> Iterator[tuple[float, list[Term]]]:
    """Further terms with their ridge, the most useful first."""
    own = tuple(name for name in names if name in learners.cells)
    arms = [Block("cells", own)] * bool(own)
    lines = [Block("line", (name,)) for name in names if name not in own]
    amounts = filter(learners.basis.is_amount, names)
    curves = [Block(shape, (name,)) for name in amounts for shape in ("square", "smooth")]
    yield 0.1, [(arm, line) for arm in arms for line in lines]
    yield 3, [(curve,) for curve in curves]
    yield 3, [(arm, curve) for arm in arms for curve in curves]
    yield 10, list(combinations(lines, 2))
