"""Ratios of chances that selection lets fade together, such as a case-control risk ratio.

Such a ratio is often extreme where its event is rarest, and there its means say only 0 / 0.
So each event gets a unit of its own, in which its cells sum to 1.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reasoner.bounding.effects import EffectConstraints
from reasoner.bounding.program import Summands
from reasoner.bounding.targets import MeanScore, Target
from reasoner.data.arrays import Array


class RescaledConstraints(EffectConstraints):
    def rescaled(self, target: Target) -> dict[MeanScore, Array]:
        found = {}
        for mean, (_, variables, scores) in self._rescaled.get(target, {}).items():
            found[mean] = np.eye(2, self._builder.width, -1)
            found[mean][0, variables] = scores
        return found

    def _ask(self, targets: Sequence[Target]) -> None:
        super()._ask(targets)
        self._rescaled = {
            target: {
                mean: terms
                for means in _by_event(target)
                for mean, terms in zip(means, self._rescale(target, means), strict=True)
            }
            for target in filter(self._may_fade, targets)
        }

    def _may_fade(self, target: Target) -> bool:
        (nodes, kept), *others = {self._keys[mean] for mean in target.means}
        diagram, scope = self._diagram, frozenset(self._diagram.scope(nodes))
        # An action that undoes dropout makes cells that the selected rows lack.
        undone = (scope - nodes).intersection(later for _, later in diagram.dropout)
        return (
            not (others or undone or scope & diagram.selected - kept or self._is_shown(nodes, kept))
            and all(mean.span[0] == 0 < mean.span[1] for mean in target.means)
            and all(map(target.ignores_scale, _by_event(target)))
        )

    def _rescale(self, target: Target, means: list[MeanScore]) -> list[Summands]:
        """The means of one event, in its unit."""
        diagram, builder, (nodes, kept) = self._diagram, self._builder, self._keys[means[0]]
        actions = frozenset(diagram.scope(nodes)) - nodes
        margin = diagram.ancestors(nodes | actions | diagram.selected, diagram.nodes)
        cells, shown = self._margin(self._shown, margin)
        acting = (replace(m, actions={name: m.actions[name] for name in actions}) for m in means)
        scores = np.array([mean.weights(cells)[0] for mean in acting])
        owners, rows = np.nonzero(scores)
        own, scores, cells = builder.variables(len(rows)), scores[owners, rows], cells.take(rows)
        builder.total(Summands(0 * own, own), np.ones(1))
        # Times its mean's divisor and the unit, a cell is one of the query's kernel.
        joint = builder.times(np.array([self._divisor(target, m) for m in means])[owners], own)
        unit, most = builder.table(1, 2)[:, 1], means[0].span[1]
        for place, mean in enumerate(means):
            whole = Summands(0 * owners, joint, (owners == place) * scores / most)
            builder.shares(unit, Summands.of(self.weights(mean)[0] / most / len(means)), whole)
        self._by_column(means, Summands(owners, joint))
        places, terms = np.nonzero(rows[:, None] == shown.rows)
        shown = Summands(places, shown.variables[terms])
        if kept:
            left_out = self._districts(diagram.selected - kept | actions, margin)
            law = Summands(np.arange(len(rows)), joint)
            self._ratio(shown, law, cells, kept - diagram.selected, left_out)
        self._undo(shown, joint, cells, actions, kept, margin)
        return [Summands(0 * own, own, (owners == place) * scores) for place in range(len(means))]

    def _by_column(self, means: list[MeanScore], chances: Summands) -> None:
        """The chances of an event are in proportion to the means of its column of a table."""
        diagram, key = self._diagram, self._keys[means[0]]
        (outcome, scores), *others = means[0].scores.items()
        near = diagram.descendants([outcome], key[0]) | diagram.district(outcome, key[0])
        if others or len(near) > 1 or outcome not in self._tilts or np.count_nonzero(scores) > 1:
            return
        kernel, parents = self._asked[key], diagram.parents[outcome]
        owners, rows = np.nonzero([self.weights(mean)[1][kernel.variables] for mean in means])
        kernel = kernel.take(rows)
        fixed = (name for name in parents if len(np.unique(kernel.cells.codes[name])) == 1)
        table = self._column(outcome, self._tilts[outcome].causes.intersection(fixed))
        column = table[kernel.cells.index(parents), scores.argmax()]
        parts = Summands(owners, self._builder.times(column, kernel.variables))
        self._ratio(chances, parts, diagram.grid(()).take(np.zeros(len(means), int)), ())

    def _divisor(self, target: Target, mean: MeanScore) -> int:
        """A variable for the chance of the mean's condition, or for 1 if the target ignores it.

        An odds ratio does, as the two chances in each of its odds have the same condition.
        """
        alike = target.alike(lambda its: [its.given, its.actions])
        cancels = any(mean in means and target.ignores_scale(means) for means in alike)
        chance = self._builder.table(1, 2)[:, 1]
        bottom = Summands.of(np.ones(1) if cancels else self.weights(mean)[1])
        self._builder.zero.add(1, bottom, Summands(0 * chance, chance, -1))
        return int(chance[0])


def _by_event(target: Target) -> list[list[MeanScore]]:
    return target.alike(lambda mean: [mean.scores])
