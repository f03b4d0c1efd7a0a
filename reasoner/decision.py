"""Interleave proof and refutation on a graph over variables, cheapest first."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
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
Refutations = Iterator[Obstruction | None]

# Efforts count the prover's moves off its first line.
_GLANCE, _STEADY, _DEEP, _DEEPEST = 6, 60, 400, 2000
_CONFLICTS = 20_000
_HUNTS = 4
# The entries of the rank test's matrices that a subgraph gets at first.
_ENTRIES = 150_000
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
        self._structure = structure = Structure(graph, deadline)
        self._term = term = query_term(structure, query)
        if impossible(structure, term.over(0, term.given, term.actions), term.given):
            raise QueryError(f"the conditions of {query} never occur, as monotone rules them out")
        if structure.size > _LARGE:
            structure.narrow(structure.relevant(term.nodes | structure.chained))
        self._prover = Prover(structure, term, method)
        self._patience = int(min(max(1, deadline.seconds / _USUAL_SECONDS), _MOST_PATIENCE))

    def attempts(self) -> Iterator[Evidence | None]:
        """Each try in turn, with None for one that fails. The first three are the cheap ones."""
        prove = self._prover.run
        yield prove(_GLANCE if self._structure.size <= _SMALL else 0)
        yield self._by_parity()
        extra = 4 * max(0, self._nodes.bit_count() - _SMALL)
        yield prove(_STEADY + extra)
        hunts = self._hunts()
        yield next(hunts, None)
        yield next(hunts, None)
        yield prove(_DEEP + extra)
        for _ in range(_HUNTS - 1):
            yield next(hunts, None)
        yield prove(_DEEPEST * self._patience + extra)
        yield from hunts

    def refutations(self) -> Refutations:
        """The refuter's tries alone, whatever the prover could show."""
        yield self._by_parity()
        yield from self._hunts()

    @cached_property
    def _nodes(self) -> Nodes:
        return self._structure.relevant(self._term.nodes)

    def _by_parity(self) -> Obstruction | None:
        def found(parity: Parity) -> Obstruction:
            return Obstruction(self._graph, self._query, parity.edges, parity)

        conflicts = _CONFLICTS * self._patience
        parity = find_parity(
            self._structure, self._term, self._nodes, conflicts, lambda it: found(it).holds()
        )
        return parity and found(parity)

    def _hunts(self) -> Refutations:
        # This loads numpy, which most claims do without.
        from reasoner.refutation.levels import by_rank

        if impossible(self._structure, self._term, self._term.outcomes):
            return
        claim, deadline = (self._graph, self._query), self._deadline
        hunt, start = Hunt(*claim, deadline), self._edges(self._nodes)
        if self._nodes.bit_count() <= _SMALL:
            yield next(by_rank(*claim, start, deadline, 1), None)
        else:
            near = (
                self._edges(region & self._nodes)
                for region in regions(self._prover, self._term.nodes)
            )
            start = next(
                (edges for edges in near if hunt.stuck(edges, _STEADY + edges.size)), start
            )
        tests: dict[Edges, Refutations] = {}
        for turn in range(_HUNTS * self._patience):
            effort = _STEADY * min(1 + turn, 8) // 3
            core = hunt.shrunk(start, effort, Random(turn))
            if core in tests or not hunt.stuck(core, 3 * effort):
                yield None
            else:
                tests[core] = by_rank(*claim, core, deadline, _ENTRIES)
                yield next(tests[core], None)
        for core in sorted(tests, key=lambda edges: edges.size)[: 2 * self._patience]:
            if hunt.stuck(core, _DEEP):
                yield next(tests[core], None)

    def _edges(self, nodes: Nodes) -> Edges:
        return Edges.of(self._graph).among(set(self._structure.names_of(nodes)))
