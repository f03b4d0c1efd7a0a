"""The rows of a query's table, each as a target."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from math import isfinite, prod

import numpy as np
import pandas as pd

from reasoner.bounding.targets import MeanScore, Target
from reasoner.clusters.permits import spelt_out
from reasoner.data.arrays import Array
from reasoner.data.columns import Column
from reasoner.data.numerals import read_number
from reasoner.errors import DataError, QueryError
from reasoner.estimation.presentation import table_index
from reasoner.estimation.question import SIGNS, continuous_outcome, someone_returns, to_recover
from reasoner.values.graph import Graph
from reasoner.values.names import listed, quote
from reasoner.values.query import Contrast, Query

MOST_ROWS = 1024
# The level of each variable that a query leaves open.
Assignment = dict[str, int]


@dataclass(frozen=True)
class Questions:
    query: Query | Contrast
    # That of `estimate`.
    index: pd.Index
    targets: list[Target]
    # Each mean of the targets as a query of its own.
    queries: dict[MeanScore, Query]

    @staticmethod
    def of(graph: Graph, query: Query | Contrast, columns: Mapping[str, Column]) -> Questions:
        sides = [_Side(graph, side, columns) for side in sides_of(query)]
        first, last = sides[0], sides[-1]
        if not (set(first.open) <= set(last.open) or set(last.open) <= set(first.open)):
            apart = listed(set(first.open) ^ set(last.open))
            raise QueryError(
                f"the two sides range over different variables; choose values for {apart}"
            )
        # An odds ratio has no row for its references.
        levels = first.open | {
            name: min(own, first.open.get(name, own), key=len) for name, own in last.open.items()
        }
        names = list(levels)
        count = prod(map(len, levels.values()))
        if not count:
            raise QueryError(f"{query} needs two values of each variable, but the data have one")
        if count > MOST_ROWS:
            raise QueryError(
                f"{query} has {count:,} cells, and bounds take at most {MOST_ROWS:,};"
                " choose values for some of its variables"
            )
        rows = [
            dict(zip(names, row, strict=True)) for row in product(*map(levels.__getitem__, names))
        ]
        targets = [first.target(row) for row in rows]
        if isinstance(query, Contrast):
            targets = [
                Target(left, query.operator, last.target(row))
                for left, row in zip(targets, rows, strict=True)
            ]
        chosen = {} if isinstance(query, Contrast) else first.labels()
        labels = {
            name: chosen[name]
            if name in chosen
            else columns[name].labels[[row[name] for row in rows]]
            for name in (*first.names, *last.names)
            if name in chosen or name in levels
        }
        index = table_index(pd.DataFrame(labels, pd.RangeIndex(count)).infer_objects(), query)
        queries = {mean: own for side in sides for own, mean in side.means.items()}
        return Questions(query, index, targets, queries)


def is_reference(target: Target) -> bool:
    """Whether it compares a cell with itself. Exact amounts have no levels to tell that by."""
    if not isinstance(target.left, Target) or not target.right:
        return False
    left, right = target.left.means, target.right.means
    exact = any(not its.size for m in left for its in (*m.given.values(), *m.actions.values()))
    return (
        len(left) == len(right) and not exact and not any(map(MeanScore.differences, left, right))
    )


def is_undefined(graph: Graph, target: Target) -> bool:
    """Whether it is 0 / 0 in every model, by dropout or by a threshold that no level meets."""

    def ruled_out(numbers: Mapping[str, Array], actions: Mapping[str, Array]) -> bool:
        if any(its.size and not its.any() for its in numbers.values()):
            return True
        own = {n: its > 0 for n, its in {**numbers, **actions}.items() if n in graph.indicators}
        gone = {name: its[1] for name, its in own.items() if not its.all()}
        return bool(someone_returns(graph, actions, gone))

    values = {m: 1 - ruled_out({**m.given, **m.scores}, m.actions) for m in target.means}
    nothing = target.fraction(values) == (0, 0)
    return nothing or any(ruled_out(mean.given, mean.actions) for mean in target.means)


def sides_of(query: Query | Contrast) -> tuple[Query, ...]:
    return (query.left, query.right) if isinstance(query, Contrast) else (query,)


def whole_tables(graph: Graph, query: Query | Contrast) -> list[Query]:
    """The queries whose verdicts decide this one."""
    tables = (
        replace(side, values=tuple(pair for pair in side.values if pair[0] in graph.gates))
        for side in map(to_recover, sides_of(query))
    )
    return list(dict.fromkeys(replace(table, mean=False, thresholds=()) for table in tables))


class _Side:
    def __init__(self, graph: Graph, query: Query, columns: Mapping[str, Column]) -> None:
        for name in [name for name, _ in query.values] + [query.outcomes[0]] * query.mean:
            if len(own := spelt_out(graph, [name])) > 1 and name not in graph.indicator_clusters:
                raise QueryError(
                    f"{quote(name)} has several members; name one, such as {quote(own[0])}"
                )
        self._query, self._columns = query, columns
        self._parts = [
            spelt_out(graph, part) for part in (query.outcomes, query.given, query.actions)
        ]
        self._typed = {
            node: value for name, value in query.values for node in spelt_out(graph, [name])
        }
        self._scores = {
            name: SIGNS[sign](columns[name].amounts("a threshold"), float(number)) * 1.0
            for name, sign, number in query.thresholds
        }
        outcomes, given, actions = self._parts
        for name in (n for n in outcomes if n in self._scores and columns[n].continuous):
            # A missing amount may lie on either side, even of a threshold that no row crosses.
            self._scores[name] = np.r_[self._scores[name], 0, 1]
        if query.mean:
            self._scores[outcomes[0]] = columns[outcomes[0]].amounts("a mean")
        self.names = outcomes + given + actions
        self._compared = (outcomes, spelt_out(graph, query.exposures)) if query.exposures else ()
        if any(len(side) > 1 for side in self._compared):
            raise QueryError(
                f"bounds on {query} need single variables; name a member of each cluster"
            )
        # Conditions vary slowest.
        self.open = {
            name: range((name,) in self._compared, columns[name].size)
            for name in given + actions + outcomes
            if name not in self._typed and name not in self._scores
        }
        for name in (name for name in self.names if columns[name].continuous):
            if name in outcomes and name not in self._scores:
                raise continuous_outcome(columns[name])
            if name not in self._scores and not isfinite(read_number(self._typed.get(name, ""))):
                raise DataError(
                    f"the column {quote(name)} is continuous. Choose a number for it,"
                    f' or cut it with bins={{"{name}": 4}} (--bins {quote(name)}=4)'
                )
        self.means: dict[Query, MeanScore] = {}

    def labels(self) -> dict[str, object]:
        """The values that the query chooses."""
        columns = self._columns
        return {
            name: read_number(text)
            if columns[name].continuous
            else columns[name].labels[columns[name].code(text)]
            for name, text in self._typed.items()
        }

    def target(self, row: Assignment) -> Target:
        if not self._compared:
            return self._mean(row)
        (outcome,), (exposure,) = self._compared
        odds = [
            Target(self._mean(own), "/", self._mean(own | {outcome: 0}))
            for own in (row, row | {exposure: 0})
        ]
        return Target(odds[0], "/", odds[1])

    def _mean(self, row: Assignment) -> Target:
        def numbers(name: str) -> Array:
            column = self._columns[name]
            if name in self._scores or column.continuous:
                return np.asarray(self._scores.get(name, np.zeros(0)))
            code = column.code(self._typed[name]) if name in self._typed else row[name]
            return np.eye(1, column.size, code).ravel()

        values = self._typed | {n: str(self._columns[n].labels[row[n]]) for n in self.open}
        outcomes, given, actions = self._parts
        query = Query(
            outcomes,
            given,
            actions,
            tuple(values.items()),
            self._query.mean,
            (),
            self._query.thresholds,
        )
        if query not in self.means:
            self.means[query] = MeanScore(
                *({name: numbers(name) for name in part} for part in self._parts)
            )
        return Target(self.means[query])
