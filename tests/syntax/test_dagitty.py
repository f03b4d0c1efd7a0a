import json
import re
from pathlib import Path

import pytest

from reasoner import GraphError, parse_graph, read_graph

SAMPLES = Path(__file__).parent / "dagitty"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))


def read_taking_advice(path):
    """Add each `missing` line that a message suggests, and remove the proxy if it says so."""
    text = path.read_text(encoding="utf-8")
    for _ in range(5):
        try:
            return parse_graph(text)
        except GraphError as error:
            if proxy := re.search(r"(\w+) may be a proxy", str(error)):
                text = text.replace(f"-> {proxy[1]}", "")
            text += "\n" + re.search("`(missing .*?)`", str(error))[1]
    raise AssertionError("the advice does not lead to a graph")


@pytest.mark.parametrize("name", EXPECTED)
def test_samples(name):
    expected = EXPECTED[name]
    graph = (read_taking_advice if expected["may_ask"] else read_graph)(SAMPLES / name)
    assert sorted(map(list, graph.directed)) == expected["directed"]
    assert sorted(map(list, graph.bidirected)) == expected["bidirected"]
    assert sorted(graph.latent) == expected["latent"]
    assert graph.missing == expected["missing"]
    assert parse_graph(str(graph)) == graph


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("dag { X -> Y R_Y }", "X -> Y; missing Y"),
        ("A -> Y A -> R_Y", "A -> Y; A -> R_Y"),
        ("U [latent]; Y <- U -> R_Y", "latent U; U -> Y; U -> R_Y"),
        ("dag { latent U\nU -> Y }\nmissing Y", "latent U; U -> Y; missing Y"),
        ('strict DAG "my model"\n{ A->B }', "A -> B"),
        ("dag{ {a -> {b c}} -> d }", "a -> b; a -> c; a -> d; b -> d; c -> d"),
        ('dag { graph [bb="0,0,1,1"] a -> b [beta=-0.5, pos="1,2"] a [] }', "a -> b"),
        ('dag { "long " + "name" -> "two \\\nlines" }', '"long name" -> "two lines"'),
        ("digraph { rankdir=LR node [shape=box] a -> b // note\n /* c */ }", "a -> b"),
        ('a [cluster="C"] b [cluster=C] C -> Y', "cluster C = {a, b}; C -> Y"),
        ("{A B} [u]", "latent A, B"),
        ("X [unobserved] M_X", "missing X as M_X"),
        ("X X_miss", "missing X as X_miss"),
        ("X -> X* <- R_X", "missing X"),
        ('X -> "X*" <- gone', "missing X as gone"),
        ("X -> Xstar <- visit -> Y_star <- Y", "missing X, Y as visit"),
        ("X -> X_obs <- R_Y; Y", "missing X, Y as R_Y"),
        ("X -> X_obs -> Y; observed X_obs", "observed X_obs; X -> X_obs; X_obs -> Y"),
    ],
)
def test_forms(text, meaning):
    assert parse_graph(text) == parse_graph(meaning)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "X -> X_obs <- R_X; X_obs -> Y",
            "X_obs is read as the proxy of X, but it has the child Y",
        ),
        ("X -> X_obs <- R_X; X_obs <-> Y", "bidirected"),
        ("{X R_X Z} -> X_obs", "has the parents R_X, X, Z"),
        ("{X Z} -> X_obs; R_X", "has the parent Z"),
        ("X -> Xstar", "`missing X`"),
        ("{X gone} -> X.obs", "`missing X as gone`"),
        ("A -> Y*", "may be a proxy"),
        ("x; A -> Rx", "`missing x as Rx`"),
        ("Age; A -> age_miss", "`missing Age as age_miss`"),
        ("bmi; A -> bmi_missing", "`observed bmi_missing`"),
        ("missing x; x -> Rx", "`missing x as Rx`"),
        ("Y; A -> Y_missingness", "`missing Y as Y_missingness`"),
        ("Y; A -> is.na.Y", "`missing Y as is.na.Y`"),
        ("Y; A -> Y_observed", "`missing Y as Y_observed`"),
        ('Y; A -> "Missingness in Y"', "may be the indicator of Y"),
        ("dag { A -- B }", "no direction"),
        ("dag { A @-> B }", "no direction"),
        ("g <- dagitty('dag { A -> B }')", "R code"),
        ("mag { A -> B }", "draw a dag"),
        ("dag { A -> B", "'}' to close"),
        ("My study\ndag { A -> B }", "start a title with #"),
        ("A -> U [latent]", "stands on an edge"),
        ("U [latnet]", "did you mean [latent]"),
        ("U [latent=maybe]", "takes no value"),
        ("A 1\nE E\nD O\n\nA E D\nE D", "old format"),
    ],
)
def test_open_meanings_get_a_message(text, message):
    with pytest.raises(GraphError, match=re.escape(message)):
        parse_graph(text)


def test_a_tag_without_effect_gets_a_remark():
    graph = parse_graph("C [adjusted]; Y -> C <-> R_Y")
    assert graph == parse_graph("Y -> C <-> R_Y")
    assert "[adjusted] on C does not change the query" in graph.remarks[0]
