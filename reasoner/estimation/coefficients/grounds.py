"""What the graph says of a regression: which law it can rest on, and what complete cases give."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from reasoner.advice.complete_cases import complete_cases_unbiased
from reasoner.answer import recover
from reasoner.estimation.coefficients.specification import Specification
from reasoner.results.result import Result, Verdict
from reasoner.values.graph import Graph
from reasoner.values.query import Query


class Law(Enum):
    JOINT = auto()
    CONDITIONAL = auto()
    ODDS = auto()


class Ground(NamedTuple):
    law: Law
    result: Result
    # Whether the complete cases show this law as it is.
    direct: bool


class Grounds:
    def __init__(self, graph: Graph, specification: Specification, time_limit: float) -> None:
        self.graph, self.specification, self.time_limit = graph, specification, time_limit
        self.joint = Query(specification.names)
        self.conditional = Query((specification.outcome,), specification.regressors)
        self.outcome_law = self._ask(Law.CONDITIONAL, self.conditional)

    def best_first(self) -> Iterator[list[Ground]]:
        """The ways to get coefficients. Odds ratios come together, one for each regressor."""
        refuted = self.outcome_law.result.verdict is Verdict.NOT_RECOVERABLE
        if not refuted and (joint := self._ask(Law.JOINT, self.joint)).result.estimand:
            yield [joint]
        if self.outcome_law.result.estimand:
            yield [self.outcome_law]
        if self.specification.family == "binomial":
            asked = (self._ask(Law.ODDS, self._odds(name)) for name in self.conditional.given)
            if odds := [ground for ground in asked if ground.result.estimand]:
                yield odds

    def regressors_law(self) -> Result:
        return recover(self.graph, Query(self.specification.regressors), self.time_limit)

    def distorted(self) -> set[str]:
        """The regressors on which the shift of the logit among complete cases may depend."""
        return {name for name in self.conditional.given if not self.keeps(self._odds(name))}

    def _odds(self, name: str) -> Query:
        others = (other for other in self.conditional.given if other != name)
        return Query(self.conditional.outcomes, (name, *others), exposures=(name,))

    def keeps(self, query: Query) -> bool:
        """Whether the complete cases are known to show this as it is."""
        return bool(complete_cases_unbiased(self.graph, query))

    def _ask(self, law: Law, query: Query) -> Ground:
        return Ground(law, recover(self.graph, query, self.time_limit), self.keeps(query))
