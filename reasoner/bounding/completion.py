"""An outcome that hides itself, completed by what its missing values would average.

Within the indicator's other causes, their mean is the recorded values' under delta adjustment, and
an expectile of those under a gamma. Each row is scored by how much that moves the outcome, with a
term that cancels the error of the fits to first order. The estimation engine then takes these
scores as a complete outcome, which gives the change from the graph without the edge.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from itertools import count
from math import isinf, isnan

import numpy as np

from reasoner.answer import recover
from reasoner.bounding.covering import permitted
from reasoner.bounding.gamma import without_edges
from reasoner.bounding.questions import Questions, whole_tables
from reasoner.bounding.sparse import Strata, shifted, shifted_slope
from reasoner.bounding.targets import MeanScore, Target
from reasoner.clusters.permits import spelt_out
from reasoner.clusters.separation import Separations
from reasoner.data.arrays import Array, group
from reasoner.data.columns import Column, Kind
from reasoner.data.sample import Sample
from reasoner.errors import DataError, QueryError
from reasoner.estimation.contrasts import ESTIMATE
from reasoner.estimation.learners.slot import WELL_FILLED, Learners, Method
from reasoner.estimation.plan import Plan
from reasoner.estimation.program import Key
from reasoner.estimation.rows import Rows
from reasoner.limits import NEVER
from reasoner.syntax.trees import walk
from reasoner.values.cached import cached_property
from reasoner.values.expression import Probability, Variable
from reasoner.values.graph import Edge, FrozenMap, Graph
from reasoner.values.names import listed, quote
from reasoner.values.query import Query

_EXPECTILE_STEPS = 50
# Far past this, rounding loses the values above an expectile.
_LARGEST_GAMMA = 1e10
# A fitted chance of being recorded counts as at least this.
_LEAST_CHANCE = 0.01


class CompletionError(QueryError):
    """The graph or the query is not of the kind in which an outcome can be completed."""


@dataclass(frozen=True)
class Value:
    estimate: float
    # Each row's.
    influence: Array

    def plus(self, other: Value, times: float = 1) -> Value:
        return Value(
            self.estimate + times * other.estimate, self.influence + times * other.influence
        )


def combine(target: Target, values: Mapping[MeanScore, Value]) -> Value:
    """A target from its means, by the delta method."""
    means = {mean: values[mean].estimate for mean in target.means}
    bottom = target.fraction(means)[1] or np.nan
    influence = sum(
        slope / bottom**2 * values[m].influence for m, slope in target.slopes(means).items()
    )
    return Value(np.nan if isnan(bottom) else target.value(means), np.asarray(influence))


class Completion:
    def __init__(
        self,
        graph: Graph,
        questions: Questions,
        sample: Sample,
        method: Method,
        time_limit: float,
        also: Iterable[str] = (),
    ) -> None:
        """The missing values may also depend on the variables in `also`."""
        queries = questions.queries
        self.outcome = outcome = _outcome(graph, queries.values())
        self.indicator = indicator = graph.missing[outcome]
        self._graph, self._method, self._time_limit = graph, method, time_limit
        edges = permitted(graph, directed=True) | graph.dropout_edges
        causes = {cause for cause, child in edges if child == indicator and cause != outcome}
        if causes & graph.latent or any(indicator in edge for edge in permitted(graph, False)):
            raise CompletionError(f"{quote(indicator)} has a hidden cause")
        free = without_edges(graph, [(outcome, indicator)])
        given, pins = self._conditions(free, queries.values())
        # The edge stays, since the indicator passes the outcome on to its own effects.
        self._complete, self._stand_in = _with_complete(
            replace(free, directed=free.directed | {(outcome, indicator)}), outcome, pins
        )
        own = self._conditions(self._complete, queries.values())[0] - {self._stand_in}
        self.given = sorted((given | own | causes | set(also)) - pins - graph.selected)
        self._check(free, causes, pins)
        self._plans = {
            m: Plan(self._complete, self._of_mean(q), time_limit) for m, q in queries.items()
        }
        needed = {outcome, indicator, *self.given, *pins, *graph.selected}
        # The graph without the edge serves, unless it has an independence that a shift breaks.
        self.plain = (
            given - pins - graph.selected == set(self.given)
            and indicator not in dict(edges)
            and (causes.issuperset(self.given) or self._only_regresses(free, queries.values()))
        )
        plans = {m: Plan(free, query, time_limit) for m, query in queries.items() if self.plain}
        whole = Plan(free, questions.query, time_limit)
        needed.update(*(plan.needed for plan in (whole, *self._plans.values(), *plans.values())))
        self._asked = {name for query in queries.values() for name in query.names}
        needed |= self._asked
        needed.update(graph.missing.get(name, name) for name in list(needed))
        if lacking := needed - sample.columns.keys() - {self._stand_in}:
            raise DataError(
                f"the data have no column for {listed(lacking - graph.indicators or lacking)}"
            )
        self.sample = replace(
            sample, columns={n: c for n, c in sample.columns.items() if n in needed}
        )
        self.causes, self.sharp = causes, self._is_sharp(edges, causes, set(sample.columns))
        self.remarks: list[str] = []
        self._weights: dict[MeanScore, Array] = {}
        self._prepare(pins)
        self.base = {
            mean: self._estimate(plans[mean], self.sample)
            if self.plain
            else self.change(mean, self._completed(mean))
            for mean in queries
        }
        # What `estimate` gives on the graph without the edge, and its row for each target.
        found = whole.estimate(sample, method)
        self.start = dict(zip(questions.targets, found.table.to_dict("records"), strict=True))
        self.remarks[:0] = found.remarks

    def change(self, mean: MeanScore, scores: Array) -> Value:
        """What adding a score to each merged row's outcome does to a mean."""
        scores = scores[self._rows.of_row]
        counted = self._counted[self._rows.of_row]
        if np.isnan(scores[counted]).any():
            self.remarks.append(
                f"NA, since {quote(self.outcome)} is never recorded at some level of"
                f' {listed(self.given)}. To smooth over such strata, use model="flexible".'
            )
        if np.isnan(scores[counted]).any() or not np.ptp(scores[counted]):
            return Value(float(scores[counted].mean()), np.zeros(len(scores)))
        numbers, codes = np.unique(scores[counted], return_inverse=True)
        all_codes = np.full(len(scores), -1)
        all_codes[counted] = codes
        columns = {
            **self.sample.columns,
            self.outcome: Column(self.outcome, all_codes, numbers, numbers, Kind.CONTINUOUS),
            self._stand_in: Column(self._stand_in, 1 - counted, np.arange(2), np.arange(2.0)),
        }
        del columns[self.indicator]
        return self._estimate(self._plans[mean], replace(self.sample, columns=columns))

    def shift(self, where: Mapping[str, int], log_odds: float | None = None) -> Array:
        """Scores that add 1 to the missing values, or this much to their log odds."""
        inside = self._inside(where)
        if log_odds is None:
            return np.asarray(inside * self._missing)
        values: Array = (self._codes == 1) * 1.0
        chance, factor = self._fit(values, self._recorded), np.exp(log_odds * inside)
        correction = self._odds * (values - chance) * (shifted_slope(chance, factor) - 1)
        return np.asarray(np.where(self._missing, shifted(chance, factor) - chance, correction))

    def tilt(self, scores: Array, gamma: float) -> Array:
        """Scores that raise the missing rows' mean of `scores` as far as gamma lets."""
        return np.asarray(np.ptp(scores) * self._tilt(self._shares(scores), gamma))

    def unseen(
        self, mean: MeanScore, sign: int, log_odds: float, where: Mapping[str, int]
    ) -> float:
        """What to add to a mean's interval on one side, if the odds of that side move so far."""
        scores, missing = sign * mean.scores[self.outcome], self._missing & self._counted
        chance = self._fit(self._shares(scores), self._recorded)[missing].clip(0, 1)
        # An amount's own spread shows its error, unless it is all at the other end.
        wanted = (chance < 1e-6) | np.isin(scores, [scores.min(), scores.max()]).all()
        if not wanted.any():
            return 0
        if mean not in self._weights:
            # The influence of scores that average 0 in each stratum is them times its weight.
            scaled = self.change(mean, self._missing - self._odds / (1 + self._odds)).influence
            totals = np.bincount(self._rows.of_row, self.sample.weights * scaled) * (1 + self._odds)
            self._weights[mean] = totals[missing].clip(0) / self.sample.weights.sum()
        factor = np.exp(np.clip(log_odds, -100, 100) * self._inside(where)[missing])
        weight = np.ptp(scores) * wanted * self._weights[mean]
        return self._strata.unseen(chance, factor, weight)

    @cached_property
    def _strata(self) -> Strata:
        """A model pools thin strata, apart from the query's own."""
        rows, missing = self._rows, self._missing & self._counted

        def by(names: Iterable[str]) -> Strata:
            columns = (rows.columns[name] for name in names)
            numbers = group((c.codes for c in columns if not c.continuous), rows.size)[0]
            recorded = self._recorded[rows.of_row]
            return Strata.of(numbers[rows.of_row], recorded, self.sample.design, numbers[missing])

        found = by(self.given)
        if self._by_tables or found.people.min() >= WELL_FILLED:
            return found
        return by(self._asked.intersection(self.given))

    def _inside(self, where: Mapping[str, int]) -> Array:
        return self._rows.where(Key(name, value=str(code)) for name, code in where.items()) * 1.0

    def _shares(self, scores: Array) -> Array:
        """Each row's. Any two values become 0 and 1, which the learners fit as a chance."""
        return np.asarray((scores[self._codes] - scores.min()) / (np.ptp(scores) or 1))

    def _tilt(self, values: Array, gamma: float) -> Array:
        recorded = self._recorded
        top = mean = self._fit(values, recorded)
        excess = -self._odds * (values - mean)
        if isinf(gamma):
            return np.asarray(np.where(self._missing, 1 - mean, excess))
        # An expectile, by asymmetric least squares. A learner's noise keeps it from settling.
        weights, gamma = np.ones(len(values)), min(gamma, _LARGEST_GAMMA)
        for _ in range(_EXPECTILE_STEPS if self._by_tables else 4):
            earlier, weights = weights, np.where(values > top, gamma, 1)
            if np.array_equal(earlier[recorded], weights[recorded]):
                break
            top = self._fit(values, recorded * weights)
        above = self._fit((values > top) * 1.0, recorded)
        weights = np.where(values > top, gamma, 1) / (1 + (gamma - 1) * above.clip(0, 1))
        return np.where(self._missing, top - mean, excess + self._odds * weights * (values - top))

    def _completed(self, mean: MeanScore) -> Array:
        """Scores for the outcome itself, as if the missing values were like the recorded ones."""
        values = mean.scores[self.outcome][self._codes]
        fitted = self._fit(values, self._recorded)
        return np.where(self._missing, fitted, values + self._odds * (values - fitted))

    def _prepare(self, pins: set[str]) -> None:
        columns, method = self.sample.columns, self._method
        self._by_tables = method.model is None and not any(
            columns[n].continuous for n in self.given
        )
        cross_fit = not self._by_tables and method.model != "glm"
        self._rows = rows = Rows.of(
            self.sample, [self.outcome, *self.given, *pins], method.seed, cross_fit
        )
        self._learners = Learners(rows, method)
        self._counted = np.ones(rows.size, bool)
        for pin in pins:
            self._counted &= rows.columns[pin].codes == 0
        self._codes = rows.columns[self.outcome].codes
        self._missing = self._codes < 0
        self._recorded = self._counted & ~self._missing
        chance = self._fit(self._missing * 1.0, self._counted)
        self._odds = chance / np.maximum(1 - chance, 1e-300 if self._by_tables else _LEAST_CHANCE)

    def _fit(self, target: Array, weight: Array) -> Array:
        learners, weight = self._learners, weight * self._rows.mass
        with np.errstate(all="ignore"):
            if self._by_tables:
                return learners.strata(self.given, learners.training(target, weight))({})
            return learners.fit(self.given, target, weight).predict({})

    def _estimate(self, plan: Plan, sample: Sample) -> Value:
        table, notes, engine = plan.solve(sample, self._method)
        self.remarks += (remark for remark in notes.remarks if remark not in self.remarks)
        rows, estimate = engine.rows, float(table.values[ESTIMATE, 0])
        influence = engine.sample.design.by_row(table.influence[: rows.size], rows.of_row)
        return Value(estimate, influence[:, 0] + estimate * 0)

    def _of_mean(self, query: Query) -> Query:
        values = tuple(pair for pair in query.values if pair[0] != self.outcome)
        thresholds = tuple(limit for limit in query.thresholds if limit[0] != self.outcome)
        return replace(query, values=values, thresholds=thresholds, mean=True)

    def _conditions(self, graph: Graph, queries: Iterable[Query]) -> tuple[set[str], set[str]]:
        """What the formulas condition the outcome on, and the indicators that they set to 0."""
        names, pins, outcome = set[str](), [], self.outcome
        for query, term in self._terms(graph, queries):
            mentioned = _mentioned(graph, term.outcomes + term.given)
            if outcome in _mentioned(graph, term.given):
                raise CompletionError(f"the formula for {query} conditions on {quote(outcome)}")
            if outcome in mentioned:
                names.update(mentioned)
                pins.append(
                    {n for n, value in mentioned.items() if value == "0"} & graph.indicators
                )
        own = {outcome, graph.missing.get(outcome)}
        return names - own, set.intersection(*pins or [set()]) - own

    def _only_regresses(self, graph: Graph, queries: Iterable[Query]) -> bool:
        """Whether the formulas need the indicator only for the outcome given all its conditions."""
        return all(
            _mentioned(graph, term.outcomes).keys() == {self.outcome}
            and _mentioned(graph, term.given).keys() >= set(self.given)
            for _, term in self._terms(graph, queries)
            if self.indicator in _mentioned(graph, term.outcomes + term.given)
        )

    def _terms(self, graph: Graph, queries: Iterable[Query]) -> Iterator[tuple[Query, Probability]]:
        for query in {table for own in queries for table in whole_tables(graph, own)}:
            formula = recover(graph, query, self._time_limit, shrink=False).estimand
            if formula is None:
                how = (
                    "once it is completed"
                    if self.indicator in graph.latent
                    else "without that edge"
                )
                raise CompletionError(f"{query} has no formula even {how}")
            for part in (formula.body, *(definition.body for definition in formula.definitions)):
                yield from ((query, term) for term in walk(part) if isinstance(term, Probability))

    def _is_sharp(self, edges: Set[Edge], causes: set[str], measured: set[str]) -> bool:
        """Whether each stratum of the causes can be completed at will.

        Any other variable that is tied to the outcome says something of its missing values.
        """
        graph, own = self._graph, {self.outcome, self.indicator}
        if any(cause in own and child not in own for cause, child in edges) or not all(
            (cause, self.outcome) in edges and cause not in graph.missing for cause in causes
        ):
            return False
        others = (measured | graph.selected) - own - causes
        question = Query(tuple(sorted(own | causes | others)))
        return not others or bool(Separations(graph, question, NEVER).holds(own, others, causes))

    def _check(self, free: Graph, causes: set[str], pins: set[str]) -> None:
        graph, indicator = self._graph, self.indicator
        unseen = [n for n in self.given if n in graph.missing and graph.missing[n] not in pins]
        if unseen := unseen + [
            a for a, b in graph.dropout_edges if b == indicator and a not in pins
        ]:
            raise CompletionError(
                f"{quote(indicator)} depends on {listed(unseen)}, which can be missing"
            )
        known = {*self.given, *pins, *graph.selected}
        question = Query(tuple(sorted(known | {self.outcome, indicator})))
        separations = Separations(free, question, NEVER)
        if not separations.holds([indicator], {self.outcome} | known - causes, causes):
            raise CompletionError(f"{quote(indicator)} affects what the formula conditions on")


