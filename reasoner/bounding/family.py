"""The models of a diagram as points in a box, whose faces hold the tables with zeros.

Bounds are attained on those faces, which logits never reach.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from reasoner.bounding.cells import JointCells
from reasoner.bounding.diagram import Diagram, NameSet
from reasoner.bounding.districts import Kernels, Mixture
from reasoner.bounding.law import RecordedLaw, selected_rows
from reasoner.bounding.polynomials import Monomials, Polynomials
from reasoner.bounding.targets import MeanScore, Target
from reasoner.data.arrays import Array
from reasoner.values.cached import cached_property

# Points keep this far from the faces, so that every product can be divided by its factors.
MARGIN = 1e-13
# The key of the pooled nodes' joint law among the tables.
STRATA = ""


class Family:
    """A point holds each table's rows by stick breaking, from the last level down.

    Each limit on odds adds a slack, and is an output that must be zero.
    """

    def __init__(
        self,
        diagram: Diagram,
        law: RecordedLaw,
        hidden: Mapping[str, int],
        means: Iterable[MeanScore],
    ):
        self.diagram, self.law, self.hidden = diagram, law, hidden
        self.levels = {**hidden, **diagram.levels}
        self.parents = dict.fromkeys(hidden, tuple[str, ...]()) | {
            node: (*diagram.parents[node], *(c for c, its in diagram.causes.items() if node in its))
            for node in diagram.ordered(diagram.nodes - diagram.pooled)
        }
        self.rows = {node: self._grid(parents) for node, parents in self.parents.items()}
        self._lay_out_entries()
        # Selection must make up for all the other chances that fade, so it may be rarer than any.
        self.least = np.full(self.size, MARGIN)
        for node in diagram.selected:
            self.least[self.sticks[node] - 1] = MARGIN**1.5
        self._kernels: dict[NameSet, int] = {}
        self._passed_entries, self._mixtures = {0: np.zeros(1, np.intp)}, dict[int, Mixture]()
        self._kernel_count = 1
        self._strata, self._odds = (
            self._passed(self._strata_entries),
            self._passed(self._odds_entries),
        )
        cells = diagram.cells(diagram.nodes)
        self.shown = self._law(diagram.nodes, cells.take(selected_rows(cells, diagram.selected)))
        self._recorded = self._recorded_products()
        asked = {mean: diagram.query_nodes(mean.names, mean.actions) for mean in means}
        laws = {nodes: self._law(nodes, diagram.cells(nodes)) for nodes in set(asked.values())}
        shape = self._kernel_count, self.entries.shape[0]
        self.kernels = Kernels(self._passed_entries, self._mixtures, shape)
        count = len(law.chances) + len(self._gamma)
        self.outputs = Polynomials(self._recorded, count, self._kernel_count)
        self.asked, self._cells = asked, {nodes: cells for nodes, (cells, _) in laws.items()}
        self.laws = {
            nodes: Polynomials(
                [Monomials(np.arange(cells.size), factors)], cells.size, self._kernel_count
            )
            for nodes, (cells, factors) in laws.items()
        }
        self._weights: dict[MeanScore, Array] = {}

    def weights(self, mean: MeanScore) -> Array:
        if mean not in self._weights:
            self._weights[mean] = mean.weights(self._cells[self.asked[mean]])
        return self._weights[mean]

    def model(
        self, tables: Mapping[str, Array], random: np.random.Generator, spread: float = 1
    ) -> FamilyMember:
        """With these tables, whose rows may have any scale, and others drawn at random."""
        point = np.zeros(self.size)
        for node, rows in self.rows.items():
            shape = rows.size, self.levels[node]
            table = (
                tables[node].reshape(shape)
                if node in tables
                else random.gamma(1 / spread, size=shape)
            )
            table = table + 1e-300
            sticks = table[:, 1:] / table.cumsum(1)[:, 1:]
            point[self.sticks[node] - 1] = sticks[self._free[node]]
        point[self._strata_sticks - 1] = tables.get(STRATA, self.law.strata(self.diagram))
        entries = self.entries.values(_inputs(point.clip(MARGIN, 1 - MARGIN)))
        a, b, c, d, _ = entries[self._odds_entries]
        point[self._slacks - 1] = c * b - a * d / self._gamma
        return self.member(point)

    def member(self, point: Array) -> FamilyMember:
        return FamilyMember(self, point.clip(self.least, 1 - MARGIN))

    def tables(self, entries: Array) -> dict[str, Array]:
        tables = {
            node: entries[places].reshape(
                [self.levels[name] for name in (*self.parents[node], node)]
            )
            for node, places in self._entries.items()
        }
        return tables | {STRATA: entries[self._strata_entries]}

    def _grid(self, names: Iterable[str]) -> JointCells:
        return JointCells.grid({name: self.levels[name] for name in names})

    def _lay_out_entries(self) -> None:
        """Inputs are 1, the point, and 1 less the point. Entries are 1, then the tables'."""
        self.size, count, products = 0, 1, [(np.zeros(1, int), list[Array](), 1.0)]
        self.sticks, self._entries, self._free = {}, {}, {}

        def places(*shape: int) -> Array:
            nonlocal count
            count += prod(shape)
            return np.arange(count - prod(shape), count).reshape(shape)

        def coordinates(*shape: int) -> Array:
            self.size += prod(shape)
            return np.arange(1 + self.size - prod(shape), 1 + self.size).reshape(shape)

        limits, relative = [(np.zeros((4, 0), int), np.zeros(0))], [True] * len(self.law.chances)
        for node, rows in self.rows.items():
            free = self._free[node] = ~self.diagram.dropped(node, rows)
            entries = self._entries[node] = places(rows.size, self.levels[node])
            sticks = self.sticks[node] = coordinates(int(free.sum()), self.levels[node] - 1)
            for level in range(self.levels[node]):
                taken = [sticks[:, level - 1]] if level else []
                products.append((entries[free, level], [*taken, *-sticks[:, level:].T], 1.0))
                products.append((entries[~free, level], [], 1.0 if level else MARGIN**2))
            if self.diagram.limited(node):
                one, other, gamma = self.diagram.compared(node, rows)
                limits.append((np.r_[entries[one].T[::-1], entries[other].T[::-1]], gamma))
                relative += [node in self.diagram.selected] * len(gamma)
        # The outputs that count relative to the chance of selection, which may be tiny.
        self.relative = np.flatnonzero(relative)
        self._gamma = np.concatenate([gamma for _, gamma in limits])
        strata = self.diagram.strata.size * bool(self.diagram.pooled)
        self._strata_sticks, self._slacks = coordinates(strata), coordinates(len(self._gamma))
        self._strata_entries, slacks = places(strata), places(len(self._gamma))
        products += [
            (self._strata_entries, [self._strata_sticks], 1.0),
            (slacks, [self._slacks], 1.0),
        ]
        self._odds_entries = np.vstack([np.hstack([entries for entries, _ in limits]), slacks])
        self.entries = Polynomials(
            [
                Monomials(outputs, [np.where(f < 0, self.size - f, f) for f in factors], weight)
                for outputs, factors, weight in products
            ],
            count,
            1 + 2 * self.size,
            paired=True,
        )

    def _passed(self, entries: Array) -> Array:
        """Hand entries on unchanged, as if they were kernels."""
        outputs = self._kernel_count + np.arange(entries.size)
        self._passed_entries[self._kernel_count] = entries
        self._kernel_count += entries.size
        return outputs.reshape(entries.shape)

    def _kernel(self, district: NameSet) -> int:
        """Where the law of a district starts among the kernels, with its hidden causes summed."""
        if district not in self._kernels:
            diagram, scope = self.diagram, self.diagram.scope(district)
            causes = [cause for cause, children in diagram.causes.items() if children & district]
            cells, self._kernels[district] = self._grid(scope), self._kernel_count
            shape = [*(self.levels[cause] for cause in causes), cells.size]
            *hidden, every_cell = np.indices(shape, sparse=True)
            codes = dict(zip(causes, hidden, strict=True)) | dict(cells.codes)
            factors = []
            for node in (*causes, *diagram.ordered(district)):
                names = *self.parents[node], node
                entries = self._entries[node].reshape([self.levels[name] for name in names])
                factors.append(entries[tuple(codes[name] for name in names)] + 0 * every_cell)
            if causes:
                self._mixtures[self._kernel_count] = Mixture(factors)
                self._kernel_count += cells.size
            else:
                self._passed(*factors)
        return self._kernels[district]

    def _law(self, nodes: NameSet, cells: JointCells) -> tuple[JointCells, list[Array]]:
        """The cells, and the kernels whose product is the chance of each."""
        diagram = self.diagram
        factors = [
            self._kernel(district) + cells.index(diagram.scope(district))
            for district in diagram.districts(nodes - diagram.pooled)
        ]
        if diagram.pooled:
            factors.append(self._strata[cells.groups(diagram.strata.levels)[0]])
        return cells, factors

    def _recorded_products(self) -> list[Monomials]:
        cells, factors = self.shown
        a, b, c, d, slack = self._odds
        limits = len(self.law.chances) + np.arange(len(slack))
        return [
            Monomials(self.law.places(self.diagram, cells), factors),
            Monomials(limits, [a, d], 1 / self._gamma),
            Monomials(limits, [c, b], -1),
            Monomials(limits, [slack]),
        ]


