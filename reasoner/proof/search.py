"""Search backward from the query, by limited discrepancy.

A goal's first useful move is free, and each later one costs more. So the search follows one
line to its end before it tries others, and it meets the plain formula before an exotic one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from reasoner.derivation import Step
from reasoner.proof import causal, exhaustive, factoring, propensities
from reasoner.proof.goal import Goal
from reasoner.proof.rules import Rewrite
from reasoner.proof.steps import derivation
from reasoner.proof.terms import Term, canonical
from reasoner.structure import Structure


class Tactic(NamedTuple):
    propose: Callable[[Goal], factoring.Proposals]
    # What it costs to turn to this tactic, and to go on after each of its moves.
    entry: float = 0
    stride: float = 1
    # Whether Mohan and Pearl's algorithm has the move.
    classic: bool = True


_TACTICS = (
    Tactic(propensities.use_dropout, classic=False),
    Tactic(factoring.peel),
    Tactic(factoring.adjust),
    Tactic(factoring.peel_one),
    Tactic(factoring.independent_parts),
    Tactic(propensities.reverse),
    Tactic(propensities.weigh),
    Tactic(propensities.release, classic=False),
    Tactic(factoring.factorise),
    Tactic(causal.c_factors, classic=False),
    Tactic(propensities.fix_indicators, stride=0.5, classic=False),
    Tactic(propensities.full_law, stride=0.5, classic=False),
    Tactic(propensities.subtract, classic=False),
    Tactic(exhaustive.small_moves, entry=2, stride=0.05),
    Tactic(propensities.fewer_odds, stride=0.1, classic=False),
    Tactic(propensities.split_cases, entry=1, stride=0.1, classic=False),
    Tactic(exhaustive.moves_in_context, entry=1, stride=0.02),
    Tactic(exhaustive.larger_moves, entry=1, stride=0.02, classic=False),
)
METHODS = {"auto": _TACTICS, "recoverall": tuple(tactic for tactic in _TACTICS if tactic.classic)}
# A term of this many nodes pays double for other moves, as its trouble lies in a smaller factor.
_LARGE_TERM = 12


@dataclass(slots=True)
class _Attempt:
    """A move on a goal, and the premises that it has yet to see proved."""

    goal: Term
    rewrite: Rewrite
    premises: Iterator[Term]
    cost: float


class Prover:
    """A search that can be resumed with more effort."""

    def __init__(self, structure: Structure, term: Term, method: str = "auto") -> None:
        self.structure = structure
        self._query = term
        self._tactics = METHODS[method]
        self._proved: dict[Term, Rewrite] = {}
        self._waiting: dict[Term, list[_Attempt]] = {}
        self._agenda: list[tuple[float, int, Term, Iterator[float]]] = []
        self._ticket = count(0, -1)
        self._tried: set[tuple[Term, tuple[Term, ...]]] = set()
        self._spent = 0
        self._root = canonical(structure, term)
        self._open(self._root, 0, is_query=True)

    @property
    def exhausted(self) -> bool:
        return not self._agenda

    def run(self, effort: int) -> tuple[Step, ...] | None:
        """The derivation, if the first line or `effort` other moves, in all, lead to one."""
        while self._agenda and self._root not in self._proved:
            if self._agenda[0][0] and self._spent >= effort:
                return None
            cost, _, term, moves = heappop(self._agenda)
            if term in self._proved:
                continue
            self.structure.deadline.check()
            self._spent += cost > 0
            ticket = next(self._ticket)
            if (later := next(moves, None)) is not None:
                heappush(self._agenda, (later, ticket, term, moves))
        if self._root not in self._proved:
            return None
        return derivation(self.structure, self._query, self._proved)

    def _open(self, term: Term, cost: float, is_query: bool = False) -> None:
        goal = Goal(self.structure, term)
        if rewrite := goal.from_data(is_query):
            self._proved[term] = rewrite
        else:
            self._waiting[term] = []
            heappush(self._agenda, (cost, next(self._ticket), term, self._moves(goal, cost)))

    def _moves(self, goal: Goal, cost: float) -> Iterator[float]:
        """Make the goal's moves, and pause with the cost of going on after each useful one."""
        scale = 1 + goal.term.nodes.bit_count() / _LARGE_TERM
        for tactic in self._tactics:
            if tactic.entry:
                cost += tactic.entry * scale
                yield cost
            for rewrite in tactic.propose(goal):
                self.structure.deadline.check()
                if rewrite and self._attempt(goal.term, rewrite, cost):
                    cost += tactic.stride * scale
                    yield cost

    def _attempt(self, goal: Term, rewrite: Rewrite, cost: float) -> bool:
        """Start on a move, and say whether it led anywhere new."""
        premises = rewrite.equation.premises
        if (goal, premises) in self._tried or canonical(self.structure, rewrite.term) != goal:
            return False
        self._tried.add((goal, premises))
        before = len(self._agenda)
        ready = [_Attempt(goal, rewrite, iter(premises), cost)]
        while ready:
            attempt = ready.pop()
            if attempt.goal not in self._proved and self._advance(attempt):
                self._proved[attempt.goal] = attempt.rewrite
                ready += reversed(self._waiting.pop(attempt.goal))
        return len(self._agenda) > before or goal in self._proved

    def _advance(self, attempt: _Attempt) -> bool:
        """Whether all premises are proved. If not, the attempt waits for the first that is open."""
        for premise in attempt.premises:
            term = canonical(self.structure, premise)
            if term not in self._proved and term not in self._waiting:
                self._open(term, attempt.cost)
            if term not in self._proved:
                self._waiting[term].append(attempt)
                return False
        return True