def _mentioned(graph: Graph, variables: Iterable[Variable]) -> dict[str, str | None]:
    """The value, if any, of each node that these stand for."""
    return {name: its.value for its in variables for name in spelt_out(graph, [its.name])}


def _outcome(graph: Graph, queries: Iterable[Query]) -> str:
    """The one partially observed outcome of the queries."""
    queries = list(queries)
    outcome, *others = {name for query in queries for name in query.outcomes}
    if others or outcome not in graph.missing:
        raise CompletionError("the query does not have one outcome that is partially observed")
    indicator = graph.missing[outcome]
    if list(graph.missing.values()).count(indicator) > 1:
        raise CompletionError(f"{quote(outcome)} shares its indicator with another variable")
    if any(indicator in query.names for query in queries):
        raise CompletionError(f"the query names {quote(indicator)}")
    return outcome


def _with_complete(graph: Graph, outcome: str, pins: set[str]) -> tuple[Graph, str]:
    """The graph in which the outcome is missing only where a pin is 1; also its indicator."""
    indicator = graph.missing[outcome]
    names = (f"R{number}" for number in count(1))
    stand_in = next(name for name in names if name not in graph.nodes and name not in graph.groups)
    missing = {name: its for name, its in graph.missing.items() if name != outcome}
    chains = [tuple(name for name in chain if name != outcome) for chain in graph.monotone]
    # Without these, a formula could ask for the outcome where a pin is 1.
    chains += ((name, outcome) for name, its in missing.items() if its in pins)
    complete = replace(
        graph,
        variables=graph.variables | {indicator},
        latent=graph.latent | {indicator},
        directed=graph.directed | graph.dropout_edges | {(pin, stand_in) for pin in pins},
        missing=FrozenMap(missing | ({outcome: stand_in} if pins else {})),
        monotone=frozenset(chain for chain in chains if len(chain) > 1),
    )
    return complete, stand_in
