import random
from itertools import pairwise, product

import networkx as nx
import pytest

from reasoner import joint_criterion, parse_graph

CLUSTERS = "cluster X = {x1, x2}; cluster Y = {y1, y2}; cluster Z = {z1, z2}; "


def test_the_joint_of_figure_2_meets_the_condition():
    criterion = joint_criterion(CLUSTERS + "Z -> X -> Z; X -> Y; Z -> R_X; Z <-> R_Y")
    assert criterion and criterion.applies and criterion.path == ()


@pytest.mark.parametrize(
    ("edges", "path"),
    [
        ("Z -> X -> Y; Z <-> Y; Z <-> R_Y", "Y <-> Z <-> R_Y"),
        ("X -> R_x2", "X -> R_x2"),
        ("R_X -> X", "X <- R_X"),
        ("x1 -> Z <-> Y <- R_X", "X -> Z <-> Y <- R_X"),
        ("latent u; X <- u -> Z <-> R_X", "X <-> Z <-> R_X"),
    ],
)
def test_the_offending_path_is_given(edges, path):
    criterion = joint_criterion(CLUSTERS + edges)
    assert not criterion
    assert str(criterion) == f"The condition fails on the path {path}."


def test_edges_between_indicators_are_outside_the_theorem():
    criterion = joint_criterion(CLUSTERS + "X -> R_Y <- R_X")
    assert criterion.holds and criterion.indicator_edges == ("R_X -> R_Y",)
    assert "does not apply" in str(criterion)


def collider_paths(graph):
    def arrows(one, other):
        yield from ["->"] * ((one, other) in graph.directed)
        yield from ["<-"] * ((other, one) in graph.directed)
        yield from ["<->"] * (tuple(sorted((one, other))) in graph.bidirected)

    for cluster, indicator in graph.missing.items():
        for path in nx.all_simple_paths(
            nx.complete_graph([*graph.variables, indicator]), cluster, indicator
        ):
            for marks in product(*(arrows(*pair) for pair in pairwise(path))):
                if all(a.endswith(">") and b.startswith("<") for a, b in pairwise(marks)):
                    yield tuple(path), marks


def test_the_condition_equals_a_search_of_all_paths():
    held = 0
    for seed in range(100):
        rng = random.Random(seed)
        ends = (rng.sample([*"ABCDABCD", "R_A", "R_B"], 2) for _ in range(6))
        edges = "; ".join(f"{a} {rng.choice(['->', '<->'])} {b}" for a, b in ends)
        graph = parse_graph("".join(f"cluster {name}; " for name in "ABCD") + edges)
        paths, criterion = set(collider_paths(graph)), joint_criterion(graph)
        assert (criterion.path, criterion.arrows) in (paths or {((), ())}), graph
        held += criterion.holds
    assert 20 < held < 80
