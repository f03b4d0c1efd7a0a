"""The absent edges on which a yes rests.

Most edges do no harm, which one proof shows for many at once: a formula that is right with
them all is right with each. Only the rest are tried alone.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from reasoner.advice.edges import Link, edited, link, links_of, read_links
from reasoner.advice.findings import Findings
from reasoner.advice.trials import TIME_LIMIT, first_answer, trials
from reasoner.clusters.permits import is_permitted
from reasoner.kernel.obstruction import Obstruction
from reasoner.limits import Deadline, OutOfTime
from reasoner.logic.feasibility import fits
from reasoner.logic.structure import Structure
from reasoner.results.result import Result, Verdict
from reasoner.search.schedule import CHEAP_ATTEMPTS, Decision
from reasoner.values.graph import Graph
from reasoner.values.names import natural_key
from reasoner.values.query import Query


class Assumption(str):
    """An absent edge, as text. `result` is the no that adding it gives, on `graph`."""

    result: Result

    @property
    def graph(self) -> Graph:
        return self.result.graph


def assumptions(
    graph: Graph | str,
    query: Query | str,
    among: str | Iterable[str] | None = None,
    time_limit: float = TIME_LIMIT,
) -> Findings[Assumption]:
    """The absent edges of which any one, if added, makes a recoverable query not recoverable.

    With `among`, only those edges are tried. A query that is not recoverable rests on none.

    >>> assumptions("X -> Y; X -> R_Y", "P(Y | X)")
    ['R_Y -> Y', 'Y -> R_Y', 'R_Y <-> Y']
    """
    result, deadline = first_answer(graph, query, time_limit)
    found = find_assumptions(result, among, deadline)
    found.warn_if_incomplete()
    return found


def find_assumptions(
    result: Result, among: str | Iterable[str] | None, deadline: Deadline
) -> Findings[Assumption]:
    found: Findings[Assumption] = Findings(result)
    listed = None if among is None else read_links(among, result.graph)
    if result.verdict is Verdict.UNKNOWN:
        found.undecided.append("every edge, since the verdict is unknown")
    if result.estimand is None and not result.cases:
        return found
    graph = result.graph
    batches = _batches(graph, deadline) if listed is None else _chosen(graph, listed, found.skipped)
    suspects = (edge for batch in batches for edge in _suspects(result, batch, deadline))
    answers: dict[Link, Result] = {}
    try:
        answers.update(trials(suspects, lambda edge: edited(graph, [edge]), result.query, deadline))
    except OutOfTime:
        found.undecided.append("the edges that the time limit left untried")
    for edge in sorted(answers, key=Link.rank):
        if answers[edge].verdict is Verdict.NOT_RECOVERABLE:
            found.append(Assumption(edge))
            # Its obstruction is minimised when read, and need not keep to a trial's share of time.
            found[-1].result = answers[edge]
        elif answers[edge].verdict not in (Verdict.RECOVERABLE, result.verdict):
            why = " (recoverable in each compatible graph)" if answers[edge].cases else ""
            found.undecided.append(f"{edge}{why}")
    return found


def _batches(graph: Graph, deadline: Deadline) -> Iterator[list[Link]]:
    """Every edge that could be added, in batches that can be added together.

    Edges into indicators matter most often, so they come first, in case time runs out.
    """
    indicators = graph.indicator_names
    names = sorted(set(graph.homes.values()), key=lambda n: (n not in indicators, natural_key(n)))
    structure = Structure(graph, deadline) if not graph.groups else None
    for place, head in enumerate(names):
        deadline.check()
        edges = [link(tail, head, directed=True) for tail in names]
        edges += [link(other, head, directed=False) for other in names[place:]]
        if structure is None:
            # A drawn edge rules out the graphs that lack it, so each must be tried alone.
            yield from ([edge] for edge in edges if not _objection(edge, graph))
            continue
        yield [
            edge
            for edge in edges
            if edge.tail != edge.head
            and not edge.is_in(graph)
            and not (edge.directed and _closes_cycle(edge, structure))
        ]


def _closes_cycle(edge: Link, structure: Structure) -> bool:
    return bool(structure.ancestors(structure.nodes([edge.tail])) & structure.nodes([edge.head]))


def _chosen(graph: Graph, listed: list[Link], skipped: list[str]) -> list[list[Link]]:
    objections = {edge: _objection(edge, graph) for edge in listed}
    skipped += [f"{edge} {why}" for edge, why in objections.items() if why]
    return [[edge] for edge, why in objections.items() if not why]


def _objection(edge: Link, graph: Graph) -> str:
    """Why the edge cannot be added, or nothing if it can."""
    if is_permitted(graph, (edge.tail, edge.head), edge.directed):
        return "is already in the graph"
    return "" if fits(edited(graph, [edge])) else "would make a cycle"


def _suspects(result: Result, batch: list[Link], deadline: Deadline) -> Iterator[Link]:
    """The edges of a batch that no quick proof clears."""
    if len(batch) <= 1:
        yield from batch
        return
    attempts = Decision(edited(result.graph, batch), result.query, deadline).attempts()
    # A batch that these do not settle is split sooner than searched.
    evidence = next(filter(None, islice(attempts, CHEAP_ATTEMPTS)), None)
    if isinstance(evidence, Obstruction):
        blamed = set(links_of(evidence))
        yield from (edge for edge in batch if edge in blamed)
        assert not blamed.isdisjoint(batch), "the graph as drawn has no obstruction"
        yield from _suspects(result, [edge for edge in batch if edge not in blamed], deadline)
    elif evidence is None:
        for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
            yield from _suspects(result, half, deadline)
