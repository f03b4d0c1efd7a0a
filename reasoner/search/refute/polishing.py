"""Take two models that agree in floats to exact decimals, by Newton steps on exact residuals."""

from __future__ import annotations

import numpy as np

from reasoner.kernel.pair import PLACES, WHOLE, Pair
from reasoner.limits import Deadline
from reasoner.models.contraction import Array
from reasoner.models.network import Sizes
from reasoner.search.refute.solver import BLAS, SIGNS, PairSolver
from reasoner.values.graph import FrozenMap

_AGREEMENT = 1e-31
# Directions that change the laws less than this, relative to the most, count as not at all.
_FLAT = 1e-9


def decimal(numerator: int) -> str:
    return f"{numerator // WHOLE}.{numerator % WHOLE:0{PLACES}}"


@BLAS.one_thread()
def polished(solver: PairSolver, point: Array, sizes: Sizes, deadline: Deadline) -> Pair | None:
    """None for a near miss. A true pair gains many digits in each step, and a near miss stalls."""
    logits, network = solver.logits, solver.logits.network
    entries = solver.entries(point)
    slopes = (solver.law_slopes(entries) * SIGNS[..., None]).reshape(point.size, -1)
    inverse = np.linalg.pinv(slopes.T, _FLAT)

    def whole_numbers(values: Array) -> Array:
        return np.array([int(value * WHOLE) for value in values.tolist()], object)

    exact, last = list(map(whole_numbers, entries)), 1.0
    while True:
        deadline.check()
        for numerators in exact:
            numerators[logits.zeros + 1] = WHOLE
            numerators[logits.starts] += WHOLE - np.add.reduceat(numerators, logits.starts)
        models = [logits.model(numerators) for numerators in exact]
        one, other = (network.recorded_law(model).ravel()[solver.occurs] for model in models)
        one, other = one * other.sum(), other * one.sum()
        errors = ((one - other) / other).astype(float)
        if (worst := abs(errors).max()) < _AGREEMENT:
            first, second = (
                FrozenMap({node: tuple(map(decimal, model[node].flat)) for node in sorted(model)})
                for model in models
            )
            return Pair(sizes.levels, sizes.hidden_levels, (first, second))
        if worst > last / 10:
            return None
        last = worst
        for numerators, its, step in zip(
            exact, entries, np.split(inverse @ errors, 2), strict=True
        ):
            change = np.zeros_like(its)
            change[logits.free] = step
            change -= np.add.reduceat(its * change, logits.starts)[logits.rows]
            numerators -= whole_numbers(its * change)
