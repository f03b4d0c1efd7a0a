"""Members that nothing tells apart, so that one maximal graph can stand for its renamings."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice, pairwise
from math import factorial, prod

from reasoner.clusters.enumeration import Choices
from reasoner.clusters.permits import groups, permits
from reasoner.clusters.sizes import require_members
from reasoner.graph import Edge, Graph
from reasoner.syntax import natural_key


def singled_out(graph: Graph) -> set[str]:
    """The names that an edge or `monotone` mentions."""
    return set().union(*graph.directed, *graph.bidirected, *graph.dropout_edges, *graph.monotone)


def alike_members(graph: Graph, named: Iterable[str]) -> list[list[str]]:
    """Sets of members that may be renamed, with their indicators, while `named` stay fixed."""
    fixed = singled_out(graph).union(named)
    served = Counter(graph.missing.values())
    covered = set().union(*graph.indicator_clusters.values())
    alike = defaultdict(list)
    for cluster, members in graph.clusters.items():
        for member in sorted(members - fixed, key=natural_key):
            indicator = graph.missing.get(member)
            own = indicator is not None and served[indicator] == 1 and indicator not in fixed
            role = indicator in covered if own else indicator
            alike[cluster, member in graph.latent, role].append(member)
    return list(alike.values())


def in_order(sets: Iterable[list[str]]) -> list[Edge]:
    return [pair for names in sets for pair in pairwise(names)]


def count_maximal(graph: Graph, most: int) -> tuple[int, bool]:
    """The number of maximal graphs and True, or a lower bound and False after `most` models.

    A maximal graph orders the members of an open group fully, so one order stands for all.
    """
    require_members(graph, "count the compatible graphs")
    fixed, loops = singled_out(graph), permits(graph, directed=True)
    free = [sorted(held - fixed) for name, held in groups(graph).items() if (name, name) in loops]
    stream = Choices(graph, True, maximal=True, order=in_order(free)).stream()
    found = sum(1 for _ in islice(stream, most + 1))
    return found * prod(factorial(len(names)) for names in free), found <= most
