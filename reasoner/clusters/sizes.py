"""Clusters whose members are unknown, and stand-ins for those members."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from reasoner.errors import GraphError
from reasoner.values.graph import FrozenMap, Graph
from reasoner.values.names import natural_key, quote


def unknown_clusters(graph: Graph) -> list[str]:
    return sorted((name for name, held in graph.clusters.items() if not held), key=natural_key)


def require_members(graph: Graph, purpose: str) -> None:
    for name in map(quote, unknown_clusters(graph)):
        raise GraphError(
            f"cannot {purpose}: the members of {name} are unknown, so there is no end to them."
            f" List the members, as in `cluster {name} = {{a, b}}`"
        )


def with_sizes(graph: Graph, sizes: Mapping[str, int]) -> Graph:
    """Give some clusters the members `C_1`, `C_2`, ... A lone member takes its cluster's name."""
    taken = {*graph.nodes, *graph.groups}
    members = {}
    for cluster, size in sizes.items():
        names, stem = [cluster], cluster
        while size > 1 and any(name in taken or f"R_{name}" in taken for name in names):
            stem += "_"
            names = [f"{stem}{n + 1}" for n in range(size)]
        members[cluster] = names
        taken.update(names)
    return with_members(graph, members)


def with_members(
    graph: Graph, members: Mapping[str, Sequence[str]], indicators: Mapping[str, str] = FrozenMap()
) -> Graph:
    """Fill in unknown members. Their indicators are `R_member` unless given."""
    clusters, indicator_clusters = dict(graph.clusters), dict(graph.indicator_clusters)
    missing = dict(graph.missing)

    def filled(names: frozenset[str]) -> frozenset[str]:
        return frozenset(member for name in names for member in members.get(name, (name,)))

    for cluster, names in members.items():
        clusters[cluster] = frozenset(names)
        indicator = missing.pop(cluster, None)
        if indicator is None:
            continue
        missing.update(dict.fromkeys(names, indicator))
        if indicator in indicator_clusters:
            if list(names) != [cluster]:
                missing.update({name: indicators.get(name, f"R_{name}") for name in names})
            indicator_clusters[indicator] = frozenset(missing[name] for name in names)
    return replace(
        graph,
        variables=filled(graph.variables),
        latent=filled(graph.latent),
        selected=filled(graph.selected),
        missing=FrozenMap(missing),
        clusters=FrozenMap(clusters),
        indicator_clusters=FrozenMap(indicator_clusters),
    )
