"""Interleave proof and refutation on a graph over variables, cheapest first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import ceil
from typing import TypeVar

from reasoner.errors import QueryError
from reasoner.kernel.dropout import impossible
from reasoner.kernel.obstruction import Obstruction
from reasoner.kernel.terms import Term, query_term
from reasoner.limits import Deadline
from reasoner.logic.structure import Structure
from reasoner.search.prove.search import Prover
from reasoner.search.refute.search import SMALL, Refuter
from reasoner.values.derivation import Step
from reasoner.values.graph import Graph
from reasoner.values.query import Query

Evidence = tuple[Step, ...] | Obstruction
Key = TypeVar("Key")

ALL = 1000
# Efforts count the prover's moves off its first line.
_GLANCE, _SLICE, _STEADY, _DEEP, _DEEPEST = 6, 15, 80, 400, 2000
_MOVES_A_NODE = 4
_CONFLICTS = 20_000
_HUNTS = 2
# So many of a decision's first attempts are cheap.
CHEAP_ATTEMPTS = 3
# Past this many, it pays to ground again without the nodes that cannot matter.
_LARGE = 60
# A time limit above this buys more effort in proportion, up to a point.
_USUAL_SECONDS, _MOST_PATIENCE = 10, 100


def settle(
    graph: Graph, query: Query, deadline: Deadline, method: str = "auto", rounds: int = ALL
) -> Evidence | None:
    """A derivation or an obstruction, or None if these rounds find neither."""
    return Decision(graph, query, deadline, method).run(rounds)


def in_rounds(
    decisions: Iterable[tuple[Key, Decision]], rounds: int = ALL
) -> Iterator[tuple[Key, Evidence | None]]:
    """Each key once, with what its decision found. All get a round before any gets the next."""
    for done in range(1, rounds + 1):
        waiting = []
        for key, decision in decisions:
            evidence = decision.run(done)
            if evidence or decision.exhausted or done == rounds:
                yield key, evidence
            else:
                waiting.append((key, decision))
        decisions = waiting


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
        self._refuter = Refuter(structure, query)
        self._patience = ceil(min(max(1, deadline.seconds / _USUAL_SECONDS), _MOST_PATIENCE))
        self._attempts = self.attempts()
        self._made = 0
        self.exhausted = False

    def run(self, rounds: int) -> Evidence | None:
        """Do what is left of the first `rounds` rounds."""
        while self._made <= rounds:
            self._made += 1
            evidence = next(self._attempts, ())
            if evidence is not None:
                self.exhausted = True
                return evidence or None
        return None

    def attempts(self) -> Iterator[Evidence | None]:
        """Each try in turn, with None for one that fails."""
        prover, refuter, patience = self._prover, self._refuter, self._patience
        yield prover.run(_GLANCE if self._structure.size <= SMALL else 0)
        yield refuter.by_parity(_CONFLICTS * patience)
        extra = _MOVES_A_NODE * max(0, refuter.nodes.bit_count() - SMALL)
        yield self._side_by_side(_STEADY + extra) if extra else prover.run(_STEADY)
        yield refuter.whole() or refuter.hunt(prover.stalled())
        yield prover.run(_DEEP + extra)
        yield refuter.whole_again()
        for _ in range(_HUNTS * patience - 1):
            yield refuter.hunt(prover.stalled())
        yield prover.run(_DEEPEST * patience + extra)
        yield from refuter.retests(patience - 1)

    def refutations(self) -> Iterator[Obstruction | None]:
        """The refuter's tries alone, whatever the prover could show."""
        refuter = self._refuter
        yield refuter.by_parity(_CONFLICTS)
        yield refuter.whole() or refuter.whole_again()
        for _ in range(_HUNTS):
            yield refuter.hunt(())
        yield from refuter.retests(1)

    def _side_by_side(self, effort: int) -> Evidence | None:
        """In a large graph, a small test where the prover stalls is quicker than its next moves."""
        prover, stalled = self._prover, set[Term]()
        for spent in range(_SLICE, effort + _SLICE, _SLICE):
            if steps := prover.run(spent):
                return steps
            # Most stalled goals yield within one more slice.
            before, stalled = stalled, set(prover.stalled())
            if found := self._refuter.around(sorted(before & stalled)):
                return found
        return None
