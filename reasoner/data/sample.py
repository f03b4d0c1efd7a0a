"""The columns that a formula needs, checked against what the graph says of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from reasoner.data.arrays import Array
from reasoner.data.columns import Column, cut_column
from reasoner.data.design import Design
from reasoner.data.files import Data, read_source
from reasoner.data.levels import read_column
from reasoner.data.options import DataOptions
from reasoner.data.source import Source
from reasoner.data.survey import read_design
from reasoner.errors import DataError
from reasoner.syntax.suggestions import closest
from reasoner.values.graph import Graph
from reasoner.values.names import listed, quote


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

    def sorted(self) -> Sample:
        return replace(self, columns={name: c.sorted() for name, c in self.columns.items()})

    def by_data_row(self, values: Array) -> pd.DataFrame:
        """Values of our rows, laid out as the user's rows. Those outside the sample get 0."""
        spread = np.zeros((len(self.index), *values.shape[1:]))
        spread[self.positions] = values
        return pd.DataFrame(spread, self.index)


def read_sample(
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
    the levels of a pandas category are levels even if no row has them. Continuous columns that
    the options call averaged or spare may be left unsorted.
    """
    wanted = (graph.variables - graph.latent) | options.columns
    source = read_source(data, wanted, graph.missing, options)
    sharing = defaultdict(list)
    for variable in sorted(graph.missing):
        sharing[graph.missing[variable]].append(variable)

    def present(names: Collection[str]) -> set[str]:
        variables = {variable for name in names for variable in sharing.get(name, [name])}
        return variables.intersection(source.named) - graph.selected

    needed = present(nodes) | {
        sharing.get(name, [name])[0] for name in set(nodes) - graph.selected if not present([name])
    }
    _check_present(source, needed | options.columns, graph)
    if not len(source.frame):
        raise DataError("the data have no rows")
    index = data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(len(source.frame))
    design, positions = read_design(source, options, _selected_rows(graph, source, options))
    if len(positions) < len(source.frame):
        source.frame = source.frame.iloc[positions]
    if isinstance(data, pd.DataFrame):
        positions = source.frame.index.to_numpy()
    weighted = options.weights is not None

    def read(name: str, source: Source) -> Column:
        unsorted = name in options.averaged or name in options.spare or name in options.bins
        column = read_column(source, name, options, name in graph.missing, keep_unused, unsorted)
        _check_missing(column, graph, source)
        if name in options.bins:
            return cut_column(column, options.bins[name], design.counts if options.counts else None)
        return column.classified(design.people, weighted, name in options.numeric)

    columns = {name: read(name, source) for name in sorted(needed | present(optional))}
    for indicator, names in sorted(sharing.items()):
        if covered := [columns[name] for name in names if name in columns]:
            columns[indicator] = _indicator(indicator, covered, source)
    for name in sorted(present(set(auxiliary).union(*graph.monotone)).difference(columns)):
        with suppress(DataError):
            column = read(name, replace(source, remarks=[]))
            if indicator := graph.missing.get(name, ""):
                covered = [columns[other] for other in sharing[indicator] if other in columns]
                columns[indicator] = _indicator(indicator, [*covered, column], source)
            columns[name] = column
    _check_dropout(graph, columns, source)
    source.remarks += (
        f'No cell of the columns used holds the code for missing "{code}".'
        for code in options.na.get(None, ())
        if code not in source.codes_met
    )
    for name in graph.selected:
        columns[name] = Column(name, np.ones(len(positions), np.int8), np.arange(2), np.arange(2.0))
    complete = np.ones(len(positions), bool)
    for name in needed:
        complete &= ~columns[name].absent
    weighted |= options.counts is not None
    return Sample(columns, design, weighted, complete, index, positions, tuple(source.remarks))


def _selected_rows(graph: Graph, source: Source, options: DataOptions) -> Array:
    """A selection node needs no column. If it has one, the rows with 0 are outside the sample."""
    selected = np.ones(len(source.frame), bool)
    for name in sorted(graph.selected.intersection(source.named)):
        column = read_column(source, name, options, partial=False)
        title = source.header[source.position(name)]
        if title != name and column.size > 1:
            raise DataError(
                f"the column {quote(title)} may be the selection node {quote(name)}, or another"
                f" variable. Call it {quote(name)} if it marks the selected rows, or else rename it"
            )
        if column.numbers.tolist() == [0, 1] and not column.absent.any():
            selected &= column.codes == 1
            source.remarks.append(f"The rows with {quote(name)}=0 were left out, as not selected.")
        elif column.size > 1 or 0 in column.numbers or (column.size and column.absent.any()):
            raise DataError(
                f"the graph has {quote(name)} as selected, so its column must be 1 in the selected"
                " rows and 0 in any others"
            )
    return selected


def _check_present(source: Source, names: set[str], graph: Graph) -> None:
    lacking = names.difference(source.named)
    if not lacking:
        return
    name = min(lacking)
    titles = [title for title in source.all_titles or source.header if title]
    if name in graph.clusters:
        hint = f"Name its members' columns in the graph: cluster {quote(name)} = {{a, b}}"
    elif meant := closest(name, [title for title in titles if title not in graph.variables]):
        hint = f"Is it {quote(meant)}?"
    else:
        hint = f"They have {', '.join(titles[:12]) or 'none'}{', ...' * (len(titles) > 12)}"
    raise DataError(f"the data have no column for {listed(lacking)}. {hint}")


def _check_missing(column: Column, graph: Graph, source: Source) -> None:
    name, count = quote(column.name), np.count_nonzero(column.absent)
    if count and column.name not in graph.missing:
        first = int(column.absent.argmax())
        cure = f"Draw why it goes missing, as edges into {quote('R_' + column.name)}"
        if (
            not column.numeric
            and str(source.frame[source.position(column.name)].iloc[first]) == "NA"
        ):
            cure += ', or list it in categorical if "NA" is a value'
        raise DataError(
            f"the column {name} is missing in {count:,} row(s), first in {source.place(first)},"
            f" but the graph has it fully observed. {cure}"
        )
    if not column.size:
        raise DataError(f"the column {name} has no recorded value")
    if not count and column.name in graph.missing:
        source.remarks.append(
            f"{name} is partially observed in the graph, but has no missing value in the data."
            " If a code such as 9 or -99 means missing, list it in na."
        )


def _check_dropout(graph: Graph, columns: dict[str, Column], source: Source) -> None:
    chains = ([name for name in chain if name in columns] for chain in sorted(graph.monotone))
    for earlier, later in (pair for chain in chains for pair in pairwise(chain)):
        returned = columns[earlier].absent & ~columns[later].absent
        if returned.any():
            raise DataError(
                f"{returned.sum():,} row(s) break `monotone`, first"
                f" {source.place(int(returned.argmax()))}: the column {quote(earlier)} is missing,"
                f" but the later {quote(later)} is recorded. If people can return, draw"
                f" {quote(graph.missing[earlier])} -> {quote(graph.missing[later])} in its place"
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
