"""Cluster graphs: the graphs over variables that they stand for, and verdicts for all of those."""

from reasoner.clusters.enumeration import compatible_graphs

__all__ = ["compatible_graphs"]
