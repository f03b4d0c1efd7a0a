"""Go through compatible graphs one by one, for one that fails or for a formula in each."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from heapq import heappop, heappush
from itertools import islice
from random import Random

from reasoner.answer import proved
from reasoner.clusters.enumeration import maximal_graphs, random_compatible
from reasoner.clusters.permits import edges_permitted, over_members, without_clusters
from reasoner.clusters.sizes import unknown_clusters, with_sizes
from reasoner.clusters.symmetry import representatives, thinned
from reasoner.kernel.obstruction import Obstruction
from reasoner.limits import Deadline
from reasoner.logic.feasibility import misfit
from reasoner.results.result import Result
from reasoner.search.schedule import CHEAP_ATTEMPTS, Decision, Evidence
from reasoner.values.derivation import Step
from reasoner.values.graph import Graph
from reasoner.values.query import Query

MOST_CASES = 1_000
# Up to this many maximal graphs, renamings get cases of their own.
MOST_RENAMED = 50
_THIN_SIZES = (1, 2, 3)
_LISTED, _DRAWN = 8, 8
# Grounding cannot be interrupted.
_MOST_EDGES = 10_000


class Cases:
    """A model of any compatible graph is one of a maximal graph too, so only those are tried."""

    def __init__(self, graph: Graph, query: Query, deadline: Deadline, method: str) -> None:
        self._graph, self._query, self._deadline, self._method = graph, query, deadline, method
        self._proofs: dict[Graph, tuple[Step, ...]] = {}
        self._cover: list[Graph] = []
        # Filled once every maximal graph has a formula.
        self.results: tuple[tuple[Graph, Result], ...] = ()

    def attempts(self) -> Iterator[Obstruction | None]:
        """Look for a graph that fails, with a pause after each piece of work."""
        yield from self._decisions()
        if self._proofs.keys() >= set(self._cover):
            spelt, results = over_members(self._graph, self._query), []
            for graph in self._cover:
                self._deadline.check()
                results.append((graph, proved(graph, spelt, self._proofs[graph])))
            self.results = tuple(results)

    def gap(self) -> str:
        """Why the attempts ended with neither a failure nor results."""
        if unknown_clusters(self._graph):
            return f"no graph that was tried, with up to {_THIN_SIZES[-1]} unknown members, fails"
        if not self._cover:
            return "the compatible graphs are too many, or too large, to try them all"
        unsettled = sum(graph not in self._proofs for graph in self._cover)
        return f"{unsettled:,} of {len(self._cover):,} maximal graphs stayed undecided"

    def _decisions(self) -> Iterator[Obstruction | None]:
        """A hard graph takes turns with the graphs after it."""
        waiting: list[tuple[int, int, int, Graph, Iterator[Evidence | None]]] = []
        claims, seen = self._claims(), set()
        while (claim := next(claims, None)) or waiting:
            if claim and claim[0] not in seen:
                seen.add(claim[0])
                fresh = Decision(*claim, self._deadline, self._method).attempts()
                heappush(waiting, (len(seen), len(seen), 1, claim[0], fresh))
            while waiting and (not claim or waiting[0][0] <= len(seen)):
                turn, place, made, graph, attempts = heappop(waiting)
                evidence = next(attempts, ())
                if evidence is None:
                    # Each costly attempt waits for twice as many graphs.
                    turn *= 1 if made < CHEAP_ATTEMPTS else 2
                    heappush(waiting, (turn, place, made + 1, graph, attempts))
                elif evidence and not isinstance(evidence, Obstruction):
                    self._proofs[graph] = evidence
                yield evidence if isinstance(evidence, Obstruction) else None

    def _claims(self) -> Iterator[tuple[Graph, Query]]:
        """Sparse graphs come first, since a failure among few members is the quickest to show."""
        graph, query = self._graph, self._query
        unknown = unknown_clusters(graph)
        for size in _THIN_SIZES:
            sized = with_sizes(graph, dict.fromkeys(unknown, size))
            thin = thinned(sized, query, size)
            if edges_permitted(thin) > _MOST_EDGES:
                return
            if not misfit(thin):
                bare, spelt = without_clusters(sized), over_members(sized, query)
                for found in self._sample(thin):
                    yield replace(bare, directed=found.directed, bidirected=found.bidirected), spelt
        if not unknown and edges_permitted(graph) <= _MOST_EDGES:
            spelt = over_members(graph, query)
            yield from ((found, spelt) for found in self._covering())

    def _sample(self, thin: Graph) -> Iterator[Graph]:
        listing = representatives(thin, self._query, self._deadline)
        yield from islice(listing, _LISTED)
        if next(listing, None):
            # Neighbours in a listing are much alike.
            yield from (random_compatible(thin, Random(n), maximal=True) for n in range(_DRAWN))

    def _covering(self) -> list[Graph]:
        found = list(islice(maximal_graphs(self._graph, self._deadline), MOST_RENAMED + 1))
        if len(found) > MOST_RENAMED:
            listing = representatives(self._graph, self._query, self._deadline)
            found = list(islice(listing, MOST_CASES + 1))
        self._cover = found if len(found) <= MOST_CASES else []
        return self._cover
