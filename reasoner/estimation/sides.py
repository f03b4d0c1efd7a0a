"""One query evaluated on the data and on their complete cases."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from reasoner.data.arrays import Array
from reasoner.data.columns import FEW_LEVELS
from reasoner.data.numerals import read_number
from reasoner.data.sample import Sample
from reasoner.estimation.algebra import Key, is_linear_in, members, terms_of
from reasoner.estimation.cells import Answer
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.evaluator import Evaluator
from reasoner.estimation.patterns import Patterns, Units, compress
from reasoner.estimation.plan import Node, Values
from reasoner.estimation.question import Question
from reasoner.estimation.tables import Tables
from reasoner.syntax import listed, parse_formula, quote
from reasoner.values.expression import mentions

if TYPE_CHECKING:
    from reasoner.estimation.glm.fitting import Library

# With regressions, free variables are tried at no more than this many values.
_FREE_VALUES = 8
_NAMED_STRATA = 5


@dataclass
class Setting:
    """What the sides of a contrast share."""

    sample: Sample
    units: Units | None
    # None for tables of frequencies.
    library: Library | None
    _patterns: dict[object, Patterns] = field(default_factory=dict)

    def patterns(self, names: frozenset[str], averaged: str | None) -> Patterns:
        if (names, averaged) not in self._patterns:
            self._patterns[names, averaged] = compress(self.sample, names, self.units, averaged)
        return self._patterns[names, averaged]

    def evaluator(self, patterns: Patterns, question: Question) -> Evaluator:
        if self.library is None:
            return Tables(patterns)
        from reasoner.estimation.glm.averaging import Regressions

        asked = [key for key in question.keys if key.name in patterns.columns]
        return Regressions(patterns, self.library, asked, question.averaged)


class Side:
    def __init__(self, question: Question, setting: Setting) -> None:
        if setting.library is not None:
            question = replace(question, body=question.for_regression(setting.sample))
        self.question, self.sample = question, setting.sample
        sample, body, used = setting.sample, question.body, question.needed
        result, modelled = question.result, setting.library is not None
        question.check_levels(sample, modelled)
        names = frozenset(used | ({key.name for key in question.keys} & sample.columns.keys()))
        averaged = None
        if not modelled and question.averaged is not None:
            name = question.averaged.name
            many = sample.columns[name].size > FEW_LEVELS
            averaged = name if many and is_linear_in(body, name) else None
        patterns = setting.patterns(names, averaged)
        chosen = {
            key: question.chosen(key, sample, modelled or key.name not in used)
            for key in question.values
            if key.name in names
        }
        most = _FREE_VALUES if modelled else None
        self.answer = Answer(question, body, setting.evaluator(patterns, question), chosen, most)

        variables = [Key(name) for name in used - result.graph.indicators]
        pins = frozenset((name, 0) for name in used & result.graph.indicators)
        evaluator = setting.evaluator(patterns.keep(patterns.where(variables, pins)), question)
        self.complete: Answer | None
        try:
            self.complete = Answer(
                question, question.naive(), evaluator, chosen, most, like=self.answer
            )
        except NoEstimateError:
            self.complete = None
        self.lacking = [pattern for pattern in result.requires if not self._occurs(pattern)]

    def _occurs(self, pattern: str) -> bool:
        rows = self.sample.weights > 0
        for indicator in mentions(parse_formula(f"P({pattern})").body):
            for name in members(self.question.result.graph, indicator.name):
                rows &= self.sample.columns[name].codes == int(indicator.value or 0)
        return bool(rows.any())

    @property
    def nodes(self) -> list[Node]:
        return self.answer.nodes + (self.complete.nodes if self.complete else [])

    def numbers(self, values: Mapping[Node, Values]) -> Array:
        """The estimates and the complete-case values, each by cell and draw."""
        own = self.answer.numbers(values)
        complete = self.complete.numbers(values) if self.complete else own * np.nan
        return np.stack(np.broadcast_arrays(own * np.nan if self.lacking else own, complete))

    def labels(self) -> pd.DataFrame:
        """The values of the query's variables in each cell."""
        frame, question = self.answer.frame, self.question
        labels: dict[str, object] = {}
        for key in question.keys:
            if key in frame.columns:
                values = frame.columns[key]
                column = self.sample.columns[key.name]
                labels[key.name] = values if values.dtype.kind == "f" else column.labels[values]
            elif key in question.values:
                number = read_number(question.values[key])
                labels[key.name] = int(number) if number.is_integer() else question.values[key]
        return pd.DataFrame(labels, pd.RangeIndex(frame.size)).infer_objects()

    def rows_used(self) -> Array:
        """Which rows enter some factor."""
        used = np.zeros(self.sample.size, bool)
        for pins in {term.given_pins for term in terms_of(self.question.body)}:
            rows = self.sample.weights > 0
            for name, value in pins:
                rows &= self.sample.columns[name].codes == value
            used |= rows
        return used

    def remarks(self) -> Iterator[str]:
        answer = self.answer
        for pattern in self.lacking:
            yield f"No estimate: the formula needs rows with {pattern}, and the data have none."
        unknown = np.flatnonzero(np.isnan(answer.point))
        if len(unknown):
            spaced = unknown[:: -(-len(unknown) // (2 * _NAMED_STRATA))]
            causes = list(dict.fromkeys(answer.cause(int(cell)) for cell in spaced))
            for cause in causes[:_NAMED_STRATA]:
                yield f"NA where a stratum is empty: {cause}."
            if isinstance(answer.evaluator, Tables) and not self.lacking:
                yield 'Fewer levels, or model="glm" (--model glm), may fill empty strata.'
        if self.question.averaged is None and np.any(answer.point < 0):
            yield "The formula subtracts, and gives a negative probability on these data."
        if answer.free:
            some = ", over the values at which it is defined" * answer.skips_free_values()
            free = listed({key.name for key in answer.free})
            yield f"The formula holds at any value of {free}, and was averaged by the data{some}."
        for key in self.question.conditions:
            if key.name not in self.sample.columns:
                yield f"The answer is the same for each value of {quote(key.name)}."
            elif key in answer.chosen and answer.chosen[key].dtype.kind == "f":
                low, high = self.sample.columns[key.name].numbers[[0, -1]]
                if not low <= answer.chosen[key][0] <= high:
                    value = f"{quote(key.name)}={self.question.values[key]}"
                    yield f"{value} lies outside the data, which run from {low:g} to {high:g}."
        yield from answer.remarks
        yield from answer.evaluator.remarks()
