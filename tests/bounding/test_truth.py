"""Bounds against closed forms, and against the oracle on random claims."""

from itertools import count, islice
from math import inf
from unittest.mock import Mock

import numpy as np
import pytest

from reasoner import bounds, parse_graph, parse_query, recover
from reasoner.bounding import discrete, fitting
from reasoner.bounding.diagram import Diagram
from reasoner.bounding.presolve import Contradiction
from reasoner.bounding.rounds import Rounds
from tests.bounding.support import checked_bounds, least_gamma, one_number, truth
from tests.truth import population, random_claim, random_model

EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"


def ends(found):
    return found.table[["lower", "upper"]].to_numpy().ravel().tolist()


def test_an_outcome_that_hides_itself_has_the_worst_case_bounds():
    model = random_model("Y -> R_Y", 1, levels=3)
    (seen, missing) = model.law(["R_Y", "Y"]).over(["R_Y", "Y"])
    mean = seen @ [0, 1, 2]
    assert ends(checked_bounds("Y -> R_Y", "E[Y]", model)) == pytest.approx(
        [mean, mean + 2 * missing.sum()]
    )


def test_a_gamma_bounds_the_odds_of_the_missing_values():
    model = random_model("Y -> R_Y", 2, levels=2)
    gamma = 2 * least_gamma(model, "Y", "R_Y")
    (no, yes), missing = model.law(["R_Y", "Y"]).over(["R_Y", "Y"])
    wanted = [yes + missing.sum() * yes * g / (no + yes * g) for g in (1 / gamma, gamma)]
    found = checked_bounds("Y -> R_Y", "P(Y=1)", model, {"Y -> R_Y": gamma})
    assert ends(found) == pytest.approx(wanted)


def test_a_confounded_effect_has_the_natural_bounds():
    model = random_model("X -> Y; X <-> Y", 3, levels=2)
    (_, _), (no, yes) = model.law(["X", "Y"]).over(["X", "Y"])
    found = checked_bounds("X -> Y; X <-> Y", "P(Y=1 | do(X=1))", model)
    assert ends(found) == pytest.approx([yes, 1 - no])


@pytest.mark.parametrize("idle", [0, 2])
def test_a_case_control_risk_ratio_lies_between_one_and_the_odds_ratio(idle, monkeypatch):
    """With idle rounds, branching starts before any model is clear of 0 / 0."""
    calls, climb = count(), Rounds._keep_climbing
    monkeypatch.setattr(
        Rounds, "_keep_climbing", lambda *given: next(calls) < idle or climb(*given)
    )
    graph = "X -> Y -> S; selected S"
    model = random_model(graph, 9, levels=2)
    (a, b), (c, d) = model.law(["X", "Y"]).over(["X", "Y"])
    found = checked_bounds(graph, "P(Y=1 | do(X=1)) / P(Y=1 | do(X=0))", model)
    assert ends(found) == pytest.approx(sorted([1, a * d / (b * c)]), abs=1e-4)


@pytest.mark.parametrize("design", ["Y -> S", "Y -> {S R_X}; X -> R_X"])
def test_an_adjusted_case_control_risk_ratio_reaches_its_rare_outcome_limit(design):
    """There the controls stand for the population, so they give the chances of exposure."""
    graph = f"Z -> {{X Y}}; X -> Y; {design}; selected S"
    model = random_model(graph, 3, levels=2)
    controls, cases = model.law(["Y", "Z", "X"]).over(["Y", "Z", "X"])
    unexposed, exposed = (cases / controls * controls.sum(1, keepdims=True)).sum(0)
    found = checked_bounds(graph, "P(Y=1 | do(X=1)) / P(Y=1 | do(X=0))", model)
    assert ends(found) == pytest.approx([1, exposed / unexposed], abs=1e-4)


def test_matching_leaves_a_risk_ratio_between_one_and_the_odds_ratios_of_the_strata():
    graph = "Z -> {X Y S}; X -> Y -> S; selected S"
    model = random_model(graph, 3, levels=2)
    (a, b), (c, d) = model.law(["X", "Y", "Z"]).over(["X", "Y", "Z"])
    found = checked_bounds(graph, "P(Y=1 | do(X=1)) / P(Y=1 | do(X=0))", model)
    limits = [1, *(a * d / (b * c))]
    assert ends(found) == pytest.approx([min(limits), max(limits)], abs=1e-4)


