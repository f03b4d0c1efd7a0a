"""An oracle that shares only value types and the parser with the product.

Graphs, queries and formulas may be text or values. A right formula errs by less than 1e-9:

>>> graph = "X -> Y; Y -> R_X"
>>> formula_error(graph, "P(X, Y)", "P(X* | Y, R_X=0) P(Y)", seed=0) < 1e-9
True
>>> formula_error(graph, "P(X, Y)", "P(X*, Y | R_X=0)", seed=0) < 1e-9
False

A term that the data do not show raises `Unrecorded`. For a cluster formula, pass a compatible
graph and `members=members_of(cluster_graph)`, or any dict from names to the nodes they stand for.

A `Table` has `.axes` and `.cells`; `.at({"X": 0})` slices it and `.over(axes)` lays it out:

>>> model = random_model(graph, seed=1, levels={"X": 3})
>>> true_value(model, "P(Y | do(X))").cells.shape
(2, 3)
>>> evaluate("P(X* | R_X=0)", model).axes
('X',)
>>> model.law(["Y"], fixed={"R_X": 1}, do=["X"]).over(["X", "Y"]).shape
(3, 2)

`recorded_law(model)` is the law of the data by pattern. `population(model)` is the same as a
DataFrame with the column `weight`, and `sample(model, rows, seed)` draws from it.

`check_counterexample(graph, query, result.counterexample().to_dict())` returns the gap between
the two answers, or raises an AssertionError that names the broken promise.

`random_claim(seed, size=4)` is the text of a graph and a query. With `unusual=True` it mixes in
latents, shared indicators, indicators with children or in the query, and `monotone`.
`selected=True` adds selection, and `odds=True` asks for `OR(...)`.

Under selection, a formula's terms need `S=1` among their conditions, and the recorded law, the
population and samples are those of the selected rows, with no column for S. For `OR(...)`, errors
and gaps are in log odds ratios; the truth is `log_odds_ratios(true_value(model, query), query)`.
"""

from tests.truth.claims import random_claim
from tests.truth.counterexamples import check_counterexample
from tests.truth.formulas import evaluate, formula_error, step_error
from tests.truth.inputs import members_of
from tests.truth.models import Model, log_odds_ratios, random_model, true_value
from tests.truth.recorded import Unrecorded, population, recorded_law, sample
from tests.truth.tables import Table

__all__ = [
    "Model",
    "Table",
    "Unrecorded",
    "check_counterexample",
    "evaluate",
    "formula_error",
    "log_odds_ratios",
    "members_of",
    "population",
    "random_claim",
    "random_model",
    "recorded_law",
    "sample",
    "step_error",
    "true_value",
]
