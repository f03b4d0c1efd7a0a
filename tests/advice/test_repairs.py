"""Brute force edits the text of a graph, and tries every set of changes."""

import pickle
import warnings
from collections import Counter
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import networkx as nx
import pytest

from reasoner import (
    GraphError,
    ReasonerError,
    assumptions,
    check,
    parse_graph,
    parse_query,
    read_graph,
    recover,
    repairs,
)
from tests.truth import formula_error, random_claim

# Seconds enough that no verdict depends on the machine.
AMPLE = 60


def edges_of(graph):
    directed = [f"{a} -> {b}" for a, b in graph.directed]
    return directed + [f"{a} <-> {b}" for a, b in graph.bidirected]


def single_changes(graph, query):
    causal = nx.DiGraph(graph.directed)
    causal.add_nodes_from(graph.nodes)
    causes = set(query.actions or query.exposures or query.given) - graph.selected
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
        *(f"keep the rows that {name} leaves out" for name in graph.selected),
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
    kept = [name for name in graph.selected if f"keep the rows that {name} leaves out" in changes]
    selected = [f"selected {name}" for name in graph.selected.difference(kept)]
    return "; ".join([*nodes, *edges, *latent, *selected])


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


@pytest.mark.parametrize(
    "options", [{"size": 3}, {"size": 2, "unusual": ["latent"]}, {"size": 2, "selected": True}]
)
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


@pytest.mark.parametrize(
    "options",
    [{"size": 3}, {"size": 2, "unusual": True}, {"size": 2, "selected": True, "odds": True}],
)
def test_assumptions_equal_brute_force(options, exhaustive):
    counts = Counter()
    for text, query in claims("recoverable", 60 if exhaustive else 3, **options):
        with warnings.catch_warnings(action="ignore"):
            found = assumptions(text, query, time_limit=AMPLE / 20)
        undecided = {line.split(" (")[0] for line in found.undecided}
        tried = not any("untried" in line for line in undecided)
        for a, b in combinations(sorted(parse_graph(text).nodes), 2) if tried else ():
            for edge in {f"{a} -> {b}", f"{b} -> {a}", f"{a} <-> {b}"} - undecided:
                with suppress(GraphError):
                    graph = parse_graph(f"{text}; {edge}")
                    wrong = formula_error(graph, query, found.result.estimand) > 1e-9
                    assert wrong == (edge in found or edge in found.changing), (text, query, edge)
        for edge in [*found, *found.changing]:
            assert edge.graph == parse_graph(f"{text}; {edge}") and check(edge.result.to_dict())
            assert (edge.result.verdict == "recoverable") == (edge in found.changing)
        counts.update(found=len(found) + len(found.changing), undecided=len(undecided))
    assert counts["found"] > 5 * counts["undecided"]


@pytest.mark.parametrize("query", ["P(Y | X)", "P(Y | do(X))"])
def test_edges_that_act_through_unnamed_variables(query):
    text = "A -> B -> X -> M -> Y -> D; C -> E -> R_X; F -> Y"
    found = assumptions(text, query, time_limit=AMPLE / 20)
    graph, formula = parse_graph(text), found.result.estimand
    assert len(found.changing) > 10
    for edge in found.changing:
        assert formula_error(f"{graph}; {edge}", query, formula) > 1e-9, edge


def test_an_edge_that_only_breaks_the_derivation_changes_nothing():
    # The formula rests on Y being apart from S, but its odds ratios stay 1 either way.
    found = assumptions("Z -> S; selected S; X; Y", "OR(Y, X | Z)", among="Y -> S; X -> Y")
    assert (found, found.changing, found.undecided) == ([], ["X -> Y"], [])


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


def test_assumptions_on_our_cluster_example_leave_nothing_undecided():
    graph = read_graph(Path(__file__).parents[2] / "examples" / "hiv.graph")
    found = assumptions(graph, "P(HIV | do(Sex))", time_limit=AMPLE)
    assert "HIV -> R_HIV" in found and "Mind -> HIV" in found.changing and not found.undecided


def test_a_large_cluster_is_advised_on_as_a_small_one():
    def advice(size):
        members = ", ".join(f"b{n}" for n in range(size))
        graph = f"cluster B = {{{members}}}; B -> {{X, Y}}; X -> {{Y, R_Y}}"
        found = assumptions(graph, "P(Y | do(X))", "Y -> R_Y; B -> R_Y; B <-> X; B -> B", AMPLE)
        return found, found.changing, found.undecided, found.skipped

    assert advice(1500) == advice(2)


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


def test_an_assumptions_obstruction_has_no_spare_edges():
    found = assumptions("Z -> {X, Y, R_X}; X -> Y -> W; X -> R_Y", "P(Y | do(X))")
    assert len(found) > 5
    for edge in found:
        blamed = edge.result.obstruction.edges
        for kept in combinations(blamed, len(blamed) - 1):
            text = "; ".join([*edge.graph.nodes, *kept])
            assert recover(text, "P(Y | do(X))").verdict == "recoverable", edge
