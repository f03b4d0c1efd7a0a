"""What a release has saved must pass `check` in every later one. Add files; never change them."""

import json
from pathlib import Path

import pytest

from reasoner import check
from reasoner.certificates.migration import migrated

FOLDER = Path(__file__).parent / "saved"
RESULTS = [
    json.loads(line)
    for path in sorted(FOLDER.glob("*.jsonl"))
    for line in path.read_text(encoding="utf-8").splitlines()
]


@pytest.mark.parametrize("result", RESULTS, ids=lambda result: result["query"])
def test_a_saved_result_still_holds(result):
    assert check(result)


def test_each_verdict_with_evidence_is_among_them():
    verdicts = {result["verdict"] for result in RESULTS}
    assert verdicts == {"recoverable", "recoverable_per_graph", "not_recoverable"}


@pytest.mark.parametrize("result", RESULTS, ids=lambda result: result["query"])
def test_an_older_format_hides_no_false_fact(result):
    changes = [{"partially_observed": {"Q": "R_Q"}}, {"decided_for": "P(Q)"}]
    if formula := result["estimand"]:
        changes += [{"estimand": f"1 + {formula}"}, {"requires": ["R_Q=1"]}]
    for change in changes:
        assert not check(result | change), change


@pytest.mark.parametrize("result", [r for r in RESULTS if r["format"] == 1 and r["estimand"]])
def test_any_derivation_can_be_written_step_by_step(monkeypatch, result):
    monkeypatch.setattr("reasoner.certificates.old_derivations.follows", lambda *_: False)
    assert check(result)


def test_the_brackets_of_format_1_are_replayed(monkeypatch):
    saved = json.loads((FOLDER / "format-1-high-power.jsonl").read_text(encoding="utf-8"))
    # Simplifying would hide the brackets, but it cannot where a sum was also taken in stages.
    monkeypatch.setattr("reasoner.certificates.old_derivations.follows", lambda *_: False)
    assert migrated(saved)["estimand"] != saved["estimand"]
    assert check(saved)
