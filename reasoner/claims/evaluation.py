"""The value of both sides of an equation in one model, with no joint table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from reasoner.claims.arithmetic import Cells
from reasoner.claims.equation import Equation, Held, axis_of
from reasoner.claims.models import Model
from reasoner.claims.tables import Algebra, Axis, Slot, Table, TooLarge
from reasoner.values.expression import (
    Call,
    Expression,
    Minus,
    Number,
    Plus,
    Probability,
    Product,
    Quotient,
    Sum,
    Variable,
)

# The primes of a node that a term does not mention, and so sums over.
_SUMMED = -1
# The tables under one sum, each as its node and the slots of its axes.
Block = frozenset[tuple[str, tuple[Slot, ...]]]


class Sides(NamedTuple):
    """Both sides over the same axes, and where each is undefined."""

    axes: tuple[Axis, ...]
    claimed: Cells
    asked: Cells
    claimed_undefined: Cells
    asked_undefined: Cells

    @property
    def differ(self) -> Cells:
        """A formula owes no value at a condition or an outcome that dropout rules out."""
        wrong = np.where(self.claimed_undefined, self.asked != 0, self.claimed != self.asked)
        return np.asarray(wrong & ~self.asked_undefined)


def evaluate(equation: Equation, model: Model, algebra: Algebra) -> Sides:
    evaluation = _Evaluation(equation, model, algebra)
    with np.errstate(all="ignore"):
        claimed, asked = algebra.spread(
            *(
                algebra.product(evaluation.value(side, equation.held))
                for side in (equation.claimed, equation.asked)
            )
        )
    gaps = (False if side.undefined is None else side.undefined for side in (claimed, asked))
    return Sides(claimed.axes, *np.broadcast_arrays(claimed.cells, asked.cells, *gaps))


class _Evaluation:
    def __init__(self, equation: Equation, model: Model, algebra: Algebra) -> None:
        self._equation = equation
        self._model = model
        self._algebra = algebra
        self._unit = algebra.number(Fraction(1, model.denominator)).cells
        self._blocks: dict[Block, list[Table]] = {}
        self._parts: dict[tuple[object, ...], list[Table]] = {}

    def value(self, expression: Expression, held: Held) -> list[Table]:
        """Tables whose product is the expression."""
        algebra = self._algebra
        algebra.deadline.check()
        match expression:
            case Probability():
                return self._term(expression, held)
            case Sum(variables, body):
                tables = self.value(body, self._equation.inside(expression, held))
                return algebra.sum_out(tables, map(axis_of, variables))
            case Product(factors):
                return algebra.compact(t for factor in factors for t in self.value(factor, held))
            case Quotient(above, below):
                return algebra.compact(
                    algebra.divide(self.value(above, held), self.value(below, held))
                )
            case Plus(left, right):
                return [algebra.add(self.value(left, held), self.value(right, held))]
            case Minus(left, right):
                negated = [algebra.number(-1), *self.value(right, held)]
                return [algebra.add(self.value(left, held), negated)]
            case Number(number):
                return [algebra.number(number)]
            case Call():
                return self._call(expression, held)

    def _call(self, call: Call, held: Held) -> list[Table]:
        part, inside = self._equation.parts[call.name], self._equation.inside(call, held)
        key = (call.name, *inside.items())
        if key not in self._parts:
            self._parts[key] = self.value(part.body, inside)
        passed = dict(zip(map(axis_of, part.parameters), map(axis_of, call.arguments), strict=True))
        return [table.at([passed[axis] for axis in table.axes]) for table in self._parts[key]]

    def _term(self, term: Probability, held: Held) -> list[Table]:
        above, agree_above = self._event(term.given + term.outcomes, term.actions, held)
        below, agree_below = self._event(term.given, term.actions, held)
        # A block that cannot be zero cancels before it is computed.
        graph = self._model.graph
        if not graph.monotone or all(
            self._equation.slot(variable, held) == 0
            for variable in term.given + term.actions
            if variable.name in graph.indicators
        ):
            above, below = above - below, below - above
        return self._algebra.divide(
            self._tables(above) + agree_above, self._tables(below) + agree_below
        )

    def _event(
        self, event: tuple[Variable, ...], actions: tuple[Variable, ...], held: Held
    ) -> tuple[set[Block], list[Table]]:
        """P(event | do(actions)): blocks, and tables that make repeated mentions agree."""
        slots: dict[str, Slot] = {}
        agreements = []
        for variable in actions + event:
            slot = self._equation.slot(variable, held)
            if (first := slots.setdefault(variable.name, slot)) != slot:
                agreements.append(self._algebra.equality(variable.name, first, slot))
        kept, replaced = ({variable.name for variable in part} for part in (event, actions))
        nodes = self._model.left_by_sum(kept, replaced)
        return set(self._split(nodes, slots)), agreements

    def _split(self, nodes: set[str], slots: dict[str, Slot]) -> Iterator[Block]:
        """A sum of products splits into a product of sums that share no summed node."""
        family = self._model.family
        readers = defaultdict(list)
        for node in nodes:
            for member in family(node):
                if member not in slots:
                    readers[member].append(node)
        while nodes:
            block = [nodes.pop()]
            for node in block:
                for member in family(node):
                    joined = nodes.intersection(readers.pop(member, ()))
                    nodes -= joined
                    block += joined
            yield frozenset(
                (node, tuple(slots.get(member, (member, _SUMMED)) for member in family(node)))
                for node in block
            )

    def _tables(self, blocks: Iterable[Block]) -> list[Table]:
        tables = []
        # In a fixed order, so that floats round in the same way on every run.
        for block in sorted(blocks, key=min):
            if block not in self._blocks:
                entries = [self._entries(node, slots) for node, slots in sorted(block)]
                summed = {axis for table in entries for axis in table.axes if axis[1] == _SUMMED}
                self._blocks[block] = self._algebra.sum_out(entries, summed)
            tables += self._blocks[block]
        return tables

    def _entries(self, node: str, slots: tuple[Slot, ...]) -> Table:
        self._algebra.deadline.check()
        if self._model.size(node) > self._algebra.most_cells:
            raise TooLarge
        axes = tuple((member, 0) for member in self._model.family(node))
        taken = Table(axes, self._model.numerators(node)).at(slots)
        return Table(taken.axes, self._algebra.arithmetic.reduce(taken.cells * self._unit))
