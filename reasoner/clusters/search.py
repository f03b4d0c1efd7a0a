"""Decide a claim on a cluster graph: one formula for all compatible graphs, or one that fails.

A model of any compatible graph is a model of a maximal one too, so only those are tried.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from random import Random
from typing import NamedTuple

from reasoner.clusters.abstraction import with_members_of
from reasoner.clusters.enumeration import MOST_EDGES, maximal_graphs, random_compatible
from reasoner.clusters.kinds import thinned
from reasoner.clusters.permits import edges_permitted, over_members, without_clusters
from reasoner.clusters.sizes import unknown_clusters, with_sizes
from reasoner.clusters.symmetry import representatives
from reasoner.clusters.views import views
from reasoner.kernel.obstruction import whole_table
from reasoner.kernel.offers import Cover, Evidence, Obstruction, Proof
from reasoner.limits import Deadline, OutOfTime
from reasoner.logic.feasibility import fits
from reasoner.search.schedule import Decision
from reasoner.values.graph import Graph
from reasoner.values.query import Query

_MOST_CASES, _MOST_EDGES_OF_A_CASE = 1_000, 10_000
# Up to this many maximal graphs, renamings get cases of their own.
_MOST_RENAMED = 50
# A failure among few members is the quickest to show. So in each of the first rounds, graphs join
# in that have one more member of each kind with edges. The whole graphs follow the last of these.
_MOST_ACTIVE = 3
# One formula is worth more than one for each graph, so each view gets this many rounds first.
_ROUNDS_BEFORE_CASES = 3
_LISTED, _DRAWN = 4, 4


class _Entry(NamedTuple):
    joined: int
    # None for a view.
    graph: Graph | None
    query: Query
    decision: Decision


class ClusterDecision:
    """A `Decision` for all compatible graphs. Each of its rounds takes theirs one round on."""

    def __init__(
        self, graph: Graph, query: Query, deadline: Deadline, method: str = "auto"
    ) -> None:
        self._graph, self._query, self._deadline, self._method = graph, query, deadline, method
        self._views = views(graph, query, deadline)
        self._open: list[_Entry] = []
        self._proofs: dict[Graph, Proof | None] = {}
        self._cover: list[Graph] = []
        self._rounds = 0
        self._offers: Iterator[Evidence] = iter(())
        self.exhausted = False

    def run(self, rounds: float) -> Evidence | None:
        """Do what is left of the first `rounds` rounds, up to the next evidence.

        Should the kernel reject that, another call goes on from there.
        """
        try:
            while not (evidence := next(self._offers, None)):
                if self.exhausted or self._rounds >= rounds:
                    return None
                self._rounds += 1
                self._offers = self._next_round()
        except OutOfTime:
            self.exhausted = True
            if not (evidence := self.cases()):
                raise
        return evidence

    @property
    def gap(self) -> str:
        """Why the search is exhausted with no verdict."""
        if unknown_clusters(self._graph):
            why = f"no graph that was tried, with up to {_MOST_ACTIVE} unknown members, fails"
        elif not self._cover:
            why = "the compatible graphs are too many, or too large, to try them all"
        else:
            count = sum(not self._proofs[graph] for graph in self._cover)
            why = f"{count:,} of {len(self._cover):,} maximal graphs stayed undecided"
        return f"no common formula was found, and {why}"

    def _next_round(self) -> Iterator[Evidence]:
        entries, self._open = chain(self._open, self._joining()), []
        for entry in entries:
            rounds = self._rounds - entry.joined + 1
            if rounds > _ROUNDS_BEFORE_CASES and self.cases():
                continue
            while evidence := entry.decision.run(rounds):
                if entry.graph is None:
                    yield evidence
                elif isinstance(evidence, Obstruction):
                    yield self._among_all_members(evidence)
                elif isinstance(evidence, Proof) and evidence.steps(entry.query):
                    self._proofs[entry.graph] = evidence
                    break
            else:
                self._open += [] if entry.decision.exhausted else [entry]
        idle = self._rounds >= _MOST_ACTIVE and not self._open
        cover = self.cases() if idle or self._rounds > _ROUNDS_BEFORE_CASES else None
        self.exhausted = idle or bool(cover)
        if cover:
            yield cover

    def cases(self) -> Cover | None:
        """A proof in each maximal graph, once all have one."""
        cases = [(graph, proof) for graph in self._cover if (proof := self._proofs.get(graph))]
        return Cover(tuple(cases)) if cases and len(cases) == len(self._cover) else None

    def _joining(self) -> Iterator[_Entry]:
        graph, query, spelt = self._graph, self._query, over_members(self._graph, self._query)
        # The coarsest view gives the shortest formulas, and often the only round that is needed.
        for view in islice(self._views, 1 if self._rounds == 1 else None):
            decision = Decision(view, spelt, self._deadline, self._method)
            yield _Entry(self._rounds, None, spelt, decision)
        if (active := self._rounds) <= _MOST_ACTIVE:
            sized = with_sizes(graph, dict.fromkeys(unknown_clusters(graph), active))
            thin = thinned(sized, query, active)
            asked = whole_table(thin, over_members(sized, query), thin.nodes)
            yield from self._entries(self._sample(thin), asked)
        if self._rounds == _MOST_ACTIVE and not unknown_clusters(graph):
            self._cover = self._covering()
            yield from self._entries(self._cover, spelt)

    def _entries(self, graphs: Iterable[Graph], query: Query) -> Iterator[_Entry]:
        for found in graphs:
            if found not in self._proofs:
                self._proofs[found] = None
                decision = Decision(found, query, self._deadline, self._method)
                yield _Entry(self._rounds, found, query, decision)

    def _among_all_members(self, obstruction: Obstruction) -> Obstruction:
        """The members that a thin graph leaves out come back idle, which changes no verdict."""
        thin = obstruction.graph
        whole = with_members_of(self._graph, thin)
        graph = replace(without_clusters(whole), directed=thin.directed, bidirected=thin.bidirected)
        return replace(obstruction, graph=graph, query=over_members(whole, self._query))

    def _sample(self, thin: Graph) -> Iterator[Graph]:
        # Only the first graphs that fit may be large, as the later ones would hold them up.
        most = _MOST_EDGES_OF_A_CASE if self._proofs else MOST_EDGES
        if edges_permitted(thin) > most or not fits(thin):
            return
        listing = representatives(thin, self._query, self._deadline)
        yield from islice(listing, _LISTED)
        if next(listing, None):
            # Neighbours in a listing are much alike.
            for seed in range(_DRAWN):
                yield random_compatible(thin, Random(seed), True, self._deadline)

    def _covering(self) -> list[Graph]:
        if edges_permitted(self._graph) > _MOST_EDGES_OF_A_CASE:
            return []
        found = list(islice(maximal_graphs(self._graph, self._deadline), _MOST_RENAMED + 1))
        if len(found) > _MOST_RENAMED:
            listing = representatives(self._graph, self._query, self._deadline)
            found = list(islice(listing, _MOST_CASES + 1))
        return found if len(found) <= _MOST_CASES else []