@pytest.mark.parametrize("second", ["Z -> T", "{Y Z} -> T"])
def test_a_second_selection_leaves_a_stratum_s_risk_ratio_within_its_odds_ratio(second):
    graph = f"X -> {{Z Y}}; Z -> Y -> S; {second}; selected S, T"
    model = random_model(graph, 3, levels=2)
    (a, b), (c, d) = model.law(["Z", "X", "Y"]).over(["Z", "X", "Y"])[1]
    found = checked_bounds(graph, "P(Y=1 | Z=1, do(X=1)) / P(Y=1 | Z=1, do(X=0))", model)
    assert ends(found) == pytest.approx(sorted([1, a * d / (b * c)]), abs=1e-4)


def test_a_gamma_limits_the_odds_beside_a_second_selection():
    graph = "X -> {Y T}; Y -> S; selected S, T"
    model = random_model(graph, 3, levels=2)
    gamma = 1.5 * least_gamma(model, "Y", "S")
    no, yes = model.law(["S", "Y", "X"]).over(["S", "Y", "X"])[1]
    risks = [yes * g / (no + yes * g) for g in (1 / gamma, gamma)]
    found = checked_bounds(graph, "P(Y=1 | do(X=1)) / P(Y=1 | do(X=0))", model, {"Y -> S": gamma})
    assert ends(found) == pytest.approx(sorted(b / a for a, b in risks), abs=1e-4)


SHARP = [
    ("Z -> {X Y S}; X -> Y -> S; selected S", "OR(Y, X)"),
    ("X -> Y -> R_Y", "P(Y | X)"),
    ("X -> Y; {X, Y} -> R_X", EFFECT),
    ("X -> Y; {X, Y} -> R_Y", "OR(Y, X)"),
    ("X -> Y; {X, Y} -> R_Y", "P(Y=1 | X=1) / P(Y=1 | X=0)"),
    ("Z -> X -> Y; X <-> Y", EFFECT),
    ("Z -> X -> Y -> R_Y; U -> {X, Y, R_Y}; latent U", EFFECT),
    ("X -> L -> Y -> R_Y; X -> R_Y; L <-> R_Y; latent L", "P(Y=1 | do(X=1))"),
    ("X -> Y -> R_Y; X -> R_X; monotone X, Y", "P(Y=1)"),
    ("X -> Y -> R; missing X, Y as R", "P(X, Y)"),
    ("X -> Y -> S; selected S", EFFECT),
    ("{X, Y} -> S; selected S", "P(Y=1 | X=1) - P(Y=1 | X=0)"),
    ("X <-> Y -> S; selected S", "P(Y=1 | do(X=1)) / P(Y=1 | do(X=0))"),
    ("X -> Y -> R_X -> S; Z -> Y; selected S", "P(X=1, Y=1, Z=1)"),
    ("cluster C = {a, b}; C -> {Y, R_Y}; Y -> R_Y", "P(Y=1 | a=1)"),
    ("X -> Y -> R_Y; X -> S; selected S", "P(Y=1 | X=1) - P(Y=1 | X=0)"),
    ("X -> Y -> T; Z -> S; X <-> {Z S}; selected S, T", EFFECT),
    ("Z -> X -> S; {X Z} <-> Y; selected S", "P(Y=1 | S=1, do(X=1))"),
    ("{X Z} -> Y -> R_X -> R_Y; Y -> R_Y; R_Y <-> X <-> Z", "P(X=1, Y=1, Z=1)"),
    ("X -> {Y R_X R_Y}; Y -> R_X; R_Y <-> R_X <-> Z", "P(X=1)"),
    ("X -> Y; X -> R_Y; Y -> R_X; R_X <-> R_Y", "P(Y=1 | X=1)"),
    ("{X Y} -> Z -> {S T}; selected S, T", "P(Y=1 | X=1, T=1)"),
    ("X -> Y -> S; Z -> T; Z <-> Y; selected S, T", "P(X=1, Y=1, Z=1 | S=1)"),
    ("Z -> {X Y S}; X -> {Y T}; Y -> S; selected S, T", "P(Y=1 | S=1, do(X=1))"),
    ("Z -> S; {X Z} -> Y -> T; X <-> S; selected S, T", "P(Y=1)"),
    ("Z -> {X Y R_X R_Y}; X -> {Y R_Y R_Z}; Y -> R_Z; Y <-> R_Y; monotone Y, X, Z", EFFECT),
    (
        "{X Z} -> S; X -> Y; X <-> Z <-> Y; selected S",
        "P(Y=1 | Z=1, do(X=1)) - P(Y=1 | Z=1, do(X=0))",
    ),
    (
        "X -> {Y Z R_Y}; {Y Z} -> S; Z -> T; S <-> R_Y; selected S, T",
        "P(Y=1 | Z=1, S=1, do(X=1)) - P(Y=1 | Z=1, S=1, do(X=0))",
    ),
    ("Z -> X -> M -> S; X <-> S; selected S", "P(Z=1)"),
    (
        "Z -> {X R_X R_Y}; X -> {Y R_X R_Y}; Y -> R_X; R_X <-> Z <-> R_Y; monotone X, Y",
        "P(Y=1 | do(Z=1))",
    ),
]


