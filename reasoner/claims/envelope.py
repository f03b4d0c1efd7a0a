"""One small graph whose models include those of every compatible graph, of any size.

An equation that holds there holds in them all. One that fails there may still hold in them all.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from itertools import combinations, product

from reasoner.claims.equation import ClaimedEquation
from reasoner.clusters.permits import lifted, without_clusters
from reasoner.values.expression import Variable
from reasoner.values.graph import Edge, Graph


def envelope(equation: ClaimedEquation) -> tuple[Graph, dict[str, int]] | None:
    """The graph, and the number of levels of each node for which that is not free.

    A group that is only named whole acts as one variable, which one member plays.
    The nodes on a cycle are all functions of the same causes and one shared noise. So they may
    come in any order, each with all those causes, as long as the query's actions come first.
    """
    graph = equation.graph
    # That order cannot serve a second set of actions, and a merged indicator loses its zeros.
    if graph.monotone or any(term.actions for term, _ in equation.terms()):
        return None
    players = {node: node for node in graph.nodes}
    sizes = {}
    for name, members in graph.groups.items():
        if len(members) != 1 and _named_whole(equation, members):
            player, *others = sorted(graph.members(name))
            players.update(dict.fromkeys(others, player))
            sizes.update(dict.fromkeys(others, 1))
            if player in equation.binary:
                sizes[player] = 3
    arrows, arcs = (lifted(graph, directed, players) for directed in (True, False))
    orders = _cycles(arrows, first={action.name for action in equation.asked.actions})
    inside = {pair for order in orders.values() for pair in combinations(order, 2)}
    directed = {
        (parent, node)
        for parent, child in arrows
        for node in orders.get(child, (child,))
        if parent not in orders.get(child, ())
    }
    bidirected = {
        pair for arc in arcs for pair in product(*(orders.get(end, (end,)) for end in arc))
    }
    merged = replace(
        without_clusters(graph),
        directed=frozenset(directed | inside),
        bidirected=frozenset((min(a, b), max(a, b)) for a, b in bidirected | inside if a != b),
    )
    return merged, sizes


def _named_whole(equation: ClaimedEquation, members: Collection[str]) -> bool:
    """Whether members only come all together: free, or at the one level that they all have."""
    for variables in map(set, equation.lists()):
        for primes, value in {(v.primes, v.value) for v in variables if v.name in members}:
            for member in (Variable(name, primes, value=value) for name in members):
                if member not in variables or (value is not None and equation.slot(member, {})):
                    return False
    return True


def _cycles(arrows: frozenset[Edge], first: Collection[str]) -> dict[str, tuple[str, ...]]:
    """Each end of an arrow, with its strongly connected part in order."""
    # Slow to load, and only cluster graphs come here.
    import networkx as nx

    parts = nx.strongly_connected_components(nx.DiGraph(list(arrows)))
    orders = (tuple(sorted(part, key=lambda node: (node not in first, node))) for part in parts)
    return {node: order for order in orders for node in order}
