"""One graph over variables whose models can imitate those of all that a cluster graph allows.

Nodes that may cause one another form a block. Joined in any order, and each given all the block's
parents, they can have any joint law. An action on a part of a block comes first in it, and a hidden
cause of the whole block then stands in for whatever came before the action.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from itertools import combinations, count, product

import networkx as nx

from reasoner.clusters.permits import permits, without_clusters
from reasoner.errors import QueryError
from reasoner.values.graph import Edge, Graph
from reasoner.values.names import listed, natural_key


def permitted(graph: Graph, directed: bool) -> set[Edge]:
    """The edges of one type between nodes that some compatible graph may have."""
    ends = (product(graph.members(a), graph.members(b)) for a, b in permits(graph, directed))
    return {(a, b) for pairs in ends for a, b in pairs if a != b}


def blocks_of(graph: Graph) -> dict[str, frozenset[str]]:
    network: nx.DiGraph[str] = nx.DiGraph([*permitted(graph, directed=True), *graph.dropout_edges])
    network.add_nodes_from(graph.nodes)
    return {
        n: frozenset(block) for block in nx.strongly_connected_components(network) for n in block
    }


def covering_graph(graph: Graph, actions: Collection[frozenset[str]]) -> Graph:
    """`actions` holds those of each side of the query."""
    blocks, edges = blocks_of(graph), permitted(graph, directed=True) | graph.dropout_edges
    acted = frozenset().union(*actions)
    groups = {
        blocks[a] | blocks[b] for a, b in permitted(graph, directed=False) if blocks[a] != blocks[b]
    }
    directed = {(a, member) for a, b in edges if a not in blocks[b] for member in blocks[b]}
    for block in set(blocks.values()):
        if len(block) > 1 and len({block & own for own in actions}) > 1:
            raise QueryError(
                f"the two sides act on different ones of {listed(block)}; bound each alone"
            )
        if block & acted and not block <= acted:
            groups.add(block)
        inside: nx.DiGraph[str] = nx.DiGraph(
            [e for e in graph.dropout_edges if block.issuperset(e)]
        )
        inside.add_nodes_from(block)
        order = nx.lexicographical_topological_sort(
            inside, lambda n: (n not in acted, natural_key(n))
        )
        directed.update(combinations(order, 2))
    names = (name for number in count(1) if (name := f"U{number}") not in graph.nodes)
    ordered = sorted(map(sorted, groups))
    causes = dict(zip(names, (group for group in ordered if len(group) > 2), strict=False))
    return replace(
        without_clusters(graph),
        variables=graph.variables.union(causes),
        latent=graph.latent.union(causes),
        directed=frozenset(directed).union((c, node) for c in causes for node in causes[c]),
        bidirected=frozenset((group[0], group[1]) for group in ordered if len(group) == 2),
    )
