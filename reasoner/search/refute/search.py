"""Look for an obstruction: by a parity pattern, or by the rank test on a well-chosen subgraph.

The rank test works best with few edges, so a hunt drops edges while the prover stays stuck.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import TypeVar

from reasoner.kernel.core import Edges, cut_down
from reasoner.kernel.dropout import impossible
from reasoner.kernel.obstruction import Obstruction
from reasoner.kernel.parity import Parity
from reasoner.kernel.terms import Term, query_term
from reasoner.logic.bits import Nodes, singles, union
from reasoner.logic.relations import Relations
from reasoner.search.prove.goal import Goal
from reasoner.search.prove.search import Prover
from reasoner.search.refute.patterns import find_parity
from reasoner.values.cached import cached_property
from reasoner.values.query import Query

Item = TypeVar("Item")
Tests = Iterator[Obstruction | None]

# The prover's efforts, in moves: on each subgraph of the first hunt, and before a costly test.
_GLANCE, _DEEP = 20, 400
# The entries of the rank test's matrices that a subgraph gets at first.
_ENTRIES = 150_000
_MOST_HINTS = 8
# Up to this many nodes, a graph is hunted as a whole.
SMALL = 16


class Refuter:
    def __init__(self, structure: Relations, query: Query) -> None:
        self._structure, self._query = structure, query
        self._graph, self._deadline = structure.graph, structure.deadline
        self._term = query_term(structure, query)
        self._proved: list[Edges] = []
        self._tests: dict[Edges, Tests] = {}
        self._visited: set[Nodes] = set()
        self._turns = 0

    @cached_property
    def nodes(self) -> Nodes:
        return self._structure.relevant(self._term.nodes)

    def by_parity(self, conflicts: int) -> Obstruction | None:
        def found(parity: Parity) -> Obstruction:
            return Obstruction(self._graph, self._query, parity.edges, parity)

        parity = find_parity(
            self._structure, self._term, self.nodes, conflicts, lambda it: found(it).holds()
        )
        return found(parity) if parity else None

    def whole(self) -> Obstruction | None:
        return self._quick_test(self._edges(self.nodes))

    def whole_again(self) -> Obstruction | None:
        """With more levels. Edges give the models room to differ, so a whole graph can do best."""
        edges = self._edges(self.nodes)
        return self._test(edges) if len(edges.ends) <= SMALL and edges not in self._tests else None

    def around(self, goals: Iterable[Term]) -> Obstruction | None:
        """Hunt in the surroundings of small goals that the prover has failed on."""
        for nodes in map(self._surroundings, _smallest(goals)):
            if nodes not in self._visited and nodes.bit_count() <= 2 * SMALL:
                self._visited.add(nodes)
                edges = self._edges(nodes)
                if self._stuck(edges, 3 * _GLANCE):
                    found = self._quick_test(edges) or self._hunt_in(edges, _GLANCE)
                    if found:
                        return found
        return None

    def hunt(self, goals: Iterable[Term]) -> Obstruction | None:
        """Hunt once more, in another order and with more care.

        A large graph is first cut down to the failed goals and the ways from them to the query.
        """
        self._turns += 1
        effort = _GLANCE * min(self._turns, 8)
        regions = self._regions(goals) if self.nodes.bit_count() > SMALL else ()
        stuck = (edges for edges in regions if self._stuck(edges, 3 * effort + edges.size))
        return self._hunt_in(next(stuck, None) or self._edges(self.nodes), effort)

    def retests(self, count: int) -> Tests:
        """Go back to the smallest subgraphs, with more levels."""
        for core in sorted(self._tests, key=lambda edges: edges.size)[:count]:
            if self._stuck(core, _DEEP):
                yield next(self._tests[core], None)

    def _hunt_in(self, edges: Edges, effort: int) -> Obstruction | None:
        random = Random(self._turns)
        nodes = random.sample(sorted(edges.ends), len(edges.ends))
        nodes = _needed(nodes, lambda some: self._stuck(edges.among(set(some)), effort))
        parts = edges.among(set(nodes)).each()
        random.shuffle(parts)
        core = Edges.joined(_needed(parts, lambda some: self._stuck(Edges.joined(some), effort)))
        if core in self._tests or not self._stuck(core, 3 * effort):
            return None
        return self._test(core)

    def _test(self, edges: Edges) -> Obstruction | None:
        self._tests[edges] = self._rank_tests(edges, _ENTRIES)
        return next(self._tests[edges], None)

    def _quick_test(self, edges: Edges) -> Obstruction | None:
        return next(self._rank_tests(edges, 1), None) if len(edges.ends) <= SMALL else None

    def _rank_tests(self, edges: Edges, budget: int) -> Tests:
        # This loads numpy, which most claims do without.
        from reasoner.search.refute.levels import by_rank

        if not impossible(self._structure, self._term, self._term.outcomes):
            yield from by_rank(self._graph, self._query, edges, self._deadline, budget)

    def _stuck(self, edges: Edges, effort: int) -> bool:
        if any(edges.within(known) for known in self._proved):
            return False
        if core := cut_down(self._graph, self._query, edges):
            structure = Relations(core[0], self._deadline)
            if not Prover(structure, query_term(structure, core[1])).search(effort):
                return True
        self._proved.append(edges)
        return False

    def _edges(self, nodes: Nodes) -> Edges:
        return Edges.of(self._graph).among(set(self._structure.names_of(nodes & self.nodes)))

    def _surroundings(self, term: Term) -> Nodes:
        structure, nodes = self._structure, term.nodes
        goal = Goal(structure, term)
        for _ in range(2):
            nodes |= structure.needed(nodes)
            nodes |= union(
                map(goal.causes, singles(nodes & (structure.indicators | structure.selected)))
            )
        return nodes | structure.indicators_of(nodes) | self._latents(nodes)

    def _regions(self, goals: Iterable[Term]) -> Iterator[Edges]:
        structure = self._structure
        cores = list(map(self._surroundings, _smallest(goals)))
        for nodes in (*cores, union(cores)):
            nodes |= structure.descendants(nodes) & structure.ancestors(self._term.nodes)
            yield self._edges(nodes | self._latents(nodes))

    def _latents(self, nodes: Nodes) -> Nodes:
        structure = self._structure
        return structure.latent and structure.latent & structure.pillow(nodes, nodes).tails


def _smallest(goals: Iterable[Term]) -> Sequence[Term]:
    return sorted(goals, key=lambda term: term.nodes.bit_count())[:_MOST_HINTS]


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