@pytest.mark.parametrize(("graph", "query"), SHARP)
def test_small_graphs_are_sharp(graph, query):
    model = random_model(graph.replace("cluster C = {a, b}; C", "a -> b; {a, b}"), 4, levels=2)
    assert checked_bounds(graph, query, model, time_limit=60).table["gap"].max() < 1e-4


@pytest.mark.parametrize(
    ("graph", "edges"),
    [
        ("X -> Y; {X, Y} -> R_Y", ["X -> R_Y", "Y -> R_Y"]),
        ("X -> Y -> R_Y; Y <-> R_Y", ["Y -> R_Y"]),
        ("X -> Y -> S; selected S", ["Y -> S"]),
        ("X -> Y -> R_Y; X -> R_X; monotone X, Y", ["Y -> R_Y"]),
    ],
)
def test_bounds_hold_under_the_true_gamma_and_widen_with_it(graph, edges):
    model = random_model(graph, 5, levels=2)
    least = {edge: least_gamma(model, *edge.split(" -> ")) for edge in edges}
    narrow, wide, free = (
        ends(checked_bounds(graph, "P(Y=1)", model, {e: g * more for e, g in least.items()}, 1))
        for more in (1.01, 3, inf)
    )
    assert np.all(np.diff([free[0], wide[0], narrow[0], narrow[1], wide[1], free[1]]) > -1e-4)


@pytest.mark.parametrize("cause", ["X", "Y"])
def test_a_gamma_holds_where_selection_has_another_cause_that_is_free(cause):
    graph = "Z -> {X Y}; X -> Y; {X Y} -> S; selected S"
    model = random_model(graph, 3, levels=2)
    gamma = {f"{cause} -> S": 1.2 * least_gamma(model, cause, "S")}
    assert checked_bounds(graph, EFFECT, model, gamma, 2).table["gap"].max() < 0.01


@pytest.mark.parametrize(
    "fine", ["a -> b -> Y; a -> Y; a <-> b", "b -> a -> Y; b -> Y", "a -> Y; b -> Y; a <-> b"]
)
def test_cluster_bounds_hold_in_each_compatible_graph(fine):
    model = random_model(f"{fine}; Y -> R_Y", 6, levels=2)
    checked_bounds("cluster C = {a, b}; C -> Y -> R_Y", "P(Y=1 | do(a=1))", model, time_limit=1)


@pytest.fixture
def proofs_held(monkeypatch):
    """A proof that a model beats is dropped, which must not hide a false constraint."""
    searched, close = [], discrete.close_ends
    monkeypatch.setattr(
        discrete, "close_ends", lambda own, *given: searched.extend(own.ends) or close(own, *given)
    )

    def held():
        finite = [end for end in searched if np.isfinite(end.attained)]
        return finite and all(min(end.proofs) > end.attained - 5 * end.tolerance for end in finite)

    return held


@pytest.mark.parametrize("options", [{}, {"unusual": True}, {"selected": True}, {"odds": True}])
def test_random_claims(options, exhaustive, proofs_held):
    drawn = ((seed, *random_claim(seed, 3 + seed % 2, **options)) for seed in count())
    lost = (claim for claim in drawn if recover(*claim[1:], 1, shrink=False).obstruction)
    for seed, graph, query in islice(lost, 100 if exhaustive else 5):
        query = one_number(parse_graph(graph), query, seed)
        checked_bounds(graph, query, random_model(graph, seed, 2), time_limit=0.5)
    assert proofs_held()


def test_weights_do_not_undo_a_selection_that_shares_a_cause_with_the_outcome(proofs_held):
    graph = "X -> {M Y}; M -> {Y S T}; {M T} <-> Y; selected S, T"
    query = "P(Y=1 | X=1, M=1) - P(Y=1 | X=0, M=1)"
    found = checked_bounds(graph, query, random_model(graph, 3, levels=2))
    assert proofs_held() and ends(found) == pytest.approx([-1, 1], abs=1e-4)


