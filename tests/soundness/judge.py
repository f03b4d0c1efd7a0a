"""Hold any result against the oracle."""

import json

from reasoner import check
from tests.truth import check_counterexample, formula_error


def saved(evidence):
    """Its dict, after a trip through a JSON file."""
    return json.loads(json.dumps(evidence.to_dict()))


def assert_sound(result, seeds=(0,)):
    """A "yes" has a formula that is right as printed, and a "no" has two models that show it."""
    claim = f"{result.query} in {result.graph} =>"
    if result.verdict == "unknown":
        assert result.reason, claim
        assert result.estimand is None, claim
        return
    if result.verdict == "recoverable":
        for seed in seeds:
            error = formula_error(result.graph, result.query, str(result.estimand), seed)
            assert error < 1e-9, f"{claim} {result.estimand} errs by {error:.3g}"
    else:
        nodes = set().union(*result.obstruction.directed, *result.obstruction.bidirected)
        least_gap = 1e-4 if len(nodes) <= 6 else 1e-12
        models = saved(result.counterexample())
        check_counterexample(result.graph, result.query, models, least_gap=least_gap)
    assert check(saved(result)), f"{claim} its evidence fails check"
