"""From the columns of weights, counts, strata and PSUs to a design."""

from __future__ import annotations

import numpy as np

from reasoner.data.arrays import Array, code_type, group
from reasoner.data.columns import Column
from reasoner.data.design import Design
from reasoner.data.levels import read_column
from reasoner.data.options import DataOptions
from reasoner.data.source import Source
from reasoner.errors import DataError
from reasoner.values.names import quote

# A row that stands for more than this many is reported.
EXTREME_WEIGHT = 20


def read_design(source: Source, options: DataOptions, selected: Array) -> tuple[Design, Array]:
    """The design, and the positions of the rows in the sample: selected, and not of weight zero."""
    named = {"weight": options.weights, "count": options.counts}
    named |= {"stratum": options.strata, "PSU": options.psu}
    columns = {
        role: read_column(source, name, options, partial=False, unsorted=True)
        for role, name in named.items()
        if name is not None
    }
    amounts: dict[str, Array] = {
        role: np.r_[columns[role].amounts(f"a {role}"), np.nan].take(columns[role].codes)
        for role in ("weight", "count")
        if role in columns
    }
    inside = selected.copy()
    for role, values in amounts.items():
        inside &= values != 0
        if not inside.any():
            raise DataError(f"every {role} in the column {quote(columns[role].name)} is 0")

    def refuse(bad: Array, role: str, fault: str) -> None:
        if (bad := bad & inside).any():
            place, name = source.place(int(bad.argmax())), quote(columns[role].name)
            raise DataError(f"{place}: the {role} in the column {name} is {fault}")

    for role, column in columns.items():
        refuse(column.absent, role, "missing")
    for role, values in amounts.items():
        refuse(values < 0, role, "negative")
    positions = np.flatnonzero(inside)
    weights = counts = np.ones(len(positions))
    if "count" in amounts:
        refuse(amounts["count"] % 1 > 0, "count", "not whole; for such numbers, use weights")
        weights = counts = amounts["count"][positions]
    if "weight" in amounts:
        relative = amounts["weight"].take(positions)
        relative *= counts.sum() / (relative @ counts)
        if relative.max() > EXTREME_WEIGHT:
            source.remarks.append(
                f"Extreme weights: {quote(columns['weight'].name)} in"
                f" {source.place(positions[relative.argmax()])} is {relative.max():,.0f} times its"
                " mean."
            )
        weights = relative * counts
    units = _units(columns.get("stratum"), columns.get("PSU"), positions, amounts.get("count"))
    return Design(weights, counts, *units), positions


def _units(
    strata: Column | None, psus: Column | None, positions: Array, counts: Array | None
) -> tuple[Array, Array | None, Array]:
    """Each row's stratum and PSU, and the number of PSUs in each stratum."""
    if (column := strata or psus) is None:
        people = len(positions) if counts is None else int(counts[positions].sum())
        return np.zeros(len(positions), np.int8), None, np.array([people])
    codes = strata.codes if strata else np.zeros(len(column.codes), np.int8)
    # The same number in two strata names two PSUs. PSUs outside the sample count as drawn.
    units, examples = group([codes, (psus or column).codes], len(codes))
    inside = examples
    if len(positions) < len(codes):
        units, kept = group([units[positions]], len(positions))
        inside = positions[kept]
    present, layers = np.unique(codes[inside], return_inverse=True)
    layers = layers.astype(code_type(len(present))).take(units)
    if psus:
        known = codes[examples][psus.codes[examples] >= 0]
        drawn = np.bincount(known[known >= 0])[present]
    else:
        drawn = np.bincount(codes + 1, counts if counts is None else np.fmax(counts, 0))
        drawn = drawn[1:][present].astype(int)
    if drawn.min() == 1:
        fault = "has only one PSU, so its variance cannot be estimated"
        if strata is None:
            raise DataError(f"the sample {fault}")
        lonely = f"{quote(strata.name)}={strata.labels[present[drawn.argmin()]]}"
        raise DataError(
            f"the stratum {lonely} {fault}. Merge it with a similar stratum. To study a subgroup,"
            " keep the other rows and give them weight 0"
        )
    return layers, units if psus else None, drawn
