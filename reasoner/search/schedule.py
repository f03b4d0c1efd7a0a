"""The order in which proof and refutation are tried, cheapest first.

Work is counted in moves and tries, never in seconds. So a time limit decides whether evidence is
reached, but not what it is.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from typing import Protocol, TypeVar

from reasoner.errors import QueryError
from reasoner.kernel.offers import Evidence
from reasoner.kernel.terms import Term, impossible, query_term
from reasoner.limits import Deadline
from reasoner.logic.relations import Relations
from reasoner.search.collector import no_full_collections
from reasoner.search.prove.search import Prover
from reasoner.search.refute.search import SMALL, Refuter
from reasoner.values.graph import Graph
from reasoner.values.query import Query

Label = TypeVar("Label")
Found = TypeVar("Found", covariant=True)

# A try is a number of moves off the prover's first line, or a call on the refuter, which can see
# where the prover has stalled.
Try = int | Callable[[Refuter, Prover], Evidence | None]


def _glance(refuter: Refuter, prover: Prover) -> Evidence | None:
    """In a small graph, a few more moves cost less than grounding the patterns."""
    return prover.run(6) if prover.structure.size <= SMALL else None


def _patterns(refuter: Refuter, prover: Prover) -> Evidence | None:
    return refuter.by_parity(20_000)


def _near_stalls(refuter: Refuter, prover: Prover) -> Evidence | None:
    """Take turns with the prover, and test around the goals that stay stalled for two of them."""
    stalled = set[Term]()
    for _ in range((refuter.nodes.bit_count() - SMALL) // 4):
        if proof := prover.run(15):
            return proof
        before, stalled = stalled, set(prover.stalled())
        if found := refuter.around(sorted(before & stalled)):
            return found
    return None


def _more_levels(refuter: Refuter, prover: Prover) -> Evidence | None:
    return refuter.by_rank(more_levels=True)


def _core(refuter: Refuter, prover: Prover) -> Evidence | None:
    return refuter.in_next_core(prover.stalled())


def _early_rank(refuter: Refuter, prover: Prover) -> Evidence | None:
    """On few nodes it costs less than more moves, unless it loads numpy. It changes no evidence."""
    most = _FEW if "numpy" in sys.modules else TINY
    return refuter.by_rank() if prover.structure.size <= most else None


def _draws(count: int) -> Try:
    return lambda refuter, _: refuter.by_drawn_levels(count)


def _pairs(count: int) -> Try:
    return lambda refuter, _: refuter.by_pair(count)


_FIRST_ROUNDS: tuple[tuple[Try, ...], ...] = (
    # Milliseconds. Most formulas lie on the prover's first line, and most failures are a pattern.
    (0, _glance, _patterns),
    (
        lambda refuter, _: refuter.by_own_edge(),
        # A large graph fails in a small part.
        _near_stalls,
        _early_rank,
        74,
        lambda refuter, _: refuter.by_rank(),
        # The rank test is sharpest on few edges, or with many levels.
        _core,
    ),
    (320, _more_levels),
)
# Later rounds repeat this, each three times as often as the last. Pairs get the most time, as most
# claims that come this far have one; a new core gives them somewhere else to look.
_CYCLE: tuple[Try, ...] = (
    _draws(7),
    _pairs(2),
    _core,
    lambda refuter, _: refuter.by_later_levels(),
)
_CYCLE += (_draws(11), _pairs(5), 2500, _pairs(14), 2500, _pairs(7))
# An obstruction less an edge is nearly a core already, and a late formula would take no edge away.
_PROBE: tuple[Try, ...] = (0, _glance, _patterns, _near_stalls, 24, _more_levels)
_PROBE += (lambda refuter, prover: None if refuter.is_quick else _core(refuter, prover),)
# Together these make 3,280 cycles, so even a search with no limit ends.
ALL = 11
# Past this many nodes, it pays to ground again without those that cannot matter.
_LARGE = 60
# On so few nodes, three rounds leave nothing open.
TINY = 4
_FEW = 10
# Letting go of a long search takes time too, which must fit in the limit.
_SECONDS_TO_FREE_A_MOVE = 7e-6


def settle(
    graph: Graph, query: Query, deadline: Deadline, method: str = "auto", rounds: int = ALL
) -> Evidence | None:
    """A derivation or an obstruction, or None if these rounds find neither."""
    return Decision(graph, query, deadline, method).run(rounds)


def probe(graph: Graph, query: Query, deadline: Deadline, patterns: bool) -> Evidence | None:
    """The short search that shrinking makes without each edge."""
    tries = (attempt for attempt in _PROBE if patterns or attempt is not _patterns)
    return next(filter(None, map(Decision(graph, query, deadline).make, tries)), None)


class Resumable(Protocol[Found]):
    exhausted: bool

    def run(self, rounds: int) -> Found | None: ...


def in_rounds(
    decisions: Iterable[tuple[Label, Resumable[Found]]], rounds: int = ALL
) -> Iterator[tuple[Label, Found | None]]:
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
    """The search for one claim on a graph over variables. It can stop after a round, and go on."""

    def __init__(
        self, graph: Graph, query: Query, deadline: Deadline, method: str = "auto"
    ) -> None:
        structure = Relations(graph, deadline)
        if structure.size > _LARGE:
            asked = query_term(structure, query).nodes
            structure.narrow(structure.relevant(asked | structure.chained))
        self._start(structure, query, method, Refuter(structure, query))

    @classmethod
    def proving(cls, structure: Relations, query: Query, method: str = "auto") -> Decision:
        """The prover's tries alone, on a structure that may stand for many graphs."""
        decision = cls.__new__(cls)
        decision._start(structure, query, method, None)
        return decision

    def _start(
        self, structure: Relations, query: Query, method: str, refuter: Refuter | None
    ) -> None:
        term = query_term(structure, query)
        if impossible(structure, term.over(0, term.given, term.actions), term.given):
            raise QueryError(f"the conditions of {query} never occur, as monotone rules them out")
        self._prover, self._refuter = Prover(structure, term, method), refuter
        # A restricted prover may miss a formula. The full one then shows that there is no failure.
        self._full = Prover(structure, term) if refuter and method != "auto" else None
        self._rounds, self._left = 0, deque[Try]()
        self.exhausted = False

    def run(self, rounds: int) -> Evidence | None:
        """Do what is left of the first `rounds` rounds, up to the next evidence.

        Should the kernel reject that, another call goes on with the next try.
        """
        while not self.exhausted and (self._left or self._rounds < rounds):
            if not self._left:
                self._rounds += 1
                self._left += _tries(self._rounds)
            with no_full_collections() if self._rounds > len(_FIRST_ROUNDS) else nullcontext():
                while self._left and not self.exhausted:
                    evidence = self.make(self._left.popleft())
                    last = self._rounds == ALL and not self._left
                    self.exhausted = last or (self._prover.finished and not self._refuter)
                    if evidence:
                        return evidence
        return None

    def make(self, attempt: Try) -> Evidence | None:
        deadline = self._prover.structure.deadline
        deadline.check()
        deadline.expect(_SECONDS_TO_FREE_A_MOVE * self._prover.spent)
        if not isinstance(attempt, int):
            return attempt(self._refuter, self._prover) if self._refuter else None
        proof = self._prover.run(attempt)
        if not proof and attempt and self._full and self._full.search(attempt):
            self._full = self._refuter = None
        return proof


def _tries(number: int) -> tuple[Try, ...]:
    """The tries of a round. The first is round 1."""
    if number <= len(_FIRST_ROUNDS):
        return _FIRST_ROUNDS[number - 1]
    return _CYCLE * int(3 ** (number - len(_FIRST_ROUNDS) - 1))
