import json

import pytest

from benchmarks.__main__ import main
from benchmarks.families import FAMILIES
from reasoner import parse_graph, recover
from reasoner.syntax.queries import as_query


@pytest.mark.parametrize("family", FAMILIES)
def test_an_exported_family_holds_valid_claims_that_follow_the_seed(family, capsys):
    main([family, "--quick", "--export", "--seed", "1"])
    claims = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert claims == FAMILIES[family](1, True)
    assert len({claim["id"] for claim in claims}) == len(claims)
    for claim in claims:
        assert as_query(claim["query"], parse_graph(claim["graph"])).outcomes


@pytest.mark.parametrize("family", ["dropout", "large", "scaling"])
def test_answers_known_by_construction_are_ours(family):
    for claim in FAMILIES[family](0, True):
        if claim["size"] <= 50:
            assert recover(claim["graph"], claim["query"]).verdict == claim["expect"], claim["id"]


def test_a_run_writes_its_files_and_reports_a_disagreement(tmp_path):
    claims = tmp_path / "mine.jsonl"
    rows = [
        {"graph": "X -> Y -> R_X", "query": "P(X)", "expect": "recoverable"},
        {"graph": "Y -> R_Y", "query": "P(Y)", "expect": "recoverable"},
    ]
    claims.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    assert main(["sparse", "--claims", str(claims), "--baselines", "-o", str(tmp_path)]) == 1
    report = (tmp_path / "results.md").read_text(encoding="utf-8")
    assert "| sparse | reasoner | 2 | 1 | 1 | 0 |" in report
    assert "mine-1: `P(Y)` in `Y -> R_Y`" in report
    assert "mine-0" not in report
    assert all((tmp_path / name).stat().st_size for name in ("solved.png", "size.png"))