def _inputs(point: Array) -> Array:
    return np.concatenate([[1], point, 1 - point])


@dataclass(frozen=True, eq=False)
class FamilyMember:
    family: Family
    point: Array

    @cached_property
    def _entries(self) -> Array:
        return self.family.entries.values(_inputs(self.point))

    @cached_property
    def _mixed(self) -> list[list[Array]]:
        return self.family.kernels.tables(self._entries)

    @cached_property
    def _kernels(self) -> Array:
        return self.family.kernels.values(self._entries, self._mixed)

    @cached_property
    def _unscaled(self) -> Array:
        return self.family.outputs.values(self._kernels)

    @cached_property
    def _kernel_slopes(self) -> Any:
        family = self.family
        return family.kernels.slopes(self._mixed) @ family.entries.slopes(_inputs(self.point))

    @cached_property
    def _laws(self) -> dict[NameSet, Array]:
        return {nodes: law.values(self._kernels) for nodes, law in self.family.laws.items()}

    @cached_property
    def outputs(self) -> Array:
        """The chances of the recorded law, and then the limits on odds."""
        outputs, count = self._unscaled.copy(), len(self.family.law.chances)
        if self.family.diagram.selected:
            outputs[self.family.relative] /= outputs[:count].sum()
        return outputs

    @property
    def chances(self) -> Array:
        return self.outputs[: len(self.family.law.chances)]

    @property
    def full_law(self) -> tuple[JointCells, Array]:
        """The cells and their chances, among the selected rows."""
        cells, factors = self.family.shown
        chances = self._kernels[np.array(factors)].prod(0)
        return cells, chances / chances.sum()

    @property
    def tables(self) -> dict[str, Array]:
        return self.family.tables(self._entries)

    def slopes(self) -> Any:
        """The Jacobian of the outputs, dense or sparse."""
        slopes = self.family.outputs.slopes(self._kernels) @ self._kernel_slopes
        if self.family.diagram.selected:
            slopes = slopes if isinstance(slopes, np.ndarray) else slopes.toarray()
            relative, count = self.family.relative, len(self.chances)
            slopes[relative] -= np.outer(self.outputs[relative], slopes[:count].sum(0))
            slopes[relative] /= self._unscaled[:count].sum()
        return slopes

    def means(self, target: Target) -> dict[MeanScore, float]:
        sums = {mean: self._sums(mean) for mean in target.means}
        return {mean: top / bottom if bottom else np.nan for mean, (top, bottom) in sums.items()}

    def is_defined(self, target: Target) -> bool:
        """Whether the target is clear of 0 / 0."""
        divisors = [self._sums(mean)[1] for mean in target.means]
        return min(*divisors, np.abs(target.fraction(self.means(target))).sum()) > 1e-6

    def value(self, target: Target) -> float:
        return target.value(self.means(target))

    def gradient(self, weights: Mapping[MeanScore, float]) -> Array:
        """That of a weighted sum of means."""
        family, kernels = self.family, np.zeros(len(self._kernels))
        for mean, weight in weights.items():
            top, bottom = self._sums(mean)
            cells = np.array([1, -top / bottom]) @ family.weights(mean) * (weight / bottom)
            kernels += family.laws[family.asked[mean]].gradient(self._kernels, cells)
        return np.asarray(kernels @ self._kernel_slopes)

    def _sums(self, mean: MeanScore) -> list[float]:
        return (self.family.weights(mean) @ self._laws[self.family.asked[mean]]).tolist()  # type: ignore[no-any-return]
