"""What the drawn edges of a cluster graph permit and require of its variables."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product, starmap

from reasoner.values.graph import Edge, FrozenMap, Graph
from reasoner.values.names import natural_key
from reasoner.values.query import Query


def drawn(graph: Graph, directed: bool) -> frozenset[Edge]:
    return graph.directed if directed else graph.bidirected


def permits(graph: Graph, directed: bool) -> frozenset[Edge]:
    """The drawn edges of one type, and a loop on each group whose inside is left open."""
    loops = () if graph.inside_drawn else ((name, name) for name in graph.groups)
    return drawn(graph, directed).union(loops)


def lifted(graph: Graph, directed: bool, leader: Mapping[str, str]) -> frozenset[Edge]:
    """The permitted edges, once each node is replaced by its leader."""
    allowed = permits(graph, directed)
    leaders = {end: {leader[n] for n in graph.members(end)} for end in set().union(*allowed)}
    edges = (edge for a, b in allowed for edge in product(leaders[a], leaders[b]))
    return frozenset((a, b) if directed or a < b else (b, a) for a, b in edges if a != b)


def drawings(graph: Graph, edge: Edge, directed: bool) -> set[Edge]:
    """Each way to draw an edge, with either end as itself or as its group."""
    ends = product(*({end, graph.homes.get(end, end)} for end in edge))
    return {(a, b) if directed or a < b else (b, a) for a, b in ends}


def is_permitted(graph: Graph, edge: Edge, directed: bool) -> bool:
    """Whether the drawing permits every edge between the members of two ends."""
    allowed = permits(graph, directed)

    def barred(tail: str, head: str) -> bool:
        return allowed.isdisjoint(drawings(graph, (tail, head), directed))

    # Only the members that no edge of the whole other end covers are tried in pairs.
    tails = [member for member in graph.members(edge[0]) if barred(member, edge[1])]
    heads = [member for member in graph.members(edge[1]) if barred(edge[0], member)]
    between = ((a, b) for a, b in product(tails, heads) if a != b or a in graph.groups)
    return not any(starmap(barred, between))


def edges_permitted(
    graph: Graph, leader: Mapping[str, str] = FrozenMap(), among: Container[str] | None = None
) -> int:
    """A quick upper bound on the permitted edges between nodes, or between their leaders."""
    width = {name: len({leader.get(n, n) for n in held}) for name, held in graph.groups.items()}
    edges = (*permits(graph, directed=True), *permits(graph, directed=False))
    return sum(
        (width.get(a) or 1) * (width.get(b) or 1)
        for a, b in edges
        if among is None or (graph.homes.get(a, a) in among and graph.homes.get(b, b) in among)
    )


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


def spelt_out(graph: Graph, names: Iterable[str]) -> tuple[str, ...]:
    """The names, with each cluster's members in its place."""
    return tuple(n for name in names for n in sorted(graph.members(name), key=natural_key))


def over_members(graph: Graph, query: Query) -> Query:
    """The query with each cluster spelt out. Only values that mean "recorded" pass to several."""
    spelt = partial(spelt_out, graph)

    def passes(name: str, value: str) -> bool:
        members = graph.members(name)
        all_selected = value == "1" and members <= graph.selected
        return name not in graph.clusters or len(members) == 1 or all_selected

    values = tuple((n, pair[1]) for pair in query.values if passes(*pair) for n in spelt(pair[:1]))
    outcomes, given, actions = map(spelt, (query.outcomes, query.given, query.actions))
    mean = query.mean and len(outcomes) == 1
    return Query(outcomes, given, actions, values, mean, spelt(query.exposures))
