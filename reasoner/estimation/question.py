"""A query and its formula over columns: the cells asked for, and what may be strata."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reasoner.data.arrays import Array
from reasoner.data.numerals import read_number
from reasoner.data.sample import Sample
from reasoner.errors import DataError, QueryError
from reasoner.estimation.algebra import (
    Contraction,
    Factor,
    Key,
    Term,
    is_linear_in,
    lower,
    members,
    names_of,
)
from reasoner.estimation.errors import NoEstimateError
from reasoner.results.result import Result
from reasoner.syntax import quote


@dataclass(frozen=True)
class Question:
    result: Result
    # The formula.
    body: Contraction
    # The variables and indicators that the data must show.
    needed: frozenset[str]
    outcomes: tuple[Key, ...]
    # Conditions and actions.
    conditions: tuple[Key, ...]
    # Chosen values as typed.
    values: Mapping[Key, str]
    # The outcome whose mean is wanted.
    averaged: Key | None
    # With a value for an indicator among the outcomes, the formula gives part of a distribution.
    whole: bool

    @staticmethod
    def of(result: Result) -> Question:
        query, graph = result.query, result.graph
        if result.estimand is None:
            raise NoEstimateError.without_formula(result)

        def keys(*names: str) -> tuple[Key, ...]:
            return tuple(Key(member) for name in names for member in members(graph, name))

        single = [name for name, _ in query.values if name not in graph.indicator_clusters]
        for name in single + [query.outcomes[0]] * query.mean:
            if len(keys(name)) > 1:
                raise QueryError(
                    f"{quote(name)} has several members, so it has no one value or mean;"
                    f" name a member, such as {quote(keys(name)[0].name)}"
                )
        outcomes = keys(*query.outcomes)
        values = {key: value for name, value in query.values for key in keys(name)}
        whole = not any(key in values and key.name in graph.indicators for key in outcomes)
        conditions = keys(*query.given, *query.actions)
        averaged = outcomes[0] if query.mean else None
        body = lower(result.estimand, graph)
        needed = frozenset(names_of(body)).union(key.name for key in outcomes)
        return Question(result, body, needed, outcomes, conditions, values, averaged, whole)

    @property
    def keys(self) -> tuple[Key, ...]:
        return self.outcomes + self.conditions

    def for_regression(self, sample: Sample) -> Contraction:
        """The formula with the simplest divisor that normalises it. A mean needs none."""
        summed, factors = self.body.summed, self.body.factors
        varying = {*self.outcomes, *summed}
        own = tuple(f for f in factors if f.power > 0 or varying & f.part.free)
        conditions = {key.name for f in factors if f not in own for key in f.part.free}
        if self.whole and any(sample.columns[name].continuous for name in conditions):
            # The same factors above and below make a regression, which needs no density.
            total = Contraction((*summed, *self.outcomes), own)
            return Contraction(summed, (*own, Factor(total, -1)))
        return Contraction(summed, own) if self.whole and self.averaged else self.body

    def naive(self) -> Contraction:
        """What an analyst computes on the complete cases, who still adjusts for an effect."""
        if self.result.query.actions:
            return self.body
        given = tuple(key for key in self.conditions if key.name in self.needed)
        return Contraction((), (Factor(Term(self.outcomes, given, text="the query")),))

    def chosen(self, key: Key, sample: Sample, modelled: bool) -> Array:
        """A chosen value as a frame holds it. A regression reaches amounts that no row has."""
        column = sample.columns[key.name]
        amount = read_number(self.values[key])
        if modelled and column.continuous and math.isfinite(amount):
            return np.array([amount])
        return np.array([column.code(self.values[key])], column.codes.dtype)

    def check_levels(self, sample: Sample, modelled: bool) -> None:
        """Refuse a continuous column where its values would be strata or cells."""
        if self.averaged is not None:
            sample.columns[self.averaged.name].amounts("a mean")
        body, used = self.body, self.needed
        for name in sorted(used.union(key.name for key in self.keys) & sample.columns.keys()):
            column, key = sample.columns[name], Key(name)
            if not column.continuous:
                continue
            start = f"the column {quote(name)} is continuous ({column.size:,} values)"
            cut = f'bins={{"{name}": 4}} (--bins {quote(name)}=4)'
            if key in self.outcomes and key != self.averaged:
                if modelled or np.any(column.numbers % 1) or not is_linear_in(body, name):
                    mean = f"E[{quote(name)} | ...]"
                    raise DataError(f"{start}. Ask for its mean, {mean}, or cut it with {cut}")
            elif key in self.conditions and key not in self.values:
                raise DataError(
                    f'{start}. Cut it with {cut}, or choose a value for it and use model="glm"'
                )
            elif not modelled and name in used and not is_linear_in(body, name):
                raise DataError(
                    f"{start}, but the formula uses it as strata."
                    f' Use model="glm" (--model glm), or cut it with {cut}'
                )
