"""A graph as the optimisers see it: measured nodes with their levels, and hidden common causes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from reasoner.bounding.cells import JointCells
from reasoner.bounding.targets import MeanScore
from reasoner.data.arrays import Array
from reasoner.values.cached import cached_property
from reasoner.values.graph import Edge

NameSet = frozenset[str]


@dataclass(frozen=True)
class Diagram:
    # In a causal order that starts with the pooled nodes, or with the ancestors of selection.
    levels: Mapping[str, int]
    parents: Mapping[str, tuple[str, ...]]
    # Each hidden cause, which has no parent, with its children.
    causes: Mapping[str, NameSet]
    gamma: Mapping[Edge, float]
    dropout: frozenset[Edge]
    missing: Mapping[str, str]
    selected: NameSet
    # The combinations that the data show of many complete covariates, which count as one node.
    strata: JointCells

    @cached_property
    def nodes(self) -> NameSet:
        return frozenset(self.levels)

    @cached_property
    def pooled(self) -> NameSet:
        return frozenset(self.strata.levels)

    @property
    def cell_count(self) -> int:
        return self.strata.size * self.size(self.nodes - self.pooled)

    def ordered(self, nodes: Collection[str]) -> tuple[str, ...]:
        return tuple(node for node in self.levels if node in nodes)

    def size(self, nodes: Iterable[str]) -> int:
        return prod(self.levels[node] for node in nodes)

    def grid(self, nodes: Iterable[str]) -> JointCells:
        return JointCells.grid({node: self.levels[node] for node in nodes})

    def scope(self, nodes: Collection[str]) -> tuple[str, ...]:
        """The nodes and their parents."""
        return self.ordered({*nodes, *(parent for node in nodes for parent in self.parents[node])})

    def ancestors(self, nodes: Iterable[str], within: NameSet) -> NameSet:
        """Along paths that stay within a set. The nodes in that set count too."""
        found = set(within.intersection(nodes))
        for node in reversed(list(self.levels)):
            if node in found:
                found |= within.intersection(self.parents[node])
        return frozenset(found)

    def descendants(self, nodes: Iterable[str], within: NameSet) -> NameSet:
        """Along paths that stay within a set. The nodes count too."""
        found = set(nodes)
        for node in self.ordered(within):
            if found.intersection(self.parents[node]):
                found.add(node)
        return frozenset(found)

    def district(self, node: str, within: NameSet) -> NameSet:
        """The nodes of a set that hidden causes join to this one."""
        found = {node}
        for _ in self.causes:
            found.update(*(within & its for its in self.causes.values() if its & found))
        return frozenset(found)

    def districts(self, nodes: NameSet) -> list[NameSet]:
        return list(dict.fromkeys(self.district(node, nodes) for node in self.ordered(nodes)))

    def cells(self, nodes: NameSet) -> JointCells:
        """The values that the nodes can take, at each value of their other parents."""
        scope = self.scope(nodes)
        if self.pooled & nodes:
            cells = self.strata.cross(self.grid(n for n in scope if n not in self.pooled))
        else:
            cells = self.grid(scope)
        returned = np.zeros(cells.size, bool)
        for node in nodes.intersection(later for _, later in self.dropout):
            returned |= self.dropped(node, cells) & (cells.codes[node] == 0)
        return cells.take(np.flatnonzero(~returned)) if returned.any() else cells

    def dropped(self, node: str, cells: JointCells) -> Array:
        """Where an earlier indicator among the cells' nodes is 1, so that this one must be."""
        gone = np.zeros(cells.size, bool)
        for earlier, later in self.dropout:
            if later == node and earlier in cells.levels:
                gone |= cells.codes[earlier] == 1
        return gone

    def limited(self, node: str) -> list[str]:
        """The parents whose edge into the node has a gamma."""
        return [parent for parent, child in self.gamma if child == node]

    def compared(self, node: str, rows: JointCells) -> tuple[Array, Array, Array]:
        """Ordered pairs of rows in a grid of a node's causes, with the most their odds differ."""
        pairs = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0))]
        free, names = ~self.dropped(node, rows), list(rows.levels)
        for parent in self.limited(node):
            stride = prod(rows.levels[name] for name in names[names.index(parent) + 1 :])
            for level in range(rows.levels[parent]):
                one = np.flatnonzero(free & (rows.codes[parent] != level))
                other = one + (level - rows.codes[parent][one]) * stride
                one, other = one[free[other]], other[free[other]]
                pairs.append((one, other, np.full(len(one), self.gamma[parent, node])))
        one, other, gamma = map(np.concatenate, zip(*pairs, strict=True))
        return one, other, gamma

    def query_nodes(self, names: Iterable[str], actions: Iterable[str]) -> NameSet:
        """The nodes whose tables enter the law of these names under the actions."""
        return self.ancestors(names, self.nodes.difference(actions)) | self.pooled

    def with_fewer_causes(self, means: Collection[MeanScore]) -> Diagram:
        """One with the same laws, in which `A -> B` stands for some `A <-> B`.

        It may where B has all of A's causes, and no mean asks of B with A set (Evans 2016).
        """
        asked = [(self.query_nodes(mean.names, mean.actions), mean.actions) for mean in means]
        for cause, children in self.causes.items():
            for node in self.ordered(children):
                others = children - {node}
                if (
                    sum(node in its for its in self.causes.values()) == 1
                    and all(set(self.parents[node]) <= set(self.parents[its]) for its in others)
                    and not any(map(self.limited, children))
                    and not any(node in actions and others & nodes for nodes, actions in asked)
                ):
                    return self._taken_out(node, cause).with_fewer_causes(means)
        return self

    def _taken_out(self, node: str, cause: str) -> Diagram:
        """The node leaves the children of a hidden cause, and becomes their parent."""
        others, order = self.causes[cause] - {node}, list(self.levels)
        order.insert(min(map(order.index, self.causes[cause])), order.pop(order.index(node)))
        moved = replace(self, levels={name: self.levels[name] for name in order})
        parents = {n: moved.ordered([*self.parents[n], *[node] * (n in others)]) for n in order}
        causes = {name: its for name, its in {**self.causes, cause: others}.items() if len(its) > 1}
        return replace(moved, parents=parents, causes=causes)
