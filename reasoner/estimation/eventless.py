"""Cells whose rows do not vary, as with no events. They have an error that no residual shows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from reasoner.data.arrays import Array
from reasoner.estimation.contrasts import ESTIMATE, PLUG_IN, Numbers
from reasoner.estimation.engine import Engine
from reasoner.estimation.program import Key, Known, Use
from reasoner.estimation.question import Cells
from reasoner.estimation.reach import largest_move
from reasoner.estimation.rows import Frame, Rows
from reasoner.estimation.solution import Request


def slack(table: Numbers, cells: Cells, request: Request, engine: Engine) -> Array:
    """How far the truth may lie from such a cell, and 0 for the others. See `Numbers.slack`.

    The bound is Clopper and Pearson's, as if all had the weight of the heaviest person or PSU.
    """
    request, rows, (low, high) = replace(request, cells=cells.frame), engine.rows, table.limits
    shown = table.values[PLUG_IN] if engine.by_tables else _crude(cells, request, rows)
    flat = np.minimum(abs(shown - low), abs(shown - high)) <= 1e-12 * (high - low)
    flat &= (free := ~cells.fixed())
    unknown = flat | (free & unvaried(table.values[ESTIMATE], table.influence, rows))
    found = np.where(flat & (shown == 0), np.inf, np.where(unknown, np.nan, 0))
    if engine.by_tables and flat.any() and not cells.query.exposures:
        share = largest_move(request, engine.compiler(), rows, np.flatnonzero(flat)) / (high - low)
        known = share * rows.design.people > 1e-6
        found[flat] = np.where(known, (1 - 0.025**share) * (high - low), found[flat])
    return found


def unvaried(estimate: Array, influence: Array, rows: Rows) -> Array:
    """The cells without a variance, such as those that rest on one person or one PSU."""
    if not len(influence := influence[: rows.size]):
        return np.zeros(len(estimate), bool)
    largest = np.maximum(influence.max(0), -influence.min(0))
    error = largest if rows.design.psus is None else np.sqrt(rows.variance(influence))
    return np.asarray(error <= 1e-13 * abs(estimate) + 1e-8 * largest / rows.design.people)


def _crude(cells: Cells, request: Request, rows: Rows) -> Array:
    """The plain mean in each cell's own categories, where a model only comes near a limit."""
    needed, frame = cells.question.needed, cells.frame
    keys = [k for k, own in frame.columns.items() if k.name in needed and own.dtype.kind != "f"]
    pins = (key._replace(value=cells.question.pins[key]) for key in request.pinned)

    def product(uses: tuple[Use, ...]) -> Array:
        found = np.ones(rows.size)
        for step, own in uses:
            assert isinstance(step, Known)
            found *= step.function(*(rows.columns[key.name].codes for key in own))
        return found

    def total(keys: list[Key], values: Array) -> Array:
        seen = Frame(rows.size, {key: rows.columns[key.name].codes for key in keys})
        asked, own, count = frame.only(keys).align(seen)
        return np.bincount(own, values, count)[asked]

    mass = rows.mass * rows.where([*keys, *request.summed]) * product(request.subgroup)
    events = total(keys, mass * product(request.target) * rows.where(pins))
    return np.asarray(events / total([key for key in keys if key not in request.listed], mass))
