"""Every graph over two partially observed variables. `--exhaustive` runs all 30,720 claims."""

from collections import Counter

from benchmarks.families.two_variables import RECOVERABLE, bivariate, bivariate_graphs
from reasoner import parse_graph, recover
from tests.soundness.judge import assert_sound


def test_the_family_has_6144_different_graphs():
    assert len(set(map(parse_graph, bivariate_graphs()))) == 6144


def test_each_claim_is_decided_with_evidence(exhaustive):
    counts = Counter()
    for claim in bivariate(count=None if exhaustive else 100):
        result = recover(claim["graph"], claim["query"])
        assert result.verdict != "unknown", claim
        assert_sound(result)
        counts[claim["query"]] += result.verdict == "recoverable"
    if exhaustive:
        assert counts == RECOVERABLE


def test_the_joint_is_recoverable_in_135_graphs():
    # An edge between a variable and its indicator rules the joint out, which leaves 384 graphs.
    censoring = {f"{name} {arrow} R_{name}" for name in "XY" for arrow in ("->", "<->")}
    graphs = [graph for graph in bivariate_graphs() if censoring.isdisjoint(graph.split("; "))]
    verdicts = Counter(recover(graph, "P(X, Y)").verdict for graph in graphs)
    assert verdicts == {"recoverable": 135, "not_recoverable": 384 - 135}
