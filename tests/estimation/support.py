"""Estimates from a chosen formula, and their distance from the truth."""

from unittest.mock import patch

import numpy as np

from reasoner import Result, Verdict, estimate, parse_formula
from reasoner.estimation import question
from tests.truth import true_value


def by_formula(graph, query, formula, data, **options):
    """As `estimate`, with this formula in place of the one that `recover` would give."""

    def answer(graph, query, time_limit):
        result = Result(graph, query, Verdict.RECOVERABLE)
        vars(result)["estimand"] = parse_formula(str(formula))
        return result

    with patch.object(question, "recover", answer):
        return estimate(graph, query, data, **options)


def true_cells(found, model, members=None):
    """The true value of each cell of an estimate's table."""
    truth = true_value(model, found.query, members)
    cells = found.table.index.to_frame().to_dict("records")
    return np.array([truth.at(cell).cells.item() for cell in cells])


def gap(found, model, members=None):
    """The largest error over the cells that have a true value. A lacking estimate gives NaN."""
    truth = true_cells(found, model, members)
    return np.abs(found.table["estimate"].to_numpy() - truth)[~np.isnan(truth)].max()


def saturated(graph):
    """Terms that leave a regression no assumption to make."""
    names = sorted(graph.variables - graph.latent) + sorted(graph.indicators)
    return " * ".join(f"C({name})" for name in names)
