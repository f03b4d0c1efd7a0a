"""Check two models against the promises that a counterexample makes."""

from dataclasses import replace

import numpy as np

from tests.truth.inputs import expand, graph_of, members_of, query_of
from tests.truth.models import Model, dropout_pairs, log_odds_ratios, true_value
from tests.truth.recorded import recorded_law
from tests.truth.tables import Table


def check_counterexample(graph, query, counterexample, members=None, least_gap=1e-4):
    """Return the gap between the two answers, or raise an AssertionError that names the flaw.

    For a cluster graph, the models are checked against the graph that the counterexample names.
    """
    graph, query = graph_of(graph), query_of(query)
    shown = graph_of(counterexample["graph"])
    assert graph.clusters or shown == graph, "the counterexample is about another graph"
    members = members_of(shown) | members_of(graph) | (members or {})

    # A fair coin that nothing depends on changes neither the data's fit nor the gap.
    specs = counterexample["models"]
    assert all(shown.selected <= spec.keys() for spec in specs), "selection has no table"
    nodes = {n for spec in specs for name in spec for n in (name, *spec[name]["parents"])}
    nodes |= {end for pair in dropout_pairs(shown) for end in pair}
    nodes |= {n for name, _ in query.values for n in expand(name, members)}
    nodes |= {shown.missing[name] for name in nodes if name in shown.missing}
    first, second = (read_model(shown, spec, nodes & shown.nodes) for spec in specs)

    for name in (nodes & shown.nodes) - shown.latent:
        assert first.levels(name) == second.levels(name), f"{name} differs in its levels"
    other = recorded_law(second)
    for pattern, (axes, cells) in recorded_law(first).items():
        assert np.allclose(cells, other[pattern].over(axes), rtol=1e-9, atol=0), (
            f"the recorded laws differ at {pattern}"
        )

    def kept(names):
        return tuple(n for name in names for n in expand(name, members) if n in nodes)

    is_odds_ratio = bool(query.exposures)
    query = replace(
        query,
        outcomes=kept(query.outcomes),
        given=kept(query.given),
        actions=kept(query.actions),
        exposures=kept(query.exposures),
        values=tuple((n, value) for name, value in query.values for n in kept([name])),
    )
    one, two = true_value(first, query), true_value(second, query)
    if is_odds_ratio:
        gaps = abs(log_odds_ratios(one, query).cells - log_odds_ratios(two, query).cells)
    else:
        gaps = Table(one.axes, abs(one.cells - two.cells)).sum_out(query.outcomes).cells / 2
    gap = float(np.nan_to_num(gaps, posinf=0).max())
    assert gap >= least_gap, f"the answers differ by only {gap:.3g}"
    return gap


def read_model(graph, spec, nodes):
    """The model that a spec describes, provided that it is a positive model of the graph."""
    tables = {name: Table((name,), np.array([0.5, 0.5])) for name in sorted(nodes)}
    for name, entry in spec.items():
        tables[name] = Table((*entry["parents"], name), np.array(entry["table"], dtype=float))
    dropout = dropout_pairs(graph)
    edges = {*graph.directed, *dropout}
    for hidden in {axis for table in tables.values() for axis in table.axes} - graph.nodes:
        tables.setdefault(hidden, Table((hidden,), np.array([0.5, 0.5])))
        children = tuple(sorted(name for name in spec if hidden in spec[name]["parents"]))
        assert len(children) < 2 or children in graph.bidirected, f"no edge joins {children}"
        edges |= {(hidden, child) for child in children}
    model = Model(graph, tables)

    for name, (axes, cells) in tables.items():
        assert len(set(axes)) == len(axes), f"{name} repeats a parent"
        assert all((parent, name) in edges for parent in axes[:-1]), f"{name} has a false parent"
        assert cells.shape == tuple(map(model.levels, axes)), f"{name} has a misshapen table"
        binary = graph.indicators | graph.selected
        assert name not in binary or model.levels(name) == 2, f"{name} is not binary"
        assert np.allclose(cells.sum(axis=-1), 1, rtol=0, atol=1e-9), f"{name} does not sum to 1"
        ruled_out = np.zeros(cells.shape, dtype=bool)
        for earlier in (earlier for earlier, later in dropout if later == name):
            assert earlier in axes, f"{name} ignores the dropout at {earlier}"
            np.moveaxis(ruled_out, axes.index(earlier), 0)[1, ..., 0] = True
        assert (cells[ruled_out] == 0).all(), f"{name} breaks monotone"
        assert (cells[~ruled_out] >= 1e-6).all(), f"{name} has an entry below 1e-6"
    return model
