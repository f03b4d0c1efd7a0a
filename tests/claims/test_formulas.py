import re
from contextlib import suppress
from pathlib import Path
from random import Random

import numpy as np
import pytest

from reasoner import FormulaError, parse_formula, parse_graph, parse_query, recover, verify
from reasoner.batch.values import Task
from reasoner.batch.worker import settle
from reasoner.claims.coverage import is_right
from reasoner.claims.finding import check_formula
from reasoner.limits import NEVER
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
CASE_CONTROL = "Z -> X; Z -> Y; X -> Y; Y -> S; selected S"
GROUPS = f"cluster Z; cluster X = {{a, b}}; {CASE_CONTROL}"
EFFECT = "OR(Y, do(X) | Z)"
CROSS_PRODUCT = (
    "w(Y=1, X={0}, Z) w(Y=0, X={1}, Z) / (w(Y=0, X={0}, Z) w(Y=1, X={1}, Z))"
    " where w(Y, X, Z) = P(Y, X | Z, S=1)"
)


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
        (CASE_CONTROL, "P(X | Y, Z)", "P(X | Y, Z, S=1)"),
        (CASE_CONTROL, "P(Y | S=1)", "P(Y | S)"),
        (CASE_CONTROL, EFFECT, "P(Y | X, Z, S=1)"),
        (CASE_CONTROL, EFFECT, "P(X | Y, Z, S=1)"),
        (CASE_CONTROL, EFFECT, f"{EFFECT} = OR(X, Y | Z, S=1)"),
        (CASE_CONTROL, EFFECT, CROSS_PRODUCT.format(1, 0)),
        (GROUPS, EFFECT, "P(Y, X, Z | S=1)"),
        (GROUPS, EFFECT, "OR(Y, X | Z, S=1)"),
        ("X -> Y; X -> R_X; Y -> R_Y", "OR(Y, X)", "OR(Y*, X*)"),
        ("X; Y -> R_Y", "OR(Y, X)", "1"),
        (MAR, "P(X)", "sum[Y](P(X, Y)) where\n P(X, Y) = P(X*, Y) / P(R_X=0 | Y)"),
        # This one fails in the graph that covers them all, and holds in each compatible one.
        (CROSSED_CYCLE, "P(c | A, B, d)", "P(c | A, B) + P(d) - P(d)"),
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
        (CASE_CONTROL, "P(Y | X, Z)", "P(Y | X, Z, S=1)"),
        (CASE_CONTROL, EFFECT, "P(Y | X, S=1)"),
        (CASE_CONTROL, EFFECT, "2 OR(Y, X | Z, S=1)"),
        (CASE_CONTROL, EFFECT, "OR(Y, X | Z, S=1) OR(Y, Z | S=1)"),
        (CASE_CONTROL, EFFECT, "sum[Z](OR(Y, X | Z, S=1) P(Z | S=1))"),
        (CASE_CONTROL, EFFECT, CROSS_PRODUCT.format(0, 1)),
        (f"{GROUPS}; X -> S", EFFECT, "P(Y | X, Z, S=1)"),
        ("cluster X = {a, b}; X -> Y", "OR(Y, X)", "OR(Y, a | b)"),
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
        (CASE_CONTROL, "P(X | Y, Z)", "P(X | Y, Z)", "lacks S=1"),
        (CASE_CONTROL, "P(X | Y, Z)", "P(X | Y, Z, S=0)", "lacks S=1"),
        (CASE_CONTROL, "P(S=1)", "P(S=1)", "lacks S=1"),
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
        ("P(Y) OR(Y, X)", "only in a formula for an odds ratio"),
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
        estimand = recover(graph, query, 0.3, "recoverall").estimand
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


def complete_cases(graph, query):
    names = set(query.names)
    zeros = {f"{graph.missing[name]}=0" for name in names & graph.missing.keys()}
    given = {*query.given, *query.actions, *zeros, *(f"{name}=1" for name in graph.selected)}
    return f"P({', '.join(query.outcomes)}{' | ' * bool(given)}{', '.join(sorted(given))})"


@pytest.mark.parametrize(("selected", "odds"), [(True, False), (False, True), (True, True)])
def test_selection_and_odds_ratios_agree_with_the_oracle(selected, odds):
    seen = []
    for seed in range(40):
        graph, query = random_claim(seed, 4, unusual=seed % 2 == 0, selected=selected, odds=odds)
        graph = parse_graph(graph)
        texts = [complete_cases(graph, parse_query(query))]
        if estimand := recover(graph, query, 0.1, "recoverall").estimand:
            texts += [str(estimand), mutated(str(estimand), graph, Random(seed))]
        for text in texts:
            with suppress(Unrecorded, FormulaError):
                right = formula_error(graph, query, text, seed, levels=3) < 1e-9
                assert is_right(graph, parse_query(query), parse_formula(text), NEVER) == right
                seen.append(right)
    assert min(seen.count(True), seen.count(False)) >= 3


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
    weighted = f"sum[{causes}](P(Y, {causes}, R_Y=0) / P(R_Y=0 | {causes}))"
    assert judge(graph, "P(Y)", weighted).status == "confirmed"
    other = judge(graph, "P(Y)", f"{weighted} + P(Z0) - P(Z0)")
    assert (other.status, other.equal) == ("undecided", None)


@pytest.mark.parametrize(
    "never", ["P(R_X=1, R_Y=0)", "P(Y*, R_Y=1)", "P(Z0=0, Z0=1)", "(P(Z0) - P(Z0))", "(0 P(Z0))"]
)
def test_our_formula_times_what_is_undefined_is_not_ours(never):
    graph = "Z0 -> {Y, R_Y}; missing X" + "; monotone X, Y" * ("R_X" in never)
    result = recover(graph, "P(Y)")
    # With no time for models, the normal form alone speaks.
    assert check_formula(result, result.estimand, 1e-9).status == "confirmed"
    claimed = parse_formula(f"({result.estimand}) {never} / {never}")
    assert check_formula(result, claimed, 1e-9).status != "confirmed"


def test_no_time_gives_no_decision():
    assert judge(MAR, "P(X, Y)", "P(X*, Y | R_X=0)", time_limit=1e-9).status == "undecided"


def test_a_very_long_chain_of_parts_is_named_as_the_limit():
    chain = "; ".join(f"w{depth}(Y) = w{depth + 1}(Y)" for depth in range(2000))
    outcome = judge("X -> Y", "P(Y)", f"w0(Y) where {chain}; w2000(Y) = P(Y)")
    assert outcome.status == "undecided"
    assert "nested too deeply" in outcome.reason
