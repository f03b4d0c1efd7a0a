"""The order in which proof and refutation are tried, cheapest first.

Work is counted in moves and tries, never in seconds. So a time limit decides whether evidence is
reached, but not what it is.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import nullcontext

from reasoner.errors import QueryError
from reasoner.kernel.offers import Evidence
from reasoner.kernel.terms import impossible, query_term
from reasoner.limits import Deadline
from reasoner.logic.relations import Relations
from reasoner.search.collector import no_full_collections
from reasoner.search.prove.search import Prover
from reasoner.search.refute.search import SMALL, Refuter
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# A try is a number of moves off the prover's first line, or a call on the refuter.
Try = int | Callable[[Refuter], Evidence | None]
Tries = tuple[Try, ...]


def _glance(refuter: Refuter) -> Evidence | None:
    """In a small graph with hope left, a few more moves cost less than grounding the patterns."""
    structure, goal = refuter.prover.structure, refuter.prover.root
    if structure.size > SMALL or goal.looks_lost:
        return None
    # Such a graph seldom has a pattern without hidden causes, selection or a gate in the query.
    unusual = structure.latent | structure.selected | goal.term.nodes & structure.gates
    many = 40 if refuter.prover.method == "auto" else 80  # Fewer tactics take more moves.
    return refuter.prover.run(6 if unusual or structure.bidirected else many)


def _if_large(refuter: Refuter) -> Evidence | None:
    """A small graph that comes this far seldom has a formula, and its core is soon found."""
    return refuter.prover.run(40) if refuter.prover.structure.size > SMALL else None


def _early_rank(refuter: Refuter) -> Evidence | None:
    """On few nodes it costs less than more moves, unless it loads numpy. It changes no evidence."""
    most = _FEW if "numpy" in sys.modules else TINY
    return refuter.by_rank() if refuter.prover.structure.size <= most else None


def _rank_or_core(refuter: Refuter) -> Evidence | None:
    """In a small, dense graph, a core is found sooner than the rank test ends on the whole."""
    return refuter.in_core() if refuter.is_small and not refuter.is_quick else refuter.by_rank()


_FIRST_ROUNDS: tuple[Tries, ...] = (
    # Milliseconds. Most formulas lie on the prover's first line, and most failures are a pattern.
    (0, _glance, Refuter.by_parity),
    # A large graph fails in a small part.
    (Refuter.by_own_edge, Refuter.near_stalls, _early_rank, 34, _if_large, _rank_or_core),
    # The rank test is sharpest on few edges, or with many levels.
    (Refuter.in_core, 120, Refuter.by_more_levels, 240),
)
# Later rounds repeat this, each three times as often as the last. A draw takes milliseconds and a
# pair a tenth of a second. Yet pairs get the most time, as most claims that come this far have one;
# a new core gives them somewhere else to look.
_DRAW, _PAIR = Refuter.by_drawn_levels, Refuter.by_pair
_CYCLE: list[Try] = [*[_DRAW] * 7, Refuter.in_core, Refuter.by_later_levels, 600, *[_DRAW] * 14]
_CYCLE += [*[_PAIR] * 2, *[_DRAW] * 32, *[_PAIR] * 5, 1900, *[_PAIR] * 14, 2500, *[_PAIR] * 7]
# The short searches that shrinking makes without each edge. What is left is nearly a core already,
# and a late formula would take no edge away.
FIRST_LINE: Tries = (0,)
PROBE: Tries = (6, Refuter.by_parity, Refuter.near_stalls, 24, Refuter.by_more_levels)
PROBE += (lambda refuter: None if refuter.is_quick else refuter.in_core(),)
NO_PATTERNS = tuple(attempt for attempt in PROBE if attempt is not Refuter.by_parity)
# The rounds together make 3,280 cycles, so even a search with no limit ends.
ALL = 11
# Past this many nodes, it pays to ground again without those that cannot matter.
_LARGE = 60
# On so few nodes, three rounds leave nothing open.
TINY = 4
_FEW = 10
# Letting go of a long search takes time too, which must fit in the limit.
_SECONDS_TO_FREE_A_MOVE = 7e-6


class Decision:
    """The search for one claim on a graph over variables. It can stop after a round, and go on."""

    gap = "the search ran out of moves"

    def __init__(
        self, graph: Graph | Relations, query: Query, deadline: Deadline, method: str = "auto"
    ) -> None:
        """A ready structure may stand for many graphs, so it gets the prover's tries alone."""
        structure = Relations(graph, deadline) if isinstance(graph, Graph) else graph
        refutes = structure is not graph
        term = query_term(structure, query)
        if impossible(structure, term.over(0, term.given, term.actions), term.given):
            raise QueryError(f"the conditions of {query} never occur, as monotone rules them out")
        if refutes and structure.size > _LARGE:
            structure.narrow(structure.relevant(term.nodes | structure.chained))
        self._prover = Prover(structure, term, method)
        self._refuter = Refuter(self._prover, query) if refutes else None
        # A restricted prover may miss a formula. The full one then shows that there is no failure.
        self._full = Prover(structure, term) if refutes and method != "auto" else None
        self._rounds, self._left = 0, deque[Try]()
        self.exhausted = False

    def run(self, rounds: float) -> Evidence | None:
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
            return attempt(self._refuter) if self._refuter else None
        proof = self._prover.run(attempt)
        if not proof and attempt and self._full and self._full.search(attempt):
            self._full = self._refuter = None
        return proof


def _tries(number: int) -> Iterable[Try]:
    """The tries of a round. The first is round 1."""
    if number <= len(_FIRST_ROUNDS):
        return _FIRST_ROUNDS[number - 1]
    return _CYCLE * int(3 ** (number - len(_FIRST_ROUNDS) - 1))
