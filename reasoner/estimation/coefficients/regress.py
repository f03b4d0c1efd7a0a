"""From a graph, a regression and data to a table of coefficients."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from reasoner.clusters.permits import spelt_out
from reasoner.data.files import Data
from reasoner.data.options import DataOptions
from reasoner.data.sample import read_sample
from reasoner.estimation.coefficients.direct import CompleteCases
from reasoner.estimation.coefficients.grounds import Ground, Grounds, Law
from reasoner.estimation.coefficients.odds import Exposure, matched_on, on_complete_cases
from reasoner.estimation.coefficients.recovered import under_law, under_odds
from reasoner.estimation.coefficients.remarks import (
    on_fixed,
    on_grounds,
    on_separation,
    on_usual_fit,
)
from reasoner.estimation.coefficients.specification import Specification
from reasoner.estimation.compiler import DensityError
from reasoner.estimation.contrasts import ESTIMATE, Numbers
from reasoner.estimation.errors import NoEstimateError, without_formula
from reasoner.estimation.eventless import unvaried
from reasoner.estimation.learners.slot import Method
from reasoner.estimation.outcome import Estimate
from reasoner.estimation.report import report
from reasoner.estimation.rows import Rows
from reasoner.estimation.solution import Estimates, Notes
from reasoner.falsification.remarks import doubts
from reasoner.values.graph import Graph
from reasoner.values.names import listed, quote


class _ManyOutcomesError(NoEstimateError):
    """Odds ratios do not survive the merging of an outcome's values."""


def regress(
    graph: Graph,
    text: str,
    family: str | None,
    data: Data,
    options: DataOptions,
    method: Method,
    draws: int,
    time_limit: float,
) -> Estimate:
    """Take the strongest law that is recoverable and that these columns let us evaluate."""
    specification = Specification(text, family, graph)
    grounds, errors, read = Grounds(graph, specification, time_limit), [], set[str]()
    for chosen in grounds.best_first():
        named = (ground.result.estimand.columns for ground in chosen if ground.result.estimand)
        needed = set(spelt_out(graph, set(specification.names).union(*named)))
        with np.errstate(all="ignore"):
            if not needed <= read:  # a weaker law seldom needs more columns
                sample = read_sample(graph, read := needed, data, options, auxiliary=graph.nodes)
                cases = CompleteCases(specification, sample, method.seed, draws)
                usual = cases.fit()
            try:
                found = _coefficients(grounds, chosen, cases, usual, method)
            except (DensityError, _ManyOutcomesError) as error:
                error.result = chosen[0].result
                errors.append(error)
                continue
            remarks = [*graph.remarks, *sample.remarks, *cases.remarks]
            remarks += (f"A stronger law is recoverable, but {error}." for error in errors[:1])
            remarks += (*on_grounds(chosen, cases), *on_usual_fit(grounds, cases))
            remarks += (*found.notes.remarks, *on_separation(cases, usual.values[ESTIMATE]))
            remarks += (*on_fixed(cases, found, usual), *doubts([g.result for g in chosen], sample))
            found.notes.remarks = remarks
            return _tabulate(chosen, cases, found, usual)
    raise errors[0] if errors else without_formula(grounds.outcome_law.result, time_limit)


def _coefficients(
    grounds: Grounds, chosen: list[Ground], cases: CompleteCases, usual: Estimates, method: Method
) -> Estimates:
    law, _, direct = chosen[0]
    if law is not Law.ODDS:
        nothing_lost = cases.kept.all() and (direct or not grounds.graph.selected)
        if nothing_lost or (direct and law is Law.CONDITIONAL):
            return usual
        found = under_law(grounds, chosen[0], cases, method)
        found.values[ESTIMATE, np.isnan(usual.values[ESTIMATE])] = np.nan
        return found
    if not cases.binary:
        name = quote(cases.specification.outcome)
        raise _ManyOutcomesError(
            f"no estimate, since only odds ratios between the many values of {name} are known to be"
            " recoverable, and they do not fix those of a threshold or a share. If rows were lost"
            " by the two-valued outcome alone, make it a column and draw it in the graph"
        )
    size = cases.sample.size
    whole = Estimates(
        usual.values * np.nan, usual.influence[:size] * np.nan, Notes(usual.notes.used)
    )
    for ground in chosen:
        exposure = Exposure(cases, ground.result.query.exposures[0])
        if not exposure.known.any():
            continue
        if sets := matched_on(cases, exposure.others):
            whole.notes.remarks.append(
                f"NA for the terms in {quote(exposure.name)}: {listed(sets)} has few people in each"
                " category. Matched sets need a conditional likelihood, which we do not fit."
                " Put the variables that were matched on in their place."
            )
            continue
        if ground.direct:
            found = on_complete_cases(cases, exposure, usual.values[ESTIMATE], method)
        else:
            found = under_odds(ground, cases, exposure, method)
        known = found.take(exposure.known[exposure.fitted])
        whole.values[:, exposure.known] = known.values
        whole.influence[:, exposure.known] = known.influence[:size]
        whole.notes.add(found.notes)
    return whole


def _tabulate(
    chosen: list[Ground], cases: CompleteCases, found: Estimates, usual: Estimates
) -> Estimate:
    sample = replace(cases.sample, complete=np.asarray(usual.notes.used))
    design = sample.design
    point, terms = found.values[:2] + 0 * found.values[ESTIMATE], cases.regressors.labels
    values = np.vstack([point, usual.values[ESTIMATE], found.values[2:], usual.values[2:]])
    table = Numbers(pd.DataFrame({"term": terms}), values, found.influence, (-np.inf, np.inf))
    each = np.arange(sample.size)
    rows = Rows({}, design.weights, design.weights**2 / design.counts, None, each, design, each)
    if design.psus is not None:
        lone = unvaried(usual.values[ESTIMATE], usual.influence, rows)
        lone |= cases.rest_on_one_psu(design.psus)
        table = replace(table, slack=np.where(lone, np.nan, 0))
    # A simple sample gets White's standard errors, without the n / (n - 1) of a survey.
    unclustered = design.psus is None and len(design.drawn) == 1
    white = np.sqrt(1 - (unclustered and np.all(design.weights == design.counts)) / design.people)
    results = (ground.result for ground in chosen)
    return report(cases.specification.text, results, table, found.notes, rows, sample, white)
