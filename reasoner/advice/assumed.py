"""The absent edges on which a yes rests, as they would lose the query or change its formula.

Most edges do no harm, which one replay shows for many at once: a derivation that holds with
them all holds with each. Only the rest are tried alone.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import ceil
from typing import Any

from reasoner.advice.edges import AnyEdge, edited, link, links_of, read_links
from reasoner.advice.findings import Findings, section
from reasoner.advice.spoiling import Spoilers
from reasoner.advice.trials import TIME_LIMIT, Trial, in_rounds
from reasoner.answer import accept, recover, shrunk, still_holds
from reasoner.clusters.permits import is_permitted
from reasoner.limits import Deadline, OutOfTime
from reasoner.logic.feasibility import fits
from reasoner.logic.relations import Relations
from reasoner.results.result import Result, Verdict
from reasoner.values.cached import cached_property
from reasoner.values.graph import Graph
from reasoner.values.names import natural_key
from reasoner.values.query import Query


class Assumption(str):
    """An absent edge, as text. `result` is the answer that adding it gives, on `graph`."""

    edge: AnyEdge
    _answer: Result

    @property
    def graph(self) -> Graph:
        return self._answer.graph

    @cached_property
    def result(self) -> Result:
        """Few obstructions are ever read, so their spare edges go only now."""
        return shrunk(self._answer, Deadline(TIME_LIMIT))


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
        """Being recorded, or selected, is an unlikely cause, so those edges come last."""
        gates = self.result.graph.gates
        return list(map(str, sorted(edges, key=lambda e: e.edge.directed and e.edge.tail in gates)))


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
    objections = {edge: _objection(edge, graph) for edge in listed or ()}
    found.skipped += [f"{edge} {why}" for edge, why in objections.items() if why]
    chosen = ([edge] for edge, why in objections.items() if not why)
    spoilers = result.estimand and Spoilers(graph, result.query, result.estimand, deadline)
    # For each edge that may do harm, the answer with it, and whether it makes the formula wrong.
    answers: dict[AnyEdge, Result | None] = {}
    wrong: dict[AnyEdge, bool | None] = {}
    untried = ["the edges that the time limit left untried"]

    def easy_first() -> Iterator[AnyEdge]:
        hard = []
        for batch in _batches(graph, deadline) if listed is None else chosen:
            known = spoilers.known if spoilers else set()
            doubted = set(_suspects(result, [e for e in batch if e not in known], deadline))
            suspects = [edge for edge in batch if edge in doubted or edge in known]
            answers.update(dict.fromkeys(suspects))
            hard += (left := _try_together(result, suspects, answers, deadline))
            yield from (edge for edge in suspects if edge not in left)
        untried.clear()
        yield from hard

    def begun() -> Iterator[tuple[AnyEdge, Trial]]:
        for edge in easy_first():
            if not (answer := answers[edge]):
                trial = Trial(edited(graph, [edge]), result.query, deadline, any_formula=True)
                answer = answers[edge] = trial.run(1)
            lost = answer and answer.obstruction
            wrong[edge] = bool(lost) or (spoilers.spoils(edge) if spoilers else None)
            if not answer and wrong[edge] is not False:
                yield edge, trial

    with suppress(OutOfTime):
        answers.update(in_rounds(begun()))
    found.undecided += untried
    for edge in sorted(answers, key=AnyEdge.rank):
        if wrong.get(edge) is not False:
            _record(found, edge, answers[edge], wrong.get(edge))
    return found


def _record(found: Assumptions, edge: AnyEdge, answer: Result | None, wrong: bool | None) -> None:
    """File an edge by the answer that it gives, and by whether it makes the formula wrong."""
    if answer is None:
        found.undecided.append(f"{edge} (it makes the formula wrong)" if wrong else str(edge))
    elif answer.obstruction or wrong:
        assumption = Assumption(edge)
        assumption.edge, assumption._answer = edge, answer
        (found if answer.obstruction else found.changing).append(assumption)
    elif found.result.estimand is not None:
        found.undecided.append(f"{edge} (recoverable, but perhaps by another formula)")


def _try_together(
    drawn: Result, edges: list[AnyEdge], answers: dict[AnyEdge, Result | None], deadline: Deadline
) -> list[AnyEdge]:
    """A yes with all these edges answers for each, and a no for the only one that it needs.

    It returns those that a quick search leaves open together, most of which are slow alone too.
    """
    graph, query = drawn.graph, drawn.query
    while len(edges) > 2 and not graph.groups:
        if (answer := Trial(edited(graph, edges), query, deadline).run(1)) is None:
            return edges
        if (found := answer.obstruction) is None:
            answers.update((edge, replace(answer, graph=edited(graph, [edge]))) for edge in edges)
            break
        blamed = [edge for edge in links_of(found.kept) if edge in edges]
        alone = edited(graph, blamed[:1])
        answers[blamed[0]] = accept(alone, query, replace(found, graph=alone))
        edges = [edge for edge in edges if edge not in blamed]
    return []


def _batches(graph: Graph, deadline: Deadline) -> Iterator[list[AnyEdge]]:
    """The edges that might be added, in batches with one end in common.

    In case time runs out, edges into indicators come first, and edges out of them last.
    """
    gates = graph.gates
    names = sorted(set(graph.homes.values()), key=natural_key)
    structure = None if graph.groups else Relations(graph, deadline)
    if structure:
        names = [structure.names_of(node)[0] for node in structure.in_order(structure.everything)]
    # In these orders an edge comes before those that can stand in for it, which then need no test.
    heads = sorted(names, key=gates.__contains__)[::-1]

    def is_new(edge: AnyEdge) -> bool:
        if structure is None or not edge.directed:
            return not edge.is_in(graph) and (edge.tail != edge.head or edge.tail in graph.groups)
        tail, head = (structure.nodes([end]) for end in edge[:2])
        return not edge.is_in(graph) and not structure.ancestors(tail) & head

    for place, head in enumerate(heads):
        deadline.check()
        yield list(filter(is_new, (link(other, head, False) for other in heads[place:])))
        yield list(filter(is_new, (link(t, head, True) for t in names if t not in gates)))
    for tail in filter(gates.__contains__, names):
        deadline.check()
        yield list(filter(is_new, (link(tail, head, True) for head in heads)))


def _objection(edge: AnyEdge, graph: Graph) -> str:
    """Why the edge cannot be added, or nothing if it can."""
    if not fits(edited(graph, [edge])):
        return "would make a cycle"
    return "is already in the graph" if is_permitted(graph, edge[:2], edge.directed) else ""


def _suspects(result: Result, batch: list[AnyEdge], deadline: Deadline) -> Iterator[AnyEdge]:
    """The edges of a batch with which the derivation fails."""
    graph = edited(result.graph, batch)
    # A drawn edge rules out the compatible graphs that lack it, which the acyclic view would use.
    at_once = len(batch) == 1 or result.view != {"grain": "acyclic"}
    if not batch or (at_once and result.steps and still_holds(result, graph, deadline)):
        return
    if len(batch) > 1:
        # Where one edge does harm many do, so large parts would mostly fail too.
        size = ceil(len(batch) / 6)
        for start in range(0, len(batch), size):
            yield from _suspects(result, batch[start : start + size], deadline)
    elif not (graph.groups and _objection(batch[0], result.graph)):
        yield batch[0]
