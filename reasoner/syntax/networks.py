"""Graphs from networkx."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn
from unicodedata import normalize

from reasoner.errors import GraphError
from reasoner.syntax.assembly import assemble
from reasoner.syntax.draft import Draft
from reasoner.syntax.validation import validate_graph
from reasoner.values.graph import FrozenMap, Graph

if TYPE_CHECKING:
    import networkx as nx


def from_networkx(network: nx.DiGraph[Any]) -> Graph:
    """The graph that `to_networkx` gave, or any directed graph whose names read as in graph text.

    Nodes may have the attributes `latent`, `selected`, `indicator` and `cluster`, and edges
    `bidirected`.
    """
    if not hasattr(network, "is_directed") or not network.is_directed():
        raise GraphError("from_networkx needs a networkx DiGraph or MultiDiGraph")
    draft = Draft(_fail, names={_name(node): 0 for node in network})
    if len(draft.names) < len(network):
        raise GraphError("two nodes have the same name when written as text")
    if not draft.names:
        raise GraphError("the graph is empty")
    kinds = {_name(node): data.get("kind") for node, data in network.nodes(data=True)}
    covers: dict[str, set[str]] = {
        name: set() for name, kind in kinds.items() if kind == "indicator_cluster"
    }
    for node, attributes in network.nodes(data=True):
        _read_node(draft, _name(node), attributes, covers)
    for tail, head, data in network.edges(data=True):
        edges = draft.bidirected if data.get("bidirected") else draft.directed
        edges.append((_name(tail), _name(head)))
    draft.monotone = [tuple(map(_name, chain)) for chain in network.graph.get("monotone", ())]
    draft.inside_drawn = bool(network.graph.get("inside_drawn"))
    # An indicator cluster with known members is given whole, so it needs no reading.
    for name in (name for name, indicators in covers.items() if indicators):
        del draft.names[name]
    graph = assemble(draft)
    given = {name: frozenset(indicators) for name, indicators in covers.items()}
    graph = replace(graph, indicator_clusters=FrozenMap({**graph.indicator_clusters, **given}))
    validate_graph(graph)
    return graph


def _read_node(
    draft: Draft, name: str, attributes: dict[str, Any], covers: dict[str, set[str]]
) -> None:
    kind = attributes.get("kind")
    if kind in ("variable", "latent", "cluster"):
        draft.ordinary.add(name)
    if kind == "cluster":
        draft.clusters.setdefault(name, set())
    if kind == "latent" or attributes.get("latent"):
        draft.unobserved.add(name)
    if kind == "selected" or attributes.get("selected"):
        draft.selected.add(name)
    if attributes.get("indicator") is not None:
        draft.missing[name] = indicator = _name(attributes["indicator"])
        draft.names.setdefault(indicator, 0)
    if attributes.get("cluster") is not None:
        cluster = _name(attributes["cluster"])
        draft.names.setdefault(cluster, 0)
        (covers if cluster in covers else draft.clusters).setdefault(cluster, set()).add(name)


def _name(node: object) -> str:
    name = normalize("NFC", str(node))
    if not name or "\n" in name or "\r" in name:
        raise GraphError(f"the node {node!r} needs a name that is one line of text")
    return name


def _fail(name: str, cause: str) -> NoReturn:
    raise GraphError(cause)
