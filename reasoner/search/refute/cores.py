"""Find cores: small subgraphs on which the prover is still stuck."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from random import Random

from reasoner.kernel.obstruction import Edges, cut_down
from reasoner.kernel.terms import Term, query_term
from reasoner.logic.bits import Nodes, singles, union
from reasoner.logic.relations import Relations
from reasoner.logic.searches import fewest
from reasoner.search.prove.goal import Goal
from reasoner.search.prove.search import Prover
from reasoner.search.refute.subgraphs import among, edges_of, joined, singly
from reasoner.values.cached import cached_property
from reasoner.values.query import Query

_MOST_GOALS = 8


class Cores:
    """An effort is a number of the prover's moves."""

    def __init__(self, structure: Relations, query: Query) -> None:
        self._structure, self._query = structure, query
        self._asked = query_term(structure, query).nodes
        self._proved: list[Edges] = []
        # The greatest effort at which the prover was stuck on each subgraph.
        self._stuck: dict[Edges, int] = {}

    @cached_property
    def nodes(self) -> Nodes:
        """All that bears on the query."""
        return self._structure.relevant(self._asked)

    def edges(self, nodes: Nodes) -> Edges:
        structure = self._structure
        return among(edges_of(structure.graph), set(structure.names_of(nodes & self.nodes)))

    def stuck(self, edges: Edges, effort: int) -> bool:
        # Taking edges away never loses a formula.
        if any(edges.within(known) for known in self._proved):
            return False
        if self._stuck.get(edges, -1) >= effort:
            return True
        if core := cut_down(self._structure.graph, self._query, edges):
            structure = Relations(core[0], self._structure.deadline)
            if not Prover(structure, query_term(structure, core[1])).search(effort):
                self._stuck[edges] = effort
                return True
        self._proved.append(edges)
        return False

    def inside(self, edges: Edges, effort: int, random: Random) -> Edges:
        """Drop nodes and then edges, in a random order, for as long as the prover stays stuck."""
        nodes = random.sample(sorted(edges.ends), len(edges.ends))
        nodes = fewest(nodes, lambda some: self.stuck(among(edges, set(some)), effort))
        parts = singly(among(edges, set(nodes)))
        random.shuffle(parts)
        return joined(fewest(parts, lambda some: self.stuck(joined(some), effort)))

    def surroundings(self, goals: Iterable[Term]) -> Iterator[Nodes]:
        """For each of the smallest goals: its nodes, their indicators and the causes of those."""
        structure = self._structure
        for term in sorted(goals, key=lambda term: term.nodes.bit_count())[:_MOST_GOALS]:
            goal, nodes = Goal(structure, term), term.nodes
            for _ in range(2):
                nodes |= structure.needed(nodes)
                hiding = nodes & structure.gates
                nodes |= union(map(goal.causes, singles(hiding)))
            yield nodes | structure.indicators_of(nodes) | self._latents(nodes)

    def regions(self, goals: Iterable[Term]) -> Iterator[Edges]:
        """The surroundings of goals, with the ways from them to the query."""
        structure = self._structure
        parts = list(self.surroundings(goals))
        for nodes in (*parts, union(parts)):
            nodes |= structure.descendants(nodes) & structure.ancestors(self._asked)
            yield self.edges(nodes | self._latents(nodes))

    def _latents(self, nodes: Nodes) -> Nodes:
        structure = self._structure
        return structure.latent and structure.latent & structure.pillow(nodes, nodes).tails
