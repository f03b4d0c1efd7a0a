"""Structures in which a separation holds only if it does in every compatible graph.

The prover runs on these as on any graph, so each derivation that it finds is right in all.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import combinations

from reasoner.clusters.enumeration import choice_facts
from reasoner.clusters.kinds import MemberKind, kinds_of, singled_out
from reasoner.clusters.permits import edges_permitted, lifted
from reasoner.clusters.sizes import unknown_clusters
from reasoner.limits import Deadline
from reasoner.logic.answer_sets import INSTANT, Solver
from reasoner.logic.asp import facts
from reasoner.logic.bits import Nodes, numbers, union
from reasoner.logic.feasibility import near_cycles
from reasoner.logic.relations import Relations
from reasoner.logic.structure import Reach
from reasoner.values.cached import cached_property
from reasoner.values.graph import FrozenMap, Graph
from reasoner.values.query import Query

# Each grain of view, with the most edges that it may have. Certificates hold these names.
GRAINS = {"clusters": 1_000_000, "named members": 50_000, "members": 4_000, "acyclic": 1_000}
_SECONDS_AN_EDGE = 1e-5


def views(graph: Graph, query: Query, deadline: Deadline) -> Iterator[View]:
    """Ever finer views, less those that are too large or would show nothing new."""
    finest = 0
    for grain in GRAINS:
        if grain == "acyclic" and not near_cycles(graph):
            return
        view = view_at(graph, query, grain, deadline)
        if view and (view.size > finest or grain == "acyclic"):
            finest = view.size
            yield view


def overview(graph: Graph, query: Query, deadline: Deadline) -> View:
    """A view of any graph, with or without clusters, for questions on causes."""
    named = view_at(graph, query, "named members", deadline)
    return named or next(views(graph, query, deadline))


def view_at(graph: Graph, query: Query, grain: str, deadline: Deadline) -> View | None:
    """One view, or None if the graph is too large for it."""
    apart = {"clusters": (), "named members": singled_out(graph)}.get(grain, graph.nodes)
    kinds = kinds_of(graph, query, apart)
    edges = edges_permitted(graph, _leaders(graph, kinds))
    if edges > GRAINS[grain] or (grain == "acyclic" and unknown_clusters(graph)):
        return None
    deadline.expect(_SECONDS_AN_EDGE * edges)
    return (AcyclicView if grain == "acyclic" else View)(graph, query, grain, kinds, deadline)


def _with_indicators(graph: Graph, kinds: Sequence[MemberKind]) -> list[MemberKind]:
    partial = (kind for kind in kinds if kind[0] in graph.missing)
    indicators = (tuple(dict.fromkeys(map(graph.missing.__getitem__, kind))) for kind in partial)
    return [*kinds, *dict.fromkeys(indicators)]


def _leaders(graph: Graph, kinds: Sequence[MemberKind]) -> dict[str, str]:
    """Each node with the first of its kind."""
    return {node: kind[0] for kind in _with_indicators(graph, kinds) for node in kind}


class View(Relations):
    """One node for each kind of member, and an edge wherever a compatible graph may have one.

    An open walk among the members is an open walk among their kinds, however many they are.
    """

    def __init__(
        self,
        graph: Graph,
        query: Query,
        grain: str,
        kinds: Sequence[MemberKind],
        deadline: Deadline,
    ) -> None:
        self.cluster_graph, self.grain = graph, grain
        leader = _leaders(graph, kinds)
        variables = frozenset(kind[0] for kind in kinds)
        merged = Graph(
            variables,
            lifted(graph, True, leader),
            lifted(graph, False, leader),
            FrozenMap({name: graph.missing[name] for name in variables if name in graph.missing}),
            graph.latent & variables,
            graph.selected & variables,
            monotone=graph.monotone,
        )
        held = {kind[0]: kind for kind in _with_indicators(graph, kinds)}
        super().__init__(merged, deadline)
        self.groups = self.nodes(g for g in merged.gates if held[g][1:] or g in graph.groups)
        # A whole cluster goes by its own name, unless the query names its members.
        asked = graph.selected.union(query.names)
        whole = {its: (name,) for name, its in graph.groups.items() if its.isdisjoint(asked)}
        self._labels = [whole.get(frozenset(held[name]), held[name]) for name in self.names]
        for number, name in enumerate(self.names):
            self.number.update(dict.fromkeys([*held[name], *self._labels[number]], number))

    def names_of(self, nodes: Nodes) -> tuple[str, ...]:
        return tuple(name for number in numbers(nodes) for name in self._labels[number])

    def to_dict(self) -> dict[str, str]:
        return {"grain": self.grain}

    @cached_property
    def exact(self) -> bool:
        """Whether each open walk is also open in some compatible graph."""
        graph = self.cluster_graph
        held = Counter(map(self.number.__getitem__, graph.nodes))
        apart = all(held[self.number[name]] == 1 for name in singled_out(graph))
        # With no cycle among the clusters, no edge rules another out.
        return self.grain == "acyclic" or (apart and not near_cycles(graph))


class AcyclicView(View):
    """A walk counts only if one acyclic compatible graph has all of its edges."""

    def _run(self, sources: Nodes, closed: Nodes, acted: Nodes) -> Reach:
        most, found = super()._run(sources, closed, acted), Reach(0, 0)
        program, switches = self._any_graph
        deadline = self.deadline if self.size > INSTANT else None
        while found != most:
            assumptions = [
                literal if nodes >> number & 1 else -literal
                for literals, nodes in zip(switches, (sources, closed, acted, *found), strict=True)
                for number, literal in enumerate(literals)
            ]
            with closing(program.models(assumptions, deadline)) as models:
                atoms = next(models, None)
            if atoms is None:
                break
            arrivals = [arrival for name, arrival in atoms if name == "report"]
            heads, tails = (union(1 << n for by, n in arrivals if by == end) for end in (0, 1))
            found = Reach(found.heads | heads, found.tails | tails)
        return found

    @cached_property
    def _any_graph(self) -> tuple[Solver, list[list[int]]]:
        graph, named = self.cluster_graph, singled_out(self.cluster_graph)
        alike = (
            pair for its in graph.groups.values() for pair in combinations(sorted(its - named), 2)
        )
        program = Solver(
            ["walks", "compatible", "any_graph"],
            facts("size", [self.size])
            + facts("confounded", self.bidirected)
            + choice_facts(graph, True, self.names, alike=alike),
            # Graphs with many edges open many walks at once.
            ["--sign-def=pos"],
        )
        switches = ("source", "closed", "acted", "seen_head", "seen_tail")
        return program, [
            [literal for _, literal in sorted(program.literals(predicate, 1).items())]
            for predicate in switches
        ]