@pytest.mark.parametrize(
    "more",
    ["Y -> R_Y", "Z -> R_Z", "Y -> R_Y; Z -> S; selected S", "{Y Z} -> S; selected S"],
)
@pytest.mark.parametrize("cause", ["W=1", "do(W=1)"])
def test_a_condition_on_a_range_blocks_no_path(more, cause, proofs_held):
    graph = f"W -> Z -> Y; {more}"
    model = random_model(graph, 1, levels=3)
    chances = model.law(["W", "Z", "Y"]).over(["W", "Z", "Y"])[1, :2].sum(0)
    query = f"P(Y=1 | Z <= 1, {cause})"
    found = bounds(graph, query, population(model), None, False, 1, weights="weight")
    lower, upper = ends(found)
    assert lower - 1e-6 <= chances[1] / chances.sum() <= upper + 1e-6 and proofs_held()


@pytest.mark.parametrize(("edges", "none"), [("", True), ("X -> Y", False), ("M <-> Y", False)])
def test_an_action_that_a_condition_blocks_has_no_effect(edges, none, proofs_held):
    graph = f"X -> {{M R_M}}; M -> Y -> R_M; Y <-> R_M; {edges}"
    query = "P(Y=1 | M=1, do(X=1)) / P(Y=1 | M=1, do(X=0))"
    found = checked_bounds(graph, query, random_model(graph, 2, levels=2), time_limit=0.5)
    assert (ends(found) == pytest.approx([1, 1])) == none and proofs_held()


@pytest.mark.parametrize("partner", ["Y", "R_X"])
def test_the_hidden_cause_of_an_action_goes_only_if_the_query_ignores_its_other_child(
    partner, proofs_held, monkeypatch
):
    left, reduced = [], Diagram.with_fewer_causes
    monkeypatch.setattr(
        Diagram, "with_fewer_causes", lambda *given: left.append(reduced(*given)) or left[-1]
    )
    graph = f"X -> {{Y R_Y}}; Y -> R_X; X <-> {partner}; R_X <-> R_Y"
    found = checked_bounds(graph, "P(Y=1 | do(X=1))", random_model(graph, 4, levels=2))
    assert found.table["gap"].max() < 1e-4 and proofs_held()
    assert any("X" in children for children in left[-1].causes.values()) == (partner == "Y")


@pytest.mark.parametrize("time_limit", [0, 0.01])
def test_bounds_hold_however_little_time_there_is(time_limit):
    graph = "X -> Y; {X, Y} -> R_X"
    found = checked_bounds(graph, EFFECT, random_model(graph, 7, levels=2), time_limit=time_limit)
    assert np.abs(ends(found)).max() < 1


def test_the_time_limit_may_be_infinite():
    graph = "X -> Y; {X, Y} -> R_X"
    found = checked_bounds(graph, EFFECT, random_model(graph, 7, levels=2), time_limit=inf)
    assert found.table["gap"].max() < 1e-4


def test_the_ends_of_a_chain_of_hidden_causes_are_held_independent():
    """Responses alone leave a gap of 0.03 here."""
    graph = "Z -> {X Y R_X}; X -> Y; R_X -> R_Y; R_Y <-> Z <-> Y <-> X"
    found = checked_bounds(graph, "P(Y=1 | do(X=1))", random_model(graph, 4, levels=2), None, 4)
    assert found.table["gap"].max() < 0.01


def test_the_far_end_of_a_chain_responds_independently():
    """With its values alone held independent, a gap of 0.03 is left."""
    graph = "R_B -> R_A; A -> {R_B B}; B -> R_C; C -> {R_A R_B}; R_A <-> R_B <-> A <-> B"
    query, model = "P(B=1 | do(A=1)) - P(B=1 | do(A=0))", random_model(graph, 12216, levels=2)
    assert checked_bounds(graph, query, model, time_limit=30).table["gap"].max() < 1e-4


def test_a_condition_that_shares_a_cause_with_selection_may_fade():
    """Taken as 0 / 0, it leaves a gap of 2.7."""
    graph, query = random_claim(45201, 4, selected=True)
    query, model = one_number(parse_graph(graph), query, 45201), random_model(graph, 45201, 2)
    assert checked_bounds(graph, query, model, time_limit=2).table["gap"].max() < 1


