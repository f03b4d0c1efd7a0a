"""The usual fit on the complete cases, from which every other fit starts."""

from __future__ import annotations

import numpy as np
from scipy.linalg import null_space, solve_triangular

from reasoner.data.arrays import Array, group
from reasoner.data.sample import Sample
from reasoner.errors import DataError
from reasoner.estimation.coefficients.specification import (
    MOST_COEFFICIENTS,
    Regressors,
    Specification,
    responses,
)
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.learners.regression import Training, respond, solve
from reasoner.estimation.program import Key
from reasoner.estimation.reach import has_reach
from reasoner.estimation.rows import Rows
from reasoner.estimation.solution import Estimates, Notes
from reasoner.values.names import listed, quote


class CompleteCases:
    def __init__(
        self, specification: Specification, sample: Sample, seed: int | None, draws: int
    ) -> None:
        self.specification, self.sample, self.draws = specification, sample, draws
        self.seed = np.random.SeedSequence(seed).entropy
        self.rows = rows = Rows.of(sample, specification.names, seed, cross_fit=False)
        self.kept = rows.where(map(Key, specification.names))
        if not self.kept.any():
            raise NoEstimateError(f"no estimate, since no row has all of {listed(rows.columns)}")
        self.codes = {name: column.codes[self.kept] for name, column in rows.columns.items()}
        for name in specification.regressors:
            column = rows.columns[name]
            if (
                column.nominal or name in specification.factors
            ) and column.size > MOST_COEFFICIENTS:
                raise _too_many(f"{quote(name)} has {column.size:,} categories")
        self.response, self.remarks = responses(specification, rows.columns[specification.outcome])
        self.target = self.response[self.codes[specification.outcome]]
        self.binary = len(self.response) <= 2
        self.regressors = Regressors(specification.right, rows, self.kept)
        if not 0 < len(labels := self.regressors.labels) <= MOST_COEFFICIENTS:
            raise _too_many(f"the terms give {len(labels):,} columns")
        if not all(kept := independent(self.regressors.complete)):
            raise DataError(
                f"among the {int(self.kept[rows.of_row].sum()):,} complete rows, the term"
                f" {labels[int(kept.argmin())]} is constant or follows from those before it"
            )

    def orthonormal(self, design: Array) -> Array:
        """The change of basis that makes the columns orthonormal, whatever their units."""
        shares = self.rows.mass[self.kept] / self.rows.mass[self.kept].sum()
        return np.linalg.inv(np.linalg.qr(design * np.sqrt(shares)[:, None], mode="r"))

    def solve(self, design: Array, mass: Array) -> tuple[Array, Array]:
        """The coefficients of orthonormal columns, and the inverse of the mean curvature."""
        weight = mass[self.kept] / mass.sum()
        data = Training(self.kept, self.target, weight, weight, self.specification.link)
        zeros = np.zeros(design.shape[1])
        # A rare event or level must settle too, however little of the likelihood it makes up.
        close = np.clip(1e-4 * weight.min(initial=1, where=weight > 0), 1e-13, 1e-8)
        # The trace of ridge keeps the steps finite where a coefficient is not.
        found = solve(data, design, zeros + 1e-14, zeros, close).coefficients
        slope = respond(data.link, design @ found)[1]
        return found, np.linalg.pinv((design.T * (weight * slope)) @ design, 1e-15, hermitian=True)

    def fit(self) -> Estimates:
        rows, complete = self.rows, self.regressors.complete
        basis = self.orthonormal(complete)
        design, largest = complete @ basis, abs(complete).max(axis=0)

        def fitted(mass: Array) -> tuple[Array, Array, Array]:
            """The coefficients, the mean and its slope, and how far a residual moves the first."""
            found, bread = self.solve(design, mass)
            both = np.array(respond(self.specification.link, design @ found))
            lever = design @ (bread @ basis.T)
            # Where the likelihood has no maximum, a further step still moves the predictor by 1.
            step = (mass[self.kept] * (self.target - both[0])) @ lever / mass.sum()
            settled = abs(complete @ step) <= 1e-2
            if settled.all() or self.specification.link == "linear":
                return basis @ found, both, lever
            finite = determined(complete * (settled & (mass[self.kept] > 0))[:, None])
            finite &= abs(step) * largest <= 1e-2
            return np.where(finite, basis @ found, np.nan), both, lever

        estimate, (mean, slope), lever = fitted(rows.mass)
        residuals, mass = [self.target - mean], rows.mass[self.kept]
        if has_reach(rows.design, self.sample.size * len(estimate)):
            residuals.append(np.sqrt(slope * (mass @ residuals[0] ** 2) / (mass @ slope)))
        influence = np.zeros((len(residuals), rows.size, len(estimate)))
        influence[:, self.kept] = np.array(residuals)[:, :, None] * lever
        drawn = [fitted(mass)[0] for mass in rows.replicates(self.seed, self.draws)]
        values = np.array([estimate, estimate, *drawn])
        return Estimates(values, rows.spread(influence), Notes(self.kept[rows.of_row]))

    def rest_on_one_psu(self, psus: Array) -> Array:
        """The coefficients that the other PSUs leave open. That one's residuals hide its error."""
        inside = self.kept[self.rows.of_row]
        places, psus = (self.kept.cumsum() - 1)[self.rows.of_row[inside]], psus[inside]
        pairs = group([psus, places], len(places))[1]
        design, psus = self.regressors.complete[places[pairs]], psus[pairs]
        rotated, triangle = np.linalg.qr(design / np.linalg.norm(design, axis=0))
        found = np.zeros(design.shape[1], bool)
        # Only a PSU with a leverage of 1 or more can hold a direction by itself.
        for psu in np.flatnonzero(np.bincount(psus, np.sum(rotated**2, axis=1)) > 1 - 1e-6):
            _, lengths, directions = np.linalg.svd(rotated[psus == psu], full_matrices=False)
            held = solve_triangular(triangle, directions[lengths > 1 - 1e-10].T)
            found |= np.any(abs(held) > 1e-6 * abs(held).max(axis=0), axis=1)
        return found


def independent(design: Array) -> Array:
    """Which columns do not follow from those before them."""
    kept = np.zeros(design.shape[1], bool)
    triangle = np.linalg.qr(design, mode="r")
    rest = triangle / np.linalg.norm(triangle, axis=0).clip(1e-300)
    for place in range(len(kept)):
        if (length := np.linalg.norm(rest[:, place])) > 1e-9:
            kept[place] = True
            rest = rest - np.outer(rest[:, place], rest[:, place] @ rest) / length**2
    return kept


def determined(design: Array) -> Array:
    """Which columns do not follow from all the others, so that the rows fix their coefficients."""
    triangle = np.linalg.qr(design / np.linalg.norm(design, axis=0).clip(1e-300), mode="r")
    return np.asarray(np.all(abs(null_space(triangle, 1e-9)) < 1e-6, axis=1))


def _too_many(cause: str) -> DataError:
    return DataError(f"{cause}, and a regression takes 1 to {MOST_COEFFICIENTS} coefficients")
