"""The discrete models of a graph over variables, what the data show of them, and their answers."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from reasoner.models.contraction import Array, Contraction, Table
from reasoner.values.cached import cached_property
from reasoner.values.graph import FrozenMap, Graph
from reasoner.values.query import Query

# One table a node, with an axis for each of its parents and a last axis for the node.
Model = dict[str, Array]
Group = tuple[str, ...]
# The axis along which several weighted sums are taken at once.
SUMS = ("sums",)
_MOST_FREEDOM = 2000


@dataclass(frozen=True)
class Network:
    """The shape of a model. A node that the graph lacks is a hidden common cause."""

    graph: Graph
    parents: Mapping[str, tuple[str, ...]]
    levels: Mapping[str, int]

    @classmethod
    def of(
        cls, graph: Graph, levels: Mapping[str, int], hidden: int = 2, groups: Sequence[Group] = ()
    ) -> Network:
        """Two levels unless listed, and a hidden cause for each bidirected edge or given group."""
        parents: dict[str, list[str]] = {node: [] for node in sorted(graph.nodes)}
        for parent, child in sorted(graph.directed | graph.dropout_edges):
            parents[child].append(parent)
        sizes = {node: 2 if node in graph.gates else levels.get(node, 2) for node in parents}
        for children in groups or sorted(graph.bidirected):
            cause = " <-> ".join(children)
            while cause in parents:
                cause += "'"
            parents[cause], sizes[cause] = [], hidden
            for child in children:
                parents[child].append(cause)
        return cls(graph, {node: tuple(its) for node, its in parents.items()}, sizes)

    def family(self, node: str) -> tuple[str, ...]:
        return (*self.parents[node], node)

    def shape(self, node: str) -> tuple[int, ...]:
        return tuple(self.levels[member] for member in self.family(node))

    @cached_property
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
        rows = self.dropped(node)[..., None]
        return np.where(rows, np.array([0, whole], cells.dtype), cells) if rows.any() else cells

    def tables(self, model: Model, actions: Collection[str] = ()) -> list[Table]:
        """The factors of the full law. An action's is uniform, up to a constant."""
        uniform = {node: np.ones_like(model[node]) for node in model if node in actions}
        return [Table(self.family(node), cells) for node, cells in (model | uniform).items()]

    @cached_property
    def columns(self) -> dict[tuple[str, str], int]:
        """The recorded law's axes `(variable, "*")`, with a last level for a missing value."""
        graph = self.graph
        names = sorted(graph.variables - graph.latent - graph.selected)
        return {(name, "*"): self.levels[name] + (name in graph.missing) for name in names}

    def recording(self) -> list[Table]:
        """Factors that keep the selected rows, and tie each column to its variable."""
        tables = [Table((name,), np.arange(2)) for name in sorted(self.graph.selected)]
        for column, states in self.columns.items():
            name, same = column[0], np.eye(states, dtype=np.int64)
            if indicator := self.graph.missing.get(name):
                shown = np.stack([same[:-1], same[[-1] * (states - 1)]])
                tables.append(Table((indicator, name, column), shown))
            else:
                tables.append(Table((name, column), same))
        return tables

    def recorded_law(self, model: Model) -> Array:
        """The law of the columns among the selected rows, up to its total."""
        tables = self.tables(model) + self.recording()
        return Contraction(tables, tuple(self.columns)).gradients(tables, 0)[0]

    def answer_parts(self, model: Model, query: Query) -> tuple[Array, Array]:
        """The query's table as numerators and denominators. A chosen value keeps one level."""
        tables = self.tables(model, query.actions)
        above = Contraction(tables, query.names).gradients(tables, 0)[0]

        def at(cells: Array, levels: Mapping[str, int]) -> Array:
            cuts = {name: slice(level, level + 1) for name, level in levels.items()}
            return cells[tuple(cuts.get(name, slice(None)) for name in query.names)]

        if query.exposures:  # Odds ratios compare with the first levels.
            outcome, exposure = dict.fromkeys(query.outcomes, 0), dict.fromkeys(query.exposures, 0)
            below = at(above, outcome) * at(above, exposure)
            above = above * at(above, outcome | exposure)
        else:
            below = above.sum(tuple(range(len(query.outcomes))), keepdims=True)
        values = {name: int(value) for name, value in query.values}
        return at(above, values), at(np.broadcast_to(below, above.shape), values)


def answer_weights(query: Query, settings: Mapping[str, Array]) -> tuple[list[Table], list[int]]:
    """Weights for blocks of sums, and the power of each block in the answers at some settings.

    A setting is a column that picks one level of a condition, or weighs those of an outcome.
    """
    values = dict(query.values)
    tables = []
    for name in query.names:
        rows = settings[name]
        unit = np.eye(len(rows), dtype=rows.dtype)[:, :, None] + 0 * rows
        rows = unit[int(values[name])] if name in values else rows
        if not query.exposures:
            blocks = [rows, np.ones_like(rows) if name in query.outcomes else rows]
        elif name in query.outcomes + query.exposures:
            blocks = list(unit[[1, 0, 1, 0] if name in query.outcomes else [1, 0, 0, 1]])
        else:
            blocks = [rows] * 4
        tables.append(Table((name, SUMS), np.concatenate(blocks, axis=1)))
    return tables, [1, 1, -1, -1] if query.exposures else [1, -1]


@dataclass(frozen=True)
class Sizes:
    """The levels of variables, two unless listed, and of each cause behind a bidirected edge."""

    levels: FrozenMap[int]
    hidden_levels: int

    def network(self, graph: Graph) -> Network | None:
        """None for sizes that the graph has no use for, or that are too large to check."""
        linked = set().union(*graph.directed - graph.dropout_edges, *graph.bidirected)
        if (
            not self.levels.keys() <= (graph.variables & linked) - graph.selected
            or min([self.hidden_levels, *self.levels.values()]) < 2
            or (self.hidden_levels > 2 and not graph.bidirected)
        ):
            return None
        # A variable without edges is there only to name its indicator.
        levels = self.levels | dict.fromkeys(graph.variables - linked, 1)
        network = Network.of(graph, levels, self.hidden_levels)
        return network if network.freedom <= _MOST_FREEDOM else None
