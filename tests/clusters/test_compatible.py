import random
from itertools import islice
from math import factorial

import pytest

from reasoner import (
    GraphError,
    abstract,
    compatible_graphs,
    count_compatible,
    is_compatible,
    merge_indicators,
    parse_graph,
)
from reasoner.clusters.enumeration import random_compatible
from reasoner.clusters.symmetry import count_maximal
from reasoner.logic.feasibility import fits
from reasoner.syntax.assembly import assemble
from reasoner.syntax.statements import GraphReader
from tests.clusters.brute import candidates, edge_sets, random_graph, random_text


def small_graphs(seeds):
    for seed in seeds:
        graph = random_graph(random.Random(seed))
        if len(candidates(graph, True)) <= 8 and len(candidates(graph, False)) <= 5:
            yield graph


def edges_of(graphs):
    return [(g.directed | g.dropout_edges, g.bidirected) for g in graphs]


@pytest.mark.parametrize("path_steps", [0, 10**9])
def test_counts_and_listings_equal_brute_force(path_steps, monkeypatch, capfd):
    monkeypatch.setattr("reasoner.clusters.enumeration._MOST_PATH_STEPS", path_steps)
    graphs = list(small_graphs(range(130)))
    assert len(graphs) > 50
    for graph in graphs:
        arrows, arcs = edge_sets(graph, True), edge_sets(graph, False)
        listed = edges_of(compatible_graphs(graph))
        assert count_compatible(graph) == len(listed) == len(arrows) * len(arcs), graph
        assert set(listed) == {(one, other) for one in arrows for other in arcs}, graph
        full = [one for one in arrows if not any(one < other for other in arrows)]
        maximal = edges_of(compatible_graphs(graph, maximal=True))
        assert set(maximal) == {(one, max(arcs, key=len)) for one in full}, graph
        assert count_maximal(graph, 1000) == (len(maximal), True) == (len(full), True), graph
    assert not capfd.readouterr().err


def test_a_graph_is_refused_just_when_brute_force_finds_none():
    refused = 0
    for seed in range(200):
        text = random_text(random.Random(seed), edges=(4, 8), sizes=(1, 1, 2))
        graph = assemble(GraphReader(text).read())
        if len(candidates(graph, True)) <= 8:
            exists = bool(edge_sets(graph, True) and edge_sets(graph, False))
            assert fits(graph) == exists, text
            refused += not exists
    assert refused > 10


def test_listed_graphs_parse_back_and_are_compatible():
    for graph in small_graphs(range(30)):
        for found in islice(compatible_graphs(graph), 5):
            assert parse_graph(str(found)) == found
            assert is_compatible(str(found), graph)


def test_a_cluster_holds_every_labelled_acyclic_graph():
    # OEIS A003024.
    acyclic = {1: 1, 2: 3, 3: 25, 4: 543, 5: 29281, 10: 4175098976430598143}
    for size, count in acyclic.items():
        members = ", ".join(f"a{n}" for n in range(size))
        assert count_compatible(f"cluster A = {{{members}}}") == count << size * (size - 1) // 2


def test_a_two_cycle_of_large_clusters_is_one_cluster_less_its_one_way_graphs():
    def cluster(name, size):
        return f"cluster {name} = {{{', '.join(f'{name}{n}' for n in range(size))}}}; "

    whole, half = (count_compatible(cluster("A", n)) >> n * (n - 1) // 2 for n in (20, 10))
    graph = cluster("A", 10) + cluster("B", 10) + "A -> B -> A"
    assert count_compatible(graph) == (whole - half**2 * (2 * 2**100 - 1)) << 90
    assert is_compatible(next(compatible_graphs(graph)), graph)
    assert count_maximal(parse_graph(cluster("A", 10)), 5) == (factorial(10), True)


def test_counting_refuses_a_long_cycle_of_large_clusters():
    lines = [f"cluster C{k} = {{{', '.join(f'c{k}_{n}' for n in range(10))}}}" for k in range(10)]
    with pytest.raises(GraphError, match="too many members lie on one cycle"):
        count_compatible("; ".join([*lines, *(f"C{k} -> C{(k + 1) % 10}" for k in range(10))]))


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ("a1 -> b; a2 -> R_b", True),
        ("a1 -> b; a2 -> R_b; a2 -> a1; a1 <-> a2", True),
        ("a1 -> b; a2; R_b", False),
        ("a1 -> b; a2 -> R_b; b -> a2", False),
        ("a1 -> b; a2 -> R_b; a1 <-> b", False),
        ("a1 -> b; a2 -> R_b; R_a1", False),
        ("a1 -> b; a2 -> R_b; c", False),
        ("a1 -> b; a1 -> R_b", False),
    ],
)
def test_is_compatible(variables, expected):
    assert is_compatible(variables, "cluster A = {a1, a2}; A -> b; A -> R_b") is expected


