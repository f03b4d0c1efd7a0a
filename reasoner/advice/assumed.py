"""The absent edges on which a yes rests, as they would lose the query or change its formula.

Most edges do no harm, which one replay shows for many at once: a derivation that holds with
them all holds with each. Only the rest are tried alone.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from reasoner.advice.edges import Link, edited, link, links_of, read_links
from reasoner.advice.findings import Findings, section
from reasoner.advice.trials import CHEAP_ROUNDS, TIME_LIMIT, Trial
from reasoner.answer import recover, still_holds
from reasoner.clusters.enumeration import MOST_EDGES
from reasoner.clusters.kinds import thinned
from reasoner.clusters.permits import edges_permitted, is_permitted
from reasoner.limits import Deadline, OutOfTime
from reasoner.logic.feasibility import fits
from reasoner.logic.relations import Relations
from reasoner.results.result import Result, Verdict
from reasoner.search.schedule import in_rounds
from reasoner.values.expression import mentions
from reasoner.values.formula import Formula
from reasoner.values.graph import Graph
from reasoner.values.names import natural_key
from reasoner.values.query import Query


class Assumption(str):
    """An absent edge, as text. `result` is the answer that adding it gives, on `graph`."""

    edge: Link
    result: Result

    @property
    def graph(self) -> Graph:
        return self.result.graph


class Assumptions(Findings[Assumption]):
    """The edges that lose the query. Those of `changing` leave it, but spoil its formula."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.changing: list[Assumption] = []

    def to_dict(self) -> dict[str, Any]:
        lists = {"assumptions": self, "changing": self.changing}
        return super().to_dict() | {key: self._shown(edges) for key, edges in lists.items()}

    def _sections(self) -> Iterator[str]:
        heading = "It rests on these edges being absent. Adding any one makes it not recoverable:"
        nothing = "No single added edge was found to make it not recoverable."
        yield section(heading, self._shown(self)) or nothing
        heading = "Adding any one of these leaves it recoverable, but makes this formula wrong:"
        yield section(heading, self._shown(self.changing))

    def _shown(self, edges: list[Assumption]) -> list[str]:
        graph = self.result.graph
        return list(map(str, sorted(edges, key=lambda found: _is_unlikely(found.edge, graph))))


def assumptions(
    graph: Graph | str,
    query: Query | str,
    among: str | Iterable[str] | None = None,
    time_limit: float = TIME_LIMIT,
) -> Assumptions:
    """The absent edges of which any one, if added, makes a recoverable query not recoverable.

    With `among`, only those edges are tried. A query that is not recoverable rests on none.

    >>> found = assumptions("X -> Y; missing X", "P(Y | X)", among="Y -> R_X; X -> R_X")
    >>> found, found.changing
    ([], ['Y -> R_X'])
    """
    deadline = Deadline(time_limit)
    found = find_assumptions(recover(graph, query, time_limit), among, deadline)
    found.warn_if_incomplete()
    return found


def find_assumptions(
    result: Result, among: str | Iterable[str] | None, deadline: Deadline
) -> Assumptions:
    found, graph = Assumptions(result), result.graph
    listed = None if among is None else read_links(among, graph)
    if result.verdict is Verdict.UNKNOWN:
        found.undecided.append("every edge, since the verdict is unknown")
    if result.estimand is None and not result.cases:
        return found
    batches = _batches(graph, deadline) if listed is None else _chosen(graph, listed, found.skipped)
    trials: dict[Link, _EdgeTrial] = {}
    untried = ["the edges that the time limit left untried"]

    def begun() -> Iterator[tuple[Link, _EdgeTrial]]:
        for batch in batches:
            suspects = list(_suspects(result, batch, deadline))
            common = _common_answer(result, suspects, deadline)
            for edge in suspects:
                yield edge, trials.setdefault(edge, _EdgeTrial(result, edge, common, deadline))
        untried.clear()

    with suppress(OutOfTime):
        list(in_rounds(begun()))
    found.undecided += untried
    for edge in sorted(trials, key=Link.rank):
        trials[edge].report(found)
    return found


