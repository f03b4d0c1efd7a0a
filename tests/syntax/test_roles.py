"""No way of writing a graph loses a node's role or an edge in silence."""

import re

import networkx as nx
import pytest

from reasoner import GraphError, from_networkx, parse_graph, read_graph

CONFOUNDED = "U -> Y; U -> R_Y"
HIDDEN = f"{CONFOUNDED}; latent U"
SELECTED = "Y -> S; selected S"


@pytest.mark.parametrize(
    "tags",
    [
        'observed="no"',
        "Observed=False",
        "measured=0",
        "observed=never",
        "hidden",
        "unmeasured=yes",
        "type=latent",
        'role="unobserved confounder"',
        'label="Unobserved Confounders"',
        'label="U (unmeasured)"',
    ],
)
def test_tags_that_mean_latent(tags):
    assert parse_graph(f"digraph {{ U [{tags}]; {CONFOUNDED} }}") == parse_graph(HIDDEN)


@pytest.mark.parametrize(
    "tags",
    [
        "observed=yes",
        "latent=false",
        'label="Latent TB"',
        'status="not missing"',
        "s=3",
        "spatial",
        "observed=baseline",
    ],
)
def test_tags_that_give_no_role(tags):
    assert parse_graph(f"digraph {{ U [{tags}]; {CONFOUNDED} }}") == parse_graph(CONFOUNDED)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("dag { Y -> S\n S [selected] }", SELECTED),
        ("dag { Y -> S selected S }", SELECTED),
        ("Y -> S; S [latent, s]", SELECTED),
        ("Y -> S; selection S", SELECTED),
        (f"{CONFOUNDED}; unobserved U", HIDDEN),
        (f"{CONFOUNDED} latent U", HIDDEN),
        (f"{CONFOUNDED}; {{U Y R_Y}} [observed=no]", HIDDEN),
        (f"{CONFOUNDED}; latnet U", HIDDEN),
        (f"{CONFOUNDED}\nU is unobserved", HIDDEN),
        ("X -> Y; mising X, Y as gone", "X -> Y; missing X, Y as gone"),
        ("X -> Y; Misssing {X Y}", "X -> Y; missing X, Y"),
        ("X -> Y; X missing; Y missing", "X -> Y; missing X, Y"),
        ("X -> Y; X, Y are missing; Z", "X -> Y; missing X, Y; Z"),
        ("X -> Y; missing [X, Y]", "X -> Y; missing X, Y"),
        ('X -> selected; "hidden" [selected]', "X -> selected; selected hidden; observed hidden"),
        ("X -> selected; {hidden} [selected]", "X -> selected; selected hidden; observed hidden"),
        ("missing [outcome]; missing -> outcome", '"missing" -> outcome'),
        ("Y -> S; selcted S", SELECTED),
        ("C -> R_C; clsuter C", "C -> R_C; cluster C"),
        ("X -> Y; monotonic X, Y", "X -> Y; monotone X, Y"),
        ("patent X; X mission; X -> Y -> mission", '"patent"; X -> Y -> "mission"'),
        ("X hidden; missing hidden", 'X; missing "hidden"'),
        ("clustered X; X partial; R_partial", '"clustered"; X; missing "partial"'),
        ("dag { X latent Y X -> Y }; observed latent", 'X -> Y; "latent"'),
        ("X Y hidden", 'X; Y; "hidden"'),
        ("digraph { X -> Y [observed=yes, measured=2019, hidden=false] }", "X -> Y"),
        (
            "a_obs -> a_miss -> b_miss; b_obs",
            "a_obs -> a_miss -> b_miss; missing a_obs as a_miss; missing b_obs as b_miss",
        ),
        ("Y [observed=partially]", "missing Y"),
        ('Y [indicator="gone"]; Y -> gone', "Y -> gone; missing Y as gone"),
        ('digraph { 1 [label=Y]; 2 [label="R_Y"]; 1 -> 2 }', "1 -> 2; missing 1 as 2"),
        ("digraph { node [observed=no]; U; Y [observed=yes]; U -> Y }", "U -> Y; latent U"),
        ("digraph { Y; { node [latent=true]; U; Y }; U -> {Y X} }", "U -> {X Y}; latent U"),
        ("dag { node [observed=no] U node [observed=yes] U -> Y }", "U -> Y; latent U"),
        ("digraph { U, V [latent]; A -> B, C -> D }", "latent U, V; A -> B; C -> D"),
        ("digraph { { edge [dir=both]; A -> B }; B -> C }", "A <-> B -> C"),
        ("digraph { A -> B -> C [dir=back] }", "C -> B -> A"),
        ("digraph { A -> B [dir=both, arrowtail=none] }", "A -> B"),
        ("digraph { A -> subgraph s { B C }; subgraph s {} -> D }", "A -> {B C} -> D"),
        ('strict digraph "" { node [label="\\N"]; A -> R_A }', "A -> R_A"),
        ("digraph { subgraph -> Y }", '"subgraph" -> Y'),
        ("digraph { Node [observed=no]; Node -> Y }", '"Node" -> Y; latent "Node"'),
        ("dag { graph [latent]\n {graph X} -> Y }", '{"graph" X} -> Y; latent "graph"'),
        (
            "arm -> ache_obs -> ache_miss",
            "arm -> ache_obs -> ache_miss; missing ache_obs as ache_miss",
        ),
        ("unmeasured_confounder -> Y", "unmeasured_confounder -> Y; latent unmeasured_confounder"),
        (
            'graph[directed 1 node[id 0 label "U" observed "no"] node[id "Y"] node[id "R_Y"]'
            ' edge[source 0 target "Y"] edge[source 0 target "R_Y"]]',
            HIDDEN,
        ),
    ],
)
def test_clear_meanings_are_read(text, meaning):
    graph = parse_graph(text)
    assert graph == parse_graph(meaning) == parse_graph(str(graph))


