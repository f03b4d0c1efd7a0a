"""From a graph, a query and data to an estimate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from reasoner.answer import recover
from reasoner.data.arrays import Array
from reasoner.data.columns import Bins
from reasoner.data.files import Data
from reasoner.data.sample import Codes, read_sample
from reasoner.errors import QueryError, ReasonerError
from reasoner.estimation.bootstrap import MOST_FAILED
from reasoner.estimation.bootstrap import bootstrap as resample
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.outcome import Estimate
from reasoner.estimation.patterns import Units
from reasoner.estimation.plan import Node, Values
from reasoner.estimation.question import Question
from reasoner.estimation.sides import Setting, Side
from reasoner.syntax import as_graph, listed, parse_query
from reasoner.values.graph import Graph
from reasoner.values.query import Contrast, Query

if TYPE_CHECKING:
    from reasoner.estimation.glm.fitting import Library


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
) -> Estimate:
    """Estimate a query, or the difference or ratio of two, from a DataFrame or a file.

    `weights` names a column of survey weights. `na` gives more codes for missing, as a list or by
    column. `bins` cuts columns at a number of quantiles or at listed edges. Each factor of the
    formula is a table of frequencies, or with `model="glm"` a regression, which takes those of the
    `terms` that concern its predictors. `bootstrap` is the number of draws for 95% intervals.

    Raises NoEstimateError, which carries the result of `recover`, if there is no formula.

    >>> data = pd.DataFrame({"X": [0, 1, None, None], "Y": [0, 1, 1, 1]})
    >>> estimate("X -> Y -> R_X", "P(X=1)", data).value
    0.75
    """
    graph = as_graph(graph)
    query = parse_query(str(query), graph)
    _check_options(model, terms, bootstrap, seed, bins)
    sides = (query.left, query.right) if isinstance(query, Contrast) else (query,)
    results = tuple(recover(graph, side, time_limit=time_limit) for side in sides)
    questions = [Question.of(result) for result in results]
    library = _library(terms, graph) if model else None
    nodes = set().union(*(question.needed for question in questions))
    conditions = {key.name for question in questions for key in question.conditions}
    sample = read_sample(graph, nodes, conditions, data, weights, na, bins or {})
    units = Units(sample, np.random.default_rng(seed)) if bootstrap else None
    setting = Setting(sample, units, library)
    try:
        return _tabulate(query, [Side(q, setting) for q in questions], setting, int(bootstrap))
    except NoEstimateError as error:
        error.result = results[0]
        raise


def _tabulate(query: Query | Contrast, sides: list[Side], setting: Setting, draws: int) -> Estimate:
    sample, (labels, rows) = setting.sample, _cells(sides)
    operator = query.operator if isinstance(query, Contrast) else None

    def numbers(values: Mapping[Node, Values]) -> Array:
        """The estimates and then the complete-case values, with a column a draw."""
        cells, *other = (side.numbers(values)[:, at] for side, at in zip(sides, rows, strict=True))
        if operator == "-":
            cells = cells - other[0]
        elif operator == "/":
            cells = cells / np.where(other[0] == 0, np.nan, other[0])
        return np.asarray(cells.reshape(2 * len(labels), -1))

    outputs = [node for side in sides for node in side.nodes]
    point = numbers({node: node.point for node in outputs})[:, 0]
    results = tuple(side.question.result for side in sides)
    remarks = [*results[0].graph.remarks, *sample.remarks]
    remarks += (remark for side in sides for remark in side.remarks())
    if operator == "/" and np.any(sides[1].answer.point == 0):
        remarks.append(f"NA where the divisor {results[1].query} is 0.")
    if setting.library is not None:
        unused = setting.library.unused()
        remarks += (f"No regression has all the variables of the term {term}." for term in unused)
    series = {("estimate", "complete_cases"): point}
    failed = np.zeros((len(labels), 0), bool)
    if setting.units is not None:
        intervals = resample(outputs, numbers, point, setting.units, draws)
        series |= {
            ("low", "complete_low"): intervals.low,
            ("high", "complete_high"): intervals.high,
        }
        failed = intervals.failed[: len(labels)]
        remarks += _bootstrap_remarks(failed, sample.weighted)
    columns = {names[at]: np.split(both, 2)[at] for at in (0, 1) for names, both in series.items()}
    return Estimate(
        query,
        pd.DataFrame(columns, _index(labels, query)),
        results,
        rows=sample.size,
        rows_used=int(np.logical_or.reduce([side.rows_used() for side in sides]).sum()),
        complete_rows=int(np.sum(sample.complete & (sample.weights > 0))),
        models=tuple(dict.fromkeys(m for side in sides for m in side.answer.evaluator.models)),
        draws=draws,
        failed_draws=int(failed.any(axis=0).sum()),
        remarks=tuple(dict.fromkeys(remarks)),
    )


def _check_options(model: object, terms: object, draws: object, seed: object, bins: object) -> None:
    if model is not None and not (isinstance(model, str) and model == "glm"):
        raise ReasonerError(
            f'model must be "glm", or None for tables of frequencies, not {model!r}'
        )
    if terms is not None and not isinstance(terms, str):
        raise ReasonerError(f'terms must be text such as "I(age**2) + x:age", not {terms!r}')
    if terms and model is None:
        raise ReasonerError('terms belong to regressions; add model="glm" (--model glm)')
    for name, value in (("bootstrap", draws), ("seed", 0 if seed is None else seed)):
        if value is True or not isinstance(value, Integral) or int(value) < 0:
            raise ReasonerError(
                f"{name} must be a whole number from 0, such as 1000, not {value!r}"
            )
    if bins is not None and not (
        isinstance(bins, Mapping) and all(isinstance(n, str) for n in bins)
    ):
        raise ReasonerError(f'bins must name their columns, as in {{"age": 4}}, not {bins!r}')


def _library(terms: str | None, graph: Graph) -> Library:
    # Regression libraries take a second to import, which tables need not wait for.
    from reasoner.estimation.glm.design import parse_terms
    from reasoner.estimation.glm.fitting import Library

    return Library(parse_terms(terms, graph.nodes) if terms else [])


def _cells(sides: Sequence[Side]) -> tuple[pd.DataFrame, list[Array]]:
    """The labels of the table's cells, and for each side the cell that goes into each."""
    if len(sides) == 1:
        labels = sides[0].labels()
        return labels, [np.arange(len(labels))]
    left, right = (
        side.labels().drop(columns=[key.name for key in side.question.values]) for side in sides
    )
    shared = [name for name in left.columns if name in right.columns]
    if len(shared) < min(len(left.columns), len(right.columns)):
        apart = listed(set(left.columns) ^ set(right.columns))
        raise QueryError(f"the two sides range over different variables; choose values for {apart}")
    # Numbers cannot clash with the names of variables.
    left[0], right[1] = left.index, right.index
    both = left.merge(right, on=shared) if shared else left.merge(right, how="cross")
    return both.drop(columns=[0, 1]), [both[0].to_numpy(), both[1].to_numpy()]


def _index(labels: pd.DataFrame, query: Query | Contrast) -> pd.Index:
    if len(labels.columns) > 1:
        return pd.MultiIndex.from_frame(labels)
    return (
        pd.Index(labels.iloc[:, 0]) if len(labels.columns) else pd.Index([str(query)], name="query")
    )


def _bootstrap_remarks(failed: Array, weighted: bool) -> Iterator[str]:
    if withheld := int(np.sum(failed.mean(axis=1) > MOST_FAILED)):
        yield (
            f"No interval for {withheld:,} cell(s): more than {MOST_FAILED:.0%} of the draws"
            " failed, since they left a stratum empty."
        )
    if failed.shape[1] < 100:
        yield "So few draws give rough intervals; take 1,000."
    if weighted:
        yield (
            "The bootstrap takes each row for one respondent with a survey weight."
            " If the weights count people, give each person a row."
        )
