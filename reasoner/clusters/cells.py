"""Cells: sets of members, or of their indicators, that play one part in a question."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from reasoner.clusters.permits import homes, over_members
from reasoner.syntax import natural_key
from reasoner.values.graph import Graph
from reasoner.values.query import Query

Cell = tuple[str, ...]


def singled_out(graph: Graph) -> set[str]:
    """The nodes that an edge or `monotone` mentions by their own names."""
    named = set().union(*graph.directed, *graph.bidirected, *graph.dropout_edges, *graph.monotone)
    return named & graph.nodes


def variable_cells(graph: Graph, query: Query, apart: Iterable[str] = ()) -> list[Cell]:
    """The variables, grouped by cluster, by place in the query and by how they are recorded.

    A variable stands alone if it or its own indicator is in `apart`. When `apart` holds all that
    is `singled_out`, renaming within a cell changes neither the graph nor the verdict.

    >>> from reasoner import parse_graph, parse_query
    >>> graph = parse_graph("cluster A = {a1, a2, a3, a4}; A -> R_a4")
    >>> variable_cells(graph, parse_query("P(a1)"))
    [('a1',), ('a2', 'a3'), ('a4',)]
    """
    query = over_members(graph, query)
    values = {name: value for name, value in query.values if name in graph.indicators}
    sides = enumerate((query.outcomes, query.given, query.actions))
    place = {name: (side, values.get(name)) for side, names in sides for name in names}
    # A cell of indicators can be 0, for all of them at once, but never 1.
    alone = {name for name, value in values.items() if value != "0"}.union(apart, *graph.monotone)
    home, served = homes(graph), Counter(graph.missing.values())

    def part(variable: str) -> Hashable:
        indicator = graph.missing.get(variable)
        recorded: Hashable = indicator
        if indicator and served[indicator] == 1 and indicator not in alone:
            recorded = home[indicator] == indicator, place.get(indicator)
        return home[variable], variable in graph.latent, place.get(variable), recorded

    cells: dict[Hashable, list[str]] = defaultdict(list)
    for variable in sorted(graph.variables, key=natural_key):
        cells[variable if variable in alone else part(variable)].append(variable)
    return list(map(tuple, cells.values()))
