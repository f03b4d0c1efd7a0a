"""What chance alone does to a law that was sampled: its error, and how badly it may fit."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf

import numpy as np
from scipy.sparse import issparse
from scipy.special import chdtrc

from reasoner.bounding.cells import JointCells
from reasoner.bounding.descent import Divergence
from reasoner.bounding.fitting import FittedLaw
from reasoner.bounding.law import RecordedLaw
from reasoner.bounding.targets import MeanScore
from reasoner.data.arrays import Array
from reasoner.data.design import Design
from reasoner.data.sample import Sample

# Data contradict a graph when so poor a fit has a smaller chance than this.
LEVEL = 0.01
# A table of probabilities may be off by this much from rounding.
_ROUNDING = 1e-4
# The design effect of the test is averaged over this many of the commonest kinds of row.
_TESTED_ROWS = 16
_MOST_RANKED = 10**6
# Up to so many strata, or with so many people in each, noise causes no bias that matters.
_FEW_STRATA, _WELL_FILLED = 16, 20


@dataclass(frozen=True)
class Sampling:
    law: RecordedLaw
    design: Design
    # The place in the law of each row of the sample.
    of_row: Array

    @staticmethod
    def of(sample: Sample) -> Sampling:
        columns = sample.columns
        levels = {name: column.size for name, column in columns.items()}
        rows = JointCells(
            levels, {name: column.codes for name, column in columns.items()}, sample.size
        )
        of_row, examples = rows.groups(levels)
        chances = np.bincount(of_row, sample.weights) / sample.weights.sum()
        return Sampling(RecordedLaw(rows.take(examples), np.r_[chances, 0]), sample.design, of_row)

    @property
    def is_law(self) -> bool:
        """Weighted rows that all differ list a law, which has no sampling error."""
        return self.design.people == self.law.rows.size and bool(np.ptp(self.design.weights))

    def is_thin(self, strata: int, people: float) -> bool:
        """Whether noise within so many strata adds up to a bias."""
        return strata > max(_FEW_STRATA, people / _WELL_FILLED) and not self.is_law

    def people(self, influence: Array) -> float:
        """How large a simple random sample would estimate the mean of these values as well."""
        chances, design = self.law.chances[:-1], self.design
        spread = chances @ (influence - chances @ influence) ** 2
        variance = design.variance(influence, self.of_row)
        if np.sum(variance) > 1e-20:
            return float(np.sum(spread) / np.sum(variance))
        return float(design.people**2 / np.sum(design.weights**2 / design.counts))

    @property
    def units(self) -> float:
        """How many PSUs of equal weight the sample is worth."""
        psus, weights = self.design.psus, self.design.weights
        return inf if psus is None else weights.sum() ** 2 / np.sum(np.bincount(psus, weights) ** 2)

    def in_one_psu(self, mean: MeanScore) -> bool:
        """Whether one PSU has all who show their part in a mean, so that no variance is seen."""
        if self.design.psus is None:
            return False
        codes, own = self.law.rows.codes, np.ones(self.law.rows.size, bool)
        for name, chosen in {**mean.given, **mean.actions}.items():
            own &= np.r_[chosen, 0][codes[name]] > 0
        for name in mean.scores:
            own &= codes[name] >= 0
        return len(np.unique(self.design.psus[own[self.of_row]])) == 1

    def contradicts(self, fit: FittedLaw) -> bool:
        """By the likelihood ratio, with Williams' correction and that of Rao and Scott."""
        chances, model = self.law.chances, fit.model
        if not fit.divergence or fit.relaxation:
            return False
        if self.is_law:
            return Divergence(chances).misfit(model) > _ROUNDING
        common = np.argsort(-chances)[:_TESTED_ROWS]
        people = self.people(np.arange(len(chances) - 1)[:, None] == common * 1.0)
        diagram = model.family.diagram
        kinds = np.prod([
            1 + diagram.size(n for n, its in diagram.missing.items() if its == node)
            if node in diagram.missing.values() else diagram.levels[node]
            for node in diagram.nodes.difference(diagram.missing, diagram.selected)
        ], dtype=float)  # fmt: skip
        # A coordinate on a face of the box is an inequality that binds, and counts as an equality.
        slopes = model.slopes()[: len(chances)][:, np.minimum(model.point, 1 - model.point) > 1e-9]
        rank = 0
        if 0 < np.prod(slopes.shape) <= _MOST_RANKED:
            rank = np.linalg.matrix_rank(slopes.toarray() if issparse(slopes) else slopes, 1e-7)
        freedom = max(kinds - 1 - rank, 1)
        rare = np.sum(1 / chances[chances > 0]) / (6 * people * freedom)
        return bool(chdtrc(freedom, 2 * people * fit.divergence / (1 + rare)) < LEVEL)
