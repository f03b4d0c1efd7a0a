"""Take edges from an obstruction until none can go."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from reasoner.kernel.core import cut_down
from reasoner.kernel.obstruction import Obstruction
from reasoner.limits import Deadline, OutOfTime
from reasoner.search.refute.subgraphs import singly, without
from reasoner.search.schedule import settle
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# An edge stays if the claim without it is still open after so many rounds.
_ROUNDS = 3


def minimal(obstruction: Obstruction, deadline: Deadline) -> Obstruction:
    """Ask again without each edge. If time runs out, what is left is still an obstruction."""
    graph, query = obstruction.graph, obstruction.query
    with suppress(OutOfTime):
        for edge in singly(obstruction.kept):
            if edge.within(obstruction.kept) and (
                core := cut_down(graph, query, without(obstruction.kept, edge))
            ):
                known = _slot(*core)
                if not known:
                    evidence = settle(*core, deadline, rounds=_ROUNDS)
                    known.append(evidence if isinstance(evidence, Obstruction) else None)
                if smaller := known[0]:
                    obstruction = replace(smaller, graph=graph, query=query)
    return obstruction


@lru_cache(maxsize=1024)
def _slot(graph: Graph, query: Query) -> list[Obstruction | None]:
    """Where a small claim's outcome is kept, since many obstructions have the same parts."""
    return []
