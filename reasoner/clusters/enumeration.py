"""The compatible graphs themselves: all of them, the maximal ones, or one at random."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, starmap
from random import Random

from reasoner.clusters.permits import drawn, edges_permitted, permits, without_clusters
from reasoner.clusters.sizes import require_members, unknown_clusters, with_sizes
from reasoner.errors import GraphError
from reasoner.limits import NEVER, Deadline
from reasoner.logic.answer_sets import Solver
from reasoner.logic.asp import facts
from reasoner.logic.feasibility import fits, near_cycles
from reasoner.syntax.graphs import as_graph
from reasoner.values.graph import Edge, Graph
from reasoner.values.names import natural_key

# Grounding cannot be interrupted, so its work is bounded, and foreseen.
MOST_EDGES = 200_000
_SECONDS_AN_EDGE = 5e-5
# maximal.lp follows paths from each node near a cycle along each edge there.
_MOST_PATH_STEPS = 20_000
_LARGEST_BATCH = 256


def compatible_graphs(graph: Graph | str, maximal: bool = False) -> Iterator[Graph]:
    """Each acyclic graph over variables that keeps to a cluster graph, once and lazily.

    With `maximal`, only those to which no edge can be added.

    >>> sorted(map(str, compatible_graphs("cluster A = {a1, a2}; A -> b; inside drawn")))
    ['a1 -> b; a2', 'a1 -> b; a2 -> b', 'a2 -> b; a1']
    """
    graph = as_graph(graph)
    require_members(graph, "list the compatible graphs")
    bare = without_clusters(graph)
    return _combine(bare, EdgeSets(graph, True, maximal), EdgeSets(graph, False, maximal))


def _combine(bare: Graph, directed: EdgeSets, bidirected: EdgeSets) -> Iterator[Graph]:
    """Pair the two types in batches, so that one model serves many graphs in bounded memory."""
    arrows, size, roles = directed.stream(), 1, (bare.missing, bare.latent, bare.selected)
    while batch := list(islice(arrows, size)):
        for arcs in bidirected.stream():
            for edges in batch:
                yield Graph(bare.variables, edges, arcs, *roles, monotone=bare.monotone)
        size = min(2 * size, _LARGEST_BATCH)


def maximal_graphs(graph: Graph, deadline: Deadline, order: Sequence[Edge] = ()) -> Iterator[Graph]:
    """The maximal graphs that have a causal order in which each pair of `order` keeps its own."""
    deadline.expect(_SECONDS_AN_EDGE * edges_permitted(graph))
    bare = without_clusters(graph)
    for arcs in list(EdgeSets(graph, False, maximal=True).stream(deadline)):
        for edges in EdgeSets(graph, True, maximal=True, order=order).stream(deadline):
            yield replace(bare, directed=edges, bidirected=arcs)


def random_compatible(
    graph: Graph | str, rng: Random, maximal: bool = False, deadline: Deadline = NEVER
) -> Graph:
    """A compatible graph that depends on `rng` alone. The draw is not uniform.

    An unknown cluster gets one or two members. To learn which, call `random_sizes` first.
    """
    graph = random_sizes(as_graph(graph), rng)
    deadline.expect(_SECONDS_AN_EDGE * edges_permitted(graph))
    directed, bidirected = (
        next(EdgeSets(graph, directed, maximal, rng=rng).stream(deadline))
        for directed in (True, False)
    )
    return replace(without_clusters(graph), directed=directed, bidirected=bidirected)


def random_sizes(graph: Graph, rng: Random) -> Graph:
    """The cluster graph with one or two members in each unknown cluster, so that it still fits."""
    unknown = unknown_clusters(graph)
    if not unknown:
        return graph
    sized = with_sizes(graph, {name: rng.randint(1, 2) for name in unknown})
    # Two members in each fit every cycle that any size fits.
    return sized if fits(sized) else with_sizes(graph, dict.fromkeys(unknown, 2))


def choice_facts(graph: Graph, directed: bool, nodes: Sequence[str], **more: Iterable[Edge]) -> str:
    """The input of encodings/compatible.lp, and `more` pairs. Nodes are numbered as listed."""
    allowed = sorted(permits(graph, directed))
    if (edges := edges_permitted(graph)) > MOST_EDGES:
        raise GraphError(
            f"this cluster graph permits about {edges:,} edges between its members;"
            f" compatible graphs are built only up to {MOST_EDGES:,}"
        )
    groups = sorted(graph.groups.keys() - nodes)
    number = {name: place for place, name in enumerate([*nodes, *groups])}

    def numbered(predicate: str, pairs: Iterable[Edge]) -> str:
        return facts(predicate, sorted((number[a], number[b]) for a, b in pairs))

    ends = set().union(*allowed)
    members = ((end, member) for end in ends for member in graph.members(end))
    more |= {"member": members, "permits": allowed, "demands": drawn(graph, directed)}
    more["implied"] = graph.dropout_edges if directed else ()
    return "directed." * directed + "".join(starmap(numbered, more.items()))


class EdgeSets:
    """The sets of edges of one type that the compatible graphs have."""

    def __init__(
        self,
        graph: Graph,
        directed: bool,
        maximal: bool = False,
        order: Sequence[Edge] = (),
        rng: Random | None = None,
    ) -> None:
        nodes = sorted(graph.nodes, key=natural_key)
        encodings, options = ["compatible"], ["--models=0"]
        more: dict[str, Iterable[Edge]] = {"earlier": order}
        if maximal:
            encodings.append("maximal")
            options.append("--heuristic=Domain")
        if maximal and directed:
            near = {graph.homes.get(end, end) for edge in near_cycles(graph) for end in edge}
            more["home"] = homes = [pair for pair in graph.homes.items() if pair[1] in near]
            if len(homes) * edges_permitted(graph, among=near) > _MOST_PATH_STEPS:
                # The solver then rules out the subgraphs of each graph that it has found.
                options += ["--enum-mode=domRec", "--const=follow_paths=0"]
        if rng:
            rng.shuffle(nodes)
            options += ["--sign-def=rnd", f"--seed={rng.randrange(2**31)}"]
        self._program = Solver(encodings, choice_facts(graph, directed, nodes, **more), options)
        named = (
            (link, nodes[link[0]], nodes[link[1]]) for link in self._program.literals("link", 2)
        )
        self._edges = {
            ("link", link): (a, b) if directed or a < b else (b, a) for link, a, b in named
        }

    def stream(self, deadline: Deadline | None = None) -> Iterator[frozenset[Edge]]:
        for atoms in self._program.models(deadline=deadline):
            yield frozenset(map(self._edges.__getitem__, atoms))
