"""Which models a claim is tried in. Their tables are drawn only when they are needed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import prod
from random import Random

import numpy as np

from reasoner.logic.searches import closure
from reasoner.models.contraction import Array
from reasoner.models.network import Network
from reasoner.values.graph import Edge, Graph


@dataclass(frozen=True)
class DrawnModel:
    """Every entry is a whole number over `denominator`, so residues and floats see one model."""

    network: Network
    denominator: int
    seed: int
    _tables: dict[str, Array] = field(default_factory=dict)

    def numerators(self, node: str) -> Array:
        if node not in self._tables:
            random = np.random.default_rng(Random(f"{self.seed} {node!a}").getrandbits(64))
            self._tables[node] = random_numerators(self.network, node, self.denominator, random)
        return self._tables[node]

    def cells(self, nodes: Iterable[str]) -> int:
        return sum(prod(self.network.shape(node)) for node in nodes)

    def ancestors(self, nodes: Iterable[str], actions: Collection[str] = ()) -> set[str]:
        """The nodes whose tables P(nodes | do(actions)) rests on. The others sum to one."""
        found = closure(nodes, lambda node: () if node in actions else self.network.parents[node])
        return set(found).difference(actions)


def random_numerators(
    network: Network, node: str, denominator: int, random: np.random.Generator
) -> Array:
    """A table in whole numbers over `denominator`, with rows uniform among the positive ones."""
    *rows, levels = network.shape(node)
    spare = denominator - levels
    cuts = np.sort(random.integers(spare + 1, size=(*rows, levels - 1)))
    return network.with_dropout(node, np.diff(cuts, prepend=0, append=spare) + 1, denominator)


def compact_network(graph: Graph) -> Network:
    """One hidden cause for a clique breaks the same independences as one an edge, in less room."""
    return Network.of(graph, {}, groups=list(_cliques(graph.bidirected)))


def thinned(network: Network, most: int, random: Random) -> Network:
    """Let each node heed only some of its parents. Its models are still models of the graph."""
    fixed, parents = network.graph.dropout_edges, {}
    for node, above in network.parents.items():
        heeded = random.sample(above, min(most, len(above)))
        parents[node] = tuple(p for p in above if p in heeded or (p, node) in fixed)
    return replace(network, parents=parents)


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