class _EdgeTrial:
    """The claim with one more edge, and whether the formula as printed is then still right."""

    def __init__(
        self, drawn: Result, edge: Link, common: Result | None, deadline: Deadline
    ) -> None:
        self._edge, self._formula, self._deadline = edge, drawn.estimand, deadline
        self._trial = Trial(edited(drawn.graph, [edge]), drawn.query, deadline, common)
        self._right: bool | None = None
        self.exhausted = False

    def run(self, rounds: int) -> None:
        """The outcome is left for `report`."""
        trial, formula = self._trial, self._formula
        result = trial.run(rounds)
        if rounds == 1 and formula is not None and not (result and result.obstruction):
            self._right = _is_right(formula, trial.graph, trial.query, self._deadline)
        self.exhausted = trial.exhausted or bool(self._right)

    def report(self, found: Assumptions) -> None:
        result = self._trial.result
        if result is None:
            why = " (it makes the formula wrong)" if self._right is False else ""
            found.undecided += [] if self._right else [f"{self._edge}{why}"]
        elif result.obstruction or self._right is False:
            assumption = Assumption(self._edge)
            assumption.edge, assumption.result = self._edge, result
            (found if result.obstruction else found.changing).append(assumption)
        elif self._formula is not None and not self._right:
            found.undecided.append(f"{self._edge} (recoverable, but perhaps by another formula)")


def _common_answer(drawn: Result, edges: list[Link], deadline: Deadline) -> Result | None:
    """A yes with most of these edges at once, whose derivation then saves a search for each."""
    while len(edges) > 2 and not drawn.graph.groups:
        answer = Trial(edited(drawn.graph, edges), drawn.query, deadline).run(CHEAP_ROUNDS)
        if answer is None or answer.obstruction is None:
            return answer
        blamed = links_of(answer.obstruction)
        edges = [edge for edge in edges if edge not in blamed]
    return None


def _is_right(formula: Formula, graph: Graph, query: Query, deadline: Deadline) -> bool | None:
    """A derivation may fail where its formula is still right, so models decide."""
    # This loads numpy, which is often not needed.
    from reasoner.claims.coverage import is_right

    parts = (formula.body, *(part.body for part in formula.definitions))
    named = {variable.name for part in parts for variable in mentions(part)}
    thin = thinned(graph, query, 2, named.union(query.names)) if graph.groups else graph
    # What is wrong where few members have edges is wrong in the whole.
    if thin != graph and is_right(thin, query, formula, deadline) is False:
        return False
    return (
        is_right(graph, query, formula, deadline) if edges_permitted(graph) <= MOST_EDGES else None
    )


def _is_unlikely(edge: Link, graph: Graph) -> bool:
    """Whether being recorded, or selected, would be the cause."""
    return edge.directed and (edge.tail in graph.indicator_names or edge.tail in graph.selected)


def _batches(graph: Graph, deadline: Deadline) -> Iterator[list[Link]]:
    """The edges that might be added, in batches with one end in common.

    In case time runs out, edges into indicators come first, and edges out of them last.
    """
    gates = graph.indicator_names | graph.selected
    names = sorted(set(graph.homes.values()), key=lambda n: (n not in gates, natural_key(n)))
    structure = None if graph.groups else Relations(graph, deadline)

    def is_new(edge: Link) -> bool:
        if structure is None or not edge.directed:
            return not edge.is_in(graph) and (edge.tail != edge.head or edge.tail in graph.groups)
        tail, head = (structure.nodes([end]) for end in edge[:2])
        return not edge.is_in(graph) and not structure.ancestors(tail) & head

    for unlikely in (False, True):
        for place, head in enumerate(names):
            deadline.check()
            edges = [link(tail, head, directed=True) for tail in names]
            edges += [link(other, head, directed=False) for other in names[place:]]
            yield [edge for edge in edges if _is_unlikely(edge, graph) == unlikely and is_new(edge)]


def _chosen(graph: Graph, listed: list[Link], skipped: list[str]) -> list[list[Link]]:
    objections = {edge: _objection(edge, graph) for edge in listed}
    skipped += [f"{edge} {why}" for edge, why in objections.items() if why]
    return [[edge] for edge, why in objections.items() if not why]


def _objection(edge: Link, graph: Graph) -> str:
    """Why the edge cannot be added, or nothing if it can."""
    if not fits(edited(graph, [edge])):
        return "would make a cycle"
    return "is already in the graph" if is_permitted(graph, edge[:2], edge.directed) else ""


def _suspects(result: Result, batch: list[Link], deadline: Deadline) -> Iterator[Link]:
    """The edges of a batch with which the derivation fails."""
    graph = edited(result.graph, batch)
    # A drawn edge rules out the compatible graphs that lack it, which the acyclic view would use.
    at_once = len(batch) == 1 or result.view != {"grain": "acyclic"}
    if not batch or (at_once and result.steps and still_holds(result, graph, deadline)):
        return
    if len(batch) > 1:
        for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
            yield from _suspects(result, half, deadline)
    elif not (graph.groups and _objection(batch[0], result.graph)):
        yield batch[0]
