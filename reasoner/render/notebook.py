"""HTML for notebooks."""

from __future__ import annotations

from html import escape

from reasoner.render.rendering import MAX_LAYERED_EDGES, edge_count, graph_svg
from reasoner.results.obstruction import DescribedObstruction
from reasoner.results.result import Result, graph_lines
from reasoner.results.wording import steps_text
from reasoner.values.graph import Graph

# A larger graph is unreadable in a cell, and would hold up every display.
MAX_SHOWN_NODES = 200
_COLOURS = {"recoverable": "#1a7f37", "not_recoverable": "#d01c1c"}
_OTHER_COLOUR = "#b07500"
_WRAPPED = "white-space:pre-wrap"


def graph_html(graph: Graph) -> str:
    notes = (f"<p>{escape(note)}</p>" for note in graph_lines(graph))
    return _block(_picture(graph, None), *notes)


def result_html(result: Result) -> str:
    """The answer in words, the graph with any obstruction marked, and the derivation."""
    colour = _COLOURS.get(result.verdict, _OTHER_COLOUR)
    style = f"{_WRAPPED};border-left:4px solid {colour};padding-left:0.8em"
    answer = f'<pre style="{style}">{escape(str(result))}</pre>'
    steps = f'<pre style="{_WRAPPED}">{escape(steps_text(result.derivation))}</pre>'
    derivation = f"<details><summary>Derivation</summary>{steps}</details>" if result.steps else ""
    return _block(answer, _picture(result.graph, result.obstruction), derivation)


def _block(*parts: str) -> str:
    # The classes keep MathJax from reading dollar signs in names as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _picture(graph: Graph, marked: DescribedObstruction | None) -> str:
    if len(graph.nodes) > MAX_SHOWN_NODES or edge_count(graph) > MAX_LAYERED_EDGES:
        size = f"{len(graph.nodes):,} nodes and {edge_count(graph):,} edges"
        return f"<p>The graph has {size}, too many to show here.</p>"
    return graph_svg(graph, marked).replace("<svg", '<svg style="max-width:100%;height:auto"', 1)
