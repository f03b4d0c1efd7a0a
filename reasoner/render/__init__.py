"""Pictures of graphs and results, for files and notebooks."""

from reasoner.render.dot import graph_dot
from reasoner.render.notebook import graph_html, result_html
from reasoner.render.rendering import draw, graph_svg

__all__ = ["draw", "graph_dot", "graph_html", "graph_svg", "result_html"]
