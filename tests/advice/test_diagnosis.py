import operator

import numpy as np
import pytest

from reasoner import compatible_graphs, diagnose, parse_graph, parse_query
from reasoner.clusters.permits import over_members
from tests.truth import random_claim, random_model, true_value
from tests.truth.tables import combine, sum_product


def independent(model, one, other, given=()):
    law = model.law
    left = combine(operator.mul, law([*one, *other, *given]), law(given))
    right = combine(operator.mul, law([*one, *given]), law([*other, *given]))
    return np.allclose(combine(operator.sub, left, right).cells, 0, atol=1e-13)


def true_mechanism(model):
    graph = model.graph
    measured = graph.variables - graph.latent
    if independent(model, graph.indicators, measured):
        return "MCAR"
    at_random = independent(model, graph.indicators, graph.missing, measured - set(graph.missing))
    return "MAR" if at_random else "MNAR"


def kept(model, names, fixed, columns):
    """P(names, fixed) in the rows that have these columns."""
    zeros = {model.graph.missing[name]: 0 for name in columns if name in model.graph.missing}
    if any(name in zeros for name in names) or any(fixed.get(name) for name in zeros):
        return None
    return combine(operator.truediv, model.law(names, fixed | zeros), model.law([], zeros))


def unbiased(model, query, columns):
    """Whether a conditional, or an effect by the g-formula, is the same in the kept rows."""

    def conditional(outcomes, given):
        pinned = {name: int(value) for name, value in query.values}
        sides = [
            kept(
                model,
                [name for name in names if name not in pinned],
                {name: pinned[name] for name in names if name in pinned},
                columns,
            )
            for names in ([*outcomes, *given], given)
        ]
        return None if sides[0] is None else combine(operator.truediv, *sides)

    if query.actions:
        names = model.graph.variables.difference(query.actions)
        factors = [conditional([name], model.parents(name)) for name in names]
        found = sum_product(factors, names.difference(query.outcomes))
    else:
        found = conditional(query.outcomes, query.given)
    truth = true_value(model, query)
    return found is not None and np.allclose(
        np.nan_to_num(combine(operator.sub, found, truth).cells), 0, atol=1e-11
    )


@pytest.mark.parametrize("unusual", [False, True])
def test_diagnoses_agree_with_exact_laws(unusual):
    seen = set()
    for seed in range(70):
        graph, query = random_claim(seed, unusual=unusual)
        graph, query = parse_graph(graph), parse_query(query)
        model, found = random_model(graph, seed), diagnose(graph, query, time_limit=0.2)
        assert found.mechanism == true_mechanism(model), seed
        seen.add(found.mechanism)
        if not query.actions:
            for valid, columns in [
                (found.complete_cases_valid, graph.variables),
                (found.available_cases_valid, found.columns),
            ]:
                assert valid is not None or graph.monotone, seed
                assert valid in (None, unbiased(model, query, columns)), seed
                seen.add(valid)
    assert seen >= {"MCAR", "MAR", "MNAR", True, False}


def test_effects_agree_with_the_g_formula_on_complete_cases():
    seen = []
    for seed in range(300):
        text, query = random_claim(seed, size=3)
        query = parse_query(query)
        if query.actions and not query.given and "<->" not in text:
            model = random_model(text, seed)
            valid = diagnose(text, query).complete_cases_valid
            assert valid in (None, unbiased(model, query, model.graph.variables)), seed
            seen.append(valid)
    assert min(seen.count(True), seen.count(False)) > seen.count(None)


@pytest.mark.parametrize(
    ("graph", "query", "mechanism", "complete", "available"),
    [
        ("X -> Y", "P(Y | do(X))", "MCAR", True, True),
        ("X -> Y; X <-> Y", "P(Y | do(X))", "MCAR", False, False),
        ("X -> Y; U -> R_Y; latent U", "P(Y)", "MCAR", True, True),
        ("X -> Y; R_X", "P(Y | X, do(R_X=1))", "MCAR", None, None),
        ("X -> Y -> R_X", "P(Y)", "MAR", False, True),
        ("X -> Y; X -> R_X", "P(Y | X)", "MNAR", True, True),
        ("Z -> X -> Y; Z -> Y; X -> R_Y", "P(Y | do(X))", "MAR", False, False),
        ("Z -> X -> Y; Z -> R_Y", "P(Y | do(X))", "MAR", True, True),
        ("Z -> X -> Y; Z -> Y -> W -> R_W; R_Z", "P(Y | do(X))", "MNAR", False, True),
        ("X -> R_X -> R_Y; monotone X, Y", "P(X | R_Y=0)", "MNAR", True, True),
        ("R_X -> R_Y; monotone X, Y; X; Y", "P(X, R_X=0 | R_Y=0)", "MCAR", None, None),
        ("cluster A; cluster B; A -> B -> A; A -> R_B", "P(B | A)", "MAR", True, True),
        ("cluster A; cluster B; A -> B; A -> R_B", "P(B | do(A))", "MAR", True, True),
    ],
)
def test_textbook_cases(graph, query, mechanism, complete, available):
    found = diagnose(graph, query)
    assert found.mechanism == mechanism
    assert (found.complete_cases_valid, found.available_cases_valid) == (complete, available)


@pytest.mark.parametrize(
    "edges",
    ["A -> y -> R_A", "A -> y; A -> R_a1", "A -> y -> A; y -> R_a1", "A -> y; y -> a1; R_y <-> a1"],
)
@pytest.mark.parametrize("query", ["P(y | A)", "P(A | y)", "P(a2)"])
def test_a_cluster_graph_gets_its_worst_compatible_graph(edges, query):
    graph = parse_graph(f"cluster A = {{a1, a2}}; {edges}")
    models = [random_model(member) for member in compatible_graphs(graph, maximal=True)]
    spelt, found = over_members(graph, parse_query(query)), diagnose(graph, query)
    assert found.mechanism == max(map(true_mechanism, models), key=["MCAR", "MAR", "MNAR"].index)
    assert found.complete_cases_valid == all(unbiased(m, spelt, graph.variables) for m in models)
