"""Take from an obstruction the edges that it is found not to need."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache

from reasoner.kernel.obstruction import Edges, cut_down
from reasoner.kernel.offers import NodeRoles, Obstruction, roles
from reasoner.kernel.parity import Parity
from reasoner.limits import NEVER, Deadline, OutOfTime
from reasoner.search.refute.memory import recall
from reasoner.search.refute.search import OnCore
from reasoner.search.refute.subgraphs import count, edges_of, own_edges, singly, without
from reasoner.search.schedule import FIRST_LINE, NO_PATTERNS, PROBE, TINY, Decision, Tries
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# Work is counted in the edges of the claims that are asked, and more where one stays undecided.
_MOST_WORK, _FAILURE = 2500, 800


def is_tiny(graph: Graph) -> bool:
    """Whether `minimal` ends at the same edges, from whichever obstruction of the graph."""
    return len(graph.nodes) <= TINY and not (graph.monotone or graph.selected or graph.latent)


def self_censoring(graph: Graph, query: Query) -> Obstruction | None:
    """The commonest "no" needs no search of the graph: one edge by which an outcome is hidden."""
    # Under `monotone` the edge would bring its whole chain with it.
    for edge in () if graph.monotone else own_edges(graph, query):
        if isinstance(found := _outcome(graph, query, edge, NEVER), Obstruction):
            return found
    return None


def minimal(obstruction: Obstruction, deadline: Deadline) -> Obstruction:
    """Ask again without each edge. If time runs out, what is left is still an obstruction."""
    graph, query = obstruction.graph, obstruction.query
    spent = 0
    with suppress(OutOfTime):
        if is_tiny(graph):
            # A cluster graph's obstruction has not yet had this look.
            return self_censoring(graph, query) or _first_in_order(obstruction, deadline)
        if isinstance(obstruction, OnCore):
            return obstruction
        # Where no pattern was found, none lies among fewer edges.
        patterns = isinstance(obstruction.witness, Parity)
        needed = []
        for edge in () if patterns else singly(obstruction.kept):
            fewer = without(obstruction.kept, edge)
            if _outcome(graph, query, fewer, deadline, FIRST_LINE):
                needed.append(edge)  # A formula stays when more edges go.
            elif carried := _carried_over(obstruction, fewer, deadline, pairs=False):
                obstruction = carried
        for edge in singly(obstruction.kept):
            if edge in needed or not edge.within(obstruction.kept):
                continue
            if (spent := spent + count(obstruction.kept)) > _MOST_WORK:
                break
            fewer = without(obstruction.kept, edge)
            outcome = _outcome(graph, query, fewer, deadline, PROBE if patterns else NO_PATTERNS)
            outcome = outcome or _carried_over(obstruction, fewer, deadline) or False
            if isinstance(outcome, Obstruction):
                obstruction = outcome
            elif not outcome:
                spent += _FAILURE
    return obstruction


def _first_in_order(found: Obstruction, deadline: Deadline) -> Obstruction:
    """Drop each edge of the whole graph in turn, if the rest still fail.

    A failure stays with more edges and a formula with fewer. So in a grid of graphs, earlier
    claims answer nearly all these questions, and yet have no bearing on the outcome.
    """
    graph, query = found.graph, found.query
    kept, harmless = edges_of(graph), _harmless(query, roles(graph))
    for edge in singly(kept):
        fewer = without(kept, edge)
        if found.kept.within(fewer) or recall(graph, query, fewer):
            kept = fewer
        elif not any(map(fewer.within, harmless)):
            if isinstance(_outcome(graph, query, fewer, deadline), Obstruction):
                kept = fewer
            else:
                harmless[:] = [fewer, *(its for its in harmless if not its.within(fewer))]
    least = _outcome(graph, query, kept, deadline)
    return least if isinstance(least, Obstruction) else found


@lru_cache(maxsize=256)
def _harmless(query: Query, roles: NodeRoles) -> list[Edges]:
    """The greatest sets of edges on which the query was not found to fail."""
    return []


def _carried_over(
    obstruction: Obstruction, fewer: Edges, deadline: Deadline, pairs: bool = True
) -> Obstruction | None:
    """The same witness on fewer edges: quicker than a search for a rank, and slower for a pair."""
    from reasoner.kernel.pair import Pair  # These load numpy, as finding the witness did.
    from reasoner.kernel.rank import Rank
    from reasoner.search.refute.pairs import carry_over
    from reasoner.search.refute.ranks import rank_again

    graph, query, witness = obstruction.graph, obstruction.query, obstruction.witness
    core, smaller = (cut_down(graph, query, edges) for edges in (obstruction.kept, fewer))
    if isinstance(witness, Rank) and smaller and (rank := rank_again(witness, *smaller, deadline)):
        return Obstruction(graph, query, fewer, rank)
    if pairs and isinstance(witness, Pair) and core and smaller:
        pair = carry_over(witness, core[0], *smaller, deadline)
        if pair and (found := Obstruction(graph, query, fewer, pair)).holds():
            return found
    return None


def _outcome(
    graph: Graph, query: Query, edges: Edges, deadline: Deadline, tries: Tries = PROBE
) -> Obstruction | bool:
    """An obstruction among these edges, or else whether a formula was found."""
    if not (known := _slot(roles(graph), query, edges, tries)):
        if not (core := cut_down(graph, query, edges)):
            return True
        if not (shared := _slot(*core, tries)):
            evidence = next(filter(None, map(Decision(*core, deadline).make, tries)), None)
            shared.append(evidence if isinstance(evidence, Obstruction) else evidence is not None)
        known += shared
    found = known[0]
    return (
        found if isinstance(found, bool) else Obstruction(graph, query, found.kept, found.witness)
    )


@lru_cache(maxsize=2048)
def _slot(*question: object) -> list[Obstruction | bool]:
    """Where a small claim's outcome is kept, since many obstructions have the same parts."""
    return []
