"""The bridge to clingo, and the questions on a graph that it answers."""
