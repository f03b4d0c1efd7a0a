"""Cells whose rows do not vary, as with no events. They have an error that no residual shows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from reasoner.data.arrays import Array, group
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
    lone = unvaried(table.values[ESTIMATE], table.influence, rows) | _one_psu(cells, request, rows)
    unknown = flat | (free & lone)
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


def _one_psu(cells: Cells, request: Request, rows: Rows) -> Array | bool:
    """The cells whose own people are all in one PSU. Adjustment gives them a trace of variance."""
    if (psus := rows.design.psus) is None:
        return False
    keys = [key for key in _categories(cells) if key not in request.listed]
    inside = rows.where([*keys, *request.listed, *request.summed]) * _product(
        request.subgroup, rows
    )
    (asked, own, count), units = _align(cells, keys, rows), np.flatnonzero(inside[rows.of_unit])
    own = own[rows.of_unit[units]]
    pairs = group([own, psus[units]], len(units))[1]
    return np.asarray(np.bincount(own[pairs], minlength=count)[asked] == 1)


def _crude(cells: Cells, request: Request, rows: Rows) -> Array:
    """The plain mean in each cell's own categories, where a model only comes near a limit."""
    keys = _categories(cells)
    pins = (key._replace(value=cells.question.pins[key]) for key in request.pinned)

    def total(keys: list[Key], values: Array) -> Array:
        asked, own, count = _align(cells, keys, rows)
        return np.bincount(own, values, count)[asked]

    mass = rows.mass * rows.where([*keys, *request.summed]) * _product(request.subgroup, rows)
    events = total(keys, mass * _product(request.target, rows) * rows.where(pins))
    return np.asarray(events / total([key for key in keys if key not in request.listed], mass))


def _categories(cells: Cells) -> list[Key]:
    columns, needed = cells.frame.columns, cells.question.needed
    return [key for key, own in columns.items() if key.name in needed and own.dtype.kind != "f"]


def _align(cells: Cells, keys: list[Key], rows: Rows) -> tuple[Array, Array, int]:
    seen = Frame(rows.size, {key: rows.columns[key.name].codes for key in keys})
    return cells.frame.only(keys).align(seen)


def _product(uses: tuple[Use, ...], rows: Rows) -> Array:
    found = np.ones(rows.size)
    for step, own in uses:
        assert isinstance(step, Known)
        found *= step.function(*(rows.columns[key.name].codes for key in own))
    return found