@pytest.mark.parametrize(
    "text",
    [
        "X -> selected -> Y",
        "dag { X -> Y selected X -> selected }",
        "selected X Y\nX -> Y -> selected",
        "selected X -> Y",
        "dag { A selected B }",
        "X -> selected; missing selected Y",
        "selected [outcome]\nX -> selected",
    ],
)
def test_a_variable_may_be_called_selected(text):
    graph = parse_graph(text)
    assert "selected" in graph.variables
    assert not graph.selected


def test_selection_beside_a_variable_called_selected():
    assert parse_graph("Y -> selected; selected selected").selected == {"selected"}
    assert parse_graph("selected -> Y -> S; selected S").selected == {"S"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arm -> ache.obs -> ache.miss", "`missing ache.obs as ache.miss`"),
        ("ache_miss -> ache_obs <- arm", "`missing ache_obs as ache_miss`"),
        ('Y -> "R(Y)"', "may be the indicator of Y"),
        ('Y -> m; m [label="Y missing?"]', "`missing Y as m`"),
        ("Y -> gone; gone [type=indicator]", "`missing X as gone`"),
        ("digraph { A -> B [arrowhead=none] }", "no direction"),
        ("X o-> Y", "circle"),
        ("dag { X -> Y latent U U -> X U -> Y }", "`observed latent`"),
        ("digraph { subgraph wave { X; missing X }; X -> Y }", "must start a line"),
        ('dag { unobserved="U" U -> Y }', "a declaration reads like"),
        ("from,to\nX,Y", "table of edges"),
        ("X Y\nY R_Y", "table of edges"),
        ("dagify(score ~ dose, R_score ~ dose)", "dagitty model"),
        ("graph TD\n A --> B", "Mermaid"),
        ('graph [ node [ id 0 label "A" ] ]', "`directed 1`"),
        ("graph [ directed 1 node [ id 0 ] edge [ source 0 target 1 ] ]", "cannot be read"),
        ("Y -> R_Y; selected R_Y", "`observed R_Y`"),
        ("X -> R_Y; Y [selected]", "`Y -> S; selected S`"),
        ("selected S; missing S", "never missing"),
        ("cluster C; selected C", "unknown members"),
    ],
)
def test_open_meanings_get_the_line_to_add(text, message):
    with pytest.raises(GraphError, match=re.escape(message)):
        parse_graph(text)


@pytest.mark.parametrize(
    "attributes",
    [
        {"observed": "no"},
        {"observed": '"no"'},
        {"observed": False},
        {"hidden": 1},
        {"latent": "True"},
    ],
)
def test_networkx_attributes_are_tags(attributes):
    network = nx.DiGraph([("U", "Y"), ("U", "R_Y")])
    network.nodes["U"].update(attributes)
    network.nodes["Y"].update(latent="False", selected=float("nan"), u=1, size=3)
    assert from_networkx(network) == parse_graph(HIDDEN)


def test_networkx_edges_and_defaults():
    network = nx.MultiDiGraph(latents=["U"], edge={"dir": "both"})
    network.add_edge("A", "B")
    network.add_edge("U", "A", dir="forward", bidirected="False")
    network.add_edge("B", "C", key="bidirected", dir="forward")
    network.add_node("C", selected=True)
    assert from_networkx(network) == parse_graph("U -> A <-> B <-> C; latent U; selected C")


def test_a_path_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "study.graph").write_text(SELECTED)
    assert read_graph("~/study.graph").selected == {"S"}
    with pytest.raises(GraphError, match="cannot read ~nobody-here/"):
        read_graph("~nobody-here/study.graph")
