"""Structures in which a separation holds only if it does in every compatible graph.

The prover runs on these as on any graph, so each derivation that it finds is right in all.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from reasoner.clusters.cells import Cell, singled_out, variable_cells
from reasoner.clusters.enumeration import choice_facts
from reasoner.clusters.permits import edges_permitted, groups, permits
from reasoner.clusters.sizes import unknown_clusters
from reasoner.limits import Deadline
from reasoner.logic.asp import Program, facts
from reasoner.logic.bits import Nodes, numbers
from reasoner.logic.structure import Structure
from reasoner.logic.walks import Reach
from reasoner.values.cached import cached_property
from reasoner.values.graph import Edge, FrozenMap, Graph
from reasoner.values.query import Query

# Grounding cannot be interrupted, so cells are split only up to this many edges.
_MOST_EDGES = 4_000
_MOST_CHOSEN_EDGES = 1_000


def views(graph: Graph, query: Query, deadline: Deadline) -> Iterator[Structure]:
    """Ever finer views: clusters, then members that edges tell apart, then every member."""
    finest = 0
    for apart in ((), singled_out(graph), graph.nodes):
        cells = variable_cells(graph, query, apart)
        if finest and edges_permitted(graph, _leaders(graph, cells)) > _MOST_EDGES:
            return
        if len(cells) > finest:
            finest = len(cells)
            yield Union(graph, query, cells, deadline)
    if not unknown_clusters(graph) and edges_permitted(graph) <= _MOST_CHOSEN_EDGES:
        yield AnyGraph(graph, query, cells, deadline)


def _with_indicators(graph: Graph, cells: Sequence[Cell]) -> list[Cell]:
    partial = (cell for cell in cells if cell[0] in graph.missing)
    indicators = (tuple(dict.fromkeys(map(graph.missing.__getitem__, cell))) for cell in partial)
    return [*cells, *dict.fromkeys(indicators)]


def _leaders(graph: Graph, cells: Sequence[Cell]) -> dict[str, str]:
    """Each node with the first of its cell."""
    return {node: cell[0] for cell in _with_indicators(graph, cells) for node in cell}


class Union(Structure):
    """One node for each cell, and an edge wherever a compatible graph may have one.

    An open walk among the members is an open walk among their cells, however many they are.
    """

    def __init__(
        self, graph: Graph, query: Query, cells: Sequence[Cell], deadline: Deadline
    ) -> None:
        self.cluster_graph = graph
        leader = _leaders(graph, cells)

        def joined(directed: bool) -> frozenset[Edge]:
            ends = (
                [{leader[node] for node in graph.members(end)} for end in edge]
                for edge in permits(graph, directed)
            )
            edges = ((a, b) for tails, heads in ends for a, b in product(tails, heads) if a != b)
            return frozenset((a, b) if directed or a < b else (b, a) for a, b in edges)

        variables = frozenset(cell[0] for cell in cells)
        union = Graph(
            variables,
            joined(directed=True),
            joined(directed=False),
            FrozenMap({name: graph.missing[name] for name in variables if name in graph.missing}),
            graph.latent & variables,
            monotone=graph.monotone,
        )
        held = {cell[0]: cell for cell in _with_indicators(graph, cells)}
        several = (r for r in union.indicators if held[r][1:] or r in graph.indicator_clusters)
        super().__init__(union, deadline, several)
        # A whole cluster goes by its own name, unless the query names its members.
        whole = {
            members: (name,)
            for name, members in groups(graph).items()
            if members.isdisjoint(query.names)
        }
        self._labels = [whole.get(frozenset(held[name]), held[name]) for name in self.names]
        for number, name in enumerate(self.names):
            self.number.update(dict.fromkeys([*held[name], *self._labels[number]], number))

    def names_of(self, nodes: Nodes) -> tuple[str, ...]:
        return tuple(name for number in numbers(nodes) for name in self._labels[number])


class AnyGraph(Union):
    """A walk counts only if one acyclic compatible graph has all of its edges."""

    def _run(self, sources: Nodes, closed: Nodes, acted: Nodes) -> Reach:
        most, found = super()._run(sources, closed, acted), Reach(0, 0)
        program, switches = self._any_graph
        while found != most:
            assumptions = [
                literal if nodes >> number & 1 else -literal
                for literals, nodes in zip(switches, (sources, closed, acted, *found), strict=True)
                for number, literal in enumerate(literals)
            ]
            more = program.sets(assumptions, 2, self.size, self.deadline)
            if more is None:
                break
            found = Reach(found.heads | more[0], found.tails | more[1])
        return found

    @cached_property
    def _any_graph(self) -> tuple[Program, list[list[int]]]:
        program = Program(
            ["walks", "compatible", "any_graph"],
            facts("size", [self.size])
            + facts("confounded", self.bidirected)
            + choice_facts(self.cluster_graph, True, self.names),
            # Graphs with many edges open many walks at once.
            ["--sign-def=pos"],
        )
        switches = ("source", "closed", "acted", "seen_head", "seen_tail")
        return program, [
            [literal for _, literal in sorted(program.literals(predicate, 1).items())]
            for predicate in switches
        ]
