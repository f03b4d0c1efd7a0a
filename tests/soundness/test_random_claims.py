"""Answers to random claims, against exact laws. `--exhaustive` runs thousands."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from benchmarks.families.sketch import draw_graph, draw_query, query_text
from reasoner import recover
from tests.soundness.judge import assert_sound
from tests.truth import random_claim
from tests.truth.claims import FEATURES

MIXES = {
    "plain": {},
    "mixed": {"unusual": True},
    **{feature: {"unusual": [feature]} for feature in FEATURES},
    "selected": {"selected": True},
    "selected dropout": {"selected": True, "unusual": ["monotone"]},
    "odds": {"odds": True},
    "everything": {"selected": True, "odds": True, "unusual": True},
}


@pytest.mark.parametrize("mix", MIXES)
def test_answers_are_sound_and_nearly_all_claims_get_one(mix, exhaustive):
    verdicts = Counter()
    for seed in range(1000 if exhaustive else 15):
        result = recover(*random_claim(seed, **MIXES[mix]))
        assert_sound(result)
        verdicts[result.verdict] += 1
    assert verdicts["recoverable"]
    assert verdicts["not_recoverable"]
    assert verdicts["unknown"] <= verdicts.total() / 10


def test_with_nothing_missing_every_effect_is_decided(exhaustive):
    verdicts = set()
    for seed in range(1000 if exhaustive else 20):
        random = Random(seed)
        sketch = draw_graph(random, 6, density=0.6, confounding=random.randint(3, 8), missing=0)
        kind = random.choice(["effect", "conditional-effect"])
        result = recover(str(sketch), query_text(*draw_query(random, sketch, kind)))
        assert_sound(result)
        verdicts.add(result.verdict)
    assert verdicts == {"recoverable", "not_recoverable"}


def test_the_default_method_finds_whatever_recoverall_finds(exhaustive):
    found = 0
    for seed in range(1000 if exhaustive else 20):
        claim = random_claim(seed, size=3, unusual=seed % 2 == 0)
        classic = recover(*claim, method="recoverall")
        if classic.verdict == "recoverable":
            found += 1
            assert_sound(classic)
            assert recover(*claim).verdict == "recoverable", claim
    assert found


def test_no_edge_of_an_obstruction_can_go(exhaustive):
    refuted = 0
    for seed in range(1000 if exhaustive else 25):
        result = recover(*random_claim(seed, size=3, unusual=seed % 2 == 0))
        if result.verdict != "not_recoverable":
            continue
        refuted += 1
        kept = {part: getattr(result.obstruction, part) for part in ("directed", "bidirected")}
        core = replace(result.graph, **kept)
        assert recover(core, result.query).verdict != "recoverable"
        for part, edges in kept.items():
            for edge in edges - core.dropout_edges:
                smaller = replace(core, **{part: edges - {edge}})
                assert recover(smaller, result.query).verdict != "not_recoverable", smaller
    assert refuted
