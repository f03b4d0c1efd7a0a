"""From a query's formulas and a sample to its table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from reasoner.data.arrays import Array
from reasoner.data.files import Data
from reasoner.data.options import DataOptions
from reasoner.data.sample import Sample, read_sample
from reasoner.estimation.condensed import condensed
from reasoner.estimation.contrasts import ESTIMATE, PLUG_IN, Numbers, contrast, odds_ratios
from reasoner.estimation.engine import Engine
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.eventless import slack
from reasoner.estimation.learners.slot import Method
from reasoner.estimation.outcome import Estimate
from reasoner.estimation.question import Cells, Question, continuous_outcome
from reasoner.estimation.report import report
from reasoner.estimation.solution import Notes, Request
from reasoner.falsification.remarks import doubts
from reasoner.values.graph import Graph
from reasoner.values.query import Contrast, Query

_MANY_ROWS = 100_000

Asked = dict[Question, tuple[Request, list[Cells]]]


class Plan:
    """A query with its formulas, ready for any sample."""

    def __init__(self, graph: Graph, query: Query | Contrast, time_limit: float) -> None:
        self.graph, self.query = graph, query
        self.sides = (query.left, query.right) if isinstance(query, Contrast) else (query,)
        alike: dict[Query, list[Query]] = {}
        for side in dict.fromkeys(self.sides):
            values = tuple((name, value * (name in graph.gates)) for name, value in side.values)
            alike.setdefault(replace(side, values=values), []).append(side)
        try:
            self.questions = [Question(graph, sides, time_limit) for sides in alike.values()]
        except NoEstimateError as error:
            error.unanswered = query
            raise
        self.needed = frozenset().union(*(question.needed for question in self.questions))
        self.conditions = {key.name for q in self.questions for key in q.conditions}
        self.spare = graph.variables - self.needed - self.conditions
        # The columns that are averaged or compared with a threshold.
        self.measured = frozenset(name for side in self.sides for name, *_ in side.thresholds)
        self.measured |= {q.outcomes[0].name for q in self.questions if q.query.mean}

    def read(self, data: Data, options: DataOptions) -> Sample:
        options.averaged, options.spare = self.measured, self.spare
        return read_sample(
            self.graph,
            self.needed,
            data,
            options,
            optional=self.conditions,
            auxiliary=self.graph.nodes,
        )

    def estimate(self, sample: Sample, method: Method, draws: int = 0) -> Estimate:
        table, notes, engine = self.solve(sample, method, draws)
        results = {side: q.result_for(side) for q in self.questions for side in q.sides}
        chosen = map(results.__getitem__, self.sides)
        with np.errstate(all="ignore"):
            return report(self.query, chosen, table, notes, engine.rows, engine.sample)

    def solve(
        self, sample: Sample, method: Method, draws: int = 0
    ) -> tuple[Numbers, Notes, Engine]:
        """The numbers and their influence values, as yet without intervals."""
        try:
            with np.errstate(all="ignore"):
                return self._solve(sample, method, draws)
        except NoEstimateError as error:
            error.result = self.questions[0].result
            raise

    def _engine(self, sample: Sample, method: Method, draws: int = 0) -> tuple[Asked, Engine]:
        asked = {question: question.request(sample) for question in self.questions}
        requests = [request for request, _ in asked.values()]
        return asked, Engine(self.graph, sample, requests, method, draws)

    def _condensed(self, sample: Sample, method: Method) -> tuple[Asked, Engine] | None:
        """A quicker engine, if the outcome is only summed over in tables and predicts nothing."""
        fine = [name for name in self.measured if sample.columns[name].continuous]
        if method.model or len(fine) != 1 or (name := fine[0]) in self.conditions:
            return None
        limits = [[own for own in side.thresholds if own[0] == name] for side in self.sides]
        means = [q.query.mean and q.outcomes[0].name == name for q in self.questions]
        alike = (all(means) and not any(limits)) or (all(limits) and not any(means))
        if not alike or not (short := condensed(sample, name, [*chain(*limits)])):
            return None
        asked, engine = self._engine(short, method)
        if not engine.by_tables or engine.guesses_from_amounts():
            return None
        amounts = {name for name, column in engine.rows.columns.items() if column.continuous}
        return (asked, engine) if amounts == {name} else None

    def _solve(self, sample: Sample, method: Method, draws: int) -> tuple[Numbers, Notes, Engine]:
        query, remarks = self.query, [*self.graph.remarks, *sample.remarks]
        notes = Notes(remarks=remarks)
        used = sample
        if sample.size >= _MANY_ROWS and not self.spare.isdisjoint(sample.columns):
            used = self._engine(sample, method)[1].coarsened(self.conditions)
        quick = None if draws else self._condensed(used, method)
        asked, engine = quick or self._engine(used.sorted(), method, draws)
        tables: dict[Query, Numbers] = {}
        for question, (request, sides) in asked.items():
            for key in () if engine.by_tables else request.listed:
                if sample.columns[key.name].continuous:
                    raise continuous_outcome(sample.columns[key.name])
            found = engine.estimate(request)
            complete = engine.complete_cases(question.naive(request), question.needed)
            values = np.vstack([found.values, complete, *engine.resample()])
            for pattern in question.lacking(engine.rows):
                remarks.append(
                    f"No estimate: the formula needs rows with {pattern}, and the data have none."
                )
                values[:2] = np.nan
            if not question.query.mean and np.any(found.values[PLUG_IN] < 0):
                remarks.append("The formula subtracts, and its plug-in is a negative probability.")
            ends = np.cumsum([cells.frame.size for cells in sides])[:-1]
            parts = np.hsplit(values, ends), np.hsplit(found.influence, ends)
            for cells, *own in zip(sides, *parts, strict=True):
                tables[cells.query] = self._side(cells, request, engine, sample, *own)
                remarks += cells.remarks
            notes.add(found.notes)

        table = tables[self.sides[0]]
        if isinstance(query, Contrast):
            table = contrast(table, query.operator, tables[query.right])
            right = tables[query.right]
            if query.operator == "/" and np.any((right.values[0] == 0) | np.isinf(right.slack)):
                remarks.append(f"NA where the divisor {query.right} is 0.")
        remarks += (*_remarks(table, method), *doubts([q.result for q in asked], sample))
        return table, notes, engine

    def _side(
        self,
        cells: Cells,
        request: Request,
        engine: Engine,
        sample: Sample,
        values: Array,
        influence: Array,
    ) -> Numbers:
        if (never := cells.ruled_out(cells.question.conditions)).any():
            values = np.where(never, np.nan, values)
            cells.remarks.append("NA where monotone rules out the conditions.")
        limits = (0.0, 1.0)
        if cells.query.mean:
            numbers = sample.columns[request.summed[0].name].numbers
            limits = numbers.min(), numbers.max()
        whole = cells.complete and not request.pinned and not request.target
        table = Numbers(cells.labels(), values, influence, limits)
        table = replace(table, slack=slack(table, cells, request, engine))
        table = table.within_limits(cells.width if whole else None)
        if cells.query.exposures:
            table = odds_ratios(table, cells, engine.rows.variance)
        else:
            table = table.take(cells.wanted())
        chosen = [key.name for key in cells.typed if isinstance(self.query, Contrast)]
        return replace(table, labels=table.labels.drop(columns=chosen))


def _remarks(table: Numbers, method: Method) -> Iterator[str]:
    if table.odds:
        yield "Odds ratios are against the first value of each; se is that of the logarithm."
        if np.isnan(table.values[ESTIMATE]).any():
            yield "An odds ratio is NA where one of its four cells is 0 or NA."
    for term in method.terms.unused() if method.terms else ():
        yield f"No regression has all the variables of the term {term}."
