"""The compatible graphs themselves: all of them, the maximal ones, or one at random."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from random import Random

from reasoner.clusters.permits import drawn, edges_permitted, homes, permits, without_clusters
from reasoner.clusters.sizes import require_members, unknown_clusters, with_sizes
from reasoner.errors import GraphError
from reasoner.limits import Deadline
from reasoner.logic.asp import Program, facts
from reasoner.logic.feasibility import misfit
from reasoner.syntax import as_graph, natural_key
from reasoner.values.graph import Edge, Graph

Edges = frozenset[Edge]

# Grounding cannot be interrupted, and takes a few seconds at this size.
MOST_EDGES = 200_000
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
    return _combine(bare, Choices(graph, True, maximal), Choices(graph, False, maximal))


def _combine(bare: Graph, directed: Choices, bidirected: Choices) -> Iterator[Graph]:
    """Pair the two kinds in batches, so that one model serves many graphs in bounded memory."""
    arrows, size = directed.stream(), 1
    while batch := list(islice(arrows, size)):
        for arcs in bidirected.stream():
            for edges in batch:
                yield Graph(
                    bare.variables, edges, arcs, bare.missing, bare.latent, monotone=bare.monotone
                )
        size = min(2 * size, _LARGEST_BATCH)


def maximal_graphs(graph: Graph, deadline: Deadline, order: Sequence[Edge] = ()) -> Iterator[Graph]:
    """The maximal graphs that have a causal order in which each pair of `order` keeps its own."""
    arcs = next(Choices(graph, False, maximal=True).stream(deadline))
    bare = replace(without_clusters(graph), bidirected=arcs)
    for edges in Choices(graph, True, maximal=True, order=order).stream(deadline):
        yield replace(bare, directed=edges)


def random_compatible(graph: Graph | str, rng: Random, maximal: bool = False) -> Graph:
    """A compatible graph that depends on `rng` alone. The draw is not uniform.

    An unknown cluster gets one or two members. To learn which, call `random_sizes` first.
    """
    graph = random_sizes(as_graph(graph), rng)
    directed, bidirected = (
        next(Choices(graph, kind, maximal, rng=rng).stream()) for kind in (True, False)
    )
    return replace(without_clusters(graph), directed=directed, bidirected=bidirected)


def random_sizes(graph: Graph, rng: Random) -> Graph:
    """The cluster graph with one or two members in each unknown cluster, so that it still fits."""
    unknown = unknown_clusters(graph)
    if not unknown:
        return graph
    sized = with_sizes(graph, {name: rng.randint(1, 2) for name in unknown})
    # Two members in each fit every cycle that any size fits.
    return with_sizes(graph, dict.fromkeys(unknown, 2)) if misfit(sized) else sized


def choice_facts(
    graph: Graph, directed: bool, nodes: Sequence[str], order: Iterable[Edge] = ()
) -> str:
    """The input of encodings/compatible.lp and maximal.lp. Nodes are numbered as listed."""
    allowed = sorted(permits(graph, directed))
    if (edges := edges_permitted(graph)) > MOST_EDGES:
        raise GraphError(
            f"this cluster graph permits about {edges:,} edges between its members;"
            f" compatible graphs are built only up to {MOST_EDGES:,}"
        )
    home = homes(graph)
    groups = sorted({*graph.clusters, *graph.indicator_clusters}.difference(nodes))
    number = {name: place for place, name in enumerate([*nodes, *groups])}

    def numbered(predicate: str, pairs: Iterable[Edge]) -> str:
        return facts(predicate, sorted((number[a], number[b]) for a, b in pairs))

    ends = set().union(*allowed)
    statements = [
        numbered("member", ((end, member) for end in ends for member in graph.members(end))),
        numbered("permits", allowed),
        numbered("demands", drawn(graph, directed)),
    ]
    if directed:
        statements += [
            "directed.",
            numbered("implied", graph.dropout_edges),
            numbered("home", home.items()),
            numbered("earlier", order),
        ]
    return "".join(statements)


class Choices:
    """The sets of edges of one kind that the compatible graphs have."""

    def __init__(
        self,
        graph: Graph,
        directed: bool,
        maximal: bool = False,
        order: Sequence[Edge] = (),
        rng: Random | None = None,
    ) -> None:
        nodes = sorted(graph.nodes, key=natural_key)
        options = ["--models=0", "--heuristic=Domain"] if maximal else ["--models=0"]
        if rng:
            rng.shuffle(nodes)
            options += ["--sign-def=rnd", f"--seed={rng.randrange(2**31)}"]
        encodings = ["compatible", "maximal"] if maximal else ["compatible"]
        self._program = Program(encodings, choice_facts(graph, directed, nodes, order), options)
        named = (
            (link, nodes[link[0]], nodes[link[1]]) for link in self._program.literals("link", 2)
        )
        self._edges = {
            ("link", link): (a, b) if directed or a < b else (b, a) for link, a, b in named
        }

    def stream(self, deadline: Deadline | None = None) -> Iterator[Edges]:
        for atoms in self._program.models(deadline=deadline):
            yield frozenset(map(self._edges.__getitem__, atoms))
