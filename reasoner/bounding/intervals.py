"""How far an end of the bounds may lie beyond its estimate, by the profile likelihood."""

from __future__ import annotations

from math import inf, isfinite, sqrt

import numpy as np

from reasoner.bounding.descent import EXACT, Aim, Divergence, Quadratic, descend
from reasoner.bounding.drawing import Models
from reasoner.bounding.ends import End
from reasoner.bounding.family import FamilyMember
from reasoner.bounding.fitting import FittedLaw
from reasoner.bounding.sampling import Sampling
from reasoner.limits import Deadline

# A model with more coordinates than this gets the delta method's interval.
_MOST_PROFILED = 1000
# Up to this many cells, that takes so little time that it is given past the deadline too.
_FEW_CELLS = 2**12
_MOST_PULLS = 6


def interval_end(
    end: End, fit: FittedLaw, models: Models, sampling: Sampling, deadline: Deadline
) -> float:
    """Signed, as the end is."""
    aim, anchor = end.aim, end.witness or fit.model
    late = not deadline.remaining() and models.diagram.cell_count > _FEW_CELLS
    widest = end.bound >= end.proofs[0] - end.tolerance or not isfinite(aim.height(anchor))
    if late or widest or any(map(sampling.in_one_psu, aim.target.means)):
        return end.proofs[0]
    influence = Quadratic(anchor, Divergence(fit.chances)).influence(aim.gradient(anchor))
    critical, people = sampling.design.critical_value(), sampling.people(influence)
    error = sqrt(sampling.design.variance(influence, sampling.of_row))
    # Selection lets a mean fade although it has events, and then the end has an error.
    if eventless := _lacks_events(aim, anchor) and (not models.diagram.selected or error < EXACT):
        # Nothing shows that events do not come in whole PSUs.
        people = min(people, sampling.units)
    step, finished = 0.0, False
    if anchor.family.size <= _MOST_PROFILED:
        allowance = critical**2 / (2 * people)
        pull = critical / people / np.clip(error, 0.05 / sqrt(people), 2 / sqrt(people))
        height = _profile(
            end, anchor, models, fit.divergence + allowance, allowance, pull, deadline
        )
        step, finished = height - aim.height(anchor), bool(deadline.remaining())
    if not finished:
        if eventless:
            return end.proofs[0]
        step = max(step, critical * error)
    # Where the end is not sharp, the step is taken from its outer side.
    height = aim.height_of(aim.sign * end.bound) + max(step, 0)
    return min(aim.sign * aim.value_at(height), end.proofs[0])


def _lacks_events(aim: Aim, model: FamilyMember) -> bool:
    """Whether a mean is held at its least favourable value, where no residual shows its error."""
    means = model.means(aim.target)
    return any(
        abs(means[mean] - mean.span[int(aim.sign * slope < 0)]) < EXACT * np.ptp(mean.span)
        for mean, slope in aim.target.slopes(means).items()
    )


def _profile(
    end: End,
    anchor: FamilyMember,
    models: Models,
    most: float,
    allowance: float,
    pull: float,
    deadline: Deadline,
) -> float:
    """The greatest height of a model whose divergence is at most `most`.

    The best model under any one pull bounds that height, by Lagrange's argument.
    """
    aim, divergence = end.aim, Divergence(models.law.chances)
    found, pulls = [anchor], []

    def reach(model: FamilyMember, pull: float) -> float:
        return aim.height(model) + (most - divergence(model)) / pull

    for turn in range(_MOST_PULLS):
        starts = [max(found, key=lambda model: reach(model, pull))]
        if not turn:
            # Models that fit nearly as well may lie far from the witness, so pull hard at first.
            others = models.blurred(anchor), models.draw()
            starts += (descend(other, divergence, deadline, aim, 10 * pull, 10) for other in others)
        elif _lacks_events(aim, starts[0]):
            # On that face a gamma has nothing to act on, so no search leaves it.
            starts += sorted((its for its in found if divergence(its) > most), key=divergence)[:1]
        found += (descend(start, divergence, deadline, aim, pull, 25) for start in starts)
        pulls.append(pull)
        used = 1 + (divergence(max(found, key=lambda model: reach(model, pull))) - most) / allowance
        if 0.8 < used < 1.25 or not deadline.remaining():
            break
        pull *= np.clip(1 / sqrt(used) if used > 0 else inf, 1 / 5, 5)
    return min(max(reach(model, pull) for model in found) for pull in pulls)
