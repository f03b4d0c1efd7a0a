"""Whether a cluster graph has any compatible graph."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter

from reasoner.errors import GraphError
from reasoner.logic.asp import Program, facts
from reasoner.values.graph import Edge, Graph
from reasoner.values.graph_text import sorted_edges
from reasoner.values.names import quote


def require_compatible(graph: Graph) -> None:
    """Raise a GraphError that names the edges to blame if no acyclic graph fits."""
    if fault := misfit(graph):
        raise GraphError(fault)


def misfit(graph: Graph) -> str | None:
    """Why no graph is compatible, or None if one is."""
    for arrow, edges in (("->", graph.directed), ("<->", graph.bidirected)):
        for first, second in sorted(edges):
            if len({*_members(graph, first), *_members(graph, second)}) == 1:
                return (
                    f"no graph over variables fits {quote(first)} {arrow} {quote(second)}: its two"
                    " ends stand for the same single variable. Add members, or drop the edge"
                )
    blamed = _blame(graph, near_cycles(graph))
    if not blamed:
        return None
    cycle = "; ".join(f"{quote(first)} -> {quote(second)}" for first, second in blamed)
    implied = "" if graph.directed.issuperset(blamed) else " (monotone implies some of these)"
    return (
        f"no acyclic graph fits the cycle {cycle}{implied}. A cycle must enter some cluster at one"
        " member and leave it at another: add members, or drop an edge"
    )


def _members(graph: Graph, name: str) -> list[tuple[str, int]]:
    """Two unknown members serve as well as any number: one comes first and the other last."""
    unknown = name in graph.nodes and (name in graph.clusters or name in graph.indicator_clusters)
    if unknown and not (graph.clusters.get(name) or graph.indicator_clusters.get(name)):
        return [(name, 0), (name, 1)]
    return [(member, 0) for member in sorted(graph.members(name))]


def near_cycles(graph: Graph) -> list[Edge]:
    """The directed edges, less those that lead to or from no cycle of groups."""
    groups = {**graph.clusters, **graph.indicator_clusters}
    home = {member: name for name, members in groups.items() for member in members}
    edges = sorted_edges(graph.directed | graph.dropout_edges)
    for tail, head in ((0, 1), (1, 0)):
        sorter: TopologicalSorter[str] = TopologicalSorter()
        for edge in edges:
            sorter.add(home.get(edge[head], edge[head]), home.get(edge[tail], edge[tail]))
        try:
            sorter.prepare()
        except CycleError:
            # The sorter still hands out every group that no cycle blocks.
            clear: set[str] = set()
            while ready := sorter.get_ready():
                clear.update(ready)
                sorter.done(*ready)
            edges = [edge for edge in edges if home.get(edge[tail], edge[tail]) not in clear]
        else:
            return []
    return edges


def _blame(graph: Graph, edges: list[Edge]) -> list[Edge]:
    """Edges that no acyclic graph fits, none of them spare. Empty if one fits them all."""
    if not edges:
        return []
    ends = {name: number for number, name in enumerate(sorted(set().union(*edges)))}
    nodes: dict[tuple[str, int], int] = {}
    members = [
        (number, nodes.setdefault(member, len(nodes)))
        for name, number in ends.items()
        for member in _members(graph, name)
    ]
    demands = [(number, ends[tail], ends[head]) for number, (tail, head) in enumerate(edges)]
    program = Program(["feasible"], facts("member", members) + facts("demands", demands))
    switches = program.literals("kept", 1)

    def fits(kept: list[int]) -> bool:
        return any(True for _ in program.models([switches[(number,)] for number in kept]))

    blamed = list(range(len(edges)))
    if fits(blamed):
        return []
    stride = len(blamed)
    while stride > 1:
        stride = (stride + 1) // 2
        for start in reversed(range(0, len(blamed), stride)):
            fewer = blamed[:start] + blamed[start + stride :]
            blamed = blamed if fits(fewer) else fewer
    return [edges[number] for number in blamed]
