"""A verdict with its evidence, apart from the ways to show it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from reasoner.formulas.needs import required_patterns
from reasoner.results.obstruction import DescribedObstruction
from reasoner.results.wording import WordedStep, worded
from reasoner.values.cached import cached_property
from reasoner.values.expression import Step
from reasoner.values.formula import Formula
from reasoner.values.graph import Graph
from reasoner.values.query import Query
from reasoner.values.verdict import Verdict

Case = TypeVar("Case")


@dataclass(frozen=True, repr=False)
class Conclusion(Generic[Case]):
    graph: Graph
    query: Query
    verdict: Verdict
    # The verdict's ground in a short sentence; for `unknown`, the limit that was reached.
    reason: str = ""
    # After a "yes": the steps as the kernel took them, and for a cluster graph in which view of it.
    steps: tuple[Step, ...] = ()
    view: dict[str, Any] | None = field(default=None, compare=False)
    # After a "no": edges that are enough to make the query fail, and the witness to that.
    obstruction: DescribedObstruction | None = field(default=None, compare=False)
    # For `recoverable_per_graph`: compatible graphs that cover the class, with their results.
    cases: tuple[tuple[Graph, Case], ...] = ()

    @cached_property
    def estimand(self) -> Formula | None:
        if not self.steps:
            return None
        from reasoner.formulas.estimand import build_estimand  # A "no" is printed sooner without.

        return build_estimand(self.steps, self.graph)

    @cached_property
    def derivation(self) -> tuple[WordedStep, ...]:
        return tuple(worded(step, self.graph) for step in self.steps)

    @cached_property
    def requires(self) -> tuple[str, ...]:
        """The patterns of missingness that must occur in the data."""
        return required_patterns(self.estimand, self.graph) if self.estimand else ()
