"""The responses of a district's nodes: their values at each value of their parents."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from math import log2

import numpy as np

from reasoner.bounding.cells import JointCells
from reasoner.bounding.diagram import Diagram, NameSet
from reasoner.data.arrays import Array
from reasoner.values.cached import cached_property


@dataclass(frozen=True)
class Arm:
    """Nodes that hidden causes still join when the centre is taken away."""

    diagram: Diagram
    nodes: tuple[str, ...]
    # The parents that they all share with the centre, and each one's other parents.
    shared: tuple[str, ...]
    own: Mapping[str, tuple[str, ...]]
    # Whether some parents only count as shared, which takes fewer responses and allows more.
    extra: bool

    @cached_property
    def bits(self) -> float:
        """The logarithm of the number of responses."""
        levels = self.diagram.levels
        return float(sum(np.sum(~gone) * log2(levels[n]) for n, gone in self._dropped.items()))

    @cached_property
    def kinds(self) -> JointCells:
        """The responses. A part of one is named by its node and a value of its own parents."""
        return JointCells.grid({
            f"{node}\n{place}": 1 if gone else self.diagram.levels[node]
            for node, dropped in self._dropped.items()
            for place, gone in enumerate(dropped)
        })  # fmt: skip

    def values(self, node: str) -> Array:
        """The node's value at each value of its own parents, under each response."""
        dropped = enumerate(self._dropped[node].tolist())
        return np.array([self.kinds.codes[f"{node}\n{place}"] + gone for place, gone in dropped])

    def agrees(self, nodes: NameSet, cells: JointCells) -> Array:
        """Whether each response gives these nodes their values in each cell."""
        agrees = np.ones((cells.size, self.kinds.size), bool)
        for node in nodes.intersection(self.nodes):
            agrees &= self.values(node)[cells.index(self.own[node])] == cells.codes[node][:, None]
        return agrees

    @cached_property
    def _dropped(self) -> dict[str, Array]:
        """Where dropout leaves a node no choice."""
        return {n: self.diagram.dropped(n, self.diagram.grid(its)) for n, its in self.own.items()}


def arms_of(diagram: Diagram, district: NameSet, centre: str, extra: Collection[str]) -> list[Arm]:
    """Each arm takes its parents among `extra` as if the centre shared them."""
    arms = []
    for nodes in map(diagram.ordered, diagram.districts(district - {centre})):
        # A gamma compares the centre's rows under one response, so that must span its parent.
        common = set(diagram.parents[centre]).difference(diagram.limited(centre))
        common = common.intersection(*(diagram.parents[node] for node in nodes))
        added = set(diagram.scope(nodes)).intersection(extra)
        shared = diagram.ordered(common | added)
        own = {node: tuple(p for p in diagram.parents[node] if p not in shared) for node in nodes}
        arms.append(Arm(diagram, nodes, shared, own, bool(added)))
    return arms
