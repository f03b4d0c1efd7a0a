"""From a graph, a query and data to an estimate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from numbers import Integral
from operator import or_
from typing import Any

import numpy as np
import pandas as pd

from reasoner.data.arrays import Array
from reasoner.data.files import Data
from reasoner.data.options import Bins, Codes, DataOptions, Names
from reasoner.data.sample import Sample, read_sample
from reasoner.errors import QueryError, ReasonerError
from reasoner.estimation.contrasts import ESTIMATE, Numbers, contrast, odds_ratios
from reasoner.estimation.engine import Engine
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.intervals import MOST_DRAWN, Intervals
from reasoner.estimation.learners.slot import Method
from reasoner.estimation.outcome import Estimate
from reasoner.estimation.question import Cells, Question, continuous_outcome, is_gate
from reasoner.estimation.solution import Request
from reasoner.falsification.remarks import doubts
from reasoner.syntax.graphs import as_graph
from reasoner.syntax.queries import parse_query
from reasoner.values.graph import Graph
from reasoner.values.query import Contrast, Query


def estimate(
    graph: Graph | str,
    query: Query | Contrast | str,
    data: Data,
    weights: str | None = None,
    na: Codes = None,
    bins: Mapping[str, Bins] | None = None,
    model: str | None = None,
    terms: str | None = None,
    bootstrap: int = 0,
    seed: int | None = 0,
    time_limit: float = 10,
    learners: tuple[Any, Any] | None = None,
    strata: str | None = None,
    psu: str | None = None,
    counts: str | None = None,
    categorical: Names = None,
    numeric: Names = None,
    encoding: str | None = None,
) -> Estimate:
    """Estimate a query, or the difference or ratio of two, from a DataFrame or a file.

    Each factor of the formula is a table of frequencies where the columns allow it, and otherwise
    a cross-fitted learner. `model="flexible"` always takes learners, which may be your own
    `learners=(classifier, regressor)`. `model="glm"` takes regressions, with more `terms`.

    `weights`, `strata`, `psu` and `counts` name the columns of the design. `na` gives more codes
    for missing, and `bins` cuts columns. `bootstrap` is a number of draws, for intervals by
    resampling. `seed` fixes them and the folds.

    Raises NoEstimateError, which carries the result of `recover`, if there is no formula.

    >>> data = pd.DataFrame({"X": [0, 1, None, None], "Y": [0, 1, 1, 1]})
    >>> estimate("X -> Y -> R_X", "P(X=1)", data).value
    0.75
    """
    graph = as_graph(graph)
    query = parse_query(str(query), graph)
    _check_count("bootstrap", bootstrap)
    method = choose_method(graph, model, terms, learners, seed)
    options = DataOptions.of(
        weights=weights,
        counts=counts,
        strata=strata,
        psu=psu,
        na=na,
        bins=bins,
        categorical=categorical,
        numeric=numeric,
        encoding=encoding,
    )
    plan = Plan(graph, query, time_limit)
    return plan.estimate(plan.read(data, options), method, int(bootstrap))


def choose_method(
    graph: Graph, model: object, terms: object, learners: Any, seed: int | None
) -> Method:
    """Check the options that say how to fit."""
    if model is not None and not (isinstance(model, str) and model in ("flexible", "glm")):
        raise ReasonerError(f'model must be "flexible", "glm" or None, not {model!r}')
    if not isinstance(terms, str | None):
        raise ReasonerError(f'terms must be text such as "I(age**2) + x:age", not {terms!r}')
    if terms and model != "glm":
        raise ReasonerError('terms belong to regressions; add model="glm" (--model glm)')
    _check_count("seed", 0 if seed is None else seed)
    if learners is not None:
        pair = isinstance(learners, Sequence) and len(learners) == 2
        if not (pair and hasattr(learners[0], "predict_proba") and hasattr(learners[1], "predict")):
            raise ReasonerError(
                "learners must be a classifier that gives probabilities and a regressor, as in"
                f" (RandomForestClassifier(), RandomForestRegressor()), not {learners!r}"
            )
        if model == "glm":
            raise ReasonerError('learners belong to model="flexible", not to model="glm"')
        return Method("flexible", None, (learners[0], learners[1]), seed)
    if not terms:
        return Method(model, seed=seed)
    from reasoner.estimation.learners.terms import Terms  # formulaic is slow to load

    return Method(model, Terms(terms, graph.nodes), seed=seed)


def _check_count(name: str, value: object) -> None:
    if value is True or not isinstance(value, Integral) or int(value) < 0:
        raise ReasonerError(f"{name} must be a whole number from 0, such as 1000, not {value!r}")


class Plan:
    """A query with its formulas, ready for any sample."""

    def __init__(self, graph: Graph, query: Query | Contrast, time_limit: float) -> None:
        self.graph, self.query = graph, query
        self.sides = (query.left, query.right) if isinstance(query, Contrast) else (query,)
        alike: dict[Query, list[Query]] = {}
        for side in dict.fromkeys(self.sides):
            values = tuple((name, value * is_gate(name, graph)) for name, value in side.values)
            alike.setdefault(replace(side, values=values), []).append(side)
        try:
            self.questions = {Question(graph, own[0], time_limit): own for own in alike.values()}
        except NoEstimateError as error:
            error.unanswered = query
            raise
        self.needed = frozenset().union(*(question.needed for question in self.questions))

    def read(self, data: Data, options: DataOptions) -> Sample:
        optional = {key.name for question in self.questions for key in question.conditions}
        return read_sample(
            self.graph, self.needed, data, options, optional=optional, auxiliary=self.graph.nodes
        )

    def estimate(self, sample: Sample, method: Method, draws: int = 0) -> Estimate:
        try:
            with np.errstate(all="ignore"):
                return self._estimate(sample, method, draws)
        except NoEstimateError as error:
            error.result = next(iter(self.questions)).result
            raise

    def _estimate(self, sample: Sample, method: Method, draws: int) -> Estimate:
        query, remarks, models = self.query, [*self.graph.remarks, *sample.remarks], []
        asked = {q: q.request(sides, sample) for q, sides in self.questions.items()}
        engine = Engine(self.graph, sample, [request for request, _ in asked.values()], method)
        numbers, results = {}, {}
        for question, (request, sides) in asked.items():
            _check_request(request, engine, draws)
            found = engine.estimate(request, draws)
            complete = engine.complete_cases(question.naive(request), question.needed, draws)
            values = np.vstack(
                [found.estimate, found.plug_in, complete[0], found.draws, complete[1:]]
            )
            for pattern in question.lacking(engine.rows):
                remarks.append(
                    f"No estimate: the formula needs rows with {pattern}, and the data have none."
                )
                values[:2] = np.nan
            if not question.query.mean and np.any(found.plug_in < 0):
                remarks.append(
                    "The formula subtracts, and gives a negative probability on these data."
                )
            influence = (
                np.zeros((0, request.cells.size)) if found.influence is None else found.influence
            )
            start = 0
            for cells in sides:
                own = slice(start, start := start + cells.frame.size)
                numbers[cells.query] = self._side(
                    cells, request, values[:, own], influence[:, own], engine
                )
                results[cells.query] = (
                    replace(question.result, query=cells.query)
                    if cells is not sides[0]
                    else question.result
                )
                remarks += cells.remarks
            remarks += found.remarks
            models += found.models
        table = numbers[self.sides[0]]
        if isinstance(query, Contrast):
            table = contrast(table, query.operator, numbers[query.right])
            if query.operator == "/" and np.any(numbers[query.right].values[ESTIMATE] == 0):
                remarks.append(f"NA where the divisor {query.right} is 0.")
        ratio = not isinstance(query, Contrast) or query.operator == "/"
        odds = ratio and all(side.exposures for side in self.sides)
        intervals = Intervals(
            table, engine.rows, draws, (isinstance(query, Contrast) and ratio) or odds, odds
        )
        remarks += (*intervals.remarks(sample), *self._remarks(table, method))
        remarks += doubts([question.result for question in asked], sample)
        used = reduce(or_, (question.rows_used(engine.rows) for question in asked), engine.used)
        return Estimate(
            query,
            pd.DataFrame(intervals.columns, _index(table.labels, query)),
            tuple(results[side] for side in self.sides),
            rows=len(sample.index),
            rows_used=int(used[engine.rows.of_row].sum()),
            complete_rows=int(sample.complete.sum()),
            models=tuple(dict.fromkeys(models)),
            draws=draws,
            failed_draws=int(intervals.failed.any(axis=1).sum()),
            degrees_of_freedom=sample.design.degrees_of_freedom,
            remarks=tuple(dict.fromkeys(remarks)),
            _by_data_row=partial(_by_data_row, intervals.influence, engine.rows.of_row, sample),
        )

    def _side(
        self, cells: Cells, request: Request, values: Array, influence: Array, engine: Engine
    ) -> Numbers:
        limits = (0.0, 1.0)
        if cells.query.mean:
            limits = tuple(engine.sample.columns[request.summed[0].name].numbers[[0, -1]])
        table = Numbers(cells.labels(), values, influence, limits)
        whole = cells.complete and request.whole and not request.target
        table = table.within_limits(cells.width if whole else None)
        if cells.query.exposures:
            table = odds_ratios(table, cells, engine.rows.variance)
        else:
            table = table.take(cells.wanted())
        if isinstance(self.query, Contrast):
            chosen = [key.name for key in cells.typed]
            table = replace(table, labels=table.labels.drop(columns=chosen))
        return table

    def _remarks(self, table: Numbers, method: Method) -> Iterator[str]:
        if any(side.exposures for side in self.sides):
            yield "Odds ratios are against the first value of each; se is that of the logarithm."
            if np.isnan(table.values[ESTIMATE]).any():
                yield "An odds ratio is NA where one of its four cells is 0 or NA."
        for term in method.terms.unused() if method.terms else ():
            yield f"No regression has all the variables of the term {term}."


def _check_request(request: Request, engine: Engine, draws: int) -> None:
    for key in () if engine.by_tables else request.listed:
        if (column := engine.sample.columns[key.name]).continuous:
            raise continuous_outcome(column)
    if request.cells.size * draws > MOST_DRAWN:
        raise QueryError(
            f"{draws:,} draws of this table are more than {MOST_DRAWN:,} values;"
            " take fewer draws, or choose values in the query"
        )


def _by_data_row(influence: Array, of_row: Array, sample: Sample) -> pd.DataFrame:
    if not len(influence):
        raise QueryError("the table is too large for influence values; choose values in the query")
    return sample.by_data_row(influence[of_row])


def _index(labels: pd.DataFrame, query: Query | Contrast) -> pd.Index:
    if len(labels.columns) > 1:
        return pd.MultiIndex.from_frame(labels)
    return (
        pd.Index(labels.iloc[:, 0]) if len(labels.columns) else pd.Index([str(query)], name="query")
    )
