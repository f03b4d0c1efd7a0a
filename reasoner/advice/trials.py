"""The claims that advice asks, each searched in the schedule's rounds and checked by the kernel."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar

from reasoner.answer import accept, decision, recover
from reasoner.clusters.search import ClusterDecision
from reasoner.limits import Deadline
from reasoner.results.result import Result
from reasoner.search.schedule import ALL, Decision
from reasoner.values.graph import Graph
from reasoner.values.query import Query

Label = TypeVar("Label")

# Seconds for a whole piece of advice.
TIME_LIMIT = 8
# So many rounds decide a plain claim.
CHEAP_ROUNDS = 2


def first_answer(
    graph: Graph | str, query: Query | str, time_limit: float
) -> tuple[Result, Deadline]:
    """The result on the graph as drawn, for which half the time may go, and the deadline."""
    deadline = Deadline(time_limit)
    return recover(graph, query, time_limit / 2), deadline


def in_rounds(
    trials: Iterable[tuple[Label, Trial]], rounds: int = ALL
) -> Iterator[tuple[Label, Result | None]]:
    """Each label once, with what its trial found. All get a round before any gets the next."""
    for done in range(1, rounds + 1):
        waiting = []
        for label, trial in trials:
            if (result := trial.run(done)) or trial.exhausted or done == rounds:
                yield label, result
            else:
                waiting.append((label, trial))
        trials = waiting


class Trial:
    """One claim, for `in_rounds`. It keeps its result, which is None while it is undecided."""

    def __init__(
        self, graph: Graph, query: Query, deadline: Deadline, any_formula: bool = False
    ) -> None:
        """With `any_formula`, one for each compatible graph will do, and ends the search."""
        deadline.check()
        self.graph, self.query, self._any_formula = graph, query, any_formula
        self.result: Result | None = None
        self.exhausted = False
        self._search: Decision | ClusterDecision | None = decision(graph, query, deadline)

    def run(self, rounds: int) -> Result | None:
        if search := self._search:
            evidence = search.run(rounds)
            if not evidence and self._any_formula and isinstance(search, ClusterDecision):
                evidence = search.cases()
            self.result = accept(self.graph, self.query, evidence)
            if self.result or search.exhausted:
                self._search, self.exhausted = None, True  # Its solver takes room.
        return self.result
