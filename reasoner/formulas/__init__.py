"""Formulas. The kernel uses `normal`, `reading` and `needs`; the rest lays them out for people."""
