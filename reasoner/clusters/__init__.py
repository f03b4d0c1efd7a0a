"""Cluster graphs: the graphs over variables that they stand for, and verdicts for all of those."""
