"""The patterns of missingness that `monotone` rules out."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from reasoner.kernel.terms import Term
from reasoner.logic.bits import Nodes, singles, union
from reasoner.logic.structure import Structure


def earlier(structure: Structure, indicators: Nodes, actions: Nodes) -> Nodes:
    """The indicators whose being 1 forces one of these to be 1. An action breaks the chain."""
    table = _earlier(structure.dropout, actions & structure.indicators)
    return union(table.get(indicator, 0) for indicator in singles(indicators))


def clashes(structure: Structure, term: Term, conditions: Nodes) -> set[tuple[Nodes, Nodes]]:
    """The pairs of indicators by which `conditions` may be impossible under the term's actions."""
    may_be_one = (conditions | term.actions) & ~term.zeros
    return {
        (first, later)
        for later in singles(conditions & structure.indicators & ~term.ones)
        for first in singles(earlier(structure, later, term.actions) & may_be_one)
    }


def defined(
    structure: Structure, term: Term, premises: Iterable[Term], divisors: Iterable[Term]
) -> bool:
    """Whether a right side is defined wherever the term is, though some patterns never occur."""
    if any(clashes(structure, part, part.outcomes | part.given) for part in divisors):
        return False
    allowed = clashes(structure, term, term.given)
    return all(clashes(structure, part, part.given) <= allowed for part in premises)


def impossible(structure: Structure, term: Term, part: Nodes) -> bool:
    """Whether an indicator of this part has a value that another one of the term rules out."""
    zeros = term.zeros & ~term.actions
    return bool(
        earlier(structure, zeros & part, term.actions) & term.ones
        or earlier(structure, zeros, term.actions) & term.ones & part
    )


@lru_cache(maxsize=256)
def _earlier(links: tuple[tuple[Nodes, Nodes], ...], actions: Nodes) -> dict[Nodes, Nodes]:
    table: dict[Nodes, Nodes] = {}
    before = None
    while table != before:
        before = dict(table)
        for first, later in links:
            if not later & actions:
                table[later] = table.get(later, 0) | first | table.get(first, 0)
    return table
