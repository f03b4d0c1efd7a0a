"""The discrete models of a small graph, with what the data show of them and what the query asks."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from math import prod

import numpy as np

from reasoner.kernel.core import Edges
from reasoner.limits import NEVER, Deadline
from reasoner.models.tensors import Array, elimination_order, total_and_gradients
from reasoner.results.counterexample import cause_names
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# Gives a node's weights for a batch: one row for each of so many states.
Draw = Callable[[str, int], Array]


class Network:
    """Models of a part of `whole`, with a hidden node for each bidirected edge.

    Tables are arrays as `tensors` has them.
    """

    def __init__(
        self,
        whole: Graph,
        graph: Graph,
        query: Query,
        levels: Mapping[str, int],
        hidden_levels: int,
        deadline: Deadline = NEVER,
    ) -> None:
        self.graph, self.query, self.deadline = graph, query, deadline
        causes = dict(zip(cause_names(whole), sorted(graph.bidirected), strict=False))
        variables = graph.variables & Edges.of(graph).ends
        self.levels = (
            dict.fromkeys(causes, hidden_levels)
            | {name: levels.get(name, 2) for name in sorted(variables)}
            | dict.fromkeys(sorted(graph.indicators), 2)
        )
        self.axis = {name: axis for axis, name in enumerate(self.levels)}
        self.parents: dict[str, list[str]] = {name: [] for name in self.levels}
        shared = ((cause, child) for cause, pair in causes.items() for child in pair)
        for parent, child in sorted({*shared, *graph.directed, *graph.dropout_edges}):
            self.parents[child].append(parent)
        self.hidden = causes.keys() | graph.latent
        self.hides = {name: its for name, its in graph.missing.items() if name in variables}
        # Bounds on the rank: the tables' free entries, and the cells of the recorded law.
        self.freedom = sum(
            (self.levels[name] - 1) * prod(self.levels[parent] for parent in its)
            for name, its in self.parents.items()
        )
        self.cells = prod(map(self.states, self.recorders))
        self.most_rank = min(self.freedom, self.cells)

    @cached_property
    def _elimination(self) -> tuple[list[int], int]:
        scopes = [(name, *its) for name, its in self.parents.items()] + list(self.hides.items())
        axes = ([self.axis[name] for name in scope] for scope in scopes)
        return elimination_order(axes, list(self.levels.values()))

    @property
    def work(self) -> int:
        """The entries that one total takes."""
        return self._elimination[1]

    @property
    def recorders(self) -> list[str]:
        """The axes of the recorded law, where an indicator counts for what it hides."""
        return [name for name in self.levels if name not in self.hidden and name not in self.hides]

    def states(self, recorder: str) -> int:
        if recorder not in self.graph.indicators:
            return self.levels[recorder]
        return 1 + prod(self.levels[name] for name, its in self.hides.items() if its == recorder)

    def shape(self, *names: str, batch: int = 1) -> tuple[int, ...]:
        return (*(size if name in names else 1 for name, size in self.levels.items()), batch)

    def table_shape(self, name: str) -> tuple[int, ...]:
        return self.shape(name, *self.parents[name])

    def along(self, name: str, rows: Array) -> Array:
        """Rows for each level of a node, laid along its axis."""
        return rows.reshape(self.shape(name, batch=-1))

    def dropped(self, name: str) -> Array | None:
        """Where an earlier indicator is 1, so that this one must be."""
        earlier = [first for first, later in self.graph.dropout_edges if later == name]
        if not earlier:
            return None
        return np.asarray(sum(self.along(first, np.arange(2)) for first in earlier) > 0)

    def with_dropout(self, name: str, table: Array) -> Array:
        dropped = self.dropped(name)
        return (
            table if dropped is None else np.where(dropped, self.along(name, np.arange(2)), table)
        )

    def data_weights(self, draw: Draw) -> list[Array]:
        """Weights under which the total is a weighted sum of the cells of the recorded law."""
        weights = [self.along(name, draw(name, self.levels[name])) for name in self.recorders]
        for name, indicator in self.hides.items():
            seen = self.along(indicator, np.array([True, False]))
            weights.append(np.where(seen, self.along(name, draw(name, self.levels[name])), 1))
        return weights

    def query_weights(self, outcomes: Draw, context: Draw) -> list[Array]:
        """Weights for the query's numerators, followed in the batch by its denominators.

        `context` picks one level of each condition and action.
        """
        weights = []
        for name in self.query.names:
            rows = (outcomes if name in self.query.outcomes else context)(name, self.levels[name])
            if (value := dict(self.query.values).get(name)) is not None:
                rows = np.zeros_like(rows)
                rows[int(value)] = 1
            below = np.ones_like(rows) if name in self.query.outcomes else rows
            weights.append(self.along(name, np.concatenate([rows, below], axis=1)))
        return weights

    def evaluate(
        self,
        tables: Mapping[str, Array],
        weights: list[Array],
        prime: int | None = None,
        acted: bool = False,
    ) -> tuple[Array, dict[str, Array]]:
        """The totals, and their gradient for each table. `acted` drops the actions' tables."""
        names = [name for name in tables if not (acted and name in self.query.actions)]
        factors = [tables[name] for name in names] + weights
        totals, gradients = total_and_gradients(factors, self._elimination[0], prime, self.deadline)
        found = dict(zip(names, gradients, strict=False))
        whole = {}
        for name, table in tables.items():
            whole[name] = np.zeros((*table.shape[:-1], len(totals)), table.dtype)
            whole[name] += found.get(name, 0)
            if (dropped := self.dropped(name)) is not None:
                whole[name] *= ~dropped
        return totals, whole
