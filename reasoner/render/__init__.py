"""Pictures of graphs and results, for files and notebooks."""

from reasoner.render.rendering import draw

__all__ = ["draw"]
