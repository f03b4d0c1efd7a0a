"""The law that the bounds are for: the data's, or else the likeliest that the graph allows."""

from __future__ import annotations

from contextlib import suppress
from math import inf
from typing import NamedTuple

import numpy as np

from reasoner.bounding.branching import Tree
from reasoner.bounding.descent import EXACT, Divergence, descend
from reasoner.bounding.drawing import Models
from reasoner.bounding.envelope import Envelopes
from reasoner.bounding.family import FamilyMember
from reasoner.bounding.presolve import Contradiction
from reasoner.bounding.products import Products
from reasoner.bounding.relaxation import Relaxation
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

_MOST_STARTS = 12
# A law that the best model misses by more than this was rounded.
_NOISE = 1e-12


class FittedLaw(NamedTuple):
    model: FamilyMember
    # Its divergence from the data, which is 0 if it has their very law.
    divergence: float
    # The data's own constraints, unless no model can meet them exactly.
    relaxation: Relaxation | None

    @property
    def chances(self) -> Array:
        if self.relaxation and not self.divergence:
            return self.model.family.law.chances
        chances = self.model.chances.copy()
        chances[-1] *= chances[-1] > EXACT / 10
        return np.asarray(chances / chances.sum())


def fit(models: Models, deadline: Deadline, thorough: bool = False) -> FittedLaw:
    """Raises OutOfTime if the data need a fit, and not one search for it has ended.

    If `thorough`, it tries every start, even when several have ended alike.
    """
    divergence, relaxation, found = Divergence(models.law.chances), None, list[FamilyMember]()

    def is_exact(start: FamilyMember) -> bool:
        found.append(descend(start, divergence, searching if found or relaxation else deadline))
        return divergence.misfit(found[-1]) <= EXACT

    def fitted() -> FittedLaw:
        # In a rounded law, equations that repeat one another would seem to fix what they don't.
        rounded = divergence.misfit(found[-1]) > _NOISE
        return FittedLaw(found[-1], 0, None if rounded else relaxation)

    starts = []
    with suppress(Contradiction):
        relaxation = Relaxation(models, divergence.chances, deadline, strict=True)
        bound, solution = relaxation.any_solution(Deadline(deadline.remaining() / 2))
        starts = [] if solution is None else [relaxation.model(solution)]
        relaxation = relaxation if bound > -inf else None
    searching = Deadline(deadline.remaining() / 2)
    if any(map(is_exact, starts)):
        return fitted()
    for start in range(_MOST_STARTS):
        if found and not searching.remaining():
            break
        if is_exact(models.draw()):
            return fitted()
        if relaxation and start == 2:
            branching = Deadline(searching.remaining() / 3)
            for stage in relaxation.stages(branching):
                tree = Tree(Envelopes(Products(stage.program, None, (0, 1), EXACT / 100)))
                tree.run(0, Deadline(branching.remaining() / 2), branching)
                if tree.point is not None and is_exact(stage.model(tree.point)):
                    return fitted()
                if tree.bound <= 0:
                    relaxation = None
                    break
        best, *others = sorted(map(divergence, found))
        # Two starts that end equally low have most likely found the maximum likelihood.
        if (
            not (relaxation or thorough)
            and len(others) > bool(models.diagram.causes)
            and others[0] < best * 1.001
        ):
            break
    if len(found) == 1 and not relaxation:
        deadline.check()
    model = min(found, key=divergence)
    for stiffness in (1e5, 1e8, 1e11) if models.diagram.gamma else ():
        model = descend(model, Divergence(divergence.chances, stiffness), deadline)
    return FittedLaw(model, divergence(model), relaxation)
