import re
from pathlib import Path
from random import Random

import numpy as np
import pytest

from reasoner import parse_graph, recover, verify
from reasoner.batch.values import Task
from reasoner.batch.worker import settle
from tests.truth import Model, Table, Unrecorded, evaluate, formula_error, random_claim, true_value

MAR = "X -> Y; Y -> R_X"
COLLIDER = "X -> Y; R_X <-> Z; R_Y <-> Z"
NAPKIN = "A -> B -> X -> Y; X <-> A <-> Y; R_Y"
DROPOUT = "X -> Y; X -> R_Y; monotone X, Y"
CLUSTERS = "; Z -> X -> Y; Z <-> Y; Z <-> R_Y"
SMALL = "cluster Z = {z1, z2}; cluster X = {x1}; cluster Y = {y1, y2}" + CLUSTERS
UNKNOWN = "cluster Z; cluster X; cluster Y" + CLUSTERS
LARGE = (
    "; ".join(
        f"cluster {name} = {{{', '.join(f'{name.lower()}{n}' for n in range(10))}}}"
        for name in "ZXY"
    )
    + CLUSTERS
)
FEEDBACK = "cluster X; cluster Z; Z -> X -> Z; X -> Y; Z -> R_X"
CROSSED_CYCLE = "cluster A = {a1, a2}; cluster B = {b}; c -> A -> B -> A; d -> B"
SELECTED = "sum[Z](P(Y*, Z | X, R_Y=0) P(Z | R_Y=0) / P(Z | X, R_Y=0))"
UNSELECTED = "sum[Z](P(Y* | X, Z, R_Y=0) P(Z))"


def judge(graph, query, formula, expect="", time_limit=10):
    return settle(Task(graph, query, expect, formula), time_limit)


@pytest.mark.parametrize(
    ("graph", "query", "formula"),
    [
        (MAR, "P(X, Y)", "P(X, Y, R_X=0) / P(R_X=0 | Y)"),
        (MAR, "P(X, Y)", "P(X*, Y) / (1 - P(R_X=1 | Y))"),
        (MAR, "P(X, Y)", "P(X*, Y, R_X=0) + P(X* | Y, R_X=0) P(Y, R_X=1)"),
        (MAR, "P(X)", "sum[Y'](w(X, Y')) where w(X, Y) = P(X | Y, R_X=0) P(Y) sum[Y'](P(Y'))"),
        (MAR, "P(X=a | Y=1)", "P(X=a | Y=1.0, R_X=0)"),
        (MAR, "P(X=a | Y=1)", "P(X | Y, R_X=0)"),
        (MAR, "P(X|Y,R_X=0)", "P(X | Y, R_X=0) = w(X, Y)\nwhere w(X, Y) = P(X* | Y, R_X=0)"),
        (MAR, "E[X | Y]", "P(X | Y, R_X=0)"),
        (MAR, "P(X | R_X=0)", "P(X | R_X)"),
        (MAR, "P(X | R_X=0)", "w(X, R_X=0) where w(X, R_X) = P(X | R_X)"),
        (MAR, "P(X, Y, R_X)", "P(X | Y, R_X=0) P(Y, R_X)"),
        (MAR, "P(Y)", "sum[Y'](P(Y | Y') P(Y'))"),
        (MAR, "P(R_X)", "P(R_X | R_X=0) P(R_X=0) + (1 - P(R_X | R_X=0)) P(R_X=1)"),
        ("X -> Y; R_X", "P(Y | X)", "P(Y | X*)"),
        (COLLIDER, "P(X, Y, Z)", "P(X, Y, Z, R_X=0, R_Y=0) / P(R_X=0, R_Y=0 | Z)"),
        (NAPKIN, "P(Y | do(X))", "sum[A](P(Y, X | A, B, R_Y=0) P(A)) / sum[A](P(X | A, B) P(A))"),
        ("missing X, Y as R; X -> Y", "P(X, Y)", "P(X | R=0) P(Y | X, R=0)"),
        ("latent U; U -> X; U -> Y; X -> R_Y", "P(Y)", "sum[X](P(Y | X, R_Y=0) P(X)) 1"),
        (DROPOUT, "P(Y | X)", "P(Y | X, R_Y=0)"),
        (DROPOUT, "P(R_Y=0)", "P(R_X=0, R_Y=0)"),
        (DROPOUT, "P(R_Y=0)", "sum[R_X](P(R_X | R_Y=0) P(R_Y=0) P(R_Y=0 | R_X, R_Y=0))"),
        (SMALL, "P(Y | do(X))", SELECTED),
        (UNKNOWN, "P(Y | do(X))", SELECTED),
        (LARGE, "P(Y | do(X))", SELECTED),
        (
            "cluster C = {a, b}; C -> Y; a -> R_Y",
            "P(Y)",
            "sum[b, a](P(Y | C, R_Y=0) P(a | b) P(b))",
        ),
        ("cluster C = {a, b}; R_a; R_b", "P(C)", "P(C, R_C=0) / P(R_C=0)"),
        (FEEDBACK, "P(X, Z)", "P(X*, Z) / P(R_X=0 | Z)"),
        (FEEDBACK, "P(Y | do(X))", "sum[Z](P(Y | X*, Z) P(Z))"),
        # This one fails in the graph that covers them all, and holds in each compatible one.
        (CROSSED_CYCLE, "P(c | A, B, d)", "P(c, A, B) / P(A, B)"),
    ],
)
def test_right_formulas_are_confirmed(graph, query, formula):
    outcome = judge(graph, query, formula)
    assert (outcome.status, outcome.observable, outcome.equal) == ("confirmed", True, True), outcome
    assert "exactly" in outcome.reason


