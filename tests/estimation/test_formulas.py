"""Every form of formula, by tables and by regression, against exact laws."""

import numpy as np
import pandas as pd
import pytest

from reasoner import NoEstimateError, compatible_graphs, estimate, parse_graph, recover
from reasoner.estimation import tables
from tests.estimation.support import by_formula, gap, saturated
from tests.truth import members_of, population, random_claim, random_model

MAR = "X -> Y; Y -> R_X"
CROSSED = "X -> Y; Y -> R_X; X -> R_Y"
FORMS = {
    "product": (MAR, "P(X, Y)", "P(X* | Y, R_X=0) P(Y)"),
    "weights": (MAR, "P(X, Y)", "P(X*, Y, R_X=0) / P(R_X=0 | Y)"),
    "plus": (MAR, "P(X, Y)", "P(X*, Y, R_X=0) + P(X* | Y, R_X=0) P(Y, R_X=1)"),
    "minus": (MAR, "P(X, Y)", "P(X*, Y, R_X=0) / (1 - P(R_X=1 | Y))"),
    "numbers": (MAR, "P(X)", "sum[Y](0.5 P(X* | Y, R_X=0) (2 P(Y)))"),
    "named part": (
        MAR,
        "P(Y | X)",
        "w1(X, Y) / sum[Y'](w1(X, Y')) where w1(X, Y) = P(X* | Y, R_X=0) P(Y)",
    ),
    "known indicator": (
        MAR,
        "P(X, R_X)",
        "P(R_X | R_X=0) P(X*, R_X=0) + P(R_X | R_X=1) sum[Y](P(X* | Y, R_X=0) P(Y, R_X=1))",
    ),
    "two propensities": (
        CROSSED,
        "P(X, Y)",
        "P(X*, Y*, R_X=0, R_Y=0) / (P(R_X=0 | Y*, R_Y=0) P(R_Y=0 | X*, R_X=0))",
    ),
    "free variable": (
        "A -> B -> X -> Y; X <-> A <-> Y; R_Y",
        "P(Y | do(X))",
        "sum[A](P(Y* | A, B, X, R_Y=0) P(X | A, B) P(A)) / sum[A](P(X | A, B) P(A))",
    ),
    "primes": (
        "X -> M -> Y; X <-> Y; X -> R_M; M -> R_Y",
        "P(Y | do(X))",
        "sum[M](P(M* | X, R_M=0) sum[X'](P(Y* | X', M*, R_M=0, R_Y=0) P(X')))",
    ),
}
CLUSTERS = "cluster Z = {z1, z2}; cluster X = {x1, x2}; cluster Y = {y1, y2}; "


@pytest.fixture(scope="module")
def proved(request):
    count = 2000 if request.config.getoption("exhaustive") else 60
    claims = (random_claim(seed, unusual=seed % 2 == 1) for seed in range(count))
    results = [recover(*claim, time_limit=1) for claim in claims]
    found = [result for result in results if result.estimand is not None]
    assert len(found) > count / 4
    return found


def put(result, data, **options):
    return by_formula(
        result.graph, result.query, result.estimand, data, weights="weight", **options
    )


def prune_at_once(monkeypatch):
    """Treat small tables as large ones are."""
    monkeypatch.setattr(tables, "FEW_ENTRIES", 0)


@pytest.mark.parametrize("way", ["tables", "pruned", "glm"])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_exact_law(form, way, monkeypatch):
    graph, query, formula = FORMS[form]
    model = random_model(graph, seed=3)
    options = {"model": "glm", "terms": saturated(model.graph)} if way == "glm" else {}
    if way == "pruned":
        prune_at_once(monkeypatch)
    found = by_formula(graph, query, formula, population(model), weights="weight", **options)
    assert gap(found, model) < (1e-5 if options else 1e-12)


def test_the_provers_formulas_give_the_exact_law(proved):
    for result in proved:
        model = random_model(result.graph, seed=1)
        assert gap(put(result, population(model)), model) < 1e-9, (result.graph, result.query)


def test_saturated_regressions_give_the_exact_law(proved):
    for result in proved[::3]:
        model = random_model(result.graph, seed=2, levels=2)
        found = put(result, population(model), model="glm", terms=saturated(result.graph))
        assert gap(found, model) < 1e-5, (result.graph, result.query)


@pytest.mark.parametrize("pruned", [False, True])
def test_a_number_never_depends_on_an_empty_stratum(proved, pruned, monkeypatch):
    """However the empty cells are filled with a trace of mass, the numbers given stay the same."""
    if pruned:
        prune_at_once(monkeypatch)
    random, given, withheld = np.random.default_rng(0), 0, 0
    for result in proved[pruned::2]:
        law = population(random_model(result.graph, seed=4))
        kept = random.random(len(law)) < random.choice([0.5, 2 / len(law), 5 / len(law)])
        kept[0] = True
        holes = put(result, law.assign(weight=law["weight"] * kept)).table["plug_in"]
        trace = np.where(kept, law["weight"], 1e-16 * random.uniform(0.1, 1, len(law)))
        filled = put(result, law.assign(weight=trace)).table["plug_in"].reindex(holes.index)
        known = holes.notna()
        # Beside an NA, cells cannot be normalised, so only their proportions must agree.
        cells = pd.DataFrame({"holes": holes, "filled": filled.where(known), "na": ~known})
        conditions = [*result.query.given, *result.query.actions]
        totals = cells.groupby(conditions or np.zeros(len(cells))).transform("sum")
        filled *= (totals["holes"] / totals["filled"]).where(totals["na"] > 0).fillna(1)
        assert np.allclose(holes[known], filled[known], atol=1e-5), (result.graph, result.query)
        given, withheld = given + known.any(), withheld + (~known).any()
    assert min(given, withheld) >= 2


@pytest.mark.parametrize(
    ("edges", "query"),
    [
        ("Z -> X -> Z; X -> Y; Z -> R_X; Z <-> R_Y", "P(Y | do(X))"),
        ("Z -> X -> Z; X -> Y; Z -> R_X; Z <-> R_Y", "P(X, Y, Z)"),
        ("Z -> X -> Y; Z <-> Y; Z <-> R_Y", "P(Y | do(X))"),
        ("Z -> X -> Y; Z -> R_x1; R_y2", "P(y2 | x1)"),
        ("Z -> X -> Y; Z -> R_X", "P(X | R_X)"),
    ],
)
def test_cluster_graphs(edges, query):
    graph = parse_graph(CLUSTERS + edges)
    model = random_model(next(iter(compatible_graphs(graph, maximal=True))), seed=5, levels=2)
    found = estimate(graph, query, population(model), weights="weight")
    assert gap(found, model, members_of(graph)) < 1e-9
    assert not set(found.table.index.names) & graph.clusters.keys()


def test_a_cluster_of_unknown_members_needs_a_column_of_its_name():
    graph = "cluster Care; Care -> Y; Care -> R_Y"
    model = random_model("Care -> Y; Care -> R_Y")
    assert gap(estimate(graph, "P(Y)", population(model), weights="weight"), model) < 1e-12


def test_no_formula_raises_with_the_result():
    with pytest.raises(NoEstimateError, match="not recoverable") as caught:
        estimate("Y -> R_Y", "P(Y)", population(random_model("Y -> R_Y")))
    assert caught.value.result.verdict == "not_recoverable"
