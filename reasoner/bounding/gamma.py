"""Limits on edges: reading them, and what they do to a graph."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from numbers import Real

from reasoner.clusters.permits import is_permitted
from reasoner.errors import GraphError, ReasonerError
from reasoner.syntax.graphs import parse_graph
from reasoner.syntax.suggestions import closest
from reasoner.values.graph import Edge, Graph
from reasoner.values.graph_text import edge_text
from reasoner.values.names import quote


def read_edge(text: object, graph: Graph) -> Edge:
    """An edge that can have a gamma, whether or not the graph has it."""
    if not isinstance(text, str) or "->" not in text or "<->" in text:
        raise GraphError(f'name one directed edge, such as "Y -> R_Y", not {text!r}')
    # A cluster of one stands for its member.
    single = {name: min(held) for name, held in graph.groups.items() if len(held) == 1}
    names = {
        spelling(name): single.get(name, name)
        for name in (*graph.nodes, *single)
        for spelling in (str, quote)
    }
    ends = [end.strip() for end in text.rpartition("->")[::2]]
    for end in (end for end in ends if end not in names):
        meant = closest(end, graph.nodes)
        hint = f". Is it {quote(meant)}?" if meant else ""
        hint = "; name one of its members" if end in graph.groups else hint
        raise GraphError(f"the edge {text} names {end}, which is no single node of the graph{hint}")
    cause, child = map(names.__getitem__, ends)
    if child not in graph.indicators | graph.selected:
        raise GraphError(f"the edge {text} must end in an indicator or a selection node")
    if cause in graph.latent:
        raise GraphError(f"the edge {text} must start at a variable that is measured")
    return cause, child


def read_gamma(gamma: object, graph: Graph) -> dict[Edge, float]:
    if not isinstance(gamma, Mapping | None):
        raise ReasonerError(f'gamma must name its edges, as in {{"Y -> R_Y": 2}}, not {gamma!r}')
    limits = {read_edge(text, graph): checked(limit) for text, limit in (gamma or {}).items()}
    for edge in (edge for edge in limits if not has_edge(graph, edge)):
        raise GraphError(f"the graph has no edge {edge_text(edge)}; draw it, or use sensitivity")
    return limits


def checked(limit: object) -> float:
    if isinstance(limit, bool) or not isinstance(limit, Real) or not float(limit) >= 1:
        raise ReasonerError(f"gamma must be a number from 1, such as 2, not {limit!r}")
    return float(limit)


def has_edge(graph: Graph, edge: Edge) -> bool:
    return edge in graph.dropout_edges or is_permitted(graph, edge, directed=True)


def with_edges(graph: Graph, edges: Collection[Edge]) -> Graph:
    """Raises GraphError if one of them closes a cycle."""
    if new := {edge for edge in edges if not has_edge(graph, edge)}:
        wider = parse_graph(str(replace(graph, directed=graph.directed | new)))
        return replace(wider, remarks=graph.remarks)
    return graph


def without_edges(graph: Graph, edges: Collection[Edge]) -> Graph:
    """An edge of a cluster is first drawn for each of its members."""
    directed = set(graph.directed)
    for cause, child in edges:
        for ends in [
            e for e in directed if cause in graph.members(e[0]) and child in graph.members(e[1])
        ]:
            directed.remove(ends)
            directed.update(
                (a, b) for a in graph.members(ends[0]) for b in graph.members(ends[1]) if a != b
            )
        directed.discard((cause, child))
    return replace(graph, directed=frozenset(directed))