@pytest.mark.parametrize(
    ("graph", "query", "formula"),
    [
        (MAR, "P(X, Y)", "P(X*, Y | R_X=0)"),
        (MAR, "P(Y)", "P(Y) + 1e-30"),
        (MAR, "P(Y)", "P(Y) + 2147483647"),
        (MAR, "P(Y)", "P(Y')"),
        (MAR, "P(Y)", "P(Y=0)"),
        (MAR, "P(Y)", "P(Y) P(R_X | R_X=0)"),
        (MAR, "P(Y)", "P(Y) P(Y | Y')"),
        (MAR, "P(Y)", "P(Y) (P(Y) - P(Y)) / (P(Y) - P(Y))"),
        (MAR, "P(Y=1)", "1 - P(Y=0)"),
        (MAR, "P(Y=1)", "1 - P(Y=0) - P(Y=2)"),
        (MAR, "P(Y)", "sum[Y'](P(Y)) / 3"),
        ("X; Y", "P(Y)", "sum[Y'](P(Y)) / sum[X](1)"),
        (MAR, "P(X)", "P(X*)"),
        (COLLIDER, "P(X, Y, Z)", "P(X, Y, Z, R_X=0, R_Y=0) / (P(R_X=0 | Z) P(R_Y=0 | Z))"),
        (NAPKIN, "P(Y | do(X))", "P(Y* | B, X, R_Y=0)"),
        (DROPOUT, "P(X)", "P(X | R_X=0, R_Y=0)"),
        ("Z; monotone X, Y", "P(Z)", "P(Z | R_X=1, R_Y=0)"),
        (SMALL, "P(Y | do(X))", UNSELECTED),
        (UNKNOWN, "P(Y | do(X))", UNSELECTED),
        (LARGE, "P(Y | do(X))", UNSELECTED),
        ("cluster C = {a, b}; C -> Y", "P(Y | do(a))", "P(Y | a)"),
        ("cluster A; cluster B; A -> B -> A", "P(B | do(A))", "P(B | A)"),
        ("cluster A; cluster B; A -> B -> A", "P(A | do(B))", "P(A)"),
        (
            "cluster C = {a, b}; a -> b",
            "P(C)",
            "sum[a', b'](w(a, b', a', b)) where w(a, b, a', b') = P(a, b) P(a', b')",
        ),
    ],
)
def test_wrong_formulas_are_refuted_with_a_model(graph, query, formula):
    outcome = judge(graph, query, formula)
    assert (outcome.status, outcome.observable, outcome.equal) == ("refuted", True, False), outcome
    assert outcome.counterexample["model"]
    assert outcome.counterexample["query_value"] > 0


@pytest.mark.parametrize(
    ("graph", "query", "formula", "cause"),
    [
        (MAR, "P(X, Y)", "P(X | Y) P(Y)", "X without R_X=0"),
        (MAR, "P(X)", "P(X, R_X=0) / P(R_X=0 | X)", "among its conditions"),
        (MAR, "P(X)", "sum[R_X](P(X, R_X))", "X without R_X=0"),
        (MAR, "P(X)", "w(X, R_X=0) + w(X, R_X=1) where w(X, R_X) = P(X, R_X)", "X without"),
        ("X -> Y", "P(Y | X)", "P(Y | do(X))", "do()"),
        ("latent U; U -> Y", "P(Y)", "sum[U](P(Y | U) P(U))", "latent"),
        (DROPOUT, "P(Y)", "P(Y | R_X=0)", "Y without R_Y=0"),
    ],
)
def test_a_true_but_unobservable_formula_is_refuted(graph, query, formula, cause):
    outcome = judge(graph, query, formula)
    assert (outcome.status, outcome.observable, outcome.equal) == ("refuted", False, True)
    assert cause in outcome.reason


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("P(y)", "Did you mean Y?"),
        ("P(Y", "formula"),
        ("P(X) = P(Y)", "found '='"),
        ("P(Y | R_X=2)", "not 0 or 1"),
        ("w(X) where w(Y) = P(Y)", "defined on Y but used on X"),
        ("w() where w() = P(Y)", "must list it"),
    ],
)
def test_a_formula_that_does_not_fit_is_an_error(formula, cause):
    outcome = judge(MAR, "P(Y)", formula)
    assert outcome.status == "error"
    assert cause in outcome.reason


