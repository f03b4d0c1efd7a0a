import operator
import random
from collections import Counter
from itertools import combinations, islice, product

import numpy as np
import pytest

from reasoner import compatible_graphs, diagnose, parse_graph, parse_query
from reasoner.clusters.permits import over_members
from tests.clusters.brute import random_graph
from tests.truth import log_odds_ratios, random_claim, random_model, true_value
from tests.truth.tables import combine, sum_product


def independent(model, one, other, given=()):
    def law(names):
        return model.law(names, dict.fromkeys(model.graph.selected, 1))

    left = combine(operator.mul, law([*one, *other, *given]), law(given))
    right = combine(operator.mul, law([*one, *given]), law([*other, *given]))
    return np.allclose(combine(operator.sub, left, right).cells, 0, atol=1e-13)


def true_mechanism(model):
    graph = model.graph
    measured = graph.variables - graph.latent - graph.selected
    if independent(model, graph.indicators, measured):
        return "MCAR"
    at_random = independent(model, graph.indicators, graph.missing, measured - set(graph.missing))
    return "MAR" if at_random else "MNAR"


def kept(model, names, fixed, columns):
    """P(names, fixed) in the rows that have these columns."""
    zeros = {model.graph.missing[name]: 0 for name in columns if name in model.graph.missing}
    zeros |= dict.fromkeys(model.graph.selected, 1)
    if any(name in zeros for name in names) or any(fixed.get(n, v) != v for n, v in zeros.items()):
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
    if found is not None and query.exposures:
        found, truth = (log_odds_ratios(table, query) for table in (found, truth))
    return found is not None and np.allclose(
        np.nan_to_num(combine(operator.sub, found, truth).cells), 0, atol=1e-11
    )


def rubins_mar(model):
    """Whether the chance of each pattern, given all values, ignores the values that it hides."""
    graph = model.graph
    measured, indicators = sorted(graph.variables - graph.latent - graph.selected), graph.indicators
    rows = dict.fromkeys(graph.selected, 1)
    for values in product((0, 1), repeat=len(indicators)):
        pattern = dict(zip(indicators, values, strict=True))
        joint, margin = (model.law(measured, rows | part).over(measured) for part in (pattern, {}))
        hidden = [at for at, name in enumerate(measured) if pattern.get(graph.missing.get(name))]
        if np.ptp(joint / margin, axis=tuple(hidden)).max() > 1e-12:
            return False
    return True


def dropout_graph(seed):
    """Visits that mostly affect later dropout, with a few edges of any other sort."""
    rng = random.Random(seed)
    order = ["Z", "U", "A", "R_A", "B", "R_B", "C", "R_C", "W", "S"]
    usual = ["Z -> A", "A -> B", "B -> C", "Z -> R_B", "A -> R_B", "B -> R_C", "A -> R_C"]
    lines = [line for line in usual if rng.random() < 0.7]
    for a, b in rng.sample(list(combinations(order, 2)), rng.randint(0, 4)):
        lines.append(f"{a} {rng.choice(['->', '->', '<->'])} {b}")
    chains = ["A, B, C", "A, B, C", "A, B", "B, C", "A, C; monotone B, C", "A, B; monotone A, C"]
    lines += [f"monotone {rng.choice(chains)}", "latent U", *order]
    lines += [line for line in ("selected S", "missing W") if rng.random() < 0.2]
    return parse_graph("; ".join(lines))


def test_ignorable_agrees_with_rubins_definition(exhaustive):
    seen = Counter()
    for seed in range(2000 if exhaustive else 100):
        graph = dropout_graph(seed)
        found = diagnose(graph, "P(Z)", time_limit=0)
        assert found.ignorable == rubins_mar(random_model(graph, seed, levels=2)), graph
        assert ("Rubin" in str(found)) == found.ignorable
        seen[found.mechanism, found.ignorable] += 1
    assert min(seen["MNAR", True], seen["MNAR", False]) > 10


