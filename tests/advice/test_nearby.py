import json

import pytest

from reasoner import assumptions, check, parse_query, repairs
from reasoner.command import main
from tests.truth import formula_error, random_claim

CONFOUNDED = "Z -> {X, Y}; X -> Y; "


@pytest.mark.parametrize(
    ("graph", "query", "expected"),
    [
        ("X -> Y -> R_Y", "P(Y | X)", ["OR(Y, X)", "P(Y | X, R_Y=0)"]),
        (
            CONFOUNDED + "Y -> S; selected S",
            "P(Y | do(X))",
            ["OR(Y, do(X) | Z)", "P(Y | Z, S=1, do(X))"],
        ),
        (
            CONFOUNDED + "Z -> S; selected S",
            "P(Y | do(X))",
            ["OR(Y, do(X) | Z)", "P(Y | Z, do(X))", "P(Y | S=1, do(X))"],
        ),
        (
            "cluster Z; " + CONFOUNDED + "Z -> R_Z; X -> R_Y",
            "E[Y | do(X=1)]",
            ["OR(Y, do(X) | Z)", "E[Y | Z, do(X=1)]", "E[Y | R_Z=0, do(X=1)]"],
        ),
        ("X -> Y; X <-> Y", "P(Y | do(X))", []),
        # A mediator's levels would not give the effect.
        ("X -> M -> Y; M -> R_Y; M -> R_M", "P(Y | do(X))", ["P(Y | R_Y=0, do(X))"]),
    ],
)
def test_what_survives_a_no(graph, query, expected):
    assert [str(near.query) for near in repairs(graph, query, limit=0).nearby] == expected


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{"unusual": True}, {"selected": True, "odds": True}])
def test_nearby_formulas_equal_the_truth(options, exhaustive):
    count = 0
    for seed in range(600 if exhaustive else 25):
        graph, query = random_claim(seed, size=3, **options)
        for near in repairs(graph, query, limit=0, time_limit=2).nearby:
            assert parse_query(str(near.query), graph) == near.query != parse_query(query)
            assert formula_error(graph, near.query, near.result.estimand, seed) < 1e-9
            count += 1
    assert count > 3


def test_the_command_gives_nearby_queries_and_repairs_as_json(capsys):
    assert main(["advise", "X -> Y -> R_Y", "P(Y | do(X))", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["nearby"][0]["query"] == "OR(Y, do(X))"
    assert found["repairs"][0]["changes"] == ["assume no Y -> R_Y"]
    assert all(map(check, [found, *found["nearby"], *found["repairs"]]))


def test_the_command_prints_both_lists_with_edges_out_of_indicators_last(capsys):
    words = ["advise", "X -> Y; missing X", "P(Y | X)"]
    assert main(words) == 0
    losing, changing = capsys.readouterr().out.split("\n\n")[-2:]
    assert "makes this formula wrong:\n  Y -> R_X\n" in changing and "Y -> R_X" not in losing
    assert main(["advise", "X -> Y; X -> R_Y", "P(Y | X)", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["assumptions"] == [
        "Y -> R_Y",
        "R_Y <-> Y",
        "R_Y -> Y",
    ]


def test_names_stay_text_in_a_notebook():
    shown = assumptions('X -> "<b>"; missing "<b>"', 'P("<b>")')._repr_html_()
    assert "&lt;b&gt;" in shown and "<b>" not in shown


def test_repairs_seek_them_once_and_only_when_they_are_read(monkeypatch):
    asked = []
    monkeypatch.setattr("reasoner.advice.repair.nearby", lambda *claim: asked.append(claim) or [])
    found = repairs("X -> Y -> R_Y", "P(Y | X)")
    assert not asked
    assert found.nearby == found.to_dict()["nearby"] == []
    assert len(asked) == 1
