"""Bounds on queries that have no formula.

`analysis` chooses the way. On discrete data, `rounds` close in on each end: from outside by the
programs of `constraints`, and from inside by the models of `family`. Where some columns are
continuous, `completion` bounds an outcome that hides itself.
"""
