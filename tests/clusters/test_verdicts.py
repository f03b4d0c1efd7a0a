import json
import random
from dataclasses import replace
from itertools import islice, permutations
from pathlib import Path

import networkx as nx
import pytest

from reasoner import (
    QueryError,
    check,
    compatible_graphs,
    estimate,
    is_compatible,
    joint_criterion,
    merge_indicators,
    parse_graph,
    parse_query,
    read_graph,
    recover,
)
from reasoner.clusters.enumeration import random_compatible
from reasoner.clusters.symmetry import representatives
from reasoner.clusters.views import view_at, views
from reasoner.limits import NEVER
from tests.clusters.brute import candidates, edge_sets, random_claim, random_graph, random_selection
from tests.truth import (
    check_counterexample,
    formula_error,
    members_of,
    population,
    random_model,
    true_value,
)

HIV = Path(__file__).parents[2] / "examples" / "hiv.graph"
CLUSTERS = "cluster X = {x1, x2}; cluster Y = {y1, y2}; cluster Z = {z1, z2}; "
FIGURE_2 = CLUSTERS + "Z -> X -> Z; X -> Y; Z -> R_X; Z <-> R_Y"
FIGURE_3 = CLUSTERS + "Z -> X -> Y; Z <-> Y; Z <-> R_Y"
FEEDBACK = "cluster A = {a1, a2}; A -> b -> A; R_b"


def saved(result):
    return json.loads(json.dumps(result.to_dict()))


def assert_right(formula, query, compatible, members, seed=0):
    # Each bidirected edge is one more axis of the oracle's tables.
    arcs = sorted(compatible.bidirected)
    fewer = frozenset(random.Random(seed).sample(arcs, min(len(arcs), 6)))
    graph = replace(compatible, bidirected=fewer)
    assert formula_error(graph, query, str(formula), seed, members, levels=(2,)) < 1e-9, graph


def assert_sound(result):
    graph, query = result.graph, result.query
    assert check(saved(result)), (graph, query)
    if result.verdict == "recoverable":
        for seed in range(3):
            compatible = random_compatible(graph, random.Random(seed), maximal=seed > 0)
            assert_right(result.estimand, query, compatible, members_of(graph), seed)
    elif result.verdict == "not_recoverable":
        counterexample = result.counterexample().to_dict()
        assert is_compatible(counterexample["graph"], graph)
        check_counterexample(graph, query, counterexample)
    else:
        for compatible, case in result.cases:
            assert is_compatible(compatible, graph)
            assert_right(case.estimand, query, compatible, members_of(graph))


@pytest.mark.parametrize(
    ("graph", "query", "verdict"),
    [
        ("cluster C = {x1, x2}; C -> R_x2; R_x1", "P(x1)", "recoverable"),
        ("cluster C = {x1, x2}; C -> R_C", "P(x1)", "not_recoverable"),
        (FIGURE_2, "P(X, Y, Z)", "recoverable"),
        (FIGURE_2, "P(Y | do(X))", "recoverable"),
        (FIGURE_3, "P(Y | do(X))", "recoverable"),
        (FIGURE_3, "P(X, Y, Z)", "not_recoverable"),
        # Conditionals, members, and the indicators of a whole cluster.
        (FIGURE_2, "P(y1 | X)", "recoverable"),
        (FIGURE_2, "P(y1 | do(x1))", "not_recoverable"),
        (CLUSTERS + "X -> R_Y; Y -> R_X", "P(X, Y, R_X, R_Y)", "recoverable"),
        (CLUSTERS + "X -> R_X", "P(X | R_X=0)", "recoverable"),
        (CLUSTERS + "X -> R_Y; Y -> R_X", "P(X, R_y1=1, R_y2=1)", "recoverable"),
        (CLUSTERS + "X -> Y; X -> R_Y; monotone y1, y2", "P(Y)", "recoverable"),
        (CLUSTERS + "X -> Y; X -> Z; latent X; Y -> Z", "P(Z | do(Y))", "not_recoverable"),
        (CLUSTERS + "X -> Y; Y -> R; missing x1, x2, z1 as R", "P(X, Z)", "recoverable"),
        # Only acyclicity rules out x1 -> c.
        ("cluster X = {x1, x2}; X -> c; c -> x1; c <-> R_x1", "P(X, c)", "recoverable"),
        (FEEDBACK, "P(b | do(A))", "recoverable_per_graph"),
        # Selected rows, and odds ratios.
        (CLUSTERS + "Z -> {X, Y, S}; X -> Y; selected S", "P(Y | Z, do(X))", "recoverable"),
        (CLUSTERS + "Z -> {X, Y, S}; X -> Y; selected S", "P(Y | do(X))", "not_recoverable"),
        (CLUSTERS + "Z -> {X, Y}; X -> Y -> S; selected S", "OR(Y, do(X) | Z)", "recoverable"),
        (CLUSTERS + "X -> Y -> S; selected S", "OR(y1, x1)", "not_recoverable"),
        (CLUSTERS + "X -> Y; selected z1, z2; X -> Z", "P(X | Z=1)", "recoverable"),
        (
            "cluster A = {a1, a2}; cluster B = {b1, b2}; a1 -> B -> A; B <-> B; inside drawn",
            "OR(A, do(B))",
            "recoverable_per_graph",
        ),
        (CLUSTERS + "X -> Y; selected y2", "P(y1 | X)", "not_recoverable"),
    ],
)
def test_verdicts_and_their_evidence(graph, query, verdict):
    result = recover(graph, query)
    assert result.verdict == verdict
    assert_sound(result)


