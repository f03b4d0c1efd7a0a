"""Apply the rules of a saved derivation again, with no search."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from reasoner.kernel.rules import Rewrite, apply
from reasoner.kernel.terms import Term, probability
from reasoner.logic.structure import Structure
from reasoner.search.prove.steps import saved, written
from reasoner.syntax import expression_text
from reasoner.values.derivation import Step
from reasoner.values.graph import Graph


class Proof(NamedTuple):
    """What a search offers for a "yes": each rewrite comes before those of its premises."""

    structure: Structure
    rewrites: tuple[Rewrite, ...]


class Cover(NamedTuple):
    """What a search offers for a cluster graph: a proof in each of enough compatible graphs."""

    cases: tuple[tuple[Graph, Proof], ...]


def replay(
    structure: Structure, query: Term, steps: Iterable[Mapping[str, Any]]
) -> tuple[Step, ...] | None:
    """The steps, if each is what its rule gives and together they take the query to the data.

    Steps of the wrong shape raise KeyError or TypeError.
    """

    def by_text(terms: Iterable[Term]) -> dict[str, Term]:
        return {expression_text(probability(structure, term)): term for term in terms}

    unproved = by_text([query])
    replayed: dict[Term, Step] = {}
    for step in steps:
        term = unproved.pop(step["term"], None)
        if term is None:
            return None
        rewrite = apply(structure, step["rule"], term, *map(structure.nodes, step["arguments"]))
        if rewrite is None:
            return None
        replayed[term] = written(structure, rewrite)
        premises = rewrite.equation.premises
        # A premise that was rewritten before would make the argument circular.
        if saved(replayed[term]) != step or not replayed.keys().isdisjoint(premises):
            return None
        unproved |= by_text(premises)
    return None if unproved else tuple(replayed.values())
