"""Trials over all that a graph stands for: itself, or each of its compatible graphs."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from random import Random
from typing import NamedTuple

from reasoner.claims.envelope import envelope
from reasoner.claims.equation import ClaimedEquation
from reasoner.claims.products import TooLarge
from reasoner.claims.trials import FEW_CELLS, Failure, Trials
from reasoner.clusters.enumeration import maximal_graphs, random_compatible, random_sizes
from reasoner.clusters.sizes import unknown_clusters
from reasoner.limits import Deadline
from reasoner.values.formula import Formula
from reasoner.values.graph import Graph
from reasoner.values.query import Query

_MOST_GRAPHS = 5_000
_DRAWN_GRAPHS = 4
_TRIED_SIZES = 6


class Covered(NamedTuple):
    """The equation held wherever it has to."""

    where: str


class Gap(NamedTuple):
    """The equation held as far as it could be tried."""

    cause: str


Coverage = Covered | Gap | Failure


def cover(trials: Trials, query: Query, formula: Formula, exhaustive: bool) -> Coverage:
    """Without `exhaustive`, a few compatible graphs are tried, and not all."""
    graph = trials.equation.graph
    if not graph.groups:
        return _in_graph(trials, graph)
    if _holds_in_envelope(trials):
        return Covered("3 random models of a graph that covers all the compatible ones")
    if unknown_clusters(graph):
        for _ in range(_TRIED_SIZES):
            sized = random_sizes(graph, trials.random)
            sized_trials = replace(trials, equation=ClaimedEquation(sized, query, formula))
            if failure := _in_drawn_graphs(sized_trials):
                return failure
        return Gap("clusters with unknown members have no end of compatible graphs")
    if failure := _in_drawn_graphs(trials):
        return failure
    return _in_maximal_graphs(trials) if exhaustive else Gap("only some graphs were tried")


def is_right(graph: Graph, query: Query, formula: Formula, deadline: Deadline) -> bool | None:
    """Whether a formula equals its query in random models. None if that was not settled."""
    trials = Trials(ClaimedEquation(graph, query, formula), Random(0), deadline)
    if not graph.groups:
        with suppress(TooLarge):
            return not replace(trials, most_cells=FEW_CELLS).once(graph)
        # Where tables are large, two levels show most wrong formulas far sooner.
        with suppress(TooLarge):
            return not (trials.once(graph, levels=2) or trials.once(graph))
    found = cover(trials, query, formula, exhaustive=True)
    return None if isinstance(found, Gap) else isinstance(found, Covered)


def _in_graph(trials: Trials, graph: Graph) -> Coverage:
    try:
        return trials.thoroughly(graph) or Covered("3 random models")
    except TooLarge as limit:
        return trials.in_smaller_models(graph) or Gap(str(limit))


def _in_drawn_graphs(trials: Trials) -> Failure | None:
    """A listing begins with graphs that are much alike, so random ones show a failure sooner."""
    for _ in range(_DRAWN_GRAPHS):
        drawn = random_compatible(trials.equation.graph, trials.random, True, trials.deadline)
        if isinstance(found := _in_graph(trials, drawn), Failure):
            return found
    return None


def _in_maximal_graphs(trials: Trials) -> Coverage:
    """A model of any compatible graph is a model of a maximal one too."""
    count = 0
    for count, graph in enumerate(maximal_graphs(trials.equation.graph, trials.deadline), 1):
        if count > _MOST_GRAPHS:
            return Gap(f"there are more than {_MOST_GRAPHS:,} maximal compatible graphs")
        try:
            if failure := trials.once(graph):
                return failure
        except TooLarge as limit:
            return Gap(str(limit))
    return Covered(f"a random model of each maximal compatible graph ({count:,} in all)")


def _holds_in_envelope(trials: Trials) -> bool:
    try:
        found = envelope(trials.equation)
        return found is not None and trials.thoroughly(*found) is None
    except TooLarge:
        return False
