"""The discrete models of a graph over variables, and the law that the data show of them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from math import prod

import numpy as np

from reasoner.models.contraction import Array, Table
from reasoner.values.graph import Graph

# One table a node, with an axis for each of its parents and a last axis for the node.
Model = Mapping[str, Array]


@dataclass(frozen=True)
class Network:
    """The shape of a model. A node that the graph lacks is a hidden common cause."""

    graph: Graph
    parents: Mapping[str, tuple[str, ...]]
    levels: Mapping[str, int]

    @classmethod
    def of(
        cls,
        graph: Graph,
        levels: Mapping[str, int],
        hidden_levels: int = 2,
        confounded: Iterable[tuple[str, ...]] | None = None,
    ) -> Network:
        """Two levels unless listed, and a hidden cause for each bidirected edge or given group."""
        parents: dict[str, list[str]] = {node: [] for node in sorted(graph.nodes)}
        for parent, child in sorted(graph.directed | graph.dropout_edges):
            parents[child].append(parent)
        sizes = {node: levels.get(node, 2) for node in parents}
        sizes |= dict.fromkeys(graph.indicators | graph.selected, 2)
        for children in sorted(graph.bidirected) if confounded is None else confounded:
            cause = " <-> ".join(children)
            while cause in parents:
                cause += "'"
            parents[cause], sizes[cause] = [], hidden_levels
            for child in children:
                parents[child].append(cause)
        return cls(graph, {node: tuple(its) for node, its in parents.items()}, sizes)

    def family(self, node: str) -> tuple[str, ...]:
        return (*self.parents[node], node)

    def shape(self, node: str) -> tuple[int, ...]:
        return tuple(self.levels[member] for member in self.family(node))

    @property
    def freedom(self) -> int:
        """The number of free entries in the tables."""
        return sum(prod(shape[:-1]) * (shape[-1] - 1) for shape in map(self.shape, self.parents))

    def dropped(self, node: str) -> Array:
        """The rows of a table in which an earlier indicator is 1, so that this one must be."""
        rows = np.zeros(self.shape(node)[:-1], bool)
        for axis, parent in enumerate(self.parents[node]):
            if (parent, node) in self.graph.dropout_edges:
                np.moveaxis(rows, axis, 0)[1] = True
        return rows

    def with_dropout(self, node: str, cells: Array, whole: float = 1) -> Array:
        """A table whose rows sum to `whole`, with the rows that `monotone` fixes put right."""
        rows = self.dropped(node)
        return (
            np.where(rows[..., None], np.array([0, whole], cells.dtype), cells)
            if rows.any()
            else cells
        )

    def tables(self, model: Model, actions: Collection[str] = ()) -> list[Table]:
        """The factors of the full law. An action's is uniform, up to a constant."""
        return [
            Table(self.family(node), np.ones_like(cells) if node in actions else cells)
            for node, cells in model.items()
        ]

    @property
    def columns(self) -> dict[tuple[str, str], int]:
        """The recorded law's axes `(variable, "*")`, with a last level for a missing value."""
        graph = self.graph
        names = sorted(graph.variables - graph.latent - graph.selected)
        return {(name, "*"): self.levels[name] + (name in graph.missing) for name in names}

    def recording(self) -> list[Table]:
        """Factors that keep the selected rows, and tie each column to its variable."""
        tables = [Table((name,), np.arange(2)) for name in sorted(self.graph.selected)]
        for column, states in self.columns.items():
            name = column[0]
            same = np.eye(states, dtype=np.int64)
            if indicator := self.graph.missing.get(name):
                shown = np.stack([same[:-1], same[[-1] * (states - 1)]])
                tables.append(Table((indicator, name, column), shown))
            else:
                tables.append(Table((name, column), same))
        return tables
