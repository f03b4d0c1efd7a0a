"""A row's reach: the influence that it would have with a residual of the usual size.

Where a few people can move an estimate far, their own residuals are a poor guide to its error. By
chance they may all be small, and a person alone in a stratum has none. Reaches stand in more rows
below the influence values, so that they go through the same sums and differences.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from reasoner.data.arrays import Array, group, group_sums
from reasoner.estimation.compiler import Compiler
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.rows import Rows
from reasoner.estimation.solution import Request
from reasoner.estimation.tables import Tables

# Beyond this many influence values, reaches are not worked out.
MOST_REACHES = 2**19
_FEW_LEVELS = 6
# A person reaches far with more than this share of the variance.
_FAR = 0.05


def reach_in_tables(request: Request, compiler: Compiler, rows: Rows, influence: Array) -> Array:
    """It shows in the influence of twins, who weigh next to nothing and have other outcomes."""
    outcome = rows.columns[(request.summed + request.listed + request.pinned)[0].name]
    others = (rows.columns[name].codes for name in request.names(compiler.graph) - {outcome.name})
    strata, examples = group([outcome.absent, *others], rows.size)
    levels = np.arange(outcome.size) if outcome.size <= _FEW_LEVELS else [0, outcome.size - 1]
    places = np.r_[: rows.size, np.tile(examples, len(levels))]
    columns = {name: replace(c, codes=c.codes[places]) for name, c in rows.columns.items()}
    twins = columns[outcome.name].codes[rows.size :]
    twins[twins >= 0] = np.repeat(levels, len(examples))[twins >= 0]
    mass = np.r_[rows.mass, np.full(len(twins), 1e-9 * rows.mass.min())]
    try:
        found = Tables(request, compiler, replace(rows, columns=columns, mass=mass), mass, True)
    except NoEstimateError:
        return np.zeros(influence.shape)
    own, theirs = np.split(sum(part.influence for part in found.influences()), [rows.size])
    theirs = theirs.reshape(len(levels), len(examples), -1)
    span = (np.ptp(theirs, axis=0) * np.sign(theirs.argmax(0) - theirs.argmin(0)))[strata]
    # Twins may fill a stratum that the formula had to skip.
    span *= np.isclose(own, influence, atol=1e-4).all(0) & (abs(span) > 1e-6 * abs(own).max(0))
    means = group_sums(own, strata, rows.mass) / np.bincount(strata, rows.mass)[:, None]
    shares = np.where(span, (own - means[strata]) / span, 0)
    usual = np.sqrt(rows.people @ shares**2 / (rows.people @ (span != 0)))
    return np.asarray(span * np.nan_to_num(usual))


def margin(variance: Array, influence: Array, reach: Array, rows: Rows) -> Array:
    """Half of a 95% interval, where those who reach far are at least as noisy as the others."""
    plain = rows.design.critical_value()
    if not len(reach) or rows.design.psus is not None:
        return np.asarray(plain * np.sqrt(variance))
    people, weight = rows.people[:, None], rows.squares[:, None] / rows.mass.sum() ** 2
    usual, seen = weight * np.nan_to_num(reach) ** 2, weight * influence**2
    far = usual / people > _FAR * np.maximum(variance, whole := usual.sum(0))
    usual, seen = (usual * far).sum(0), (seen * far).sum(0)
    floored = plain * np.sqrt(variance + (usual - seen).clip(0))
    # They may be noisier too. Where they all but make the estimate, they are all who can show it.
    count = usual**2 / (far * (weight * reach**2) ** 2 / people).sum(0)
    freedom = (count - 1).clip(2)
    share = (seen / variance * count / (count - 1).clip(1)).clip(max=1)
    few = stdtrit(freedom / share**2, 0.975) * np.sqrt(variance)
    return np.asarray(np.fmax(floored, few * ((share > 0.8) & (usual > whole / 2))))
