"""The columns that a formula needs, checked against what the graph says of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from reasoner.data.arrays import Array, group
from reasoner.data.columns import Column, Kind, cut_column, read_column
from reasoner.data.design import Design
from reasoner.data.files import Data, Source, read_source
from reasoner.data.options import Codes as Codes
from reasoner.data.options import DataOptions
from reasoner.errors import DataError
from reasoner.values.graph import Graph
from reasoner.values.names import closest, listed, quote

# A row that stands for more than this many is reported.
EXTREME_WEIGHT = 20


@dataclass(frozen=True)
class Sample:
    """The rows that count: none has weight zero."""

    # Variables, indicators (1 for missing) and selection nodes (always 1) alike.
    columns: Mapping[str, Column]
    design: Design
    # Whether weights or counts were given.
    weighted: bool
    # The rows in which every variable of the formula is recorded.
    complete: Array
    # A label for each row of the user's data, and where among them each of our rows stands.
    index: pd.Index
    positions: Array
    remarks: tuple[str, ...]

    @property
    def weights(self) -> Array:
        return self.design.weights

    @property
    def size(self) -> int:
        return len(self.positions)

    def by_data_row(self, values: Array) -> pd.DataFrame:
        """Values of our rows, laid out as the user's rows. Those outside the sample get 0."""
        spread = np.zeros((len(self.index), *values.shape[1:]))
        spread[self.positions] = values
        return pd.DataFrame(spread, self.index)


def read_sample(graph: Graph, nodes: Collection[str], *rest: Any, **named: Any) -> Sample:
    if len(rest) == 5:  # the old call, until estimation has moved
        options = DataOptions.of(weights=rest[2], na=rest[3], bins=rest[4])
        return _read_sample(graph, nodes, rest[1], options, optional=rest[0])
    return _read_sample(graph, nodes, *rest, **named)


def _read_sample(
    graph: Graph,
    nodes: Collection[str],
    data: Data,
    options: DataOptions,
    *,
    optional: Collection[str] = (),
    auxiliary: Collection[str] = (),
    keep_unused: bool = False,
) -> Sample:
    """Read the variables and indicators in `nodes`, and those in `optional` that the data have.

    Of `auxiliary`, those are read that the data have and that raise no error. With `keep_unused`,
    the levels of a pandas category are levels even if no row has them.
    """
    recorded = graph.variables - graph.latent - graph.selected
    source = read_source(data, recorded | options.columns, graph.missing)
    sharing = defaultdict(list)
    for variable in sorted(graph.missing):
        sharing[graph.missing[variable]].append(variable)

    def present(names: Collection[str]) -> set[str]:
        return {v for name in names for v in sharing.get(name, [name]) if v in source.frame}

    needed = present(nodes) | {
        sharing.get(name, [name])[0] for name in set(nodes) - graph.selected if not present([name])
    }
    _check_present(source, needed | options.columns, graph)
    if source.frame.empty:
        raise DataError("the data have no rows")
    index = data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(len(source.frame))
    design, positions = _read_design(source, options)
    source.frame = source.frame.iloc[positions]
    weighted = options.weights is not None

    def read(name: str, source: Source) -> Column:
        codes = options.na.get(name, ()), options.na.get(None, ())
        column = read_column(source, name, *codes, keep_unused)
        _check_missing(column, graph, source)
        if name in options.bins:
            return cut_column(column, options.bins[name])
        if name in options.categorical:
            return replace(column, kind=Kind.CATEGORIES)
        return column.classified(design.people, weighted, name in options.numeric)

    columns = {name: read(name, source) for name in sorted(needed | present(optional))}
    for indicator, names in sorted(sharing.items()):
        if covered := [columns[name] for name in names if name in columns]:
            columns[indicator] = _indicator(indicator, covered, source)
    chains = [[name for name in chain if name in source.frame] for chain in sorted(graph.monotone)]
    for name in sorted(present(auxiliary).union(*chains).difference(columns)):
        with suppress(DataError):
            column = read(name, replace(source, remarks=[]))
            if indicator := graph.missing.get(name, ""):
                covered = [columns[other] for other in sharing[indicator] if other in columns]
                columns[indicator] = _indicator(indicator, [*covered, column], source)
            columns[name] = column
    _check_dropout([[n for n in chain if n in columns] for chain in chains], columns, source)
    for name in graph.selected:
        columns[name] = Column(name, np.ones(len(positions), np.int8), np.arange(2), np.arange(2.0))
    complete = np.ones(len(positions), bool)
    for name in needed:
        complete &= ~columns[name].absent
    weighted |= options.counts is not None
    return Sample(columns, design, weighted, complete, index, positions, tuple(source.remarks))


