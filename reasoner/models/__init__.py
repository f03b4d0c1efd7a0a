"""Discrete models of a graph, and the contraction of their tables."""