def test_is_compatible_finds_unknown_members():
    assert is_compatible("p -> y -> q; R_p -> R_q", "cluster A; A -> y -> A; R_A")
    assert not is_compatible("p -> y -> q; R_p", "cluster A; A -> y -> A; R_A")
    assert not is_compatible("y", "cluster A; y")
    with pytest.raises(GraphError, match="cannot tell which"):
        is_compatible("p -> q", "cluster A; cluster B; A -> B")


@pytest.mark.parametrize("maximal", [False, True])
def test_random_graphs_are_compatible_seeded_and_varied(maximal):
    graph = parse_graph("cluster A = {a1, a2, a3}; cluster B; cluster C; A -> B -> A; B <-> R_C")
    found = [random_compatible(graph, random.Random(seed), maximal) for seed in range(12)]
    assert all(is_compatible(one, graph) for one in found)
    assert len(set(found)) > 8
    assert found[0] == random_compatible(graph, random.Random(0), maximal)


def test_abstract_keeps_indicators_apart():
    fine = "a1 -> a2 -> b1 -> a3; b1 <-> a1; a1 -> R_b1 -> R_b2; b2"
    clusters = {"A": ["a1", "a2", "a3"], "B": ["b1", "b2"]}
    coarse = "cluster A = {a1, a2, a3}; cluster B = {b1, b2}; A -> B -> A; A <-> B; "
    assert abstract(fine, clusters) == parse_graph(coarse + "A -> R_b1 -> R_b2")
    drawn = abstract(fine, clusters, inside_drawn=True)
    assert drawn == parse_graph(coarse + "A -> A -> R_b1 -> R_b2; inside drawn")
    assert merge_indicators(drawn) == parse_graph(coarse + "A -> A -> R_B -> R_B; inside drawn")


def test_proposition_1_merging_indicators_only_adds_compatible_graphs():
    strict = 0
    for seed in range(60):
        rng = random.Random(seed)
        graph = random_graph(rng)
        merged = merge_indicators(graph)
        fine = random_compatible(graph, rng)
        assert parse_graph(str(merged)) == merged == merge_indicators(merged), graph
        assert is_compatible(fine, merged), graph
        assert is_compatible(fine, abstract(fine, graph.clusters, inside_drawn=seed % 2 == 0))
        assert count_compatible(graph) <= count_compatible(merged)
        strict += count_compatible(graph) < count_compatible(merged)
    assert strict > 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: parse_graph("cluster A = {x}; cluster B = {x, y}"), "x is in two clusters"),
        (
            lambda: parse_graph("cluster A = {a}; cluster C; A -> b -> A; b -> C -> b"),
            r"no acyclic graph fits the cycle A -> b; b -> A\.",
        ),
        (lambda: parse_graph("cluster A = {a}; A <-> A"), "same single variable"),
        (lambda: count_compatible("cluster A; A -> b"), "members of A are unknown"),
        (lambda: compatible_graphs("cluster A; A -> b"), "members of A are unknown"),
        (lambda: abstract("x -> y", {"A": ["x"], "B": ["x"]}), "x is in two clusters"),
        (lambda: abstract("age -> y", {"A": ["Age"]}), "Did you mean age"),
        (lambda: abstract("x -> R_y; y", {"A": ["R_y"]}), "is an indicator"),
        (lambda: abstract("x -> y", {"y": ["x"]}), "cannot name a cluster"),
        (lambda: is_compatible("cluster A = {a}", "a"), "over variables first"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(GraphError, match=message):
        call()