@pytest.mark.parametrize(
    ("edges", "expected"),
    [("a1 -> R_a2", True), ("a1 -> R_a2; b -> A", True), ("A -> R_a2", False)],
)
def test_dropout_within_a_cluster(edges, expected):
    graph = parse_graph(f"cluster A = {{a1, a2}}; b; monotone a1, a2; {edges}")
    models = map(random_model, compatible_graphs(graph, maximal=True))
    assert diagnose(graph, "P(A)").ignorable == all(map(rubins_mar, models)) == expected


@pytest.mark.parametrize(
    "options", [{}, {"unusual": True}, {"selected": True}, {"odds": True, "selected": True}]
)
def test_diagnoses_agree_with_exact_laws(options, exhaustive):
    seen = set()
    for seed in range(600 if exhaustive else 50):
        graph, query = random_claim(seed, **options)
        graph, query = parse_graph(graph), parse_query(query)
        model, found = random_model(graph, seed), diagnose(graph, query, time_limit=0.2)
        assert found.ignorable == rubins_mar(model), seed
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
        ("X -> Y -> S; selected S", "P(Y | X)", "MCAR", False, False),
        ("X -> Y -> S; selected S", "P(Y | X, S=1)", "MCAR", True, True),
        ("Z -> {X, Y}; X -> Y -> S; selected S", "OR(Y, do(X) | Z)", "MCAR", True, True),
        ("X -> Y -> R_Y; X -> R_X", "OR(Y, X)", "MNAR", True, True),
        ("X -> Y; {X, Y} -> R_W; W", "OR(Y, X)", "MAR", False, True),
        ("cluster A; A -> {X, Y, R_A}; X -> Y", "P(Y | A, do(X))", "MNAR", True, True),
        ("cluster A; A -> {X, Y, R_Y}; X -> Y; R_A", "P(Y | do(X))", "MNAR", False, False),
        ("X -> R_V -> R_W -> R_Y; Y -> R_W; V; W", "OR(Y, X)", "MNAR", True, False),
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


def ring(size):
    return "; ".join(
        f"cluster C{k} = {{a{k}, b{k}}}; C{k} -> C{(k + 1) % size}" for k in range(size)
    )


@pytest.mark.parametrize("members", ["", f" = {{{', '.join(f'x{n}' for n in range(60))}}}"])
def test_a_cycle_through_a_large_cluster_is_diagnosed(members):
    cycle = f"cluster X{members}; X -> c -> X"
    found = diagnose(f"{cycle}; missing X; c <-> R_X", "P(c)")
    assert (found.mechanism, found.ignorable) == ("MNAR", False)
    assert diagnose(f"{cycle}; X -> R_c", "P(c)").complete_cases_valid is False


def test_what_is_not_shown_is_not_called_mnar():
    # Only acyclicity rules out x1 -> c, and the ring leaves no room for that search.
    graph = "cluster X = {x1, x2}; X -> c; c -> x1; c <-> R_x1; x2 -> R_x1; inside drawn"
    assert diagnose(graph, "P(c)").mechanism == "MAR"
    found = diagnose(f"{graph}; {ring(300)}", "P(c)", time_limit=0)
    assert (found.mechanism, found.ignorable) == ("unknown", None)
    assert "may be MNAR" in str(found)
    assert diagnose(f"{ring(300)}; C5 -> R_C5", "P(C1)", time_limit=0).mechanism == "MNAR"


def test_mechanisms_of_cluster_graphs_are_the_worst_of_their_graphs():
    order, seen = ["MCAR", "MAR", "MNAR"], set()
    for seed in range(40):
        graph = random_graph(random.Random(seed), sizes=(1, 2, 3))
        query = f"P({min(graph.variables)})"
        graphs = list(islice(compatible_graphs(graph, maximal=True), 40))
        if len(graphs) < 40:
            worst = max(
                (diagnose(g, query, time_limit=0).mechanism for g in graphs), key=order.index
            )
            assert diagnose(graph, query).mechanism == worst, graph
            seen.add(worst)
    assert seen == set(order)
