"""Search backward from the query, by limited discrepancy.

A goal's first useful move is free, and each later one costs more. So the search follows one
line to its end before it tries others, and it meets the plain formula before an exotic one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count

from reasoner.kernel.offers import Proof, Rewrite, apply
from reasoner.kernel.terms import Term
from reasoner.logic.relations import Relations
from reasoner.search.prove.canonical import canonical
from reasoner.search.prove.goal import Goal
from reasoner.search.prove.steps import derivation
from reasoner.search.prove.strategy import METHODS, Line, Tactic

# What it costs a goal to turn to each line of tactics from another. The query pays less for the
# last, since the goals at which the first line stalls are often hopeless.
_SWITCH, _QUERY_SWITCH = (0.3, 2), (0, 1)
# A term of this many nodes pays double for later moves, as its trouble lies in a smaller factor.
_LARGE_TERM = 12
# What a move pays for a premise that looks lost. It is only put off, as that is no proof.
_PUT_OFF = 50
# Past this many nodes, the look costs more than it saves.
_MOST_WARY = 60
# The search keeps all that it has met, so this bounds its memory.
_MOST_MOVES = 200_000


# Each tactic with each chain of rewrites that it proposes. None marks the way into a costly one.
_Moves = Iterator[tuple[Tactic, Sequence[Rewrite] | None]]


def _moves(goal: Goal, line: Line) -> _Moves:
    term = goal.term
    for tactic in line:
        if tactic.odds == bool(term.exposures) and term.outcomes.bit_count() <= tactic.widest:
            if tactic.entry:
                yield tactic, None
            for move in tactic.propose(goal):
                yield tactic, (move,) if isinstance(move, Rewrite) else move or ()


@dataclass(slots=True)
class _Attempt:
    """A move on a goal, and the premises that it has yet to see proved."""

    goal: Term
    rewrite: Rewrite
    premises: Iterator[Term]
    # The premises that other steps of the same chain will prove, and that need no tactics.
    promised: frozenset[Term]
    line: int
    cost: float


class Prover:
    """A search that can be resumed with more effort."""

    def __init__(self, structure: Relations, term: Term, method: str = "auto") -> None:
        self.structure, self.method = structure, method
        self._query = term
        self._wary = structure.everything.bit_count() <= _MOST_WARY
        self._lines = METHODS[method]
        self._proved: dict[Term, Rewrite] = {}
        self._goals: dict[Term, Goal] = {}
        self._waiting: dict[Term, list[_Attempt]] = {}
        # Each goal's moves on a line wait here, at the least cost at which they were asked for.
        self._agenda: list[tuple[float, int, Term, int, _Moves | None]] = []
        self._asked: dict[tuple[Term, int], float] = {}
        self._tried: set[tuple[Term, tuple[Term, ...], int]] = set()
        self._ticket = count(0, -1)
        self.spent = 0
        self._stalled: dict[Term, None] = {}
        self._root = canonical(structure, term)
        self.root = self._meet(self._root, is_query=True)
        if structure.dropout and (zero := apply(structure, "ruled out", term)):
            self._proved[self._root] = zero
        self._ask(self._root, 0, 0)

    def run(self, effort: int) -> Proof | None:
        """The derivation, if the first line or `effort` more moves off it lead to one."""
        if self.search(effort):
            return derivation(self.structure, self._query, self._proved)
        return None

    def search(self, effort: int) -> bool:
        effort = min(self.spent + effort, _MOST_MOVES)
        while self._agenda and self._root not in self._proved:
            cost = self._agenda[0][0]
            if cost and self.spent >= effort:
                return False
            _, _, term, line, moves = heappop(self._agenda)
            if term in self._proved or (moves is None and self._asked[term, line] != cost):
                continue
            if moves is None:
                self._asked[term, line] = -1
                moves = _moves(self._goals[term], self._lines[line])
            self.spent += cost > 0
            ticket = next(self._ticket)
            if (later := self._go_on(term, line, cost, moves)) is not None:
                heappush(self._agenda, (later, ticket, term, line, moves))
        return self._root in self._proved

    @property
    def finished(self) -> bool:
        """Whether more effort would change nothing."""
        return not self._agenda or self.spent >= _MOST_MOVES or self._root in self._proved

    def stalled(self) -> list[Term]:
        """The open goals on which the last line of tactics has made all its free moves."""
        return [term for term in self._stalled if term not in self._proved]

    def _meet(self, term: Term, is_query: bool = False) -> Goal:
        if term not in self._goals:
            goal = self._goals[term] = Goal(self.structure, term)
            self._waiting[term] = []
            if rewrite := goal.from_data(is_query):
                self._proved[term] = rewrite
        return self._goals[term]

    def _ask(self, term: Term, own_line: int, own_cost: float) -> None:
        switch = _QUERY_SWITCH if term == self._root else _SWITCH
        for line in range(len(self._lines)):
            cost = own_cost + switch[line] * (line != own_line)
            if cost < self._asked.get((term, line), float("inf")):
                self._asked[term, line] = cost
                heappush(self._agenda, (cost, next(self._ticket), term, line, None))

    def _go_on(self, term: Term, line: int, cost: float, moves: _Moves) -> float | None:
        """Make the goal's moves up to the next useful one, and return the cost of going on."""
        scale = 1 + term.nodes.bit_count() / _LARGE_TERM
        for tactic, chain in moves:
            self.structure.deadline.check()
            if chain is None:
                if line == len(self._lines) - 1:
                    self._stalled[term] = None
                return cost + tactic.entry * scale
            if chain and self._attempt(term, chain, line, cost + tactic.follow * scale):
                return cost + tactic.resume * scale
        return None

    def _attempt(self, goal: Term, chain: Sequence[Rewrite], line: int, cost: float) -> bool:
        """Start on a move, and say whether it led anywhere new."""
        key = goal, chain[-1].equation.premises, line
        if key in self._tried:
            return False
        self._tried.add(key)
        # The data never show how many rows were left out.
        if any(premise.outcomes & self.structure.selected for premise in key[1]):
            return False
        terms = [canonical(self.structure, rewrite.term) for rewrite in chain]
        if terms[0] != goal:
            return False
        before, promised = len(self._agenda), frozenset(terms[1:])
        put_off = bool(cost) and self._wary and self._looks_lost(chain, promised)
        cost += _PUT_OFF * put_off
        ready = []
        for term, rewrite in zip(terms, chain, strict=True):
            if not self._meet(term).admits(rewrite.term):
                return False
            premises = rewrite.equation.premises
            # Taking the chain's own terms first opens its other premises one at a time.
            order = reversed(premises) if promised else iter(premises)
            ready.append(_Attempt(term, rewrite, order, promised, line, cost))
        while ready:
            attempt = ready.pop()
            if attempt.goal not in self._proved and self._advance(attempt):
                self._proved[attempt.goal] = attempt.rewrite
                ready += reversed(self._waiting.pop(attempt.goal))
        return (len(self._agenda) > before and not put_off) or goal in self._proved

    def _looks_lost(self, chain: Sequence[Rewrite], promised: frozenset[Term]) -> bool:
        premises = (premise for rewrite in chain for premise in rewrite.equation.premises)
        terms = (canonical(self.structure, premise) for premise in premises)
        return any(
            self._meet(term).looks_lost
            for term in terms
            if term not in promised and term not in self._proved
        )

    def _advance(self, attempt: _Attempt) -> bool:
        """Whether all premises are proved. If not, the attempt waits for the first that is open."""
        for premise in attempt.premises:
            term = canonical(self.structure, premise)
            self._meet(term)
            if term not in self._proved:
                if term not in attempt.promised:
                    self._ask(term, attempt.line, attempt.cost)
                self._waiting[term].append(attempt)
                return False
        return True
