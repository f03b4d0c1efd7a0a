"""The refuter's tries, which the schedule puts in order.

Each does a fixed amount of work, and one that is made again goes on from where it stopped. The
rank test and the search for pairs load numpy, which most claims do without.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from random import Random
from typing import TYPE_CHECKING

from reasoner.kernel.obstruction import Edges, Witness, cut_down
from reasoner.kernel.offers import Evidence, Obstruction
from reasoner.kernel.terms import Term, impossible, query_term
from reasoner.logic.bits import Nodes
from reasoner.search.prove.search import Prover
from reasoner.search.refute.cores import Cores
from reasoner.search.refute.patterns import find_parity
from reasoner.search.refute.subgraphs import among, count, own_edges
from reasoner.values.cached import cached_property
from reasoner.values.graph import Graph
from reasoner.values.query import Query

if TYPE_CHECKING:
    from reasoner.kernel.rank import Rank

# The prover's moves: on each subgraph on the way to the first core, and before a costly search.
_GLANCE, _DEEP = 20, 400
# What the rank test may spend on a subgraph, in entries of its matrices.
_BINARY_ONLY, _MORE_LEVELS = 1, 100_000
# Up to this many nodes, a graph is tried as a whole.
SMALL = 16
# The places of successive tries, in the shares in which they succeed.
_PAIR_PLACES, _RANK_PLACES = ("whole", "core", "nodes", "core"), ("nodes", "core", "nodes")


class OnCore(Obstruction):
    """It has no edge to spare, as the prover has found a formula without each."""


class Refuter:
    def __init__(self, prover: Prover, query: Query) -> None:
        """The prover on the same claim shows where to look, by where it stalls."""
        self.prover, self._query = prover, query
        self._structure = structure = prover.structure
        self._graph, self._deadline = structure.graph, structure.deadline
        self._term = query_term(structure, query)
        self._cores = Cores(structure, query)
        self._found: list[Edges] = []
        # The numbers of levels that the rank test has yet to try on each subgraph.
        self._choices: dict[Edges, Iterator[Rank]] = {}
        self._visited: set[Nodes] = set()
        self._turns = self._starts = self._draws = 0

    @cached_property
    def _whole(self) -> Edges:
        return self._cores.edges(self._cores.nodes)

    @property
    def is_small(self) -> bool:
        return len(self._whole.ends) <= SMALL

    @cached_property
    def is_quick(self) -> bool:
        """Whether the rank test on the whole costs less than the search for a core."""
        if not self.is_small:
            return False
        from reasoner.search.refute.ranks import is_quick

        return not (claim := self._claim(self._whole)) or is_quick(claim[0])

    def by_parity(self) -> Obstruction | None:
        with closing(find_parity(self._structure, self._term, self._cores.nodes)) as proposals:
            return next(filter(None, (self._checked(it.edges, it) for it in proposals)), None)

    def by_rank(self) -> Obstruction | None:
        """At two levels, on the whole of a small graph, since edges give the models room."""
        is_new = self.is_quick and self._whole not in self._choices
        return self._rank(self._whole, _BINARY_ONLY) if is_new else None

    def by_more_levels(self) -> Obstruction | None:
        is_new = self.is_quick and self._whole not in self._found
        return self._rank(self._whole, _MORE_LEVELS) if is_new else None

    def by_own_edge(self) -> Obstruction | None:
        """An outcome that hides itself under `monotone`, which the patterns leave alone."""
        edges = own_edges(self._graph, self._query) if self._graph.monotone else ()
        return next(filter(None, (self._rank(edge, _BINARY_ONLY) for edge in edges)), None)

    def near_stalls(self) -> Evidence | None:
        """Take turns with the prover, and test around the goals that stay stalled for two."""
        stalled = set[Term]()
        for _ in range((self._cores.nodes.bit_count() - SMALL) // 4):
            if proof := self.prover.run(15):
                return proof
            before, stalled = stalled, set(self.prover.stalled())
            if found := self._around(sorted(before & stalled)):
                return found
        return None

    def _around(self, goals: Iterable[Term]) -> Obstruction | None:
        for nodes in self._cores.surroundings(goals):
            if nodes not in self._visited and nodes.bit_count() <= 2 * SMALL:
                self._visited.add(nodes)
                edges = self._cores.edges(nodes)
                if self._cores.stuck(edges, 3 * _GLANCE):
                    found = self._rank(edges, _BINARY_ONLY) if len(edges.ends) <= SMALL else None
                    if found := found or self._inside(edges, _GLANCE):
                        return found
        return None

    def in_core(self) -> Obstruction | None:
        """The rank test, on a core that is sought in another order and with more care than before.

        A large graph is first cut down to the region of the goals that the prover has failed on.
        """
        self._turns += 1
        # A core that has a formula after all was a decoy, which more care would have passed by.
        decoys = len(self._found) - len(self._open_cores())
        cores, effort = self._cores, min(_GLANCE * (self._turns + 4 * decoys), _DEEP)
        regions = cores.regions(self.prover.stalled()) if cores.nodes.bit_count() > SMALL else ()
        stuck = (edges for edges in regions if cores.stuck(edges, 3 * effort + count(edges)))
        return self._inside(next(stuck, None) or self._whole, effort)

    def by_later_levels(self) -> Obstruction | None:
        """The rank test goes on in each open core, and comes to a small whole that was too slow."""
        is_new = self.is_small and self._whole not in self._choices
        places = self._open_cores() + [self._whole] * is_new
        return next(filter(None, (self._rank(its, 2 * _MORE_LEVELS) for its in places)), None)

    def by_drawn_levels(self) -> Obstruction | None:
        """One more rank test, since some claims fail only when several variables have room."""
        from reasoner.search.refute.ranks import draw_rank

        self._draws += 1
        claim = self._claim(edges := self._place(self._draws, _RANK_PLACES))
        return self._offer(edges, claim and draw_rank(*claim, self._draws, self._deadline))

    def by_pair(self) -> Obstruction | None:
        """Solve for two models from one more start."""
        from reasoner.search.refute.pairs import find_pair

        self._starts += 1
        claim = self._claim(edges := self._place(self._starts, _PAIR_PLACES))
        return self._checked(edges, claim and find_pair(*claim, self._starts, self._deadline))

    def _place(self, turn: int, places: tuple[str, ...]) -> Edges:
        """Where to look next: in a core, in all the edges among its nodes, or in a small whole."""
        whole, place = self._whole, places[turn % len(places)]
        core = Random(turn).choice(self._open_cores() or [whole])
        if place == "whole" and self.is_small:
            return whole
        return among(whole, core.ends) if place == "nodes" else core

    def _open_cores(self) -> list[Edges]:
        effort = _DEEP if self._turns > 1 else _DEEP // 4
        return [core for core in self._found if self._cores.stuck(core, effort)]

    def _inside(self, edges: Edges, effort: int) -> Obstruction | None:
        core = self._cores.inside(edges, effort, Random(self._turns))
        if core in self._found or not self._cores.stuck(core, 3 * effort):
            return None
        self._found.append(core)
        return self._rank(core, _MORE_LEVELS)

    def _rank(self, edges: Edges, effort: int) -> Obstruction | None:
        from reasoner.search.refute.ranks import find_rank, usual_levels

        if not (claim := self._claim(edges)):
            return None
        if edges not in self._choices:
            self._choices[edges] = iter(dict.fromkeys(usual_levels(claim[0])))
        rank = find_rank(*claim, self._choices[edges], effort, self._deadline)
        # Shrinking finds many, and only its last needs the kernel's primes.
        return self._offer(edges, rank)

    def _claim(self, edges: Edges) -> tuple[Graph, Query] | None:
        if self._graph.monotone and impossible(self._structure, self._term, self._term.outcomes):
            return None
        return cut_down(self._graph, self._query, edges)

    def _offer(self, edges: Edges, witness: Witness | None) -> Obstruction | None:
        kind = OnCore if edges in self._found and count(edges) > 1 else Obstruction
        return kind(self._graph, self._query, edges, witness) if witness else None

    def _checked(self, edges: Edges, witness: Witness | None) -> Obstruction | None:
        found = self._offer(edges, witness)
        return found if found and found.holds() else None
