"""Models of a diagram for local searches to start from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from reasoner.bounding.descent import Divergence, descend
from reasoner.bounding.diagram import Diagram
from reasoner.bounding.districts import Mixture
from reasoner.bounding.family import STRATA, Family, FamilyMember
from reasoner.bounding.law import RecordedLaw
from reasoner.bounding.targets import Target
from reasoner.data.arrays import Array
from reasoner.limits import Deadline
from reasoner.values.cached import cached_property

# Hidden causes get no more levels than keep each step of summing them out within this many cells.
_MOST_CELLS = 2**16
_HIDDEN_LEVELS, _IMITATING_LEVELS = (4, 6, 8, 6, 4, 6, 12), (6, 12, 8)
# The chance that a new hidden level starts with.
_NEWBORN = 1e-3
# Sharpening leaves chances above this as they are.
_SMALL = 0.02


class Models:
    """Makes models of a diagram, with as many hidden levels as each needs."""

    def __init__(self, diagram: Diagram, law: RecordedLaw, targets: Sequence[Target]) -> None:
        self.diagram, self.law, self.targets = diagram, law, targets
        self.means = list(dict.fromkeys(mean for target in targets for mean in target.means))
        self._families: dict[tuple[int, ...], Family] = {}
        self._random, self._draws, self._imitations = np.random.default_rng(0), 0, 0

    def draw(self) -> FamilyMember:
        """Each call tries another number of hidden levels, and sharper or flatter tables."""
        turn, self._draws = self._draws, self._draws + 1
        levels = _HIDDEN_LEVELS[turn % len(_HIDDEN_LEVELS)]
        return self._family({}, levels).model({}, self._random, (0.3, 1, 2)[turn % 3])

    def factors(self, model: FamilyMember) -> Array:
        """Random ones, for its distances from the lower and from the upper faces."""
        return self._random.lognormal(0, self._random.uniform(0, 2), (2, model.family.size))

    def having(self, tables: Mapping[str, Array]) -> FamilyMember:
        """With these tables, and others drawn at random."""
        return self._family(tables, 4).model(tables, self._random)

    def adopted(self, model: FamilyMember) -> FamilyMember:
        """The same model, from a copy of these."""
        return FamilyMember(self._family(model.tables, 0), model.point)

    def imitating(self, full: RecordedLaw, deadline: Deadline) -> FamilyMember:
        """One with about this law of all nodes, as if no value were missing."""
        levels = _IMITATING_LEVELS[self._imitations % len(_IMITATING_LEVELS)]
        self._imitations, diagram = self._imitations + 1, replace(self.diagram, missing={})
        hidden = {cause: self._levels(cause, levels) for cause in diagram.causes}
        start = Family(diagram, full, hidden, []).model({}, self._random, 0.5)
        return self.having(descend(start, Divergence(full.chances), deadline, steps=25).tables)

    def grown(self, model: FamilyMember) -> FamilyMember:
        """With its rarest hidden levels drawn anew, and a few more of them."""
        family, tables = model.family, model.tables
        for cause, children in self.diagram.causes.items():
            chances, most = tables[cause], self._levels(cause, 16)
            kept = np.argsort(-chances)[: min(np.sum(chances > 1e-4), most - 1)]
            new = min(most - len(kept), 3)
            tables[cause] = np.r_[chances[kept], np.full(new, _NEWBORN)]
            for node in children:
                axis = family.parents[node].index(cause)
                old = tables[node].take(kept, axis)
                shape = (*old.shape[:axis], new, *old.shape[axis + 1 :])
                tables[node] = np.concatenate([old, self._random.gamma(0.5, size=shape)], axis)
        return self.having(tables)

    def blurred(self, model: FamilyMember, blur: float = 0.1) -> FamilyMember:
        """Nearby and off the faces of the box, where a local search can get stuck."""
        tables = {
            node: table + blur * self._random.random(table.shape) * (node != STRATA)
            for node, table in model.tables.items()
        }
        return model.family.model(tables, self._random)

    @staticmethod
    def sharpened(model: FamilyMember) -> FamilyMember:
        """With its small chances smaller still. An extreme may lie where several fade together."""
        near = np.minimum(model.point, 1 - model.point)
        near = near * np.minimum(near / _SMALL, 1) ** 0.5
        return model.family.member(np.where(model.point < 0.5, near, 1 - near))

    def _levels(self, cause: str, wanted: int) -> int:
        return max(2, min(wanted, self._most_levels[cause]))

    @cached_property
    def _most_levels(self) -> dict[str, int]:
        diagram, most = self.diagram, dict[str, int]()
        for district in diagram.districts(diagram.nodes):
            if causes := {c: its for c, its in diagram.causes.items() if its <= district}:
                shapes = (
                    [1 + (node in its) for its in causes.values()]
                    for node in diagram.ordered(district)
                )
                widest = Mixture([np.zeros([*shape, 1], int) for shape in shapes]).widest
                room = _MOST_CELLS / diagram.size(diagram.scope(district))
                most |= dict.fromkeys(causes, int(room ** (1 / widest)))
        return most

    def _family(self, tables: Mapping[str, Array], levels: int) -> Family:
        diagram = self.diagram
        hidden = {
            cause: len(tables[cause]) if cause in tables else self._levels(cause, levels)
            for cause in diagram.causes
        }
        if (key := tuple(hidden.values())) not in self._families:
            self._families[key] = Family(diagram, self.law, hidden, self.means)
        return self._families[key]
