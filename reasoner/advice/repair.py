"""The smallest changes that make a query recoverable.

A repair must spoil every counterexample, so it must touch every obstruction. We try the sets
that touch all those met so far, smallest first (Reiter 1987, hitting sets).
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from numbers import Integral
from sys import maxsize
from textwrap import indent
from typing import Any

from reasoner.advice.changes import (
    Change,
    CollectInFull,
    KeepAllRows,
    MeasureLatent,
    NarrowEdge,
    RemoveEdge,
    narrowings,
)
from reasoner.advice.edges import AnyEdge, link, links_of, read_links
from reasoner.advice.findings import Findings, section
from reasoner.advice.nearby import Nearby, nearby
from reasoner.advice.trials import CHEAP_ROUNDS, TIME_LIMIT, Trial, first_answer, in_rounds
from reasoner.answer import shrunk
from reasoner.clusters.abstraction import with_members_of
from reasoner.clusters.permits import over_members
from reasoner.clusters.sizes import unknown_clusters
from reasoner.clusters.views import overview
from reasoner.errors import ReasonerError
from reasoner.kernel.offers import Obstruction
from reasoner.limits import NEVER, Deadline, OutOfTime
from reasoner.logic.feasibility import fits
from reasoner.results.result import Result, Verdict, equation_text
from reasoner.values.cached import cached_property
from reasoner.values.graph import Graph
from reasoner.values.names import natural_key
from reasoner.values.query import Query

# Positions in the list of candidate changes.
Choice = frozenset[int]


@dataclass(frozen=True)
class Repair:
    """Changes that are enough together, with the result that proves it."""

    changes: tuple[Change, ...]
    result: Result
    # False when a part of these changes stayed undecided, and so may be enough.
    minimal: bool

    @property
    def graph(self) -> Graph:
        return self.result.graph

    def __str__(self) -> str:
        return _described(self.changes)

    def __repr__(self) -> str:
        return f"<Repair: {self}>"


class Repairs(Findings[Repair]):
    """The repairs, and in `nearby` the queries close to this one that need none."""

    def __init__(self, result: Result, limit: int | None, seconds: float) -> None:
        if limit is not None and (not isinstance(limit, Integral) or limit < 0):
            raise ReasonerError(f"the limit is a number of repairs, 0 or more, not {limit!r}")
        super().__init__(result)
        self._limit, self._seconds = limit, seconds

    @cached_property
    def nearby(self) -> list[Nearby]:
        """They take longer than most repairs, and so are sought only now."""
        if self.result.verdict is Verdict.RECOVERABLE:
            return []
        return nearby(self.result.graph, self.result.query, Deadline(self._seconds))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "nearby": [{"meaning": near.meaning} | near.result.to_dict() for near in self.nearby],
            "repairs": [
                {"changes": list(map(str, repair.changes)), "minimal": repair.minimal}
                | repair.result.to_dict()
                for repair in self
            ],
        }

    def _sections(self) -> Iterator[str]:
        if self.result.verdict is Verdict.RECOVERABLE:
            return
        lines = [f"{near}\n{_equation(near.result)}" for near in self.nearby]
        yield section("These nearby queries are recoverable as the graph stands:", lines)
        lines = [
            f"{number}. {repair}{'' if repair.minimal else ' (a part may be enough)'}\n"
            + _equation(repair.result)
            for number, repair in enumerate(self, 1)
        ]
        yield section("Each of these makes it recoverable:", lines)
        if len(self) == self._limit:
            yield "There may be more: raise --limit."
        elif not self:
            yield "No repair was found."


def repairs(
    graph: Graph | str,
    query: Query | str,
    among: str | Iterable[str] | None = None,
    limit: int | None = 10,
    time_limit: float = TIME_LIMIT,
) -> Repairs:
    """Up to `limit` minimal sets of changes that make the query recoverable, smallest first.

    A change is an edge assumed absent or narrowed, a latent measured, or a variable collected in
    full. With `among`, only those edges may change. A recoverable query needs no repair.

    >>> repairs("X -> Y -> R_Y", "P(Y | do(X))")
    [<Repair: assume no Y -> R_Y>, <Repair: collect Y in full>]
    """
    result, deadline = first_answer(graph, query, time_limit)
    found = find_repairs(result, among, limit, deadline)
    found.warn_if_incomplete()
    return found


def find_repairs(
    result: Result,
    among: str | Iterable[str] | None,
    limit: int | None,
    deadline: Deadline,
    with_nearby: bool = False,
) -> Repairs:
    """`with_nearby` seeks those queries first, so that they too are found by the deadline."""
    found = Repairs(result, limit, deadline.remaining() / 2)
    listed = None if among is None else read_links(among, result.graph)
    if result.verdict is Verdict.RECOVERABLE:
        return found
    if with_nearby:
        _ = found.nearby
    changes = _candidates(result, listed, found.skipped)
    trials: dict[Choice, Trial] = {}
    # Every set gets the cheap rounds before any gets a costly one, so each pass goes one deeper.
    for rounds in count(CHEAP_ROUNDS):
        search = _Pass(result, changes, trials, deadline)
        repaired = list(islice(search.run(rounds), None if limit is None else min(limit, maxsize)))
        if rounds == CHEAP_ROUNDS or not search.cut_short:
            found[:], found.undecided = repaired, search.undecided
        if search.cut_short or all(trials[choice].exhausted for choice in search.open if choice):
            break
    return found


def _equation(result: Result) -> str:
    return indent(equation_text(result), " " * 7)


def _described(changes: Iterable[Change]) -> str:
    return "; ".join(map(str, changes))


def _candidates(result: Result, listed: list[AnyEdge] | None, skipped: list[str]) -> list[Change]:
    graph, query = result.graph, result.query
    # With no action, the conditions are the exposure, unless the caller has chosen the edges.
    causes = query.actions or ((query.exposures or query.given) if listed is None else ())
    effect = _edges_of_effect(graph, Query(query.outcomes, actions=causes))
    edges = []
    for edge in links_of(graph) if listed is None else listed:
        if edge.is_in(graph) and edge not in effect:
            edges.append(edge)
        elif listed is not None:
            why = "carries the effect under study" if edge in effect else "is not in the graph"
            skipped.append(f"{edge} {why}")
    # What is assumed about missingness is the easiest to doubt, so it comes first.
    edges.sort(key=lambda edge: graph.gates.isdisjoint((edge.tail, edge.head)))
    changes: list[Change] = [*map(RemoveEdge, edges)]
    if listed is None:
        asked = {node for name in query.names for node in graph.members(name)}
        collectable = (name for name, its in graph.missing.items() if its not in asked)
        changes += map(MeasureLatent, sorted(graph.latent, key=natural_key))
        changes += map(CollectInFull, sorted(collectable, key=natural_key))
        changes += map(KeepAllRows, sorted(graph.selected, key=natural_key))
    return [*changes, *narrowings(edges, graph, query)]


def _edges_of_effect(graph: Graph, effect: Query) -> set[AnyEdge]:
    """The drawn edges that lie on a directed path from an action to an outcome."""
    view = overview(graph, effect, NEVER)
    effect = over_members(graph, effect)
    causes = view.nodes(effect.actions) & ~view.gates
    tails = view.descendants(causes)
    heads = view.ancestors(view.nodes(effect.outcomes), causes) & ~causes
    nodes = {end: view.nodes(graph.members(end)) for end in set().union(*graph.directed)}
    return {AnyEdge(a, b, True) for a, b in graph.directed if nodes[a] & tails and nodes[b] & heads}


class _Pass:
    """One pass over the sets of changes. `trials` keeps their claims for the next pass."""

    def __init__(
        self, result: Result, changes: list[Change], trials: dict[Choice, Trial], deadline: Deadline
    ) -> None:
        self._result, self._changes = result, changes
        self._trials, self._deadline = trials, deadline
        self._enough: list[Choice] = []
        # For each obstruction, the changes that touch it.
        self._conflicts: list[Choice] = []
        # The sets of the next size.
        self._larger: set[Choice] = set()
        self.open: list[Choice] = []
        self.undecided: list[str] = []
        self.cut_short = False

    def run(self, rounds: int) -> Iterator[Repair]:
        self._grow(frozenset(), self._result)
        while level := sorted(self._larger, key=sorted):
            self._larger = set()
            try:
                for choice, answer in in_rounds(self._worth_trying(level), rounds):
                    if answer and answer.verdict is Verdict.RECOVERABLE:
                        self._enough.append(choice)
                        minimal = not any(map(choice.issuperset, self.open))
                        yield Repair(self._chosen(choice), answer, minimal)
                    else:
                        self._grow(choice, answer and shrunk(answer, self._deadline))
            except OutOfTime:
                self.undecided.append(f"other sets of {len(level[0])} or more changes")
                self.cut_short = True
                return

    def _chosen(self, choice: Choice) -> tuple[Change, ...]:
        return tuple(self._changes[position] for position in sorted(choice))

    def _graph(self, choice: Choice) -> Graph:
        graph = self._result.graph
        for change in sorted(self._chosen(choice), key=lambda c: isinstance(c, CollectInFull)):
            graph = change.apply(graph)
        return graph

    def _worth_trying(self, level: list[Choice]) -> Iterator[tuple[Choice, Trial]]:
        for choice in level:
            self._deadline.check()
            if any(map(choice.issuperset, self._enough)):
                continue
            if missed := list(filter(choice.isdisjoint, self._conflicts)):
                self._larger.update(choice | {position} for position in min(missed, key=len))
            elif choice in self._trials:
                yield choice, self._trials[choice]
            elif _fit_together(self._chosen(choice), graph := self._graph(choice)):
                self._trials[choice] = Trial(graph, self._result.query, self._deadline)
                yield choice, self._trials[choice]

    def _grow(self, choice: Choice, answer: Result | None) -> None:
        """Extend a set that is not enough by each change that may help."""
        helpful = frozenset(range(len(self._changes))) - choice
        if answer and answer.obstruction:
            graph, blamed = self._result.graph, _blamed(answer.graph, answer.obstruction)
            helpful = frozenset(at for at in helpful if self._changes[at].touches(graph, blamed))
            self._conflicts.append(helpful)
        elif answer is None or answer.verdict is Verdict.UNKNOWN:
            self.open.append(choice)
            self.undecided += [_described(self._chosen(choice))] if choice else []
        self._larger.update(choice | {position} for position in helpful)


def _blamed(graph: Graph, obstruction: Obstruction) -> set[AnyEdge]:
    """Its edges, with a cluster's name in place of each stand-in for an unknown member."""
    if not unknown_clusters(graph):
        return set(links_of(obstruction.kept))
    home = with_members_of(graph, obstruction.graph).homes
    name = {node: node if node in graph.nodes else home[node] for node in home}
    return {link(name[tail], name[head], kind) for tail, head, kind in links_of(obstruction.kept)}


def _fit_together(chosen: tuple[Change, ...], changed: Graph) -> bool:
    """Whether no edge is changed twice, no narrower edge is lost, and no cycle is forced."""
    edges = [change.edge for change in chosen if isinstance(change, RemoveEdge | NarrowEdge)]
    narrower = [change.narrower for change in chosen if isinstance(change, NarrowEdge)]
    return (
        len(set(edges)) == len(edges)
        and all(edge.is_in(changed) for edge in narrower)
        and fits(changed)
    )
