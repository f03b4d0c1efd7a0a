"""Brute force edits the text of a graph, and tries every set of changes."""

import pickle
import warnings
from contextlib import suppress
from itertools import combinations

import networkx as nx
import pytest

from reasoner import (
    GraphError,
    ReasonerError,
    assumptions,
    check,
    parse_graph,
    parse_query,
    recover,
    repairs,
)
from tests.truth import formula_error, random_claim

# Seconds enough that no verdict depends on the machine.
AMPLE = 1000


def edges_of(graph):
    directed = [f"{a} -> {b}" for a, b in graph.directed]
    return directed + [f"{a} <-> {b}" for a, b in graph.bidirected]


def single_changes(graph, query):
    causal = nx.DiGraph(graph.directed)
    causal.add_nodes_from(graph.nodes)
    causes = query.actions or query.given
    causal.remove_edges_from(list(causal.in_edges(causes)))
    effect = {
        f"{a} -> {b}"
        for cause in causes
        for outcome in query.outcomes
        for path in nx.all_simple_edge_paths(causal, cause, outcome)
        for a, b in path
    }
    return [
        *(f"assume no {edge}" for edge in edges_of(graph) if edge not in effect),
        *(f"measure {name}" for name in graph.latent),
        *(f"collect {name} in full" for name in graph.missing),
    ]


def changed_text(graph, changes):
    missing = {name for name in graph.missing if f"collect {name} in full" not in changes}
    nodes = graph.variables | {f"R_{name}" for name in missing}
    edges = [
        edge
        for edge in edges_of(graph)
        if f"assume no {edge}" not in changes and nodes.issuperset(edge.split()[::2])
    ]
    latent = [f"latent {name}" for name in graph.latent if f"measure {name}" not in changes]
    return "; ".join([*nodes, *edges, *latent])


def minimal_sets(changes, is_enough, most):
    found = []
    for size in range(most + 1):
        for chosen in map(frozenset, combinations(changes, size)):
            if not any(smaller < chosen for smaller in found) and is_enough(chosen):
                found.append(chosen)
    return set(found)


def claims(verdict, count, **options):
    drawn = (random_claim(seed, **options) for seed in range(1000))
    chosen = (claim for claim in drawn if recover(*claim).verdict == verdict)
    return [next(chosen) for _ in range(count)]


@pytest.mark.parametrize("options", [{"size": 3}, {"size": 2, "unusual": ["latent"]}])
def test_repairs_equal_brute_force(options):
    for text, query in claims("not_recoverable", 4, **options):
        graph, found = parse_graph(text), repairs(text, query, limit=None, time_limit=AMPLE)

        def is_enough(changes, graph=graph, query=query):
            return recover(changed_text(graph, changes), query).verdict == "recoverable"

        sets = [frozenset(map(str, repair.changes)) for repair in found]
        expected = minimal_sets(single_changes(graph, parse_query(query)), is_enough, 2)
        assert {changes for changes in sets if len(changes) <= 2} == expected, text
        assert list(map(len, sets)) == sorted(map(len, set(sets)))
        for repair, changes in zip(found, sets, strict=True):
            assert repair.graph == parse_graph(changed_text(graph, changes))
            assert formula_error(repair.graph, query, repair.result.estimand, seed=0) < 1e-9


@pytest.mark.parametrize("options", [{"size": 3}, {"size": 2, "unusual": True}])
def test_assumptions_equal_brute_force(options):
    for text, query in claims("recoverable", 4, **options):
        nodes, verdicts = sorted(parse_graph(text).nodes), {}
        for a, b in combinations(nodes, 2):
            for edge in (f"{a} -> {b}", f"{b} -> {a}", f"{a} <-> {b}"):
                with suppress(GraphError):
                    verdicts[edge] = recover(f"{text}; {edge}", query).verdict
        with warnings.catch_warnings(action="ignore"):
            found = assumptions(text, query, time_limit=AMPLE)
        assert set(found) == {e for e in verdicts if verdicts[e] == "not_recoverable"}, text
        assert set(found.undecided) <= {e for e in verdicts if verdicts[e] == "unknown"}, text
        assert all(edge.graph == parse_graph(f"{text}; {edge}") for edge in found)


