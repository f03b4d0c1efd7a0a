"""What is asked of tables or of models, and what either gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from reasoner.clusters.permits import spelt_out
from reasoner.data.arrays import Array
from reasoner.data.columns import Column
from reasoner.estimation.compiler import Compiler, Factors, Scope
from reasoner.estimation.program import Key, Use, happens, keys_of
from reasoner.estimation.rows import Frame
from reasoner.formulas.estimand import normal_form
from reasoner.formulas.layout import names_read
from reasoner.formulas.normal import Joint, Powers, free_in
from reasoner.results.result import Result
from reasoner.values.graph import Graph
from reasoner.values.names import quote


def members(graph: Graph, names: Iterable[str]) -> tuple[Key, ...]:
    return tuple(map(Key, spelt_out(graph, names)))


def middle(column: Column) -> float:
    """The amount at which a variable is fixed where any would do."""
    return float(column.numbers[column.size // 2])


def exact_amount(key: Key, amount: float) -> str:
    return f"{quote(key.name)}={amount:g} is an exact amount, so the estimate rests on its model."


def formula_of(result: Result, asked: Iterable[Key]) -> tuple[Powers, tuple[Key, ...]]:
    """A result's formula, and the variables besides those asked about that are free in it."""
    assert result.estimand is not None
    formula = normal_form(result.estimand, result.graph.selected)
    varying = members(result.graph, (key.name for key in keys_of(free_in(formula))))
    return formula, tuple(sorted(set(varying).difference(asked)))


def names_in(formula: Powers, graph: Graph) -> frozenset[str]:
    return frozenset(spelt_out(graph, names_read([formula])))


@dataclass(frozen=True)
class Request:
    """Means of functions under the law that a formula gives to its outcomes."""

    formula: Powers
    # A row for each number. It gives values to the conditions and to the `listed` outcomes.
    cells: Frame = field(default_factory=lambda: Frame(1, {}))
    # The outcomes whose probability is wanted, and those that are summed out.
    listed: tuple[Key, ...] = ()
    summed: tuple[Key, ...] = ()
    # Functions of the summed outcomes: what is averaged, and who belongs to the population.
    target: tuple[Use, ...] = ()
    subgroup: tuple[Use, ...] = ()
    # The variables at any value of which the formula holds. It is averaged over them.
    free: tuple[Key, ...] = ()
    # The outcomes that have one value. With none, the formula gives a distribution to normalise.
    pinned: tuple[Key, ...] = ()
    # The conditions that are not actions. They say who is in each cell's population.
    given: tuple[Key, ...] = ()
    # The continuous conditions whose amounts were chosen, where others would give other answers.
    exact: tuple[Key, ...] = ()

    def names(self, graph: Graph) -> frozenset[str]:
        """The variables and indicators that the data must show."""
        outcomes = self.listed + self.summed + self.pinned
        return names_in(self.formula, graph).union(key.name for key in outcomes)

    def total(self, compiler: Compiler, keys: Iterable[Key], target: bool, free: Scope) -> Factors:
        """The formula's sum over some outcomes in the subgroup. `free` renames other variables.

        With `target` it is that of the target, where the outcomes are those of the cell.
        """
        scope = compiler.renaming(keys)
        names = {Key(name): key for name, key in scope.items()}
        more = [use.renamed(names) for use in self.subgroup + self.target * target]
        more += (happens(key, names[key], True) for key in self.listed * target if key in names)
        factors: Factors = dict.fromkeys(more, 1)
        return compiler.summed(self.formula, {**scope, **free}, scope.values(), factors)


class Influence(NamedTuple):
    """Influence values by merged row, cell and term. They are a mean's residuals."""

    # The mean's conditions. The values are 0 outside its pins.
    given: Joint
    residual: Array
    # What the residuals are multiplied by, where that is kept apart.
    factor: Array | None = None

    def changed(self, change: Callable[[Array], Array]) -> Influence:
        factor = None if self.factor is None else change(self.factor)
        return Influence(self.given, change(self.residual), factor)

    @property
    def influence(self) -> Array:
        values = self.residual if self.factor is None else self.residual * self.factor
        return np.asarray(values.sum(axis=2))


@dataclass
class Notes:
    """What is known of how some numbers came about."""

    # The rows that entered some model.
    used: Array | bool = False
    models: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    # For each factor with strata of few people, which of them each row is in, or -1.
    thin: list[Array] = field(default_factory=list)

    def add(self, other: Notes) -> None:
        self.used = self.used | other.used
        self.models += other.models
        self.remarks += other.remarks
        self.thin += other.thin


class Solution(NamedTuple):
    plug_in: Array
    # There are none where the table is too large.
    parts: list[Influence]
    notes: Notes
    # The share of variance that the influence values miss, from the noise of weighted models.
    # That noise counts twice: the terms are chosen on all rows, and under cross-fitting each pair
    # of rows meets in both orders.
    hidden_variance: float = 0
    # By merged row and cell; see `reach.py`.
    reach: Array | float = 0


class Estimates(NamedTuple):
    # A column for each cell. The rows are the estimate, the plug-in, and any bootstrap draws.
    values: Array
    # A row for each row of the data, merged or not. It has no rows where the table is too large.
    # The rows' reaches may follow.
    influence: Array
    notes: Notes

    def take(self, cells: Array) -> Estimates:
        return Estimates(self.values[:, cells], self.influence[:, cells], self.notes)
