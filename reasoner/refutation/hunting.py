"""Find a small subgraph on which the prover is still stuck, as the rank test works best there."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import TypeVar

from reasoner.bits import Nodes, singles, union
from reasoner.graph import Graph
from reasoner.limits import Deadline
from reasoner.proof.goal import Goal
from reasoner.proof.search import Prover
from reasoner.proof.terms import query_term
from reasoner.query import Query
from reasoner.refutation.core import Edges, cut_down
from reasoner.structure import Structure

Item = TypeVar("Item")

_MOST_HINTS = 8


class Hunt:
    def __init__(self, graph: Graph, query: Query, deadline: Deadline) -> None:
        self._graph, self._query, self._deadline = graph, query, deadline
        self._proved: list[Edges] = []

    def stuck(self, edges: Edges, effort: int) -> bool:
        if any(edges.within(known) for known in self._proved):
            return False
        if core := cut_down(self._graph, self._query, edges):
            structure = Structure(core[0], self._deadline)
            if not Prover(structure, query_term(structure, core[1])).search(effort):
                return True
        self._proved.append(edges)
        return False

    def shrunk(self, edges: Edges, effort: int, random: Random) -> Edges:
        """Drop nodes, and then edges, in a random order, for as long as the prover stays stuck."""

        def among(nodes: Sequence[str]) -> Edges:
            return edges.among(set(nodes))

        nodes = random.sample(sorted(edges.ends), len(edges.ends))
        parts = among(_needed(nodes, lambda some: self.stuck(among(some), effort))).each()
        random.shuffle(parts)
        return Edges.joined(_needed(parts, lambda some: self.stuck(Edges.joined(some), effort)))


def regions(prover: Prover, query: Nodes) -> Iterator[Nodes]:
    """The surroundings of the smallest goals that were not proved, then with their ways to the query."""
    structure = prover.structure
    cores = []
    for term in sorted(prover.unproved(), key=lambda term: term.nodes.bit_count())[:_MOST_HINTS]:
        goal, nodes = Goal(structure, term), term.nodes
        for _ in range(2):
            nodes |= structure.indicators_of(nodes)
            nodes |= union(map(goal.causes, singles(nodes & structure.indicators)))
        cores.append(nodes | structure.indicators_of(nodes))
        yield cores[-1] | structure.latent & structure.ancestors(nodes)
    for nodes in (*cores, union(cores)):
        ways = structure.descendants(nodes) & structure.ancestors(query)
        yield nodes | ways | structure.latent & structure.ancestors(nodes)


def _needed(items: list[Item], enough: Callable[[list[Item]], bool]) -> list[Item]:
    """Drop ever shorter runs of the items, while the rest are enough."""
    run = len(items)
    while run > 1:
        run = 1 if run < 12 else run // 4
        start = 0
        while start < len(items):
            rest = items[:start] + items[start + run :]
            if enough(rest):
                items = rest
            else:
                start += run
    return items
