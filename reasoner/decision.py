"""Interleave proof and refutation on a graph over variables, cheapest first."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

from reasoner.bits import Nodes
from reasoner.derivation import Step
from reasoner.errors import QueryError
from reasoner.graph import Graph
from reasoner.limits import Deadline
from reasoner.proof.dropout import impossible
from reasoner.proof.search import Prover
from reasoner.proof.terms import query_term
from reasoner.query import Query
from reasoner.refutation.core import Edges
from reasoner.refutation.hunting import Hunt, regions
from reasoner.refutation.obstruction import Obstruction
from reasoner.refutation.parity import Parity
from reasoner.refutation.patterns import find_parity
from reasoner.structure import Structure

Evidence = tuple[Step, ...] | Obstruction

# Efforts count the prover's moves off its first line.
_GLANCE, _STEADY, _DEEP, _DEEPEST = 6, 60, 400, 3000
_CONFLICTS = 20_000
_HUNTS = 4
# Up to this many nodes, a hunt starts from the whole graph.
_SMALL = 16
# Past this many, it pays to ground again without the nodes that cannot matter.
_LARGE = 60
# A time limit above this buys more effort in proportion, up to a point.
_USUAL_SECONDS, _MOST_PATIENCE = 10, 100


def settle(graph: Graph, query: Query, deadline: Deadline, method: str = "auto") -> Evidence | None:
    """A derivation or an obstruction, or None when the moves run out."""
    return next(filter(None, Decision(graph, query, deadline, method).attempts()), None)


class Decision:
    def __init__(
        self, graph: Graph, query: Query, deadline: Deadline, method: str = "auto"
    ) -> None:
        self._graph, self._query, self._deadline = graph, query, deadline
        self._structure = Structure(graph, deadline)
        self._term = query_term(self._structure, query)
        if self._structure.dropout and impossible(
            self._structure, self._term.over(0, *self._term[1:3]), self._term.given
        ):
            raise QueryError(f"the conditions of {query} never occur, as monotone rules them out")
        if self._structure.size > _LARGE:
            self._structure.narrow(
                self._structure.relevant(self._term.nodes | self._structure.chained)
            )
        self._prover = Prover(self._structure, self._term, method)
        self._patience = int(min(max(1, deadline.seconds / _USUAL_SECONDS), _MOST_PATIENCE))

    def attempts(self) -> Iterator[Evidence | None]:
        prover, structure = self._prover, self._structure
        yield prover.run(_GLANCE if structure.size <= _SMALL else 0)
        nodes = structure.relevant(self._term.nodes)
        yield self._by_parity(nodes)
        yield prover.run(_STEADY + 4 * max(0, nodes.bit_count() - _SMALL))
        hunts = self.hunts(nodes)
        yield next(hunts)
        yield prover.run(_DEEP + 4 * nodes.bit_count())
        yield from hunts
        yield prover.run(_DEEPEST * self._patience + 4 * nodes.bit_count())

    def refutations(self) -> Iterator[Obstruction | None]:
        """The refuter's attempts alone, whatever the prover could show."""
        nodes = self._structure.relevant(self._term.nodes)
        yield self._by_parity(nodes)
        yield from self.hunts(nodes)

    def _by_parity(self, nodes: Nodes) -> Obstruction | None:
        def found(parity: Parity) -> Obstruction:
            return Obstruction(self._graph, self._query, parity.edges, parity)

        conflicts = _CONFLICTS * self._patience
        parity = find_parity(
            self._structure, self._term, nodes, conflicts, lambda it: found(it).holds()
        )
        return parity and found(parity)

    def hunts(self, nodes: Nodes) -> Iterator[Obstruction | None]:
        from reasoner.refutation.levels import (
            by_rank,
        )  # It loads numpy, which most claims do without.

        claim, deadline = (self._graph, self._query), self._deadline
        whole = self._edges(nodes)
        hunt, start = Hunt(*claim, deadline), whole
        if nodes.bit_count() <= _SMALL:
            yield by_rank(*claim, whole, deadline, 1)
        else:
            near = (
                self._edges(region & nodes) for region in regions(self._prover, self._term.nodes)
            )
            start = next(
                (edges for edges in near if hunt.stuck(edges, _STEADY + edges.size)), whole
            )
        tested: set[Edges] = set()
        for turn in range(_HUNTS * self._patience):
            effort = _STEADY * min(1 + turn, 8) // 2
            core = hunt.shrunk(start, effort, Random(turn))
            if core not in tested and hunt.stuck(core, 4 * effort):
                tested.add(core)
                yield by_rank(*claim, core, deadline, 100)
            else:
                yield None

    def _edges(self, nodes: Nodes) -> Edges:
        return Edges.of(self._graph).among(set(self._structure.names_of(nodes)))
