"""The default learner: main effects, and each curve or interaction that the data call for.

A term's coefficients have a normal prior, whose variance is the one under which the residuals are
most likely. The term enters if that makes them much likelier than they are without it. So a linear
truth gets a linear fit, and the terms grow in number and in detail with the rows.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np

from reasoner.data.arrays import Array
from reasoner.estimation.learners.basis import Basis, BasisBlock, BasisTerm
from reasoner.estimation.learners.regression import Regression, Training, solve

# The logarithm of the likelihood ratio at which a term enters.
_EVIDENCE = 3.0
_MOST_COLUMNS, _WIDEST_TERM = 300, 130
_MOST_ROUNDS, _STEP_COLUMNS = 12, 300
# How many interactions are weighed exactly in a round, of all that were screened.
_SHORTLIST = 6
# Terms are chosen on at most this many rows, and fitted on all.
_MOST_ROWS = 20_000
# Prior variances of a slope and of a level's effect, in units of the link or of the target.
_SLOPE, _LEVEL = 9.0, 2.0
# That of a corner in a plug-in. A free one would bias it where the true corner is only near.
_CORNER = 0.05
_GRID = np.logspace(-1, 7, 33)


def fit_flexible(
    basis: Basis,
    names: Sequence[str],
    cells: Sequence[str],
    data: Training,
    folds: Array,
    exact: Sequence[tuple[str, float]],
    bending: Sequence[str],
) -> Regression:
    """The combinations of `cells` each get a mean of their own.

    The fit will be read at the `exact` amounts. See `undersmooth` for `bending`.
    """
    step = -(-len(data.places) // _MOST_ROWS)
    some = data.take(np.arange(0, len(data.places), step))
    some = some if np.ptp(some.target) else data
    links = [data.link]
    if data.link == "linear" and data.target.min() >= 0:
        links.append("log-linear")
    searches = [_TermSearch(basis, names, cells, replace(some, link=link)) for link in links]
    for search in searches:
        for _ in range(_MOST_ROUNDS):
            if not search.grow():
                break
    search = min(searches, key=_TermSearch.misfit)
    for name, amount in exact:
        search.allow_corner(name, amount, _SLOPE if name in bending else _CORNER)
    for name in bending:
        search.undersmooth(name, names, step)
    text = " + ".join(dict.fromkeys(map(basis.label, search.terms[1:])))
    data, features = replace(data, link=search.data.link), partial(basis.matrix, search.terms)
    # A row far from all others must not get a prediction far from all targets.
    limits = (
        data.target.min() - np.ptp(data.target) / 2,
        data.target.max() + np.ptp(data.target) / 2,
    )
    fitted = Regression.fit(text, features, data, search.noise * search.precision, folds)
    return replace(fitted, limits=limits)


class _Weighed(NamedTuple):
    # The log likelihood ratio for a term: a cautious one to admit it, and a plain one to rank it.
    evidence: float
    gain: float
    # The prior variance of its coefficients.
    variance: float
    columns: Array


class _TermSearch:
    def __init__(
        self, basis: Basis, names: Sequence[str], cells: Sequence[str], data: Training
    ) -> None:
        self.basis, self.data = basis, data
        self.amounts = amounts = [name for name in names if basis.is_amount(name)]
        lines = [BasisBlock("line", (name,)) for name in names]
        self.terms = basis.main_effects(names, cells)
        self.curves: list[BasisTerm] = [
            (BasisBlock(shape, (name,)),)
            for name in amounts
            for shape in ("square", "smooth", "bend", "wave")
        ]
        if cells and (others := tuple(name for name in names if name not in cells)):
            self.curves.append((BasisBlock("cells", tuple(cells)), BasisBlock("line", others)))
        self.factors = lines + [BasisBlock("smooth", (name,)) for name in amounts]
        categories = tuple(name for name in names if name not in amounts)
        sizes = (basis.rows.columns[name].size for name in categories)
        if len(categories) > 1 and prod(sizes) <= _WIDEST_TERM:
            self.factors.append(BasisBlock("cells", categories))
            self.curves.append((self.factors[-1],))
        self.parents: list[BasisTerm] = [(factor,) for factor in self.factors]
        if len(names) <= 6:
            self.parents += combinations(lines, 2)

        parts = [self._matrix(term) for term in self.terms]
        mean = data.average(data.target)
        spread = data.average((data.target - mean) ** 2)
        self.unit = unit = spread if data.link == "linear" else 1
        free = [not term or term[0].names[0] in (*amounts, *cells) for term in self.terms]
        variances = np.repeat(np.where(free, _SLOPE, _LEVEL), [part.shape[1] for part in parts])
        self.design, self.precision = np.hstack(parts), 1 / (unit * variances)
        self.precision[0] = 1e-9 * self.precision[0] / (1 + mean**2 / spread)
        # The variance of a score over its information. That of a 0/1 target is known.
        self.binary = data.binary
        slope = {"linear": 1, "logistic": mean * (1 - mean), "log-linear": mean}[data.link]
        self.noise = data.squares.sum() / data.weight.sum() * spread / slope
        self.least_noise = self.noise * 1e-5
        self.solved = solve(data, self.design, self.noise * self.precision)
        if not self.binary:
            self._refit()
        if data.divides:
            widths = [part.shape[1] for part in parts]
            self._shrink(np.repeat([at * (w > 1) for at, w in enumerate(widths)], widths))

    def _shrink(self, groups: Array) -> None:
        """Give each group of main effects the prior variance that its coefficients suggest."""
        for _ in range(3):
            penalty = self.noise * self.precision
            fitted = 1 - penalty * np.diag(np.linalg.inv(self.solved.hessian))
            fitted, squares = (
                np.bincount(groups[1:], v[1:]) for v in (fitted, self.solved.coefficients**2)
            )
            self.precision[1:] = (fitted / (squares + 0.02) + 0.01)[groups[1:]]
            self._refit()

    def _matrix(self, term: BasisTerm) -> Array:
        return self.basis.matrix([term], {}, self.data.places)

    def misfit(self) -> float:
        """The squared error, with a charge for each term."""
        charge = 1 + 4 * len(self.terms) / len(self.design)
        return self.data.average(self.solved.residual**2) * charge

    def _refit(self) -> None:
        if not self.binary:
            rows, columns = self.design.shape
            self.noise = max(self._noise(1) * rows / max(rows - columns, 1), self.least_noise)
        penalty = self.noise * self.precision
        self.solved = solve(self.data, self.design, penalty, self.solved.coefficients)

    def _noise(self, emphasis: Array | float) -> float:
        scatter = np.sum(self.data.squares * self.solved.residual**2 * emphasis)
        return float(scatter / (np.sum(self.solved.curvature * emphasis) + 1e-300))

    def grow(self) -> bool:
        """Add the terms that the residuals speak for, and say whether there were any."""
        size = len(self.terms)
        if self.noise <= self.least_noise:
            return False
        parents = [self._matrix(term) for term in self.parents]
        found = *self.curves, *self._screen(parents), *self._steps(parents)
        fresh = [term for term in found if term not in self.terms]
        weighed = [(self._weigh(term), term) for term in dict.fromkeys(fresh)]
        passed = ((own.gain, term) for own, term in weighed if own.evidence > _EVIDENCE)
        for _, term in sorted(passed, reverse=True):
            evidence, _, variance, columns = self._weigh(term)
            if evidence > _EVIDENCE:
                self._add(term, columns, variance)
                self.factors += (b for b in term if b.shape == "step" and b not in self.factors)
                if all(block in self.factors or block.shape == "square" for block in term):
                    self.parents = list(dict.fromkeys([*self.parents, term, *zip(self.factors)]))
                self._refit()
        return len(self.terms) > size

    def allow_corner(self, name: str, amount: float, variance: float) -> None:
        """A curve that needs bends may have a corner at this amount, which they would round off."""
        if (BasisBlock("bend", (name,)),) in self.terms:
            corner = (BasisBlock("corner", (name,), amount),)
            self._add(corner, self._matrix(corner), variance * self.unit)

    def undersmooth(self, name: str, names: Sequence[str], step: int) -> None:
        """Let the fit bend in an amount, whatever the evidence. It is for `step` times these rows.

        At one amount, a curve too slight to be noticed still biases the fit by about its error.
        """
        line, square, smooth, wave = (
            BasisBlock(shape, (name,)) for shape in ("line", "square", "smooth", "wave")
        )
        slopes = [(line, BasisBlock("line", (other,))) for other in names if other != name]
        for term in (square,), (smooth,), *slopes:
            self._add(term, self._matrix(term), _SLOPE * self.unit)
        # The prior halves the cosine of this many turns. They grow as a kernel's width shrinks.
        turns = 1.5 * (step * self.data.weight.sum() ** 2 / self.data.squares.sum()) ** 0.2
        variance = 2 * turns**2 * self.noise / (step * self.solved.curvature.sum())
        self._add((wave,), self._matrix((wave,)), variance)

    def _add(self, term: BasisTerm, columns: Array, variance: float) -> None:
        self.terms.append(term)
        self.design = np.hstack([self.design, columns])
        self.precision = np.r_[self.precision, np.full(columns.shape[1], 1 / variance)]

    def _screen(self, left: list[Array]) -> Iterator[BasisTerm]:
        """The products of a parent and a factor that go with the residuals most."""
        right = [self._matrix((factor,)) for factor in self.factors]
        one, other = np.hstack(left), np.hstack(right)
        scores = (one.T * (self.data.weight * self.solved.residual)) @ other
        information = (one.T**2 * self.solved.curvature) @ other**2 * self.noise
        excess = scores**2 / (information + 1e-300) - 1
        widths = [np.array([part.shape[1] for part in side]) for side in (left, right)]
        for axis, width in enumerate(widths):
            excess = np.add.reduceat(excess, width.cumsum() - width, axis)
        excess /= np.sqrt(sizes := np.outer(*widths))
        found: dict[BasisTerm, None] = {}
        for place in np.argsort(-excess, axis=None):
            row, column = divmod(int(place), len(right))
            parent, factor = self.parents[row], self.factors[column]
            if len(found) == _SHORTLIST or excess[row, column] < 1:
                break
            term = tuple(sorted((*parent, factor)))
            apart = all(set(factor.names).isdisjoint(block.names) for block in parent)
            if apart and sizes[row, column] <= _WIDEST_TERM and term not in self.terms:
                found[term] = None
        yield from found

    def _steps(self, parents: list[Array]) -> Iterator[BasisTerm]:
        """For each amount, where the residuals jump most: on their own, and along some parent."""
        owners = [t for t, own in zip(self.parents, parents, strict=True) for _ in own.T]
        # With many amounts, only the newest parents are tried.
        most = 1 + _STEP_COLUMNS // max(len(self.amounts), 1)
        terms = [(), *owners[-most:]]
        columns = np.hstack([self.design[:, :1], np.hstack(parents)[:, -most:]])
        scores = columns.T * (self.data.weight * self.solved.residual)
        strengths = columns.T**2 * self.solved.curvature
        for name in self.amounts:
            codes = self.basis.values(name, {}, self.data.places)
            order = np.argsort(codes, kind="stable")
            score, strength = (values[:, order].cumsum(axis=1) for values in (scores, strengths))
            share = (strength / (strength[:, -1:] + 1e-300)).clip(0.02, 0.98)
            jumps = (score - share * score[:, -1:]) ** 2 / (
                share * (1 - share) * strength[:, -1:] + 1e-300
            )
            jumps[:, np.diff(codes[order], append=codes.max()) == 0] = 0
            jumps[[any(name in block.names for block in term) for term in terms]] = 0
            for row in {0, int(jumps.max(axis=1).argmax())}:
                if jumps[row].max() > 2 * _EVIDENCE * self.noise:
                    cut = self.basis.rows.columns[name].numbers[codes[order[jumps[row].argmax()]]]
                    yield tuple(sorted((*terms[row], BasisBlock("step", (name,), cut))))

    def _weigh(self, term: BasisTerm) -> _Weighed:
        columns, solved = self._matrix(term), self.solved
        if self.design.shape[1] + columns.shape[1] > min(_MOST_COLUMNS, 20 + len(columns) / 2):
            return _Weighed(0, 0, 1, columns)
        scaled = columns.T * solved.curvature
        shared = scaled @ self.design
        explained = np.linalg.solve(solved.hessian, shared.T)
        strengths, directions = np.linalg.eigh(scaled @ columns - shared @ explained)
        if strengths[-1] <= 1e-9 * np.sum(scaled * columns.T):
            return _Weighed(0, 0, 1, columns)
        # Residuals that are large just where the term is must not pass for evidence.
        new = columns - self.design @ explained
        noise = max(self.noise, self._noise(np.einsum("ij,ij->i", new, new)))
        scores = (self.data.weight * solved.residual) @ columns @ directions
        ratios = _GRID[:, None] / strengths[-1]
        gains = ratios * strengths.clip(0)
        explains, costs = (
            (scores**2 * ratios / (1 + gains)).sum(axis=1),
            np.log1p(gains).sum(axis=1),
        )
        # Interactions and steps were picked from many, so they need more.
        searched = sum(block.shape == "step" and block not in self.factors for block in term)
        costs += 2 * (len(term) - 1) + 4 * searched
        evidence, gain = ((explains / scale - costs) / 2 for scale in (noise, self.noise))
        gain = evidence if self.data.divides else gain  # a divisor must not chase its tails
        return _Weighed(evidence.max(), gain.max(), ratios[evidence.argmax(), 0] * noise, columns)