def test_formulas_name_whole_clusters():
    result = recover(read_graph(HIV), "P(HIV | do(Sex))")
    assert str(result.estimand) == "P(HIV* | Sex*, R_HIV=0, R_Sex=0)"
    assert result.estimand.columns == {"condoms", "partners", "status"}


def test_theorem_1_errs_both_ways():
    met = "cluster X; cluster Y; Z -> {X, Y}; X -> Y; X -> R_Y; Y -> R_X; Z <-> {R_X, R_Y}"
    assert joint_criterion(met) and recover(met, "P(X, Y, Z)").verdict == "not_recoverable"
    broken = "cluster X = {x1, x2}; X -> c; c -> x1; c <-> R_x1"
    assert not joint_criterion(broken) and recover(broken, "P(X, c)").verdict == "recoverable"


@pytest.mark.parametrize("draw", [random_claim, random_selection])
def test_random_claims_are_decided_soundly(draw, exhaustive):
    claims = [draw(random.Random(seed)) for seed in range(1500 if exhaustive else 50)]
    results = [recover(graph, query, time_limit=2) for graph, query in claims]
    decided = [result for result in results if result.verdict != "unknown"]
    assert len(decided) >= 0.95 * len(results)
    assert {"recoverable", "not_recoverable"} <= {result.verdict for result in decided}
    for result in decided:
        assert_sound(result)


def test_proposition_2_a_yes_survives_splitting_the_indicators():
    pairs = set()
    claims = [random_claim(random.Random(seed), indicators=False) for seed in range(60)]
    for graph, query in [*claims, (parse_graph("cluster C = {x1, x2}; C -> R_x2; R_x1"), "P(x1)")]:
        merged = merge_indicators(graph)
        if merged != graph:
            pairs.add((recover(merged, query).verdict, recover(graph, query).verdict))
    assert {fine for coarse, fine in pairs if coarse == "recoverable"} == {"recoverable"}
    assert ("not_recoverable", "recoverable") in pairs


def test_a_formula_for_unknown_members_holds_at_any_size():
    edges = "Z -> X -> Z; X -> Y; Z -> R_X; Z <-> R_Y"
    result = recover("cluster X; cluster Y; cluster Z; " + edges, "P(X, Y, Z)")
    assert check(saved(result))
    sized = parse_graph("cluster X = {x1, x2, x3}; cluster Y = {y}; cluster Z = {z1, z2}; " + edges)
    for seed in range(3):
        compatible = random_compatible(sized, random.Random(seed), maximal=True)
        assert_right(result.estimand, result.query, compatible, members_of(sized), seed)


def test_unknown_members_fail_at_some_size_and_are_never_per_graph():
    result = recover("cluster A; A -> b -> A; A <-> b", "P(b | do(A))")
    assert result.verdict == "not_recoverable" and check(saved(result))
    assert is_compatible(result.obstruction.graph, result.graph)
    open_ended = recover("cluster A; A -> b -> A", "P(b | do(A))")
    assert open_ended.verdict == "unknown" and "unknown members" in open_ended.reason


def test_large_clusters_are_decided_through_few_members():
    lines = [f"cluster {c} = {{{', '.join(f'{c}{n}' for n in range(300))}}}; " for c in "ABC"]
    graph = parse_graph("".join(lines) + "A -> B -> A; B -> C; A -> R_C; B -> R_B")
    assert str(recover(graph, "P(C7 | A)").estimand) == "P(C7* | A, R_C7=0)"
    ((member, indicator),) = recover(graph, "P(B)").obstruction.directed
    assert graph.missing[member] == indicator


def test_a_confounder_that_hides_itself_beside_a_large_cluster():
    members = ", ".join(f"b{n}" for n in range(1500))
    edges = "B -> {I, X, Y, R_Y, R_I}; I -> {X, Y, R_I}; X -> {Y, R_Y}"
    result = recover(f"cluster B = {{{members}}}; {edges}", "P(Y | do(X))")
    assert "I -> R_I" in result.obstruction.edges and check(saved(result))


