"""What evidence on a cluster graph must meet, beyond the kernel's rules. There is no search."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from reasoner.clusters.abstraction import is_compatible, with_members_of
from reasoner.clusters.permits import over_members
from reasoner.clusters.sizes import unknown_clusters
from reasoner.clusters.symmetry import representatives
from reasoner.errors import GraphError, Rejected
from reasoner.limits import NEVER
from reasoner.values.graph import Graph
from reasoner.values.query import Query


def query_in(graph: Graph, query: Query, found: Graph) -> Query:
    """The query over the variables of `found`, which must be a compatible graph."""
    with suppress(GraphError):
        if is_compatible(found, graph):
            return over_members(with_members_of(graph, found), query)
    raise Rejected('its "graph" is not compatible with the cluster graph')


def covers(graph: Graph, query: Query, graphs: Iterable[Graph]) -> bool:
    """Whether each compatible graph lies within one of these, once its members are renamed.

    The listing stops at the first graph that has no case, so it is no longer than the cases.
    """
    try:
        listing = representatives(graph, query, NEVER)
        return not unknown_clusters(graph) and all(map(set(graphs).__contains__, listing))
    except GraphError:
        return False  # They are too large to list.
