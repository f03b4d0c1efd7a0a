"""The rules that every graph keeps, however it was built."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from reasoner.errors import GraphError
from reasoner.syntax import limits
from reasoner.values.graph import Edge, Graph
from reasoner.values.names import natural_key, quote


def validate_graph(graph: Graph) -> None:
    """Raise a GraphError if the graph breaks a rule of m-graphs or of cluster graphs."""
    if len(graph.nodes) > limits.MAX_NODES:
        raise GraphError(limits.TOO_MANY_NODES)
    if len(graph.directed) + len(graph.bidirected) > limits.MAX_EDGES:
        raise GraphError(limits.TOO_MANY_EDGES)
    groups = {*graph.clusters, *graph.indicator_clusters}
    if groups:
        _check_members(graph, groups)
    _check_roles(graph, groups)
    for first, second in graph.bidirected:
        if first == second and first not in groups:
            loop = f"{quote(first)} <-> {quote(first)}"
            raise GraphError(f"{loop} joins a variable to itself; only clusters may have loops")
    _check_acyclic(graph, groups)
    if groups:
        # This needs the solver, which graphs over variables are read without.
        from reasoner.logic.feasibility import require_compatible

        require_compatible(graph)


def _refuse_any(names: Set[str], fault: str) -> None:
    if names:
        raise GraphError(f"{quote(min(names, key=natural_key))} {fault}")


def _check_roles(graph: Graph, groups: set[str]) -> None:
    indicators = graph.indicator_names
    missing = set(graph.missing)
    _refuse_any(missing & indicators, "is an indicator, so it is never missing itself")
    _refuse_any(graph.latent & indicators, "is an indicator, so it cannot be latent")
    _refuse_any(graph.variables & indicators, "is both a variable and an indicator")
    _refuse_any(
        graph.latent & missing,
        "is declared latent (never measured) but has an indicator (sometimes measured); drop one",
    )
    _refuse_any(graph.selected & graph.latent, "is selected, so it cannot be latent")
    for name in sorted(graph.selected & {*indicators, *missing, *groups}, key=natural_key):
        raise GraphError(f"{quote(name)} {_why_not_selected(graph, name)}")
    _refuse_any(
        (missing | graph.latent | graph.selected) - graph.variables,
        "is not a variable of the graph",
    )
    _refuse_any(set().union(*graph.monotone) - missing, "is in monotone but has no indicator")
    ends = set().union(*graph.directed, *graph.bidirected)
    _refuse_any(ends - graph.nodes - groups, "has an edge but is not a node of the graph")


def _why_not_selected(graph: Graph, name: str) -> str:
    if name in graph.indicator_names:
        return (
            "is an indicator, so it cannot be selected. If the incomplete rows are in the data,"
            f" drop `selected`; if they were left out, add the line `observed {quote(name)}`"
        )
    sort = "a cluster of unknown members" if name in graph.clusters else "partially observed"
    return (
        f"is {sort}, whereas a selected node is 1 in every row and never missing. If rows were"
        f" chosen by its value, drop `selected` and add the line `{quote(name)} -> S; selected S`"
    )


def _check_members(graph: Graph, groups: set[str]) -> None:
    _refuse_overlap(graph.clusters)
    _refuse_overlap(graph.indicator_clusters)
    members = set().union(*graph.clusters.values())
    _refuse_any(members & groups, "is a cluster, so it cannot be a member of one")
    _refuse_any(
        members & graph.indicators,
        "is an indicator, so it cannot be a member; R_C stands for the indicators of a cluster C",
    )


def _refuse_overlap(clusters: Mapping[str, frozenset[str]]) -> None:
    homes: dict[str, str] = {}
    for cluster, members in clusters.items():
        for member in sorted(members):
            home = homes.setdefault(member, cluster)
            if home != cluster:
                both = f"{quote(home)} and {quote(cluster)}"
                raise GraphError(f"{quote(member)} is in two clusters, {both}")


def _check_acyclic(graph: Graph, groups: set[str]) -> None:
    edges = graph.directed | graph.dropout_edges if graph.monotone else graph.directed
    if groups:
        edges = frozenset(edge for edge in edges if groups.isdisjoint(edge))
    if not _cycle(edges):
        return
    # Search again in a fixed order, so that the message is the same on every run.
    cycle = _cycle(sorted(edges))[:-1]
    start = cycle.index(min(cycle, key=natural_key))
    cycle = cycle[start:] + cycle[: start + 1]
    path = " -> ".join(map(quote, cycle))
    for earlier, later in pairwise(cycle):
        if (earlier, later) not in graph.directed:
            raise GraphError(
                f"the graph has a cycle: {path}, where monotone implies"
                f" {quote(earlier)} -> {quote(later)}. Check the order in monotone;"
                " only clusters may form cycles"
            )
    raise GraphError(
        f"the graph has a cycle: {path}. Only clusters may form cycles: split a variable by"
        " time, or declare groups of variables with `cluster`"
    )


def _cycle(edges: Iterable[Edge]) -> list[str]:
    """The nodes of a cycle, with the first one again at the end. Empty if there is none."""
    parents: dict[str, list[str]] = {}
    for parent, child in edges:
        parents.setdefault(child, []).append(parent)
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
