"""`check` accepts evidence only for what it shows."""

from copy import deepcopy
from dataclasses import replace
from itertools import combinations, pairwise, permutations
from random import Random

import pytest

from reasoner import check, recover
from reasoner.values.graph import FrozenMap
from tests.soundness.judge import saved
from tests.truth import formula_error, random_claim

FRONT_DOOR = "X -> M -> Y; X <-> Y; X -> R_M; M -> R_Y"
EFFECT = "P(Y | do(X))"
REFUTED = [("Y -> C <-> R_Y", "P(Y | C)"), ("X -> Y -> {R_X R_Y}", "P(X)")]


@pytest.fixture(scope="module")
def proof():
    proof = saved(recover(FRONT_DOOR, EFFECT))
    assert check(proof)
    return proof


def test_no_step_can_be_left_out(proof):
    steps = proof["derivation"]
    for place in range(len(steps)):
        assert not check(proof | {"derivation": steps[:place] + steps[place + 1 :]})


def test_no_part_of_a_step_can_be_swapped_for_that_of_the_next(proof):
    for place, (step, other) in enumerate(pairwise(proof["derivation"])):
        for part in ("rule", "term", "equals", "arguments"):
            if step[part] != other[part]:
                altered = deepcopy(proof)
                altered["derivation"][place][part] = other[part]
                assert not check(altered), (place, part)


@pytest.mark.parametrize(
    "change",
    [
        {"estimand": "P(Y* | X, R_Y=0)"},
        {"estimand": None},
        {"query": "P(Y | X)"},
        {"verdict": "not_recoverable"},
        {"verdict": "unknown"},
        {"derivation": []},
        {"graph": f"{FRONT_DOOR}; X -> Y"},
        {"graph": f"{FRONT_DOOR}; M <-> Y"},
        {"graph": f"{FRONT_DOOR}; Y -> R_Y"},
        {"graph": f"{FRONT_DOOR}; missing X"},
    ],
    ids=str,
)
def test_a_derivation_shows_no_other_claim(proof, change):
    assert not check(proof | change)


@pytest.mark.parametrize(("graph", "query"), REFUTED)
def test_a_refutation_needs_each_of_its_edges(graph, query):
    result = recover(graph, query)
    refutation = saved(result)
    assert check(refutation)
    assert not check(refutation | {"verdict": "recoverable"})
    assert not check(refutation | {"query": "P(Y | R_Y=0)"})
    for part in ("directed", "bidirected"):
        edges = getattr(result.graph, part)
        for edge in edges:
            smaller = str(replace(result.graph, **{part: edges - {edge}}))
            obstruction = refutation["obstruction"] | {"graph": smaller}
            assert not check(refutation | {"graph": smaller, "obstruction": obstruction}), edge


def neighbours(graph, query):
    """Claims that are one change away. Some are not valid."""
    for edge in permutations(sorted(graph.nodes), 2):
        yield replace(graph, directed=graph.directed ^ {edge}), query
    for edge in combinations(sorted(graph.nodes), 2):
        yield replace(graph, bidirected=graph.bidirected ^ {edge}), query
    for chain in [*permutations(sorted(graph.missing), 2), *sorted(graph.monotone)]:
        yield replace(graph, monotone=graph.monotone ^ {chain}), query
    for name in sorted(graph.variables):
        yield replace(graph, latent=graph.latent ^ {name}), query
        for indicator in (f"R_{name}", *sorted(graph.indicators)):
            yield replace(graph, missing=FrozenMap({**graph.missing, name: indicator})), query
    for name in sorted(graph.nodes):
        parts = {
            part: tuple(other for other in getattr(query, part) if other != name)
            for part in ("outcomes", "given", "actions")
        }
        for part, names in parts.items():
            yield graph, replace(query, **parts | {part: (*names, name)})
        values = tuple(pair for pair in query.values if pair[0] != name)
        yield graph, replace(query, **parts, values=values)
        for value in ((), ((name, "0"),), ((name, "1"),)) if name in graph.indicators else ():
            yield graph, replace(query, values=values + value)


def test_evidence_that_passes_for_a_nearby_claim_is_true_of_it(exhaustive):
    accepted = rejected = 0
    for seed in range(500 if exhaustive else 15):
        result = recover(*random_claim(seed, size=3, unusual=seed % 2 == 0))
        evidence, nearby = saved(result), list(neighbours(result.graph, result.query))
        for graph, query in nearby if exhaustive else Random(seed).sample(nearby, 15):
            graph, query = str(graph), str(query)
            moved = evidence | {"graph": graph, "query": query}
            if "obstruction" in moved:
                moved["obstruction"] = moved["obstruction"] | {"graph": graph}
            if not check(moved):
                rejected += 1
            elif result.verdict == "recoverable":
                accepted += 1
                assert formula_error(graph, query, moved["estimand"]) < 1e-9, (query, graph)
            else:
                accepted += 1
                assert recover(graph, query).verdict != "recoverable", (query, graph)
    assert accepted
    assert rejected
