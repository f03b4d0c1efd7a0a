"""From a recovered formula to a law under which a regression can be fitted."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from reasoner.data.arrays import Array
from reasoner.data.sample import Sample
from reasoner.errors import DataError
from reasoner.estimation.coefficients.direct import CompleteCases, independent
from reasoner.estimation.coefficients.equations import Equations
from reasoner.estimation.coefficients.grounds import Ground, Grounds, Law
from reasoner.estimation.coefficients.odds import Exposure, free_terms
from reasoner.estimation.coefficients.specification import ColumnCodes, Regressors
from reasoner.estimation.compiler import DensityError
from reasoner.estimation.learners.slot import Method
from reasoner.estimation.learners.terms import Terms
from reasoner.estimation.program import Key, recorded
from reasoner.estimation.rows import Frame
from reasoner.estimation.solution import Estimates, Request, formula_of, middle, names_in
from reasoner.formulas.normal import joint, multiply
from reasoner.results.result import Result
from reasoner.values.names import quote


def _population(result: Result, names: Sequence[str], shown: Sequence[str] = ()) -> Request:
    """A result's formula, times the law of some variables in the rows that have them."""
    formula, free = formula_of(result, keys := tuple(map(Key, names)))
    multiply(formula := dict(formula), joint(recorded(result.graph, [*map(Key, shown)])))
    return Request(formula, summed=keys, free=free)


def _typical(sample: Sample, name: str) -> Array:
    """The middle amount of a column, or its commonest level."""
    column = sample.columns[name]
    if column.continuous:
        return np.array([middle(column)])
    shares = np.bincount(column.codes + 1, sample.design.weights)[1:]
    return np.array([shares.argmax()], column.codes.dtype)


def under_law(grounds: Grounds, ground: Ground, cases: CompleteCases, method: Method) -> Estimates:
    """A conditional law is completed by the regressors as they were recorded."""
    graph, names = grounds.graph, cases.specification.names
    regressors = cases.specification.regressors
    conditional = ground.law is Law.CONDITIONAL
    population = margin = _population(ground.result, names, regressors * conditional)
    if conditional or not regressors:
        keys = tuple(map(Key, regressors))
        margin = Request(joint(recorded(graph, keys)), summed=keys)
    elif (own := grounds.regressors_law()).estimand:
        shorter = _population(own, regressors)
        if names_in(shorter.formula, graph) <= cases.sample.columns.keys():
            margin = shorter
    return Equations(cases, cases.regressors.at, population, margin).solve(graph, method)


def under_odds(
    ground: Ground, cases: CompleteCases, exposure: Exposure, method: Method
) -> Estimates:
    """Fit the exposure's columns beside a free part, in a law with the formula's odds ratios."""
    graph, (outcome, *regressors) = ground.result.graph, cases.specification.names
    others, own = exposure.others, exposure.fitted
    free = Regressors(Terms(free_terms(cases, others), graph.variables), cases.rows, cases.kept)
    kept = independent(np.hstack([free.complete, cases.regressors.complete[:, own]]))
    if not kept[len(free.labels) :].all():
        raise DataError(f"{quote(exposure.name)} follows from the other regressors")

    def columns(codes: ColumnCodes, size: int) -> Array:
        both = free.at(codes, size), cases.regressors.at(codes, size)[:, own]
        return np.hstack(both)[:, kept]

    # A factor that lacks the outcome or the exposure changes no odds ratio.
    for shown in regressors, [outcome, *others], others, []:
        population = _population(ground.result, [outcome, *regressors], shown)
        # An average of laws would not keep their odds ratios.
        fixed = {key: _typical(cases.sample, key.name) for key in population.free}
        population = replace(population, free=(), cells=Frame.grid(fixed))
        with suppress(DensityError):
            found = Equations(cases, columns, population, population).solve(graph, method)
            return found.take(np.arange(-own.sum(), 0))
    raise DensityError(f"the formula for {ground.result.query} has no regression form")
