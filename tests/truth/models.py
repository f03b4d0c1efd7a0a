"""Discrete causal models, and their exact laws."""

import operator
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np

from reasoner.values.graph import Graph
from tests.truth.inputs import expand, graph_of, query_of
from tests.truth.tables import Table, combine, sum_product


@dataclass(frozen=True)
class Model:
    """One table a node, with an axis for each parent and a last axis for the node."""

    graph: Graph
    tables: dict[str, Table]

    def levels(self, name):
        return self.tables[name].cells.shape[-1]

    def parents(self, name):
        return self.tables[name].axes[:-1]

    def order(self):
        return list(TopologicalSorter({n: self.parents(n) for n in self.tables}).static_order())

    def law(self, names, fixed=None, do=()):
        """P(names, fixed | do), with an axis for each name and each action that is not fixed."""
        fixed = fixed or {}
        tables, waiting = {}, [*names, *fixed, *do]
        while waiting:
            name = waiting.pop()
            if name in do:
                tables[name] = Table((name,), np.ones(self.levels(name)))
            elif name not in tables:
                tables[name] = self.tables[name]
                waiting += self.parents(name)
        summed = tables.keys() - {*names, *do}
        return sum_product((table.at(fixed) for table in tables.values()), summed)


def dropout_pairs(graph):
    """Pairs of indicators of which the second is 1 whenever the first is."""
    chains = ([graph.missing[name] for name in chain] for chain in graph.monotone)
    return sorted({pair for chain in chains for pair in pairwise(chain) if pair[0] != pair[1]})


def random_model(graph, seed=0, levels=(2, 3), hidden_levels=3):
    """A random positive model of a graph over variables.

    `levels` is one number for all variables, a tuple to draw each from, or a dict by name (two
    for the rest). Each bidirected edge becomes a hidden parent with `hidden_levels` levels.
    """
    graph = graph_of(graph)
    ends = {end for edge in graph.directed | graph.bidirected for end in edge}
    if ends - graph.nodes or not all(graph.clusters.values()):
        raise ValueError("A model needs a graph over variables: pass a compatible graph.")
    random = np.random.default_rng(seed)
    sizes = dict.fromkeys(sorted(graph.indicators), 2)
    for name in sorted(graph.variables):
        chosen = levels.get(name, 2) if isinstance(levels, dict) else levels
        sizes[name] = 2 if name in graph.selected else int(random.choice(np.atleast_1d(chosen)))
    dropout = dropout_pairs(graph)
    edges = {*graph.directed, *dropout}
    for pair in sorted(graph.bidirected):
        hidden = " <-> ".join(pair)
        sizes[hidden] = hidden_levels
        edges |= {(hidden, end) for end in pair}

    tables = {}
    for name in sizes:
        axes = (*sorted(parent for parent, child in edges if child == name), name)
        cells = 0.15 + random.exponential(size=[sizes[axis] for axis in axes])
        for earlier, later in dropout:
            if later == name:
                np.moveaxis(cells, axes.index(earlier), 0)[1, ..., 0] = 0
        tables[name] = Table(axes, cells / cells.sum(axis=-1, keepdims=True))
    return Model(graph, tables)


def pinned_indicators(graph, query, members=None):
    """The values that the query gives to indicators, of missingness or of selection."""
    return {
        node: int(value)
        for name, value in query.values
        for node in expand(name, members)
        if node in graph.indicators | graph.selected
    }


def true_value(model, query, members=None):
    """The query's whole table, with axes in the order typed, and NaN at impossible conditions.

    An indicator with a value has no axis. Values of ordinary variables are ignored.
    For `OR(...)` it is the table whose odds ratios are asked for: see `log_odds_ratios`.
    """
    query = query_of(query)
    outcomes, given, actions = (
        [node for name in names for node in expand(name, members)]
        for names in (query.outcomes, query.given, query.actions)
    )
    pinned = pinned_indicators(model.graph, query, members)
    value = combine(
        operator.truediv,
        model.law(outcomes + given, pinned, actions),
        model.law(given, {n: v for n, v in pinned.items() if n not in outcomes}, actions),
    )
    axes = tuple(name for name in outcomes + given + actions if name not in pinned)
    return Table(axes, value.over(axes))


def log_odds_ratios(table, query, members=None):
    """Each cell against the first levels of the outcomes and of the exposures, where it is 0."""
    query = query_of(query)
    outcomes, exposures = (
        {node: 0 for name in names for node in expand(name, members)}
        for names in (query.outcomes, query.exposures)
    )
    odds = combine(operator.truediv, table, table.at(outcomes))
    ratios = combine(operator.truediv, odds, odds.at(exposures))
    with np.errstate(divide="ignore", invalid="ignore"):
        return Table(ratios.axes, np.asarray(np.log(ratios.cells)))