def test_the_equations_of_thousands_of_cells_fix_a_value_that_has_no_formula():
    graph = (
        "A -> {B D F}; B -> {C F R_F}; C -> {F R_E}; D -> R_B; E -> {F R_C}; F -> {R_D R_E};"
        " R_B -> R_F -> R_A; R_C -> F; R_D -> D; R_E -> R_B; R_C <-> R_A"
    )
    model = random_model(graph, 2, levels=2)
    lower, upper = ends(checked_bounds(graph, "P(D=1, E=1 | A=1, do(F=1))", model, None, 30))
    assert upper - lower < 1e-6


def test_the_weak_equations_of_a_long_dropout_still_fix_a_ratio():
    graph, _ = random_claim(25351, 6, unusual=True)
    query = "P(V6=1 | V2=1, do(V3=1)) / P(V6=1 | V2=1, do(V3=0))"
    lower, upper = ends(checked_bounds(graph, query, random_model(graph, 25351, levels=2)))
    assert upper - lower < 1e-4


FADING = {
    "a table that selection makes up for": (35091, 6),
    "selection at one value of the action": (35263, 6),
    "a condition, beside a second selection": (36380, 3),
    "two selections with one cause": (36206, 3),
    "several chances, each far below the last": (36021, 4),
}


@pytest.mark.parametrize(("seed", "size"), FADING.values(), ids=FADING)
def test_bounds_are_sharp_although_chances_may_fade(seed, size):
    graph, query = random_claim(seed, size, selected=True)
    query = one_number(parse_graph(graph), query, seed)
    found = checked_bounds(graph, query, random_model(graph, seed, levels=2), time_limit=30)
    assert found.table["gap"].max() < 1e-4


def test_an_action_that_shares_a_cause_with_selection_only_reweighs_the_strata():
    graph = "X -> M -> Y; {M Y} -> S; X <-> S; selected S"
    model = random_model(graph, 1, levels=2)
    no, yes = model.law(["S", "Y", "X", "M"]).over(["S", "Y", "X", "M"])[1]
    risks = yes / (no + yes)
    lower, upper = ends(checked_bounds(graph, "P(Y=1 | S=1, do(X=1))", model, time_limit=3))
    assert risks.min() - 1e-4 < lower and upper < risks.max() + 1e-4


def test_a_local_optimum_of_the_fit_is_no_contradiction(monkeypatch):
    """Chances near 1e-11 can make the equations clash, and most searches end only near the law."""
    monkeypatch.setattr(fitting, "Relaxation", Mock(side_effect=Contradiction))
    graph = parse_graph(
        "V1 -> {R_V2 R_V3 V3}; R_V1 -> R_V3; V2 -> {R_V3 V3}; V3 -> {R_V2 S}; selected S"
    )
    random, model = np.random.default_rng(77128), random_model(graph, 77128, levels=2)
    for node, table in model.tables.items():
        cells = table.cells ** random.choice([1, 2, 4])
        model.tables[node] = table._replace(cells=cells / cells.sum(-1, keepdims=True))
    checked_bounds(graph, "P(R_V1=0 | S=1)", model, time_limit=30)


def test_many_covariates_count_as_one_node():
    graph = "{A B C D E F G} -> {Y R_Y}; Y -> R_Y"
    model = random_model(graph, 8, levels=2)
    (no, yes), _ = model.law(["R_Y", "Y"]).over(["R_Y", "Y"])
    assert ends(checked_bounds(graph, "P(Y=1)", model)) == pytest.approx([yes, 1 - no])


def test_a_condition_may_be_one_of_many_covariates():
    graph = "{A B C D E F X} -> {Y R_Y}; Y -> R_Y"
    model = random_model(graph, 1, levels=2)
    (no, yes), missing = model.law(["X", "R_Y", "Y"]).over(["X", "R_Y", "Y"])[1]
    total = no + yes + missing.sum()
    found = checked_bounds(graph, "P(Y=1 | X=1)", model)
    assert ends(found) == pytest.approx([yes / total, 1 - no / total])


def test_a_shadow_variable_serves_although_it_is_weak_in_some_strata():
    graph = "{A B C D E F G} -> {X Y R_Y}; X -> Y -> R_Y"
    model = random_model(graph, 1, levels=2)
    axes, cells = model.tables["Y"]
    untreated, treated = np.moveaxis(cells, axes.index("X"), 0)[:, 0, 0]
    treated[:] = untreated + np.geomspace(1e-5, 1e-3, 32).reshape(*[2] * 5, 1) * [1, -1]
    found = bounds(graph, EFFECT, population(model), None, False, 10, weights="weight")
    assert ends(found) == pytest.approx([truth(model, parse_query(EFFECT), {})] * 2, abs=0.01)
