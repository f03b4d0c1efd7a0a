"""A few compatible graphs that stand for the rest, since members of one cell may be renamed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from math import factorial, prod

from reasoner.clusters.cells import singled_out, variable_cells
from reasoner.clusters.enumeration import Choices, maximal_graphs
from reasoner.clusters.permits import groups, permits
from reasoner.clusters.sizes import require_members
from reasoner.limits import Deadline
from reasoner.values.graph import Edge, FrozenMap, Graph
from reasoner.values.query import Query


def representatives(graph: Graph, query: Query, deadline: Deadline) -> Iterator[Graph]:
    """Maximal graphs, such that every compatible graph lies within a renaming of one of them."""
    cells = variable_cells(graph, query, singled_out(graph))
    return maximal_graphs(graph, deadline, _in_order(cells))


def thinned(graph: Graph, query: Query, kept: int) -> Graph:
    """The cluster graph with only the first members of each cell.

    Its compatible graphs are those of the whole graph in which the other members have no edges.
    """
    cells = variable_cells(graph, query, singled_out(graph))
    variables = frozenset(name for cell in cells for name in cell[:kept])
    missing = {name: its for name, its in graph.missing.items() if name in variables}
    nodes = variables.union(missing.values())
    clusters, indicator_clusters = (
        FrozenMap({name: members & nodes for name, members in part.items()})
        for part in (graph.clusters, graph.indicator_clusters)
    )
    return replace(
        graph,
        variables=variables,
        missing=FrozenMap(missing),
        latent=graph.latent & variables,
        clusters=clusters,
        indicator_clusters=indicator_clusters,
    )


def count_maximal(graph: Graph, most: int) -> tuple[int, bool]:
    """The number of maximal graphs and True, or a lower bound and False after `most` models.

    A maximal graph orders the members of an open group fully, so one order stands for all.
    """
    require_members(graph, "count the compatible graphs")
    fixed, loops = singled_out(graph), permits(graph, directed=True)
    free = [sorted(held - fixed) for name, held in groups(graph).items() if (name, name) in loops]
    stream = Choices(graph, True, maximal=True, order=_in_order(free)).stream()
    found = sum(1 for _ in islice(stream, most + 1))
    return found * prod(factorial(len(names)) for names in free), found <= most


def _in_order(sets: Iterable[Sequence[str]]) -> list[Edge]:
    return [pair for names in sets for pair in pairwise(names)]