def test_a_long_ring_of_clusters():
    lines = [f"cluster C{k} = {{a{k}, b{k}}}; C{k} -> C{(k + 1) % 100}" for k in range(100)]
    result = recover("; ".join([*lines, "C5 -> R_C5"]), "P(C5)", time_limit=60)
    assert result.verdict == "not_recoverable" and check(saved(result))


def test_cases_hold_every_compatible_graph():
    cases = [graph for graph, _ in recover(FEEDBACK, "P(b | do(A))").cases]
    for graph in compatible_graphs(FEEDBACK):
        assert any(graph.directed <= c.directed and graph.bidirected <= c.bidirected for c in cases)


def test_renaming_the_representatives_gives_every_maximal_graph():
    graph = parse_graph("cluster A = {a1, a2, a3, a4}; A -> b -> A; a4 -> c; R_A")
    found = [g.directed for g in representatives(graph, parse_query("P(b | do(A))"), NEVER)]
    renamed = set()
    for order in permutations("123"):
        digits = str.maketrans("123", "".join(order))
        renamed |= {frozenset(tuple(n.translate(digits) for n in e) for e in g) for g in found}
    assert renamed == {g.directed for g in compatible_graphs(graph, maximal=True)}
    assert len(renamed) == 6 * len(found)


def test_the_finest_view_separates_just_what_every_compatible_graph_does():
    graphs = (random_graph(random.Random(seed), edges=(4, 7), sizes=(2,)) for seed in range(400))
    sharper = 0
    small = islice((g for g in graphs if len(candidates(g, True)) <= 8), 15)
    for graph in [*small, parse_graph("cluster A = {a1, a2}; A -> c -> a1; c <-> d")]:
        *_, exact = views(graph, parse_query("P(a1)"), NEVER)
        union = view_at(graph, parse_query("P(a1)"), "members", NEVER)
        hidden = [(arc, end) for arc in candidates(graph, False) for end in arc]
        networks = [nx.DiGraph([*edges, *hidden]) for edges in edge_sets(graph, True)]
        for network in networks:
            network.add_nodes_from(graph.nodes)
        rng = random.Random(0)
        for _ in range(20):
            one, other, *given = rng.sample(sorted(graph.nodes), rng.randint(2, len(graph.nodes)))
            sets = [exact.nodes(names) for names in ([one], [other], given)]
            everywhere = all(nx.is_d_separator(n, one, other, set(given)) for n in networks)
            assert exact.separated(*sets) == everywhere, (graph, one, other, given)
            assert union.separated(*sets) <= everywhere
            sharper += union.separated(*sets) < everywhere
    assert sharper


def test_check_refuses_evidence_that_does_not_fit():
    yes = saved(recover(FIGURE_3, "P(Y | do(X))"))
    assert not check(yes | {"graph": FIGURE_3 + "; y1 -> R_y2"})
    assert not check(yes | {"estimand": "P(Y* | X, R_Y=0)"})
    assert not check(yes | {"query": "P(y1 | do(x1))"})
    no = saved(recover("cluster C = {x1, x2}; C -> R_C", "P(x1)"))
    assert not check(no | {"graph": "cluster C = {x1, x2}; C -> R_x2; R_x1"})
    assert not check(no | {"verdict": "unknown"})
    each = saved(recover(FEEDBACK, "P(b | do(A))"))
    assert not check(each | {"cases": each["cases"][:0]})
    assert not check(each | {"graph": FEEDBACK + "; A -> R_b"})
    assert not check(each | {"graph": "cluster A; A -> b -> A; R_b"})
    assert not check(each | {"cases": [c | {"estimand": "P(b* | R_b=0)"} for c in each["cases"]]})


def test_a_condition_that_dropout_rules_out_is_an_error():
    with pytest.raises(QueryError, match="never occur"):
        recover("cluster A = {a1, a2}; A -> b; monotone a1, a2", "P(b | R_a1=1, R_a2=0)")


def test_no_time_gives_unknown():
    assert recover(FIGURE_2, "P(X, Y, Z)", time_limit=0).verdict == "unknown"


def test_an_estimate_equals_the_truth_of_a_compatible_graph():
    graph = read_graph(HIV)
    model = random_model(random_compatible(graph, random.Random(1)), seed=1, levels=(2,))
    table = estimate(graph, "P(HIV | do(Sex))", population(model), weights="weight").table
    truth = true_value(model, "P(status | do(condoms, partners))").over(table.index.names)
    assert len(table) == truth.size
    for levels, value in table["estimate"].items():
        assert value == pytest.approx(truth[tuple(map(int, levels))])
