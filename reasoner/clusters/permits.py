"""What the drawn edges of a cluster graph permit and require of its variables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product

from reasoner.syntax import natural_key
from reasoner.values.graph import Edge, FrozenMap, Graph
from reasoner.values.query import Query


def groups(graph: Graph) -> dict[str, frozenset[str]]:
    """The clusters and the indicator clusters, with their members."""
    return {**graph.clusters, **graph.indicator_clusters}


def homes(graph: Graph) -> dict[str, str]:
    """Each node with the group that holds it, or else with itself."""
    held = {member: name for name, members in groups(graph).items() for member in members}
    return {node: held.get(node, node) for node in graph.nodes}


def drawn(graph: Graph, directed: bool) -> frozenset[Edge]:
    return graph.directed if directed else graph.bidirected


def permits(graph: Graph, directed: bool) -> frozenset[Edge]:
    """The drawn edges of one kind, and a loop on each group whose inside is left open."""
    loops = () if graph.inside_drawn else ((name, name) for name in groups(graph))
    return drawn(graph, directed).union(loops)


def pairs(graph: Graph, edge: Edge, directed: bool) -> set[Edge]:
    """The edges between nodes that one drawn edge stands for."""
    ends = product(graph.members(edge[0]), graph.members(edge[1]))
    return {(a, b) if directed or a < b else (b, a) for a, b in ends if a != b}


def permitted(graph: Graph, directed: bool) -> frozenset[Edge]:
    """Every edge of one kind that a compatible graph may have."""
    return frozenset().union(*(pairs(graph, edge, directed) for edge in permits(graph, directed)))


def edges_permitted(graph: Graph, cell: Mapping[str, str] = FrozenMap()) -> int:
    """A quick upper bound on the permitted edges between nodes, or between their cells."""
    width = {name: len({cell.get(n, n) for n in held}) for name, held in groups(graph).items()}
    edges = (*permits(graph, directed=True), *permits(graph, directed=False))
    return sum((width.get(a) or 1) * (width.get(b) or 1) for a, b in edges)


def without_clusters(graph: Graph) -> Graph:
    """The nodes of a cluster graph and their roles, with no edges."""
    return replace(
        graph,
        directed=frozenset(),
        bidirected=frozenset(),
        clusters=FrozenMap(),
        indicator_clusters=FrozenMap(),
        inside_drawn=False,
        remarks=(),
    )


def over_members(graph: Graph, query: Query) -> Query:
    """The query with each cluster spelt out. Only `R_Cluster=0` passes its value on."""

    def spelt(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(n for name in names for n in sorted(graph.members(name), key=natural_key))

    values = tuple(
        (node, value)
        for name, value in query.values
        if name not in graph.clusters or len(graph.members(name)) == 1
        for node in spelt([name])
    )
    outcomes, given, actions = map(spelt, (query.outcomes, query.given, query.actions))
    return Query(outcomes, given, actions, values, query.mean and len(outcomes) == 1)
