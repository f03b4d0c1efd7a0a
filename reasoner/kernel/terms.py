"""Probabilities as sets of numbered nodes."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from reasoner.logic.bits import Nodes
from reasoner.logic.structure import Structure
from reasoner.logic.walks import Reach
from reasoner.values.expression import Probability, Variable
from reasoner.values.query import Query

_plain = lru_cache(maxsize=1 << 14)(Variable)


class Term(NamedTuple):
    """P(outcomes | given, do(actions)), where some indicators are pinned to 0 or to 1."""

    outcomes: Nodes
    given: Nodes = 0
    actions: Nodes = 0
    zeros: Nodes = 0
    ones: Nodes = 0

    @property
    def nodes(self) -> Nodes:
        return self.outcomes | self.given | self.actions

    @property
    def context(self) -> Nodes:
        return self.given | self.actions

    @property
    def pinned(self) -> Nodes:
        return self.zeros | self.ones

    def over(self, outcomes: Nodes, given: Nodes, actions: Nodes, zeros: Nodes = 0) -> Term:
        """A term with these parts, in which indicators keep their values and `zeros` are 0."""
        nodes = outcomes | given | actions
        zeros = (self.zeros | zeros) & nodes
        return Term(outcomes, given, actions, zeros, self.ones & nodes & ~zeros)

    def freed(self, nodes: Nodes) -> Term:
        return self._replace(zeros=self.zeros & ~nodes, ones=self.ones & ~nodes)


def reach_of(structure: Structure, term: Term) -> Reach:
    return structure.reach(term.outcomes, term.given, term.actions)


def query_term(structure: Structure, query: Query) -> Term:
    """The query's whole table, since only an indicator's value is part of the question."""
    zeros, ones = (
        structure.nodes(name for name, chosen in query.values if chosen == value)
        & structure.indicators
        for value in "01"
    )
    outcomes, given, actions = map(structure.nodes, (query.outcomes, query.given, query.actions))
    return Term(outcomes, given, actions, zeros, ones)


def variables(
    structure: Structure, term: Term, nodes: Nodes, stars: Nodes = 0
) -> tuple[Variable, ...]:
    """These nodes as the term mentions them."""
    names = structure.names_of(nodes)
    if not nodes & (stars | term.pinned):
        return tuple(map(_plain, names))
    starred = set(structure.names_of(nodes & stars))
    values = dict.fromkeys(structure.names_of(nodes & term.zeros), "0")
    values |= dict.fromkeys(structure.names_of(nodes & term.ones), "1")
    return tuple(Variable(name, 0, name in starred, values.get(name)) for name in names)


def probability(structure: Structure, term: Term, stars: Nodes = 0) -> Probability:
    return Probability(*(variables(structure, term, part, stars) for part in term[:3]))
