"""Hold bounds against the oracle: the truth lies within them, and their witnesses are models."""

from dataclasses import replace
from random import Random

import numpy as np

from reasoner import bounds, is_compatible, parse_graph, parse_query
from reasoner.values.query import Contrast
from tests.truth import (
    Model,
    Table,
    log_odds_ratios,
    members_of,
    population,
    recorded_law,
    true_value,
)
from tests.truth.models import dropout_pairs


def truth(model, query, cell, members=None):
    """The value of one cell of a query's table, whose levels are 0, 1, ..."""
    if isinstance(query, Contrast):
        left, right = (truth(model, side, cell, members) for side in (query.left, query.right))
        return left - right if query.operator == "-" else left / right
    cell = cell | {name: int(value) for name, value in query.values}
    table = true_value(model, query, members)
    if query.exposures:
        return np.exp(log_odds_ratios(table, query, members).at(cell).cells)
    cells = table.at(cell).cells
    return cells @ np.arange(len(cells)) if query.mean else cells[()]


def least_gamma(model, cause, child):
    """The most that the odds of a node differ along an edge."""
    axes, cells = model.tables[child]
    with np.errstate(divide="ignore", invalid="ignore"):
        logits = np.log(cells[..., 1] / cells[..., 0])
        return float(np.exp(np.nanmax(np.ptp(logits, axis=axes.index(cause)))))


def read_witness(graph, spec):
    """The model, provided that it is one of the graph."""
    tables = {n: Table((*its["parents"], n), np.array(its["table"])) for n, its in spec.items()}
    assert graph.nodes <= tables.keys()
    edges = {(parent, name) for name, table in tables.items() for parent in table.axes[:-1]}
    causes = tables.keys() - graph.nodes
    arcs = {tuple(sorted(child for parent, child in edges if parent == cause)) for cause in causes}
    edges = {edge for edge in edges if edge[0] not in causes}
    if graph.groups:
        own = replace(graph, directed=frozenset(edges), bidirected=frozenset(arcs))
        shown = replace(own, clusters={}, indicator_clusters={}, inside_drawn=False)
        assert is_compatible(parse_graph(str(shown)), graph)
    else:
        assert edges <= {*graph.directed, *dropout_pairs(graph)} and arcs <= graph.bidirected
    model = Model(graph, tables)
    for axes, cells in tables.values():
        assert cells.shape == tuple(map(model.levels, axes)) and cells.min() >= 0
        assert np.allclose(cells.sum(-1), 1, rtol=0, atol=1e-9)
    for earlier, later in dropout_pairs(graph):
        assert not tables[later].at({earlier: 1, later: 0}).cells.any()
    return model


def check_witnesses(found, like=None):
    """They have the recorded law of `like`, or else of one another, and attain the bounds."""
    members, cells = members_of(found.graph), found.table.index.to_frame().to_dict("records")
    for cell, row, pair in zip(cells, found.table.itertuples(), found.witnesses, strict=True):
        for end, spec in pair.items():
            if spec is None:
                assert row.gap >= row.upper - row.lower - 1e-7
                continue
            model = read_witness(found.graph, spec)
            like = like or model
            law = recorded_law(model)
            for pattern, (axes, chances) in recorded_law(like).items():
                own = next(its for key, its in law.items() if set(key) == set(pattern))
                assert np.allclose(own.over(axes), chances, rtol=0, atol=1e-8), pattern
            for edge, limit in found.gamma.items():
                assert edge[0] not in spec[edge[1]]["parents"] or (
                    least_gamma(model, *edge) <= limit * (1 + 1e-6)
                )
            with np.errstate(all="ignore"):
                value, bound = truth(model, found.query, cell, members), getattr(row, end)
            if np.isinf(bound):
                assert np.isinf(row.gap) or abs(value) > 1e5
            else:
                assert abs(value - bound) <= row.gap + 1e-6 * max(1, abs(bound)), (end, value, row)


def checked_bounds(graph, query, model, gamma=None, time_limit=10):
    """The bounds on a model's exact law, after every check."""
    found = bounds(graph, query, population(model), gamma, False, time_limit, weights="weight")
    members, cells = members_of(found.graph), found.table.index.to_frame().to_dict("records")
    assert not found.contradicted
    for cell, row in zip(cells, found.table.itertuples(), strict=True):
        value = truth(model, found.query, cell, members)
        slack = 1e-6 * max(1, abs(value))
        assert np.isnan(value) or row.lower - slack <= value <= row.upper + slack, (value, row)
    check_witnesses(found, model)
    return found


def one_number(graph, query, seed):
    """A cell of the query's table, or the difference or the ratio of two."""
    query, random = parse_query(query, graph), Random(seed)
    if query.exposures:
        return replace(query, values=_chosen(query, {*query.outcomes, *query.exposures}))
    left = replace(query, values=_chosen(query, ()))
    open_names = [n for n in query.actions + query.given if n not in dict(query.values)]
    if not open_names or random.random() < 0.4:
        return left
    right = replace(left, values=tuple((dict(left.values) | {open_names[0]: "0"}).items()))
    return Contrast(left, random.choice("--/"), right)


def _chosen(query, left_open):
    names = (name for name in query.names if name not in left_open)
    return tuple((dict.fromkeys(names, "1") | dict(query.values)).items())
