"""Random positive models of a graph over variables, with fractions for entries."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from math import prod
from random import Random
from typing import Any

import numpy as np

from reasoner.claims.arithmetic import Cells
from reasoner.values.graph import Edge, Graph

Parents = dict[str, tuple[str, ...]]


def wiring(graph: Graph, pairwise: bool = False) -> Parents:
    """Each node's parents, with a hidden root for each clique of bidirected edges, or each edge.

    One root for a clique keeps tables small, and breaks the same independences as one an edge.
    """
    parents: dict[str, list[str]] = {node: [] for node in sorted(graph.nodes)}
    for parent, child in sorted(graph.directed | graph.dropout_edges):
        parents[child].append(parent)
    for children in sorted(graph.bidirected) if pairwise else _cliques(graph.bidirected):
        root = " <-> ".join(children)
        while root in parents:
            root += "'"
        parents[root] = []
        for child in children:
            parents[child].append(root)
    return {node: tuple(above) for node, above in parents.items()}


def thinned(parents: Parents, graph: Graph, most: int, random: Random) -> Parents:
    """Let each node heed only some of its parents. That is still a model of the graph."""
    thin = {}
    for node, above in parents.items():
        heeded = random.sample(above, min(most, len(above)))
        thin[node] = tuple(p for p in above if p in heeded or (p, node) in graph.dropout_edges)
    return thin


def _cliques(edges: Collection[Edge]) -> Iterator[tuple[str, ...]]:
    """Cliques that cover the edges, grown greedily."""
    joined = defaultdict(set)
    for first, second in edges:
        joined[first].add(second)
        joined[second].add(first)
    covered: set[Edge] = set()
    for first, second in sorted(edges):
        if (first, second) not in covered:
            clique = {first, second}
            for other in sorted(joined[first] & joined[second]):
                if clique <= joined[other]:
                    clique.add(other)
            covered.update((one, other) for one in clique for other in clique)
            yield tuple(sorted(clique))


class Model:
    """One table a node, drawn on first use. Every entry is a whole number over `denominator`."""

    def __init__(
        self, graph: Graph, parents: Parents, levels: Mapping[str, int], denominator: int, seed: int
    ) -> None:
        self.graph = graph
        self.parents = parents
        self.levels = levels
        self.denominator = max(denominator, *levels.values())
        self._seed = seed
        self._places = {node: place for place, node in enumerate(parents)}
        self._readers = Counter(parent for above in parents.values() for parent in above)
        self._numerators: dict[str, Cells] = {}

    def family(self, node: str) -> tuple[str, ...]:
        """The axes of a node's table."""
        return (*self.parents[node], node)

    def size(self, node: str) -> int:
        return prod(self.levels[member] for member in self.family(node))

    def numerators(self, node: str) -> Cells:
        """Rows are uniform among the positive ones, but for the zeros that dropout sets."""
        if node not in self._numerators:
            *rows, levels = (self.levels[member] for member in self.family(node))
            random = np.random.default_rng([self._seed, self._places[node]])
            spare = self.denominator - levels
            cuts = np.zeros((*rows, levels + 1), dtype=np.int64)
            cuts[..., 1:-1] = np.sort(random.integers(spare + 1, size=(*rows, levels - 1)))
            cuts[..., -1] = spare
            cells = cuts[..., 1:] - cuts[..., :-1] + 1
            for axis, parent in enumerate(self.parents[node]):
                if (parent, node) in self.graph.dropout_edges:
                    np.moveaxis(cells, axis, 0)[1] = (0, self.denominator)
            self._numerators[node] = cells
        return self._numerators[node]

    def left_by_sum(self, kept: Collection[str], replaced: Iterable[str] = ()) -> set[str]:
        """The tables that remain in a sum over all nodes but `kept`, once do() `replaced` some.

        Rows sum to one, so a table vanishes when no other table reads its node.
        """
        tables, readers = set(self.parents), dict(self._readers)
        vanishing = [*replaced, *(n for n in tables if n not in readers and n not in kept)]
        while vanishing:
            node = vanishing.pop()
            if node in tables:
                tables.remove(node)
                for parent in self.parents[node]:
                    readers[parent] -= 1
                    if not readers[parent] and parent not in kept:
                        vanishing.append(parent)
        return tables

    def to_dict(self, nodes: Iterable[str]) -> dict[str, Any]:
        """Some of the tables, in the form of a counterexample's model."""
        return {
            node: {
                "parents": list(self.parents[node]),
                "table": (self.numerators(node) / self.denominator).tolist(),
            }
            for node in sorted(nodes)
        }
