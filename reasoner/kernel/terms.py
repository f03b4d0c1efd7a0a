"""Probabilities as sets of numbered nodes, equations between them, and what dropout rules out."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from reasoner.logic.bits import Nodes, singles, union
from reasoner.logic.structure import Structure
from reasoner.values.expression import Expression, Probability, Quotient, Variable
from reasoner.values.query import Query

_variable = lru_cache(maxsize=1 << 14)(Variable)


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
        # A search spends much of its time here, and `Term(...)` takes twice as long.
        return tuple.__new__(Term, (outcomes, given, actions, zeros, self.ones & nodes & ~zeros, 0))

    def odds(self, given: Nodes, actions: Nodes, zeros: Nodes = 0) -> Term:
        """The same odds ratios, or the same table, in another context."""
        return Term(*self.over(self.outcomes, given, actions, zeros)[:5], self.exposures)

    def toggles(self, part: Nodes, nodes: Nodes, zeros: Nodes) -> bool:
        """Whether the nodes are all in this part of the term, or all new and so free to be 0."""
        if nodes & self.nodes:
            return not (nodes & ~part or zeros)
        return bool(nodes) and not zeros & ~nodes

    def divided(self, weight: Term) -> Equation:
        return Equation((weight, self), lambda below, above: Quotient(above, below), (weight,))


class Equation(NamedTuple):
    premises: tuple[Term, ...]
    # Builds the right side from the premises, as written. By default it is the one premise.
    right: Callable[..., Expression] = lambda written: written
    # The terms that must be positive.
    divisors: tuple[Term, ...] = ()


def query_term(structure: Structure, query: Query) -> Term:
    """The query's whole table, since only a gate's value is part of the question."""
    low, high = (structure.nodes(n for n, its in query.values if its == value) for value in "01")
    outcomes, given, actions = map(structure.nodes, (query.outcomes, query.given, query.actions))
    zeros, ones = _flipped(structure, low, high)
    return Term(outcomes, given, actions, zeros, ones, structure.nodes(query.exposures))


def probability(structure: Structure, term: Term, stars: Nodes = 0) -> Probability:
    """The term as it is written."""
    low, high = map(structure.names_of, _flipped(structure, term.zeros, term.ones))
    values = dict.fromkeys(low, "0") | dict.fromkeys(high, "1")
    starred = set(structure.names_of(stars & term.nodes))
    sides = map(structure.names_of, (*term[:3], term.exposures))
    written = ([_variable(n, 0, n in starred, values.get(n)) for n in side] for side in sides)
    return Probability(*map(tuple, written))


def _flipped(structure: Structure, zeros: Nodes, ones: Nodes) -> tuple[Nodes, Nodes]:
    """From the gates' values as written to those of a term, or back."""
    indicators, selected = structure.indicators, structure.selected
    return zeros & indicators | ones & selected, ones & indicators | zeros & selected


def earlier(structure: Structure, indicators: Nodes, actions: Nodes) -> Nodes:
    """The indicators whose being 1 forces one of these to be 1. An action breaks the chain."""
    table = _earlier(structure.dropout, actions & structure.indicators)
    return union(table.get(indicator, 0) for indicator in singles(indicators))


def clashes(structure: Structure, term: Term, conditions: Nodes) -> set[tuple[Nodes, Nodes]]:
    """The pairs of indicators by which `conditions` may be impossible under the term's actions."""
    table = _earlier(structure.dropout, term.actions & structure.indicators)
    may_be_one = (conditions | term.actions) & ~term.zeros & structure.chained
    laters = singles(may_be_one and conditions & structure.chained & ~term.ones)
    return {(first, its) for its in laters for first in singles(table.get(its, 0) & may_be_one)}


def impossible(structure: Structure, term: Term, part: Nodes) -> bool:
    """Whether an indicator of this part has a value that another one of the term rules out."""
    pairs = clashes(structure, term, term.zeros & ~term.actions | term.ones)
    return any(first & term.ones and (first | later) & part for first, later in pairs)


@lru_cache(maxsize=256)
def _earlier(links: frozenset[tuple[Nodes, Nodes]], actions: Nodes) -> dict[Nodes, Nodes]:
    table: dict[Nodes, Nodes] = {}
    before = None
    while table != before:
        before = dict(table)
        for first, later in sorted(links):
            if not later & actions:
                table[later] = table.get(later, 0) | first | table.get(first, 0)
    return table
