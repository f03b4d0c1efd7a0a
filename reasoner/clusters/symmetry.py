"""A few compatible graphs that stand for the rest, since members of one kind may be renamed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from math import factorial, prod

from reasoner.clusters.enumeration import EdgeSets, maximal_graphs
from reasoner.clusters.kinds import kinds_of, singled_out
from reasoner.clusters.permits import permits
from reasoner.clusters.sizes import require_members
from reasoner.limits import Deadline
from reasoner.values.graph import Edge, Graph
from reasoner.values.query import Query


def representatives(graph: Graph, query: Query, deadline: Deadline) -> Iterator[Graph]:
    """Maximal graphs, such that every compatible graph lies within a renaming of one of them."""
    return maximal_graphs(graph, deadline, _in_order(kinds_of(graph, query, singled_out(graph))))


def count_maximal(graph: Graph, most: int) -> tuple[int, bool]:
    """The number of maximal graphs and True, or a lower bound and False after `most` models.

    A maximal graph orders the members of an open group fully, so one order stands for all.
    """
    require_members(graph, "count the compatible graphs")
    fixed, loops = singled_out(graph), permits(graph, directed=True)
    free = [sorted(held - fixed) for name, held in graph.groups.items() if (name, name) in loops]
    stream = EdgeSets(graph, True, maximal=True, order=_in_order(free)).stream()
    found = sum(1 for _ in islice(stream, most + 1))
    return found * prod(factorial(len(names)) for names in free), found <= most


def _in_order(sets: Iterable[Sequence[str]]) -> list[Edge]:
    return [pair for names in sets for pair in pairwise(names)]