def test_the_effect_under_study_is_never_deleted():
    graph = "X -> M -> Y; X <-> M"
    assert list(map(str, repairs(graph, "P(Y | do(X))"))) == ["assume no M <-> X"]
    found = repairs(graph, "P(Y | do(X))", among=["X -> M", "Y -> X"])
    assert found == []
    assert found.skipped == ["X -> M carries the effect under study", "Y -> X is not in the graph"]


def test_an_edge_of_a_cluster_graph_is_narrowed():
    found = repairs("cluster C = {x1, x2}; C -> R_C; inside drawn", "P(x1)")
    assert "narrow C -> R_C to C -> R_x2" in map(str, found)
    assert "narrow C -> R_C to C -> R_x1" not in map(str, found)
    assert all(check(repair.result.to_dict()) for repair in found)


def test_a_narrowed_graph_is_what_editing_the_text_gives():
    found = {str(repair): repair for repair in repairs("cluster C = {a, b}; C -> R_C", "P(a)")}
    repair = found["narrow C -> R_C to C -> R_b, with no edges inside R_C"]
    assert repair.graph == parse_graph("cluster C = {a, b}; C -> R_b; missing a")


def test_repairs_of_a_cluster_graph_with_a_cycle_equal_brute_force():
    edges = ["A -> B", "B -> A", "A -> R_B", "B -> R_A", "B <-> R_B", "R_A -> R_B"]
    head = "cluster A; cluster B; R_A; R_B"

    def is_enough(removed):
        text = "; ".join([head, *(edge for edge in edges if edge not in removed)])
        return recover(text, "P(A, B)").verdict == "recoverable"

    found = repairs("; ".join([head, *edges]), "P(A, B)", among=edges, limit=None, time_limit=AMPLE)
    removals = {
        frozenset(str(change).removeprefix("assume no ") for change in repair.changes)
        for repair in found
    }
    assert removals == minimal_sets(edges, is_enough, len(edges)) != set()


def test_assumptions_of_a_cluster_graph_join_whole_clusters():
    found = assumptions("cluster A = {a1, a2}; cluster B; A -> B; A -> R_B", "P(B | A)")
    assert found == ["B -> R_B", "R_B -> B", "B <-> R_B"]


def test_among_limits_the_assumptions():
    among = "Y -> R_Y; X <-> R_Y; X -> Y; Y -> X"
    found = assumptions("X -> Y; X -> R_Y", "P(Y)", among)
    assert found == ["Y -> R_Y"] == pickle.loads(pickle.dumps(found))
    assert found.skipped == ["X -> Y is already in the graph", "Y -> X would make a cycle"]
    assert check(found[0].result.to_dict())


def test_advice_that_does_not_apply_is_empty():
    assert repairs("X -> R_Y; Y", "P(Y)") == [] == assumptions("Y -> R_Y", "P(Y)")


@pytest.mark.parametrize("advise", [repairs, assumptions])
def test_a_list_cut_short_by_time_says_so(advise):
    with pytest.warns(UserWarning, match="incomplete"):
        assert advise("X -> Y -> R_X; X -> R_Y", "P(X, Y)", time_limit=0).undecided


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"among": ["y -> R_Y"]}, "Did you mean Y"),
        ({"among": ["Y"]}, "stands alone"),
        ({"among": [("Y", "R_Y")]}, "as text"),
        ({"among": 3}, "as text"),
        ({"among": "Y ->"}, "among: line 1"),
        ({"limit": -1}, "limit"),
        ({"time_limit": "soon"}, "seconds"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ReasonerError, match=message):
        repairs("Y -> R_Y", "P(Y)", **options)
