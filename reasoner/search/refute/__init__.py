"""Show that no formula exists.

Two models of a subgraph are models of the whole graph, so a refutation is a small subgraph with a
witness. Only the witnesses' own checks, in `parity` and `rank`, are trusted.
"""
