"""The columns that a formula needs, checked against what the graph says of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reasoner.data.arrays import Array
from reasoner.data.columns import Bins, Column, cut_column, read_column
from reasoner.data.files import Data, Source, read_source
from reasoner.errors import DataError
from reasoner.syntax import closest, listed, quote
from reasoner.values.graph import Graph

# A row that stands for more than this many is reported.
EXTREME_WEIGHT = 20
# Codes for missing: for all columns, or by column, where the key None stands for all.
Codes = Mapping[str, object] | Mapping[str | None, object] | Iterable[object] | str | float | None


@dataclass(frozen=True)
class Sample:
    # Variables and indicators alike.
    columns: Mapping[str, Column]
    weights: Array
    weighted: bool
    # The rows in which every variable of the formula is recorded.
    complete: Array
    remarks: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(self.weights)


def read_sample(
    graph: Graph,
    nodes: Collection[str],
    optional: Collection[str],
    data: Data,
    weights: str | None,
    na: Codes,
    bins: Mapping[str, Bins],
) -> Sample:
    """Read the variables and indicators in `nodes`, and those in `optional` that the data have."""
    if weights is not None and not isinstance(weights, str):
        raise DataError(f"weights must name a column, not be a {type(weights).__name__}")
    codes = _codes_by_column(na)
    options = {name for name in (weights, *codes, *bins) if name is not None}
    source = read_source(data, (graph.variables - graph.latent) | options, graph.missing)
    sharing = defaultdict(list)
    for variable in sorted(graph.missing):
        sharing[graph.missing[variable]].append(variable)
    needed = {name for name in nodes if name in graph.variables}
    for indicator in graph.indicators.intersection(nodes):
        needed.update(
            [v for v in sharing[indicator] if v in source.frame] or sharing[indicator][:1]
        )
    _check_present(source, needed | options, graph)
    if source.frame.empty:
        raise DataError("the data have no rows")

    used = set(needed)
    for name in optional:
        needed.update(v for v in sharing.get(name, [name]) if v in source.frame)
    chains = [[name for name in chain if name in source.frame] for chain in sorted(graph.monotone)]
    columns = {
        name: read_column(source, name, codes.get(name, []), codes.get(None, []))
        for name in sorted(needed.union(*chains))
    }
    _check_dropout(chains, columns, source)
    for name in sorted(needed):
        _check_missing(columns[name], graph, source)
        if name in bins:
            columns[name] = cut_column(columns[name], bins[name])
        columns[name] = columns[name].classified(weighted=weights is not None)
    for indicator in sorted(graph.indicators):
        if covered := [columns[name] for name in sharing[indicator] if name in columns]:
            columns[indicator] = _indicator(indicator, covered, source)
    complete = ~np.logical_or.reduce([columns[name].absent for name in used])
    mass = np.ones(len(complete))
    if weights is not None:
        mass = _weights(read_column(source, weights, codes.get(weights, [])), source)
    return Sample(columns, mass, weights is not None, complete, tuple(source.remarks))


def _codes_by_column(na: Codes) -> dict[str | None, list[object]]:
    by_column = {} if na is None else na if isinstance(na, Mapping) else {None: na}
    if not all(name is None or isinstance(name, str) for name in by_column):
        raise DataError(f'na must name its columns, as in {{"hbp": [2]}}, not {na!r}')
    return {
        name: list(codes) if isinstance(codes, Iterable) and not isinstance(codes, str) else [codes]
        for name, codes in by_column.items()
    }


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


def _weights(column: Column, source: Source) -> Array:
    weights: Array = np.r_[column.amounts("weighting"), np.nan][column.codes]
    name = quote(column.name)
    if (bad := ~(weights >= 0)).any():
        first = int(bad.argmax())
        fault = "missing" if column.absent[first] else "negative"
        raise DataError(f"{source.place(first)}: the weight in the column {name} is {fault}")
    if not weights.any():
        raise DataError(f"every weight in the column {name} is 0")
    weights /= weights[weights > 0].mean()
    if weights.max() > EXTREME_WEIGHT:
        source.remarks.append(
            f"Extreme weights: {name} in {source.place(int(weights.argmax()))} is"
            f" {weights.max():,.0f} times its mean."
        )
    return weights
