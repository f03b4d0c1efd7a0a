"""The implied independences, against exact laws and a search of every set with networkx."""

from itertools import combinations
from random import Random

import networkx as nx
import numpy as np
import pytest

from reasoner import GraphError, compatible_graphs, implications, parse_graph
from reasoner.falsification.implied import implied
from tests.clusters.brute import random_graph
from tests.truth import population, random_claim, random_model

DROPOUT = ["A ⊥ C | B, R_B=0, R_C=0", "A ⊥ R_C | R_B=0", "B ⊥ R_C | R_B=0"]


def claimed_graph(seed):
    return parse_graph(random_claim(seed, 4, unusual=seed % 2 > 0, selected=seed % 3 == 0)[0])


def network(graph):
    dag = nx.DiGraph([*graph.directed, *graph.dropout_edges])
    dag.add_nodes_from(graph.nodes)
    dag.add_edges_from((pair, end) for pair in graph.bidirected for end in pair)
    return dag


def can_be_tested(graph, dag, one, other):
    rest = graph.nodes - graph.latent - graph.selected - {one, other}
    chain = nx.DiGraph(graph.dropout_edges)
    for size in range(len(rest) + 1):
        for given in combinations(rest, size):
            zeros = {graph.missing[v] for v in (one, other, *given) if v in graph.missing}
            zeros = zeros.union(*(nx.ancestors(chain, r) for r in zeros if r in chain))
            fixed = zeros | graph.selected
            if not fixed & {one, other} and nx.is_d_separator(dag, one, other, {*given, *fixed}):
                return True
    return False


@pytest.mark.parametrize("seed", range(40))
def test_each_holds_in_the_recorded_law(seed):
    graph = claimed_graph(seed)
    law = population(random_model(graph, seed))
    for variable, indicator in graph.missing.items():
        if variable not in graph.latent:
            law[indicator] = law[variable].isna()
    for found in implications(graph):
        rows = law[~law[list(found.observed)].any(axis=1)].assign(everyone=0)
        assert rows[[found.one, found.other, *found.given]].notna().all(axis=None)

        def mass(*names, rows=rows, found=found):
            return rows.groupby(["everyone", *found.given, *names]).weight.transform("sum")

        both = mass(found.one, found.other) * mass()
        np.testing.assert_allclose(both, mass(found.one) * mass(found.other), atol=1e-12)


def test_an_edge_is_called_untestable_only_if_it_is():
    tested = 0
    for seed in range(150):
        graph = claimed_graph(seed)
        dag, (independences, untestable) = network(graph), implied(graph)
        tested += len(independences)
        for edge in untestable:
            assert not can_be_tested(graph, dag, *edge.split(" -> ")), (str(graph), edge)
        for found in independences:
            assert not nx.has_path(dag, found.other, found.one), (str(graph), found)
    assert tested > 200


def test_in_a_cluster_graph_each_holds_in_every_compatible_graph():
    tested = 0
    for seed in range(25):
        graph = random_graph(Random(seed))
        independences = implications(graph)
        for _, compatible in zip(range(20), compatible_graphs(graph, maximal=True), strict=False):
            dag = network(compatible)
            for found in independences:
                tested += 1
                assert nx.is_d_separator(
                    dag, found.one, found.other, {*found.given, *found.observed}
                )
    assert tested > 50


@pytest.mark.parametrize(
    ("graph", "independences"),
    [
        ("X -> Y -> R_X; X -> R_Y", []),
        ("U [latent]; U -> {Y R_Y}; Z -> Y", ["Z ⊥ R_Y"]),
        ("X -> Z -> Y; Z -> S; selected S", ["X ⊥ Y | Z, S=1"]),
        ("A -> B -> C; R_B; R_C; monotone B, C; A -> R_B", DROPOUT),
        ("cluster K = {a, b}; K -> Y; R_Y", ["a ⊥ R_Y", "b ⊥ R_Y"]),
        ('"a b"; c', ['"a b" ⊥ c']),
    ],
)
def test_examples(graph, independences):
    assert list(map(str, implications(graph))) == independences


def test_too_large_a_graph_is_refused():
    with pytest.raises(GraphError, match="the limit is 500"):
        implications("; ".join(f"V{number}" for number in range(501)))
