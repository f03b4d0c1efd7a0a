"""Trials over all that a graph stands for: itself, or each of its compatible graphs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from reasoner.batch.formulas.equation import Equation
from reasoner.batch.formulas.models import wiring
from reasoner.batch.formulas.tables import TooLarge
from reasoner.batch.formulas.trials import Failure, Trials
from reasoner.clusters.enumeration import maximal_graphs, random_compatible, random_sizes
from reasoner.clusters.permits import groups, homes, permits, without_clusters
from reasoner.clusters.sizes import unknown_clusters
from reasoner.expression import Formula
from reasoner.graph import Edge, Graph
from reasoner.query import Query

_MOST_GRAPHS = 5_000
_DRAWN_GRAPHS = 4
_TRIED_SIZES = 6

_TOO_LARGE = "its tables would be too large"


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
    if not groups(graph):
        return _in_graph(trials, graph)
    if _holds_when_merged(trials):
        return Covered("random models in which each cluster is one variable")
    if unknown_clusters(graph):
        for _ in range(_TRIED_SIZES):
            sized = random_sizes(graph, trials.random)
            sized_trials = replace(trials, equation=Equation(sized, query, formula))
            if failure := _in_drawn_graphs(sized_trials):
                return failure
        return Gap("clusters with unknown members have no end of compatible graphs")
    if failure := _in_drawn_graphs(trials):
        return failure
    return _in_maximal_graphs(trials) if exhaustive else Gap("only some graphs were tried")


def _in_graph(trials: Trials, graph: Graph) -> Coverage:
    try:
        return trials.thoroughly(graph) or Covered("3 random models")
    except TooLarge:
        return trials.in_smaller_models(graph) or Gap(_TOO_LARGE)


def _in_drawn_graphs(trials: Trials) -> Failure | None:
    """A listing begins with graphs that are much alike, so random ones show a failure sooner."""
    for _ in range(_DRAWN_GRAPHS):
        drawn = random_compatible(trials.equation.graph, trials.random, maximal=True)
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
        except TooLarge:
            return Gap(_TOO_LARGE)
    return Covered(f"a random model of each maximal compatible graph ({count:,} in all)")


def _holds_when_merged(trials: Trials) -> bool:
    """If clusters form no cycle and are only named whole, each acts as one variable.

    Every model of every compatible graph is then a model of that small graph. One member plays
    the whole cluster, and the others get a single level.
    """
    equation = trials.equation
    graph = equation.graph
    if graph.monotone or not _names_wholes(equation):
        return False
    home = homes(graph)

    def between(directed: bool) -> Iterator[Edge]:
        for edge in permits(graph, directed):
            first, second = (min(graph.members(home.get(end, end))) for end in edge)
            if first != second:
                yield (first, second) if directed or first < second else (second, first)

    merged = replace(
        without_clusters(graph),
        directed=frozenset(between(directed=True)),
        bidirected=frozenset(between(directed=False)),
    )
    sizes = {}
    for name, members in groups(graph).items():
        player, *others = sorted(graph.members(name))
        sizes.update(dict.fromkeys(others, 1))
        if player in graph.indicators and len(members) != 1:
            sizes[player] = 3
    try:
        TopologicalSorter(wiring(merged)).prepare()
        return trials.thoroughly(merged, sizes) is None
    except (CycleError, TooLarge):
        return False


def _names_wholes(equation: Equation) -> bool:
    graph = equation.graph
    home = {
        member: graph.members(name)
        for name, members in groups(graph).items()
        for member in graph.members(name)
        if len(members) != 1
    }
    for variables in map(set, equation.lists()):
        for variable in variables:
            if variable.name not in home:
                continue
            if variable.value is not None and equation.slot(variable, {}) != 0:
                return False
            if any(variable._replace(name=other) not in variables for other in home[variable.name]):
                return False
    return True
