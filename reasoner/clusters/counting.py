"""The exact number of compatible graphs, found without listing them.

Directed and bidirected edges are chosen apart. Nodes that no edge tells apart form a kind, and
the edges from one kind to another a bundle. "At least one" is met by inclusion and exclusion,
and acyclic graphs are counted by how many sources they have in each kind (Robinson 1973).
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import product
from math import comb, prod

import networkx as nx

from reasoner.clusters.permits import drawn, permits
from reasoner.clusters.sizes import require_members
from reasoner.errors import GraphError
from reasoner.syntax.graphs import as_graph
from reasoner.values.graph import Graph

Bundle = tuple[int, int]
Bundles = frozenset[Bundle]

# One step is a term of the recurrence, which takes about a microsecond.
MOST_STEPS = 30_000_000
_STEPS_PER_BUNDLE = 10


def count_compatible(graph: Graph | str) -> int:
    """The number of acyclic graphs over variables that keep to a cluster graph.

    >>> count_compatible("cluster A = {a1, a2}; A -> b")
    18
    """
    graph = as_graph(graph)
    require_members(graph, "count the compatible graphs")
    return _Counter(graph, directed=True).total() * _Counter(graph, directed=False).total()


class _Counter:
    """Counts the choices among the edges of one type."""

    def __init__(self, graph: Graph, directed: bool) -> None:
        self.directed = directed
        self.steps = 0
        self.counted = cache(self.acyclic)
        dropout = graph.dropout_edges if directed else frozenset()
        singled = set().union(*drawn(graph, directed), *dropout)
        numbers: dict[str, int] = {}
        kind = {
            node: numbers.setdefault(node if node in singled else home, len(numbers))
            for node, home in graph.homes.items()
        }
        self.sizes = Counter(kind.values())

        def bundles(edge: tuple[str, str]) -> Bundles:
            tails, heads = ({kind[node] for node in graph.members(end)} for end in edge)
            found = ((a, b) if directed or a < b else (b, a) for a, b in product(tails, heads))
            return frozenset(bundle for bundle in found if self.width(bundle))

        self.demands = set(map(bundles, drawn(graph, directed) | dropout))
        self.bundles = set().union(*map(bundles, permits(graph, directed) | dropout))
        # A demand with a single edge leaves no choice, and meets every other that holds it.
        self.forced = {
            bundle
            for demand in self.demands
            for bundle in demand
            if len(demand) == 1 and self.width(bundle) == 1
        }
        self.demands = {demand for demand in self.demands if self.forced.isdisjoint(demand)}

    def width(self, bundle: Bundle) -> int:
        tail, head = bundle
        if tail != head:
            return self.sizes[tail] * self.sizes[head]
        return comb(self.sizes[tail], 2) * (2 if self.directed else 1)

    def total(self) -> int:
        """A product over the parts that share neither a cycle nor a demand."""
        parts = nx.utils.UnionFind(self.bundles)
        for linked in (*self.demands, *self.cycles(self.bundles)):
            parts.union(*linked)
        demands = defaultdict(list)
        for demand in self.demands:
            demands[parts[min(demand)]].append(demand)
        return prod(self.meeting(part, demands[parts[min(part)]]) for part in parts.to_sets())

    def cycles(self, bundles: Iterable[Bundle]) -> list[Bundles]:
        """The bundles of each strongly connected part."""
        if not self.directed:
            return []
        network: nx.DiGraph[int] = nx.DiGraph(list(bundles))
        parts = enumerate(nx.strongly_connected_components(network))
        part = {kind: number for number, kinds in parts for kind in kinds}
        inside = defaultdict(set)
        for tail, head in network.edges:
            if part[tail] == part[head]:
                inside[part[tail]].add((tail, head))
        return [frozenset(found) for found in inside.values()]

    def meeting(self, bundles: set[Bundle], demands: list[Bundles]) -> int:
        """The choices among some bundles that meet every demand."""
        signs: Counter[Bundles] = Counter({frozenset(): 1})
        for demand in sorted(demands, key=len):
            self.spend(len(signs) * len(bundles) * _STEPS_PER_BUNDLE)
            for emptied, sign in list(signs.items()):
                signs[emptied | demand] -= sign
            signs = Counter({emptied: sign for emptied, sign in signs.items() if sign})
        return sum(sign * self.free(bundles - emptied) for emptied, sign in signs.items())

    def free(self, bundles: set[Bundle]) -> int:
        cycles = self.cycles(bundles)
        unconstrained = bundles.difference(self.forced, *cycles)
        return prod(map(self.counted, cycles)) << sum(map(self.width, unconstrained))

    def twins(self, bundles: Bundles) -> list[list[int]]:
        """The kinds, grouped so that the nodes of each group have the same choices."""
        parents, children = defaultdict(set), defaultdict(set)
        for tail, head in bundles:
            parents[head].add(tail)
            children[tail].add(head)
        pinned = set().union(*(bundles & self.forced))
        alike = defaultdict(list)
        for kind in sorted(parents):
            # A kind of one node has no loop, but behaves as if it had.
            own = {kind} if self.sizes[kind] == 1 else set()
            neighbours = frozenset(parents[kind] | own), frozenset(children[kind] | own)
            alike[kind if kind in pinned else neighbours].append(kind)
        return list(alike.values())

    def acyclic(self, bundles: Bundles) -> int:
        """The acyclic graphs of one strongly connected part.

        Each graph on some of the nodes grows by a set of new sources, with the sign (-1)^(k+1)
        for k of them, so that every graph is counted once however many sources it has.
        """
        twins = self.twins(bundles)
        sizes = [sum(self.sizes[kind] for kind in kinds) for kinds in twins]
        self.spend(prod(comb(size + 2, 2) for size in sizes))
        links = [[(tails[0], heads[-1]) for heads in twins] for tails in twins]
        free = bundles - self.forced
        optional = [[n for n, link in enumerate(row) if link in free] for row in links]
        needed = [[n for n, link in enumerate(row) if link in self.forced] for row in links]
        strides = [prod(size + 1 for size in sizes[n + 1 :]) for n in range(len(sizes))]
        counts = [1] + [0] * (prod(size + 1 for size in sizes) - 1)
        for place, placed in enumerate(product(*(range(size + 1) for size in sizes))):
            if not counts[place]:
                continue
            terms = [(place, -counts[place])]
            for n, (size, have) in enumerate(zip(sizes, placed, strict=True)):
                if have == size or not all(placed[child] for child in needed[n]):
                    continue
                edges = sum(placed[child] for child in optional[n])
                growth = [
                    (new * strides[n], (-1) ** new * comb(have + new, new), new * edges)
                    for new in range(size - have + 1)
                ]
                terms = [
                    (target + step, (term * ways) << shift)
                    for target, term in terms
                    for step, ways, shift in growth
                ]
            for target, term in terms[1:]:
                counts[target] += term
        return counts[-1]

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS:
            raise GraphError(
                "cannot count the compatible graphs: too many members lie on one cycle of"
                f" clusters, or too many drawn edges overlap (over {MOST_STEPS:,} steps)"
            )
