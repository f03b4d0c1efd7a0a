"""Graphs from networkx."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from math import isnan
from numbers import Real
from typing import TYPE_CHECKING, Any, NoReturn
from unicodedata import normalize

from reasoner.errors import GraphError
from reasoner.syntax.assembly import assemble
from reasoner.syntax.draft import Draft, Tags
from reasoner.syntax.tags import LABELS, NODE_TAGS, ROLES, add_edges
from reasoner.syntax.validation import validate_graph
from reasoner.values.graph import Edge, FrozenMap, Graph
from reasoner.values.names import quote

if TYPE_CHECKING:
    import networkx as nx

_NAMING = ("cluster", "indicator", *LABELS)


def from_networkx(network: nx.DiGraph[Any]) -> Graph:
    """The graph that `to_networkx` gave, or any directed graph whose names read as in graph text.

    Attributes are read as tags are: `latent`, `selected`, `indicator`, `cluster` and the like on
    nodes, and `bidirected` on edges.
    """
    if not hasattr(network, "is_directed") or not network.is_directed():
        raise GraphError("from_networkx needs a networkx DiGraph or MultiDiGraph")
    draft = Draft(_fail, names={_name(node): 0 for node in network}, foreign=True)
    if len(draft.names) < len(network):
        raise GraphError("two nodes have the same name when written as text")
    if not draft.names:
        raise GraphError("the graph is empty")
    covers = _read_nodes(draft, network)
    _read_edges(draft, network)
    chains = network.graph.get("monotone", ())
    if any(isinstance(chain, str) for chain in chains):
        raise GraphError("the attribute monotone must be a list of chains, as [['A', 'B']]")
    draft.monotone = [tuple(map(_name, chain)) for chain in chains]
    draft.inside_drawn = _text(network.graph.get("inside_drawn")).lower() in ("1", "true")
    # An indicator cluster with known members is given whole, so it needs no reading.
    for name in (name for name, indicators in covers.items() if indicators):
        del draft.names[name], draft.tags[name]
    graph = assemble(draft)
    given = {name: frozenset(indicators) for name, indicators in covers.items()}
    graph = replace(graph, indicator_clusters=FrozenMap({**graph.indicator_clusters, **given}))
    validate_graph(graph)
    return graph


def from_gml(text: str) -> Graph:
    """GML, in which a node's label is its name, as in networkx, or else igraph's `name`."""
    import networkx as nx

    try:
        network = nx.parse_gml(text.lstrip("\ufeff"), label=None)  # type: ignore[call-overload]
    except (nx.NetworkXError, TypeError, AttributeError, RecursionError) as error:
        raise GraphError(f"this GML cannot be read: {str(error).splitlines()[0]:.200}") from None
    if not network.is_directed():
        raise GraphError("the edges of this GML have no direction; add `directed 1` to its graph")
    names = {
        node: _text(data.pop("label", None)) or _text(data.get("name")) or str(node)
        for node, data in network.nodes(data=True)
    }
    if len(set(names.values())) < len(names):
        raise GraphError("two nodes of this GML have the same label or name")
    return from_networkx(nx.relabel_nodes(network, names))


def _read_nodes(draft: Draft, network: nx.DiGraph[Any]) -> dict[str, set[str]]:
    """Give the nodes their tags. Return each indicator cluster with its members."""
    for node, attributes in network.nodes(data=True):
        tags = _tags(network, "node", attributes)
        draft.tags[_name(node)] = {key: tags[key] for key in tags if key in NODE_TAGS}
    # pgmpy keeps the latent nodes on the graph.
    lists = {"latents": getattr(network, "latents", ()), **network.graph}
    for role, nodes in lists.items():
        if role in ROLES and isinstance(nodes, list | tuple | set | frozenset):
            for name in draft.tags.keys() & map(_name, nodes):
                draft.tags[name][role] = None
    kinds = {name: tags.get("kind") for name, tags in draft.tags.items()}
    covers: dict[str, set[str]] = {n: set() for n in kinds if kinds[n] == "indicator_cluster"}
    for name, tags in draft.tags.items():
        if kinds[name] in ("variable", "latent", "cluster"):
            draft.ordinary.add(name)
        if kinds[name] == "cluster":
            draft.clusters.setdefault(name, set())
        for key in tags.keys() & ("cluster", "indicator"):
            tags[key] = _name(tags[key])
        if tags.get("cluster") in covers:
            covers[str(tags.pop("cluster"))].add(name)
    return covers


def _read_edges(draft: Draft, network: nx.DiGraph[Any]) -> None:
    edges: Any = network.edges
    keyed = edges(keys=True, data=True) if network.is_multigraph() else edges(data=True)
    for tail, head, *key, attributes in keyed:
        edge = _name(tail), _name(head)
        tags = _tags(network, "edge", {"kind": "".join(map(str, key)), **attributes})
        add_edges(draft, [edge], tags, partial(_fail_at_edge, edge))


def _tags(network: nx.DiGraph[Any], of: str, attributes: Mapping[Any, Any]) -> Tags:
    """Attributes as text. The readers of DOT and GraphML keep their defaults on the graph."""
    defaults = network.graph.get(of) or network.graph.get(f"{of}_default")
    given = {**(defaults if isinstance(defaults, Mapping) else {}), **attributes}
    tags: Tags = {}
    for key, value in given.items():
        key = str(key).lower()
        # A number in a yes-or-no attribute may be a share, as in missing=0.3.
        if isinstance(value, Real) and not isnan(value) and key not in _NAMING:
            value = bool(value)
        if text := _text(value):
            # pydot leaves the quotes around a value.
            tags[key] = text if key in _NAMING and text in network else text.strip('"')
    return tags


def _text(value: object) -> str:
    """A table's empty cell is NaN."""
    if value is None or (isinstance(value, float) and isnan(value)):
        return ""
    return str(value)


def _name(node: object) -> str:
    name = normalize("NFC", str(node))
    if not name or "\n" in name or "\r" in name:
        raise GraphError(f"the node {node!r} needs a name that is one line of text")
    return name


def _fail_at_edge(edge: Edge, cause: str) -> NoReturn:
    raise GraphError(f"{quote(edge[0])} -> {quote(edge[1])}: {cause}")


def _fail(name: str, cause: str) -> NoReturn:
    raise GraphError(cause)
