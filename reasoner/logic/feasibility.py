"""Whether a cluster graph has any compatible graph."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

from reasoner.errors import GraphError
from reasoner.logic.answer_sets import Solver
from reasoner.logic.asp import facts
from reasoner.logic.searches import fewest
from reasoner.values.graph import Edge, Graph
from reasoner.values.graph_text import sorted_edges
from reasoner.values.names import quote


def require_compatible(graph: Graph) -> None:
    """Raise a GraphError that names the edges to blame if no acyclic graph fits."""
    for edge in _loops_on_one_variable(graph):
        raise GraphError(
            f"no graph over variables fits {edge}: its two ends stand for the same single"
            " variable. Add members, or drop the edge"
        )
    blamed = _blame(graph, near_cycles(graph))
    if blamed:
        cycle = "; ".join(f"{quote(first)} -> {quote(second)}" for first, second in blamed)
        implied = "" if graph.directed.issuperset(blamed) else " (monotone implies some of these)"
        raise GraphError(
            f"no acyclic graph fits the cycle {cycle}{implied}. A cycle must enter some cluster at"
            " one member and leave it at another: add members, or drop an edge"
        )


def fits(graph: Graph) -> bool:
    """Whether some acyclic graph over variables fits the drawing."""
    edges = near_cycles(graph)
    return not any(_loops_on_one_variable(graph)) and _test(graph, edges)(range(len(edges)))


def _loops_on_one_variable(graph: Graph) -> Iterator[str]:
    for arrow, edges in (("->", graph.directed), ("<->", graph.bidirected)):
        for a, b in sorted(edge for edge in edges if len(graph.members(edge[0])) == 1):
            if len(graph.members(b)) == len({*_members(graph, a), *_members(graph, b)}) == 1:
                yield f"{quote(a)} {arrow} {quote(b)}"


def _members(graph: Graph, name: str) -> list[tuple[str, int]]:
    """Two unknown members serve as well as any number: one comes first and the other last."""
    if name in graph.groups and not graph.groups[name]:
        return [(name, 0), (name, 1)]
    return [(member, 0) for member in sorted(graph.members(name))]


def near_cycles(graph: Graph) -> list[Edge]:
    """The directed edges, less those that lead to or from no cycle of groups."""
    home = graph.homes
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


def _test(graph: Graph, edges: list[Edge]) -> Callable[[Iterable[int]], bool]:
    """A function that says whether an acyclic graph fits the edges at some of these places."""
    if not edges:
        return lambda _: True
    ends = {name: number for number, name in enumerate(sorted(set().union(*edges)))}
    nodes: dict[tuple[str, int], int] = {}
    members = [
        (number, nodes.setdefault(member, len(nodes)))
        for name, number in ends.items()
        for member in _members(graph, name)
    ]
    demands = [(number, ends[tail], ends[head]) for number, (tail, head) in enumerate(edges)]
    program = Solver(["feasible"], facts("member", members) + facts("demands", demands))
    switches = program.literals("kept", 1)
    return lambda kept: any(True for _ in program.models([switches[(at,)] for at in kept]))


def _blame(graph: Graph, edges: list[Edge]) -> list[Edge]:
    """Edges that no acyclic graph fits, none of them spare. Empty if one fits them all."""
    can_have, places = _test(graph, edges), list(range(len(edges)))
    blamed = [] if can_have(places) else fewest(places, lambda some: not can_have(some))
    return [edges[number] for number in blamed]
