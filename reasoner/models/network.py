"""The discrete models of a graph over variables, what the data show of them, and their answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Self

import numpy as np

from reasoner.models.contraction import Array, Axes, Contraction, Table
from reasoner.values.cached import cached_property
from reasoner.values.graph import FrozenMap, Graph
from reasoner.values.query import Query

# One table a node, with an axis for each of its parents and a last axis for the node.
Model = dict[str, Array]
Names = tuple[str, ...]
# The axis along which several weighted sums are taken at once.
SUMS = ("sums",)
_MOST_FREEDOM = 2000


@dataclass(frozen=True)
class Network:
    """The shape of a model. A node that the graph lacks is a hidden common cause."""

    graph: Graph
    parents: Mapping[str, Names]
    levels: Mapping[str, int]

    @classmethod
    def of(
        cls, graph: Graph, levels: Mapping[str, int], hidden: int = 2, groups: Sequence[Names] = ()
    ) -> Self:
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

    def family(self, node: str) -> Names:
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

    @cached_property
    def columns(self) -> dict[tuple[str, str], int]:
        """The recorded law's axes `(variable, "*")`, with a last level for a missing value."""
        graph = self.graph
        names = sorted(graph.variables - graph.latent - graph.selected)
        return {(name, "*"): self.levels[name] + (name in graph.missing) for name in names}

    def recording(self, sums: Callable[[str, int], Array] | None = None) -> dict[str, Table]:
        """Factors that keep the selected rows, and tie each variable to its column.

        In place of a column, `sums` may give weights for its states, with an axis `SUMS`.
        """
        tables = {name: Table((name,), np.arange(2)) for name in sorted(self.graph.selected)}
        for column, states in self.columns.items():
            name, axis = column[0], SUMS if sums else column
            rows = sums(name, states) if sums else np.eye(states, dtype=np.int64)
            if indicator := self.graph.missing.get(name):
                shown = rows[[range(states - 1), [-1] * (states - 1)], :]
                tables[name] = Table((indicator, name, axis), shown)
            else:
                tables[name] = Table((name, axis), rows)
        return tables

    def recorded_law(self, model: Model) -> Array:
        """The law of the columns among the selected rows, up to its total."""
        return self._margin(model, tuple(self.columns), *self.recording().values())

    def answer_parts(self, model: Model, query: Query) -> tuple[Array, Array]:
        """The query's table as numerators and denominators. A chosen value keeps one level."""
        # An action's table is uniform, up to a constant.
        uniform = {action: np.ones_like(model[action]) for action in query.actions}
        above = self._margin(model | uniform, query.names)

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

    def _margin(self, model: Model, kept: Axes, *weights: Table) -> Array:
        tables = [*(Table(self.family(node), cells) for node, cells in model.items()), *weights]
        return Contraction(tables, kept).gradients(tables, 0)[0]


def answer_weights(query: Query, settings: dict[str, Array]) -> tuple[dict[str, Table], list[int]]:
    """Weights for blocks of sums, and the power of each block in the answers at some settings.

    A setting is a column that picks one level of a condition, or weighs those of an outcome.
    """
    values, tables = dict(query.values), {}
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
        tables[name] = Table((name, SUMS), np.concatenate(blocks, axis=1))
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