def test_the_listed_formulas_get_their_status(inline):
    found = verify(Path(__file__).with_name("formulas.jsonl"), executor=inline)
    assert found.status.tolist() == found.right_status.tolist()


def test_both_a_formula_and_a_verdict_must_hold():
    assert judge(MAR, "P(Y)", "P(Y)", "recoverable").status == "confirmed"
    assert judge(MAR, "P(Y)", "P(Y)", "not_recoverable").status == "refuted"
    wrong = judge(MAR, "P(Y)", "P(Y | R_X=0)", "recoverable")
    assert (wrong.status, wrong.estimand) == ("refuted", "P(Y)")


def replayed(found, query, formula):
    """Both values at the reported place, by the independent oracle."""
    graph = parse_graph(found["graph"])
    tables = {node: Table((node,), np.array([0.5, 0.5])) for node in graph.nodes}
    for node, entry in found["model"].items():
        tables[node] = Table((*entry["parents"], node), np.array(entry["table"]))
        assert np.allclose(tables[node].cells.sum(axis=-1), 1)
    model = Model(graph, tables)
    sides = evaluate(formula, model), true_value(model, query)
    return [float(side.at(found["at"]).cells) for side in sides]


def mutated(formula, graph, random):
    """Drop a condition of one term, or add one."""
    spots = list(re.finditer(r"(?<=\| )[\w*']+, |(?<=\| )", formula))
    if not spots:
        return formula
    spot = random.choice(spots)
    added = random.choice(["", *(f"{name}, " for name in sorted(graph.variables))])
    return formula[: spot.start()] + added + formula[spot.end() :]


def test_statuses_agree_with_the_oracle_on_our_formulas_and_their_mutants():
    seen = []
    for seed in range(70):
        graph, query = random_claim(seed, unusual=seed % 2 == 0)
        estimand = recover(graph, query, method="recoverall").estimand
        if estimand is None:
            continue
        assert judge(graph, query, str(estimand)).status == "confirmed", seed
        formula = mutated(str(estimand), parse_graph(graph), Random(seed))
        outcome = judge(graph, query, formula)
        try:
            right = formula_error(graph, query, formula, seed, levels=3) < 1e-9
        except Unrecorded:
            continue
        assert outcome.status == ("confirmed" if right else "refuted"), seed
        found = outcome.counterexample
        if found and found["formula_value"] is not None and "'" not in "".join(found["at"]):
            values = [found["formula_value"], found["query_value"]]
            assert replayed(found, query, formula) == pytest.approx(values), seed
        seen.append(outcome.status)
    assert min(seen.count("confirmed"), seen.count("refuted")) >= 5


def test_a_long_chain_needs_no_joint_table():
    names = [f"V{n}" for n in range(70)]
    graph = " -> ".join(names) + "; V68 -> R_V69"
    query = "P(V69 | do(V0))"
    steps = " ".join(f"P(V{n} | V{n - 1})" for n in range(1, 69))
    formula = f"sum[{', '.join(names[1:-1])}]({steps} P(V69 | V68, R_V69=0))"
    assert judge(graph, query, formula).status == "confirmed"
    assert judge(graph, query, formula.replace("P(V60 | V59)", "P(V60)")).status == "refuted"


def test_tables_past_the_limit_give_our_formula_a_refutation_or_no_decision():
    causes = ", ".join(f"Z{n}" for n in range(20))
    graph = f"{{{causes}}} -> Y; {{{causes}}} -> R_Y"
    ours = str(recover(graph, "P(Y)").estimand)
    assert judge(graph, "P(Y)", ours).status == "confirmed"
    assert judge(graph, "P(Y)", "P(Y | R_Y=0)").status == "refuted"
    weighted = judge(graph, "P(Y)", f"sum[{causes}](P(Y, {causes}, R_Y=0) / P(R_Y=0 | {causes}))")
    assert (weighted.status, weighted.equal) == ("undecided", None)


def test_no_time_gives_no_decision():
    assert judge(MAR, "P(X, Y)", "P(X*, Y | R_X=0)", time_limit=1e-9).status == "undecided"


def test_a_very_long_chain_of_parts_is_named_as_the_limit():
    chain = "; ".join(f"w{depth}(Y) = w{depth + 1}(Y)" for depth in range(2000))
    outcome = judge("X -> Y", "P(Y)", f"w0(Y) where {chain}; w2000(Y) = P(Y)")
    assert outcome.status == "undecided"
    assert "nested too deeply" in outcome.reason
