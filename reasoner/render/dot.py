"""A graph in Graphviz's DOT language."""

from __future__ import annotations

import re
from collections.abc import Iterator
from graphlib import TopologicalSorter
from html import escape

from reasoner.clusters.abstraction import with_members_of
from reasoner.clusters.permits import drawings
from reasoner.results.obstruction import DescribedObstruction
from reasoner.values.graph import Edge, Graph
from reasoner.values.graph_text import sorted_edges
from reasoner.values.names import is_word, natural_key

_INK, _BLAME = "#333333", "#d01c1c"
_ORANGE, _BLUE, _GREEN, _GREY = "#ffd9a0", "#cfe3f7", "#cdeac0", "#777777"
# Kinds differ in shape or outline as well as in colour, so that they survive printing in grey.
_NODES = {
    "observed": 'shape=ellipse, fillcolor="white"',
    "partial": f'shape=ellipse, peripheries=2, fillcolor="{_ORANGE}"',
    "indicator": f'shape=box, fillcolor="{_BLUE}"',
    "selected": f'shape=hexagon, fillcolor="{_GREEN}"',
    "latent": f'shape=ellipse, style="dashed", color="{_GREY}", fontcolor="{_GREY}"',
}
_CLUSTER = 'shape=folder, peripheries=1, fontname="Helvetica-Bold", margin="0.15,0.1"'
_FRAME = f'graph [label="", style="rounded,filled", color="{_GREY}", fillcolor="#f5f5f5"]'
_DEFAULTS = (
    # Without newrank, two opposite edges between clusters may be drawn as one with two heads.
    "graph [rankdir=LR, newrank=true, nodesep=0.25]",
    'graph [pad=0.15, fontname="Helvetica", fontsize=10]',
    f'node [style=filled, color="{_INK}", fontname="Helvetica", fontsize=12]',
    'node [height=0.4, width=0.5, margin="0.08,0.04"]',
    f'edge [color="{_INK}", arrowsize=0.75]',
)
_EDGES = {
    "directed": "",
    "bidirected": "dir=both, style=dashed",
    "dropout": "style=dotted",
}
_KEY = {
    "partial": f'<td bgcolor="{_ORANGE}" border="1" style="rounded">partially observed</td>',
    "indicator": f'<td bgcolor="{_BLUE}" border="1">indicator (0 = observed)</td>',
    "selected": f'<td bgcolor="{_GREEN}" border="1">selection (1 = in the data)</td>',
    "latent": f'<td border="1" style="dashed" color="{_GREY}">latent</td>',
    "cluster": "<td>folder: a whole cluster</td>",
    "bidirected": "<td>dashed edge: hidden common cause</td>",
    "dropout": "<td>dotted edge: dropout</td>",
    "blamed": f'<td><font color="{_BLAME}"><b>thick red edge: obstruction</b></font></td>',
}
_KEYS_IN_A_ROW = 3
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def graph_dot(graph: Graph, marked: DescribedObstruction | None = None, caption: str = "") -> str:
    """DOT text, with a key to the kinds of node and edge that occur."""
    return _Drawing(graph, marked).text(caption)


def _string(text: str) -> str:
    """A DOT string that shows this text. Graphviz would expand backslashes and entities."""
    text = _UNPRINTABLE.sub("\ufffd", text)
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


