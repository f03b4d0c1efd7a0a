"""A row's reach: the influence that it would have with a residual of the usual size.

Where a few people can move an estimate far, their own residuals are a poor guide to its error. By
chance they may all be small, and a person alone in a stratum has none. Reaches stand in more rows
below the influence values, so that they go through the same sums and differences.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from reasoner.data.arrays import Array, group, within_strata
from reasoner.data.design import Design
from reasoner.estimation.compiler import Compiler
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.rows import Rows
from reasoner.estimation.solution import Request
from reasoner.estimation.tables import Tables

_MOST_REACHES, _FEW_LEVELS = 2**19, 6
# A person reaches far with more than the first share of the variance; the second is nearly all.
_FAR, _MOST = 0.05, 0.8


def has_reach(design: Design, values: int) -> bool:
    """With PSUs, it is they and not people that vary on their own."""
    return design.psus is None and values <= _MOST_REACHES


def _spans(request: Request, compiler: Compiler, rows: Rows) -> tuple[Array, Array, Array]:
    """Each row's influence, its range over all outcomes, and the rows that differ in these alone.

    The range shows in the influence of twins, who weigh next to nothing and have other outcomes.
    """
    outcome = rows.columns[(request.summed + request.listed + request.pinned)[0].name]
    others = (rows.columns[name].codes for name in request.names(compiler.graph) - {outcome.name})
    strata, examples = group([outcome.absent, *others], rows.size)
    levels = np.arange(outcome.size) if outcome.size <= _FEW_LEVELS else [0, outcome.size - 1]
    places = np.r_[: rows.size, np.tile(examples, len(levels))]
    columns = {name: replace(c, codes=c.codes[places]) for name, c in rows.columns.items()}
    twins = columns[outcome.name].codes[rows.size :]
    twins[twins >= 0] = np.repeat(levels, len(examples))[twins >= 0]
    mass = np.r_[rows.mass, np.full(len(twins), 1e-9 * rows.mass.min())]
    parts = []
    with suppress(NoEstimateError):  # the twins may make the tables too large
        both = replace(rows, columns=columns, mass=mass)
        parts = Tables(request, compiler, both, mass, debias=True).influences()
    nothing = np.zeros((len(mass), request.cells.size))
    own, theirs = np.split(sum((part.influence for part in parts), nothing), [rows.size])
    theirs = theirs.reshape(len(levels), len(examples), -1)
    span = (np.ptp(theirs, axis=0) * np.sign(theirs.argmax(0) - theirs.argmin(0)))[strata]
    return own, span, strata


def reach_in_tables(request: Request, compiler: Compiler, rows: Rows, influence: Array) -> Array:
    own, span, strata = _spans(request, compiler, rows)
    # Twins say nothing of a cell that they change, by filling a stratum that it had to skip.
    slight = 1e-6 * abs(influence).max(0)
    span *= (abs(own - influence).max(0) <= slight) & (abs(span) > slight)
    shares = np.where(span, within_strata(own, strata, rows.mass) / span, 0)
    usual = np.sqrt(rows.people @ shares**2 / (rows.people @ (span != 0)))
    return np.asarray(span * np.nan_to_num(usual))


def largest_move(request: Request, compiler: Compiler, rows: Rows, cells: Array) -> Array:
    """How far other outcomes in one person or PSU could move these cells. 0 where unknown."""
    design, units = rows.design, rows.of_unit
    if rows.size * request.cells.size > _MOST_REACHES:
        return np.zeros(len(cells))
    span = abs(_spans(request, compiler, rows)[1][:, cells]) / rows.mass.sum()
    if design.psus is None:
        weights = np.zeros(rows.size)
        np.maximum.at(weights, units, design.weights / design.counts)
        return np.asarray((span.T * weights).max(1))
    return np.array([np.bincount(design.psus, design.weights * s[units]).max() for s in span.T])


def margin(variance: Array, influence: Array, reach: Array, rows: Rows) -> Array:
    """Half of a 95% interval, where those who reach far are at least as noisy as the others."""
    plain = rows.design.critical_value()
    if not len(reach):
        return np.asarray(plain * np.sqrt(variance))
    people, weight = rows.people[:, None], rows.squares[:, None] / rows.mass.sum() ** 2
    each = weight * np.nan_to_num(reach) ** 2
    far = each / people > _FAR * np.maximum(variance, each.sum(0))
    usual, seen = (each * far).sum(0), (weight * influence**2 * far).sum(0)
    floored = plain * np.sqrt(variance + (usual - seen).clip(0))
    # They may be noisier too. Where they all but make the estimate, only they can show it, with
    # Satterthwaite's degrees of freedom.
    count = usual**2 / (each**2 * far / people).sum(0)
    share = (seen / variance * count / (count - 1).clip(1)).clip(max=1)
    few = stdtrit((count - 1).clip(2) / share**2, 0.975) * np.sqrt(variance)
    return np.asarray(np.fmax(floored, few * (share > _MOST) * (usual > each.sum(0) / 2)))
