"""A query with its formula, as a request to the engine."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from reasoner.answer import recover
from reasoner.clusters.permits import spelt_out
from reasoner.data.arrays import Array
from reasoner.data.columns import Column
from reasoner.data.numerals import read_number
from reasoner.data.sample import Sample
from reasoner.errors import DataError, QueryError
from reasoner.estimation.errors import NoEstimateError, without_formula
from reasoner.estimation.program import Key, Use, known, pins_of
from reasoner.estimation.rows import Frame, Rows
from reasoner.estimation.solution import (
    Request,
    exact_amount,
    formula_of,
    members,
    middle,
    names_in,
)
from reasoner.formulas.normal import Powers, joint, multiply
from reasoner.logic.searches import closure
from reasoner.results.result import Result
from reasoner.syntax.formulas import parse_formula
from reasoner.values.expression import mentions
from reasoner.values.graph import Graph
from reasoner.values.names import listed, quote
from reasoner.values.query import Query

# A larger table lists only the combinations that occur.
MOST_CELLS = 2**20
# Up to this many outcomes, one that is chosen is read off the whole distribution.
_FEW_OUTCOMES = 32
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def to_recover(query: Query) -> Query:
    """A threshold on a condition needs the joint law of that condition and the outcomes."""
    if not (cut := tuple(name for name, _, _ in query.thresholds if name in query.given)):
        return query
    given = tuple(name for name in query.given if name not in cut)
    values = tuple(pair for pair in query.values if pair[0] not in query.outcomes)
    return Query(query.outcomes + cut, given, query.actions, values)


def someone_returns(graph: Graph, actions: Iterable[str], gone: Mapping[str, Array]) -> Array:
    """Where these states of indicators break `monotone`. An action frees its indicator."""
    freed = spelt_out(graph, actions)
    edges = [edge for edge in graph.dropout_edges if edge[1] not in freed]
    found = np.array(False)
    for first in gone:
        for later in closure([first], lambda name: [b for a, b in edges if a == name]):
            found = found | (gone[first] & ~gone.get(later, np.True_))
    return found


class Question:
    """What queries have in common that differ only in the values which they choose."""

    def __init__(self, graph: Graph, sides: Sequence[Query], time_limit: float) -> None:
        self.graph, self.sides, self.query = graph, sides, (query := sides[0])
        single = [name for name, _ in query.values if name not in graph.indicator_clusters]
        for name in single + [query.outcomes[0]] * query.mean:
            if len(own := members(graph, [name])) > 1:
                raise QueryError(
                    f"{quote(name)} has several members, so it has no one value or mean;"
                    f" name a member, such as {quote(own[0].name)}"
                )
        asked = to_recover(query)
        self.result = recover(graph, asked, time_limit=time_limit)
        if self.result.estimand is None:
            raise without_formula(self.result, time_limit)
        gates = [(name, value) for name, value in asked.values if name in graph.gates]
        self.pins = {key: value for name, value in gates for key in members(graph, [name])}
        self.outcomes = members(graph, asked.outcomes)
        self.conditions = members(graph, asked.given + asked.actions)
        self.exposures = members(graph, query.exposures)
        self.formula, self.free = formula_of(self.result, self.outcomes + self.conditions)
        compared = (key.name for key in self.outcomes + self.exposures)
        # The variables and indicators that the data must show.
        self.needed = names_in(self.formula, graph).union(compared)

    def result_for(self, side: Query) -> Result:
        if side == self.query:
            return self.result
        return replace(self.result, query=to_recover(side))

    def request(self, sample: Sample) -> tuple[Request, list[Cells]]:
        """One request for all these queries, and the cells of each within it."""
        query, columns = self.query, sample.columns
        limits = {Key(name): self._limit(columns[name], *rest) for name, *rest in query.thresholds}
        summed = tuple(key for key in self.outcomes if key in limits or query.mean)
        target = [use for key, use in limits.items() if key.name in query.outcomes]
        if query.mean:
            numbers = columns[summed[0].name].amounts("a mean")
            target.append(known(numbers.__getitem__, summed[0], carries=True))
        shown = tuple(key for key in self.outcomes if key not in summed and key not in self.pins)
        conditions = [
            key for key in self.conditions if key.name in columns and key not in self.pins
        ]
        # An average of tables would not keep their odds ratios, so those are pooled afterwards.
        pooled = self.free if query.exposures else ()
        cells = [Cells(self, side, sample, conditions + list(pooled), shown) for side in self.sides]
        frames = [own.frame for own in cells]
        stacked = {k: np.concatenate([f.columns[k] for f in frames]) for k in frames[0].columns}
        request = Request(
            self.formula,
            Frame(sum(frame.size for frame in frames), stacked),
            shown,
            summed,
            tuple(target),
            tuple(use for key, use in limits.items() if key.name not in query.outcomes),
            () if pooled else self.free,
            pinned=tuple(key for key in self.outcomes if key in self.pins),
            given=members(self.graph, query.given),
            exact=tuple(key for key in conditions if columns[key.name].continuous),
        )
        return request, cells

    def _limit(self, column: Column, sign: str, number: str) -> Use:
        within = SIGNS[sign](column.amounts("a threshold"), float(number))
        return known(
            within.__getitem__, Key(column.name), carries=column.name in self.query.outcomes
        )

    def naive(self, request: Request) -> Request:
        """What an analyst computes on the complete cases, who still adjusts for an effect."""
        if self.query.actions:
            return request
        given, outcomes = (
            frozenset(
                key._replace(value=self.pins.get(key)) for key in keys if key.name in self.needed
            )
            for keys in (self.conditions, self.outcomes)
        )
        formula: Powers = dict(joint(given | outcomes))
        multiply(formula, joint(given), -1)
        return replace(request, formula=formula, free=())

    def lacking(self, rows: Rows) -> Iterator[str]:
        """The patterns of missingness that the formula needs and no row has."""
        for pattern in self.result.requires:
            pins = (
                pin._replace(name=key.name)
                for pin in mentions(parse_formula(f"P({pattern})").body)
                for key in members(self.graph, {pin.name} - self.graph.selected)
            )
            if not rows.where(pins_of(pins)).any():
                yield pattern


class Cells:
    """The rows of one query's table. Its conditions vary slowest."""

    def __init__(
        self,
        question: Question,
        query: Query,
        sample: Sample,
        conditions: list[Key],
        outcomes: tuple[Key, ...],
    ) -> None:
        self.question, self.query, self.columns = question, query, sample.columns
        self.typed = {key: v for name, v in query.values for key in members(question.graph, [name])}
        self.remarks = list(self._remarks())
        self.chosen: dict[Key, Array] = {}
        for key in [*conditions, *outcomes]:
            column = self.columns[key.name]
            amount = read_number(self.typed.get(key, ""))
            if column.continuous and key in conditions:
                self.chosen[key] = np.array([self._amount(key, column, amount)])
            elif column.continuous and np.any(column.numbers % 1):
                raise continuous_outcome(column)
            elif key in self.typed:
                self.chosen[key] = np.array([column.code(self.typed[key])], column.codes.dtype)
        above = self._grid(conditions, self.chosen, MOST_CELLS, "conditions")
        few = math.prod(self.columns[key.name].size for key in outcomes) <= _FEW_OUTCOMES
        # Whether each condition's cells hold a whole distribution.
        self.complete = bool(outcomes) and (few or self.chosen.keys().isdisjoint(outcomes))
        below = self._grid(
            outcomes, {} if few else self.chosen, MOST_CELLS // above.size, "outcomes"
        )
        if above.size * below.size > 2 * MOST_CELLS:
            raise NoEstimateError(
                f"the table would have more than {2 * MOST_CELLS:,} cells."
                " Ask about fewer variables, choose values for some, or use fewer levels"
            )
        self.frame, self.width = above.cross(below), below.size

    def _amount(self, key: Key, column: Column, amount: float) -> float:
        name, (low, high) = quote(key.name), column.numbers[[0, -1]]
        if key in self.question.free:
            amount = middle(column)
        elif not math.isfinite(amount):
            raise DataError(
                f"the column {name} is continuous ({column.size:,} values). Choose a number for it,"
                f' or cut it with bins={{"{key.name}": 4}} (--bins {name}=4)'
            )
        if key.name in self.question.needed:
            self.remarks.append(exact_amount(key, amount))
        if not low <= amount <= high:
            self.remarks.append(
                f"{name}={amount:g} lies outside the data, which run from {low:g} to {high:g}."
            )
        return float(amount)

    def _grid(
        self, keys: Sequence[Key], chosen: Mapping[Key, Array], most: int, what: str
    ) -> Frame:
        fixed = Frame.grid({key: chosen[key] for key in keys if key in chosen})
        columns = {key: self.columns[key.name] for key in keys if key not in chosen}
        if math.prod(column.size for column in columns.values()) <= max(most, 1):
            levels = {key: np.arange(c.size, dtype=c.codes.dtype) for key, c in columns.items()}
            return fixed.cross(Frame.grid(levels))
        self.remarks.append(f"The table is large, so it lists only {what} that occur.")
        self.complete = False
        recorded = ~np.logical_or.reduce([column.absent for column in columns.values()])
        seen = Frame(int(recorded.sum()), {key: c.codes[recorded] for key, c in columns.items()})
        return fixed.cross(seen.distinct()[0])

    def _remarks(self) -> Iterator[str]:
        if self.question.free:
            how = (
                "its odds ratios were pooled"
                if self.query.exposures
                else "was averaged by the data"
            )
            free = listed(key.name for key in self.question.free)
            yield f"The formula holds at any value of {free}, and {how}."
        for key in self.question.conditions:
            if key.name not in self.columns:
                yield f"The answer is the same for each value of {quote(key.name)}."

    def ruled_out(self, keys: Sequence[Key], flipped: Sequence[Key] = ()) -> Array:
        """The cells in which these keys have someone return, which `monotone` rules out."""
        values = {**self.question.pins, **self.frame.columns}
        gone = {
            k.name: (np.asarray(values[k], int) == 1) ^ (k in flipped) for k in keys if k in values
        }
        found = someone_returns(self.question.graph, self.query.actions, gone)
        return np.broadcast_to(found, self.frame.size)

    def fixed(self) -> Array:
        """The cells that `monotone` makes impossible or certain."""
        outcomes, given = self.question.outcomes, self.question.conditions
        certain = np.all([self.ruled_out([*given, key], [key]) for key in outcomes], axis=0)
        return np.asarray(certain | self.ruled_out(given + outcomes))

    def wanted(self) -> Array:
        """The cells that have the chosen values."""
        same = [self.frame.columns[key] == value for key, value in self.chosen.items()]
        return np.flatnonzero(np.logical_and.reduce([np.ones(self.frame.size, bool), *same]))

    def labels(self) -> pd.DataFrame:
        """The values of the query's variables in each cell."""
        labels: dict[str, object] = {}
        for key in self.question.outcomes + self.question.conditions:
            if (values := self.frame.columns.get(key)) is not None:
                exact = values.dtype.kind == "f"
                labels[key.name] = values if exact else self.columns[key.name].labels[values]
            elif key in self.typed:
                number = read_number(self.typed[key])
                labels[key.name] = int(number) if number.is_integer() else self.typed[key]
        return pd.DataFrame(labels, pd.RangeIndex(self.frame.size)).infer_objects()


def continuous_outcome(column: Column) -> DataError:
    name = quote(column.name)
    return DataError(
        f"the column {name} is continuous ({column.size:,} values)."
        f" Ask for its mean, E[{name} | ...],"
        f' or for a share, P({name} <= 3 | ...), or cut it with bins={{"{column.name}": 4}}'
        f" (--bins {name}=4)"
    )