class _Drawing:
    def __init__(self, graph: Graph, marked: DescribedObstruction | None) -> None:
        self.graph = graph
        self.marked = marked
        self.groups = graph.groups
        names = sorted(graph.nodes.union(self.groups), key=natural_key)
        # Graphviz gives some characters a meaning in identifiers, so odd names are labels only.
        self.ids = {
            name: f'"{name}"' if is_word(name) else f'"node {number}"'
            for number, name in enumerate(names)
        }
        self.owners: dict[str, list[str]] = {}
        for variable in sorted(graph.missing, key=natural_key):
            self.owners.setdefault(graph.missing[variable], []).append(variable)
        # The kinds of node and edge, and the ends of edges, drawn so far.
        self.shown: set[str] = set()
        self.joined: set[str] = set()

    def text(self, caption: str) -> str:
        edges = list(self._edges())
        # Many edges need more room between the layers.
        spacing = f"graph [ranksep={min(0.5 + len(edges) / 100, 1.5):.2f}]"
        lines = [*_DEFAULTS, spacing, *self._nodes(), *edges, *self._key(caption)]
        return "digraph missingness {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"

    def _nodes(self) -> Iterator[str]:
        for number, name in enumerate(self.ids):
            if self.groups.get(name):
                yield f"subgraph cluster_{number} {{"
                yield f"  {_FRAME}"
                # Graphviz stacks them from the bottom, so the cluster's own name ends on top.
                for inside in (*sorted(self.groups[name], key=natural_key, reverse=True), name):
                    yield f"  {self._node(inside)}"
                # Members without edges would drift to the first layer, and stretch the frame.
                unjoined = sorted(self.groups[name] - self.joined | {name}, key=natural_key)
                yield f"  {{rank=same; {'; '.join(self.ids[each] for each in unjoined)}}}"
                yield "}"
            elif self.graph.homes.get(name, name) == name:
                yield self._node(name)

    def _node(self, name: str) -> str:
        graph = self.graph
        members = graph.members(name)
        if members <= graph.indicators:
            kind = "indicator"
        elif not members.isdisjoint(graph.missing):
            kind = "partial"
        elif members <= graph.selected:
            kind = "selected"
        else:
            kind = "latent" if members <= graph.latent else "observed"
        self.shown.add(kind)
        looks = _NODES[kind]
        if name in self.groups:
            self.shown.add("cluster")
            looks += f", {_CLUSTER}"
        label = _string(name)
        owners = self.owners.get(name)
        if owners and [name] != [f"R_{owner}" for owner in owners]:
            label = label[:-1] + r"\n" + _string(f"({', '.join(owners)})")[1:]
        return f"{self.ids[name]} [label={label}, {looks}]"

    def _edges(self) -> Iterator[str]:
        graph = self.graph
        directed = self._blamed(graph.directed | graph.dropout_edges, both_ways=False)
        bidirected = self._blamed(graph.bidirected, both_ways=True)
        order = self._order()
        implied = graph.dropout_edges - graph.directed
        for kind, edges, blamed in (
            ("directed", (graph.directed | directed) - implied, directed),
            ("dropout", implied, directed),
            ("bidirected", graph.bidirected | bidirected, bidirected),
        ):
            for edge in sorted_edges(edges):
                ends = sorted(edge, key=order.__getitem__) if kind == "bidirected" else edge
                yield self._edge(ends[0], ends[1], kind, edge in blamed)

    def _order(self) -> dict[str, int]:
        """Causes first. Graphviz ranks by bidirected edges too, so they must not point back."""
        sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(self.ids, ()))
        for tail, head in sorted(self.graph.directed):
            if tail not in self.groups and head not in self.groups:
                sorter.add(head, tail)
        return {name: place for place, name in enumerate(sorter.static_order())}

    def _blamed(self, drawn: frozenset[Edge], both_ways: bool) -> set[Edge]:
        """The drawn edges that permit a marked one, and marked ones that lie inside a cluster."""
        if self.marked is None:
            return set()
        graph = self.graph
        if self.groups:
            # Where members are unknown, the obstruction runs through stand-ins for them.
            graph = with_members_of(graph, self.marked.graph)
        blamed: set[Edge] = set()
        for edge in self.marked.bidirected if both_ways else self.marked.directed:
            found = drawn & drawings(graph, edge, not both_ways)
            blamed |= found or ({edge} if all(end in self.ids for end in edge) else set())
        return blamed

    def _edge(self, tail: str, head: str, kind: str, blamed: bool) -> str:
        self.shown.add(kind)
        self.joined |= {tail, head}
        looks = [_EDGES[kind]] if _EDGES[kind] else []
        if blamed:
            self.shown.add("blamed")
            looks.append(f'color="{_BLAME}", penwidth=2.5')
        return f"{self.ids[tail]} -> {self.ids[head]}" + (f" [{', '.join(looks)}]" if looks else "")

    def _key(self, caption: str) -> Iterator[str]:
        cells = [cell for kind, cell in _KEY.items() if kind in self.shown]
        rows = [
            "".join(cells[start : start + _KEYS_IN_A_ROW])
            for start in range(0, len(cells), _KEYS_IN_A_ROW)
        ]
        if caption:
            text = escape(_UNPRINTABLE.sub("\ufffd", caption), quote=False).replace("\\", "\\\\")
            rows.insert(0, f'<td><font point-size="13">{text}</font></td>')
        if rows:
            inner = "".join(f"<tr><td>{_table(f'<tr>{row}</tr>', 3)}</td></tr>" for row in rows)
            gap = '<tr><td height="10"></td></tr>'
            yield f"label=<{_table(gap + inner, 0)}>"


def _table(rows: str, gap: int) -> str:
    return f'<table border="0" cellspacing="{gap}" cellpadding="{gap}">{rows}</table>'
