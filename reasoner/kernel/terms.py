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
    """P(outcomes | given, do(actions)), where some gates are pinned to 0 or to 1.

    A gate's 0 means "not missing", so a selection node that is written S=1 is among the `zeros`.
    With `exposures`, which are conditions or actions, the term stands for its odds ratios alone.
    """

    outcomes: Nodes
    given: Nodes = 0
    actions: Nodes = 0
    zeros: Nodes = 0
    ones: Nodes = 0
    exposures: Nodes = 0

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
        """A table with these parts, in which gates keep their values and `zeros` are 0."""
        nodes = outcomes | given | actions
        zeros = (self.zeros | zeros) & nodes
        return Term(outcomes, given, actions, zeros, self.ones & nodes & ~zeros)

    def odds(self, given: Nodes, actions: Nodes, zeros: Nodes = 0) -> Term:
        """The same odds ratios, or the same table, in another context."""
        return Term(*self.over(self.outcomes, given, actions, zeros)[:5], self.exposures)

    def freed(self, nodes: Nodes) -> Term:
        return self._replace(zeros=self.zeros & ~nodes, ones=self.ones & ~nodes)


def reach_of(structure: Structure, term: Term) -> Reach:
    return structure.reach(term.outcomes, term.given, term.actions)


def query_term(structure: Structure, query: Query) -> Term:
    """The query's whole table, since only a gate's value is part of the question."""
    low, high = (
        structure.nodes(name for name, chosen in query.values if chosen == value) for value in "01"
    )
    outcomes, given, actions = map(structure.nodes, (query.outcomes, query.given, query.actions))
    zeros, ones = _flipped(structure, low, high)
    return Term(outcomes, given, actions, zeros, ones, structure.nodes(query.exposures))


def _flipped(structure: Structure, zeros: Nodes, ones: Nodes) -> tuple[Nodes, Nodes]:
    """From the gates' values as written to those of a term, or back."""
    indicators, selected = structure.indicators, structure.selected
    return zeros & indicators | ones & selected, ones & indicators | zeros & selected


def variables(
    structure: Structure, term: Term, nodes: Nodes, stars: Nodes = 0
) -> tuple[Variable, ...]:
    """These nodes as the term mentions them."""
    names = structure.names_of(nodes)
    if not nodes & (stars | term.pinned):
        return tuple(map(_plain, names))
    starred = set(structure.names_of(nodes & stars))
    low, high = _flipped(structure, nodes & term.zeros, nodes & term.ones)
    values = dict.fromkeys(structure.names_of(low), "0")
    values |= dict.fromkeys(structure.names_of(high), "1")
    return tuple(Variable(name, 0, name in starred, values.get(name)) for name in names)


def probability(structure: Structure, term: Term, stars: Nodes = 0) -> Probability:
    parts = (*term[:3], term.exposures)
    return Probability(*[variables(structure, term, part, stars) if part else () for part in parts])
