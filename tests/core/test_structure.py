"""The ASP walks against networkx."""

import random
from itertools import combinations

import networkx as nx
import pytest

from reasoner.graph import Graph
from reasoner.structure import Structure


def random_case(seed):
    rng = random.Random(seed)
    names = [f"V{number}" for number in range(rng.choice([4, 6, 8, 35]))]
    rng.shuffle(names)
    density = 1.5 / len(names)
    pairs = list(combinations(names, 2))
    graph = Graph(
        frozenset(names),
        frozenset(pair for pair in pairs if rng.random() < 1.5 * density),
        frozenset(tuple(sorted(pair)) for pair in pairs if rng.random() < density),
    )
    return rng, names, graph


def mutilated(graph, cut_into=(), cut_out_of=()):
    dag = nx.DiGraph(graph.directed)
    dag.add_nodes_from(graph.variables)
    dag.add_edges_from((pair, end) for pair in graph.bidirected for end in pair)
    dag.remove_edges_from([e for e in dag.edges if e[1] in cut_into or e[0] in cut_out_of])
    return dag


def roles(rng, names):
    chosen = [set(), set(), set(), set(), set()]
    chosen[0].add(names[0])
    chosen[1].add(names[1])
    for name in names[2:]:
        chosen[rng.choices(range(5), [1, 1, 3, 1, len(names) / 2])[0]].add(name)
    return chosen[:4]


@pytest.mark.parametrize("seed", range(30))
def test_separation_under_mutilation(seed):
    rng, names, graph = random_case(seed)
    structure = Structure(graph)
    for _ in range(15):
        rng.shuffle(names)
        one, other, given, actions = sets = roles(rng, names)
        expected = nx.is_d_separator(mutilated(graph, actions), one, other, given | actions)
        assert structure.separated(*map(structure.nodes, sets)) == expected


@pytest.mark.parametrize("seed", range(30))
def test_ancestors_and_districts(seed):
    rng, names, graph = random_case(seed)
    structure = Structure(graph)
    for _ in range(5):
        rng.shuffle(names)
        one, other, given, actions = roles(rng, names)
        dag = mutilated(graph, actions)
        ancestors = one.union(*(nx.ancestors(dag, name) for name in one)) & graph.variables
        found = structure.ancestors(structure.nodes(one), structure.nodes(actions))
        assert set(structure.names_of(found)) == ancestors

        within = one | other | given
        joined = nx.Graph([pair for pair in graph.bidirected if set(pair) <= within])
        joined.add_nodes_from(within)
        found = structure.district(structure.nodes(names[:1]), structure.nodes(within))
        assert set(structure.names_of(found)) == nx.node_connected_component(joined, names[0])
