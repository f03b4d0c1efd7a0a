"""Pictures laid out by the Graphviz that pygraphviz bundles."""

from __future__ import annotations

from os import PathLike

from reasoner.errors import GraphError, ReasonerError
from reasoner.render.dot import graph_dot
from reasoner.results.obstruction import DescribedObstruction
from reasoner.results.result import verdict_text
from reasoner.syntax.graphs import as_graph, as_path
from reasoner.values.graph import Graph
from reasoner.values.query import Query

_FORMATS = ("svg", "png", "pdf", "dot")
# Layout cannot be interrupted, so it must end soon. Layers read best, but dense graphs make
# them slow, and springs take over.
MAX_LAYERED_EDGES = 300
MAX_DRAWN_NODES = 1000
MAX_DRAWN_EDGES = 3000


def edge_count(graph: Graph) -> int:
    return len(graph.directed) + len(graph.bidirected)


def draw(graph: Graph | str, path: str | PathLike[str], query: Query | str | None = None) -> None:
    """Write a picture, in the format that the path ends in: .svg, .png, .pdf or .dot.

    With a query, the picture gives the verdict and marks the edges of any obstruction.
    """
    graph, path = as_graph(graph), as_path(path)
    kind = path.suffix.lower().lstrip(".")
    if kind not in _FORMATS:
        raise ReasonerError(f"cannot draw to {path}: the name must end in .svg, .png, .pdf or .dot")
    marked, caption = None, ""
    if query is not None:
        from reasoner.answer import recover

        result = recover(graph, query)
        marked, caption = result.obstruction, verdict_text(result)
    picture = _render(graph, marked, caption, kind)
    try:
        path.write_bytes(picture)
    except OSError as error:
        raise ReasonerError(f"cannot write {path}: {error.strerror}") from None


def graph_svg(graph: Graph | str, marked: DescribedObstruction | None = None) -> str:
    """An `<svg>` element that can stand in an HTML page."""
    document = _render(as_graph(graph), marked, "", "svg").decode()
    return document[document.index("<svg") :]


def _render(graph: Graph, marked: DescribedObstruction | None, caption: str, kind: str) -> bytes:
    if kind != "dot" and (
        len(graph.nodes) > MAX_DRAWN_NODES or edge_count(graph) > MAX_DRAWN_EDGES
    ):
        raise GraphError(
            f"the graph is past the limit for a picture, {MAX_DRAWN_NODES:,} nodes and"
            f" {MAX_DRAWN_EDGES:,} edges; write a .dot file instead"
        )
    text = graph_dot(graph, marked, caption)
    if kind == "dot":
        return text.encode()
    from pygraphviz import AGraph

    from reasoner.render.fonts import load_fonts

    load_fonts()
    drawing = AGraph(string=text)
    if kind == "png":
        # A larger picture is scaled down to this many inches.
        drawing.graph_attr.update(dpi=144, size="40,40")
    # Straightening edges that span many layers would otherwise take most of the time.
    drawing.graph_attr.update(nslimit=10)
    program = "dot"
    if edge_count(graph) > MAX_LAYERED_EDGES:
        # Of the two, only the slower one keeps a cluster's members together.
        program = "fdp" if graph.clusters else "neato"
        drawing.graph_attr.update(overlap="vpsc", sep="+12", maxiter=100, outputorder="edgesfirst")
    return bytes(drawing.draw(format=kind, prog=program))
