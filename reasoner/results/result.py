"""An answer, with its evidence."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from reasoner.errors import ReasonerError
from reasoner.formulas import required_patterns
from reasoner.kernel.obstruction import Obstruction
from reasoner.results.counterexample import Counterexample
from reasoner.results.report import decided_table, result_text
from reasoner.search.prove.steps import saved
from reasoner.syntax import expression_text, natural_key
from reasoner.values.derivation import Step
from reasoner.values.expression import Formula
from reasoner.values.graph import Graph
from reasoner.values.query import Query

FORMAT = 1


class Verdict(StrEnum):
    RECOVERABLE = "recoverable"
    RECOVERABLE_PER_GRAPH = "recoverable_per_graph"
    NOT_RECOVERABLE = "not_recoverable"
    UNKNOWN = "unknown"


@dataclass(frozen=True, repr=False)
class Result:
    graph: Graph
    query: Query
    verdict: Verdict
    # The verdict's ground in a short sentence; for `unknown`, the limit that was reached.
    reason: str = ""
    estimand: Formula | None = None
    derivation: tuple[Step, ...] = ()
    # A subgraph in which the query fails, which may still have edges to spare.
    refutation: Obstruction | None = field(default=None, compare=False)
    # For `recoverable_per_graph`: compatible graphs that cover the class, with their results.
    cases: tuple[tuple[Graph, Result], ...] = ()
    # The seconds that were allowed, which `obstruction` may use once more.
    time_limit: float = field(default=10, compare=False)

    @cached_property
    def requires(self) -> tuple[str, ...]:
        """The patterns of missingness that must occur in the data."""
        return required_patterns(self.estimand, self.graph) if self.estimand else ()

    @cached_property
    def obstruction(self) -> Obstruction | None:
        """The edges to blame for a "no", none of which can go."""
        from reasoner.search.refute.shrinking import minimal

        return self.refutation and minimal(self.refutation, self.time_limit)

    def counterexample(self) -> Counterexample:
        """Two models that give the same data and different answers."""
        if self.obstruction is None:
            raise ReasonerError(f"there is no counterexample, as the verdict is {self.verdict}")
        return self.obstruction.counterexample()

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON, from which `check` replays the evidence."""
        missing = sorted(self.graph.missing, key=natural_key)
        whole: dict[str, Any] = {
            "format": FORMAT,
            "graph": str(self.graph),
            "query": str(self.query),
            "decided_for": expression_text(decided_table(self)),
            "verdict": str(self.verdict),
            "estimand": self.estimand and str(self.estimand),
            "reason": self.reason,
            "partially_observed": {name: self.graph.missing[name] for name in missing},
            "coding": "An indicator is 0 where its variable was observed.",
        }
        if self.estimand:
            whole["requires"] = list(self.requires)
            whole["derivation"] = [saved(step) for step in self.derivation]
        if self.obstruction:
            whole["obstruction"] = self.obstruction.to_dict()
        if self.cases:
            whole["cases"] = [result.to_dict() for _, result in self.cases]
        return whole

    def __str__(self) -> str:
        return result_text(self)

    def __repr__(self) -> str:
        formula = f": {self.estimand}" if self.estimand else ""
        return f"<Result: {self.query} is {self.verdict}{formula}>"

    def _repr_html_(self) -> str:
        from reasoner.render import result_html

        return result_html(self)
