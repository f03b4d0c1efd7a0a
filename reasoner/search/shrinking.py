"""Take edges from an obstruction until none can go."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from reasoner.kernel.core import Edges, cut_down
from reasoner.kernel.obstruction import Obstruction
from reasoner.limits import Deadline, OutOfTime
from reasoner.search.refute.subgraphs import singly, without
from reasoner.search.schedule import settle
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# Each edge first gets the cheap rounds, so that the costly one meets a smaller graph.
_ROUNDS = (2, 3)
# Work is counted in the edges of the claims that are asked, and more where the last round fails.
_MOST_WORK, _FAILURE = 2500, 800


def minimal(obstruction: Obstruction, deadline: Deadline) -> Obstruction:
    """Ask again without each edge. If time runs out, what is left is still an obstruction."""
    graph, query = obstruction.graph, obstruction.query
    needed, spent = set[Edges](), 0
    with suppress(OutOfTime):
        for rounds in _ROUNDS:
            for edge in singly(obstruction.kept):
                if edge in needed or not edge.within(obstruction.kept):
                    continue
                if (spent := spent + obstruction.kept.size) > _MOST_WORK:
                    return obstruction
                core = cut_down(graph, query, without(obstruction.kept, edge))
                outcome = _outcome(*core, rounds, deadline) if core else True
                if isinstance(outcome, Obstruction):
                    obstruction = replace(outcome, graph=graph, query=query)
                elif outcome:
                    needed.add(edge)
                elif rounds == _ROUNDS[0]:
                    obstruction = _carried_over(obstruction, edge, deadline)
                else:
                    spent += _FAILURE
    return obstruction


def _carried_over(obstruction: Obstruction, edge: Edges, deadline: Deadline) -> Obstruction:
    """A pair is slow to find anew, but can often be bent to do without an edge."""
    from reasoner.kernel.pair import Pair  # These load numpy, as the rounds before did.
    from reasoner.search.refute.pairs import carry_over

    graph, query, fewer = obstruction.graph, obstruction.query, without(obstruction.kept, edge)
    core, smaller = (cut_down(graph, query, edges) for edges in (obstruction.kept, fewer))
    if isinstance(obstruction.witness, Pair) and core and smaller:
        pair = carry_over(obstruction.witness, core[0], *smaller, deadline)
        if pair and (found := Obstruction(graph, query, fewer, pair)).holds():
            return found
    return obstruction


def _outcome(graph: Graph, query: Query, rounds: int, deadline: Deadline) -> Obstruction | bool:
    """An obstruction, or else whether a formula was found."""
    known = _slot(graph, query, rounds)
    if not known:
        evidence = settle(graph, query, deadline, rounds=rounds)
        known.append(evidence if isinstance(evidence, Obstruction) else evidence is not None)
    return known[0]


@lru_cache(maxsize=1024)
def _slot(graph: Graph, query: Query, rounds: int) -> list[Obstruction | bool]:
    """Where a small claim's outcome is kept, since many obstructions have the same parts."""
    return []
