"""Regressions as queries: the coefficients that the whole population would give."""