def _check_present(source: Source, names: set[str], graph: Graph) -> None:
    lacking = names.difference(source.frame.columns)
    if not lacking:
        return
    name = min(lacking)
    titles = [title for title in source.header if title]
    if name in graph.clusters:
        hint = f"Name its members' columns in the graph: cluster {quote(name)} = {{a, b}}"
    elif meant := closest(name, [title for title in titles if title not in graph.variables]):
        hint = f"Is it {quote(meant)}?"
    else:
        hint = f"They have {', '.join(titles[:12]) or 'none'}{', ...' * (len(titles) > 12)}"
    raise DataError(f"the data have no column for {listed(lacking)}. {hint}")


def _check_missing(column: Column, graph: Graph, source: Source) -> None:
    name, count = quote(column.name), int(column.absent.sum())
    if count and column.name not in graph.missing:
        raise DataError(
            f"the column {name} is missing in {count:,} row(s), first in"
            f" {source.place(int(column.absent.argmax()))}, but the graph has it fully observed."
            f" Draw why it goes missing, as edges into {quote('R_' + column.name)}"
        )
    if not column.size:
        raise DataError(f"the column {name} has no recorded value")
    if not count and column.name in graph.missing:
        source.remarks.append(
            f"{name} is partially observed in the graph, but has no missing value in the data."
            " If a code such as 9 or -99 means missing, list it in na."
        )


def _check_dropout(chains: list[list[str]], columns: dict[str, Column], source: Source) -> None:
    for earlier, later in (pair for chain in chains for pair in pairwise(chain)):
        returned = columns[earlier].absent & ~columns[later].absent
        if returned.any():
            raise DataError(
                f"{returned.sum():,} row(s) break `monotone`, first"
                f" {source.place(int(returned.argmax()))}: the column {quote(earlier)} is missing,"
                f" but the later {quote(later)} is recorded"
            )


def _indicator(name: str, covered: list[Column], source: Source) -> Column:
    first = covered[0]
    for other in covered[1:]:
        differ = first.absent != other.absent
        if differ.any():
            raise DataError(
                f"the columns {quote(first.name)} and {quote(other.name)} share the indicator"
                f" {quote(name)}, but are missing in different rows, first in"
                f" {source.place(int(differ.argmax()))}. Put them in a cluster, whose members"
                " each have their own indicator"
            )
    return Column(name, first.absent.astype(np.int8), np.arange(2), np.arange(2.0))


def _read_design(source: Source, options: DataOptions) -> tuple[Design, Array]:
    """The design, and the positions of the rows that are in the sample."""
    size = len(source.frame)

    def read(name: str) -> Column:
        return read_column(source, name, options.na.get(name, ()))

    def refuse(bad: Array, name: str | None, fault: str) -> None:
        if bad.any():
            place = source.place(int(bad.argmax()))
            raise DataError(f"{place}: {fault.format(f'in the column {quote(name or str())}')}")

    weights, counts = (
        np.ones(size) if name is None else np.r_[(c := read(name)).amounts(use), np.nan][c.codes]
        for name, use in ((options.weights, "weighting"), (options.counts, "counting"))
    )
    inside = (weights != 0) & (counts != 0)
    for values, name, word in (
        (weights, options.weights, "weight"),
        (counts, options.counts, "count"),
    ):
        refuse(inside & np.isnan(values), name, f"the {word} {{}} is missing")
        refuse(inside & (values < 0), name, f"the {word} {{}} is negative")
        if not values.any():
            raise DataError(f"every {word} in the column {quote(name or '')} is 0")
    refuse(inside & (counts % 1 > 0), options.counts, "the count {} is not whole; use weights")
    strata, psus = (None if name is None else read(name) for name in (options.strata, options.psu))
    for column, word in (strata, "stratum"), (psus, "PSU"):
        if column is not None:
            refuse(inside & column.absent, column.name, f"the {word} {{}} is missing")
    positions = np.flatnonzero(inside)
    counts = counts[positions]
    weights = weights[positions] / np.average(weights[positions], weights=counts)
    if weights.max() > EXTREME_WEIGHT:
        source.remarks.append(
            f"Extreme weights: {quote(options.weights or '')} in"
            f" {source.place(positions[weights.argmax()])} is {weights.max():,.0f} times its mean."
        )
    codes = np.zeros(size, np.int8) if strata is None else strata.codes
    layers, examples = group([codes[positions]], len(positions))
    units, drawn = None, np.bincount(layers, counts).astype(int)
    if psus is not None:
        units, _ = group([layers, psus.codes[positions]], len(positions))
        known = np.flatnonzero(~psus.absent & (codes >= 0))
        _, firsts = group([codes[known], psus.codes[known]], len(known))
        drawn = np.bincount(codes[known[firsts]])[codes[positions[examples]]]
    if drawn.min() == 1 and (strata is not None or psus is not None):
        where = "the sample"
        if strata is not None:
            label = strata.labels[codes[positions[examples[drawn.argmin()]]]]
            where = f"the stratum {quote(strata.name)}={label}"
        raise DataError(
            f"{where} has only one PSU, so its variance cannot be estimated."
            + " Merge it with a similar stratum" * (strata is not None)
        )
    return Design(weights * counts, counts, layers, units, drawn), positions
