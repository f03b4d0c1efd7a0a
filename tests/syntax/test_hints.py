"""However a drawing words or marks up an indicator, it is never a variable in silence."""

import re

import networkx as nx
import pytest

from reasoner import GraphError, from_networkx, parse_graph
from reasoner.values.names import quote

CLEAR = [
    *("$R_{Y}$", "$R_Y$", "R_{Y}", r"\(R_Y\)", r"$R_{\mathrm{Y}}$", r"$R_\text{Y}$", r"R\_Y"),
    *(r"$\mathit{R}_{Y}$", r"$R_{\rm Y}$", "$M_{Y}$", "R<sub>Y</sub>", "<i>R</i><SUB>Y</SUB>"),
    *("R&lt;sub&gt;Y&lt;/sub&gt;", "<b>R_Y</b>", "R&#95;Y", "R%5FY", "%24R_Y%24", " R_Y ", "Ｒ_Y"),
    *(r"R_Y\l", r"$Y_{\text{miss}}$", "<R<sub>Y</sub>>"),
]
OPEN = [
    *("R%20Y", "Y%20missing%3F", "R%28Y%29", "$R^{Y}$", "R<sup>Y</sup>", "R[Y]", "$R_{y}$"),
    *(r"Y\nmissing", "Y<br/>missing", "R&nbsp;Y", r"R_Y\n(1 = seen)", "Is Y missing?"),
    *("Y_missing_flag", "miss_ind_Y", "flagMissingY", "Missingness indicator for Y", "Y_isna"),
    *("missing value of Y", "Y_score_miss", "$R_{Y,1}$", "Y is not missing", "Y is NA", "Rᵧ"),
]
FAINT = [
    *("Y_recorded", "Y was measured", "Y_nonresponse", "Y_na_flag", r"$\tilde{R}_Y$", "$Y^*$"),
    *("pain_miss", "is_missing", "Missingness", "$R$", "$R_{0}$", "missing_teeth", "Y_indicator"),
    *("Nonresponse", "Response indicator", "painmissing", "italic(R)[Y]"),
]


def drawings(text):
    """Each graph with the node that has the text as its label, or as its name."""
    name = quote(text)
    for tag in ("label", "xlabel", "texlbl"):
        yield f"digraph {{ Y -> m; m [{tag}={name}] }}", "m"
    yield f"dag {{ Y -> {name} }}", name


def assert_stays_ordinary_when_declared(graph, node):
    graph = parse_graph(f"{graph}\nobserved {node}")
    assert not graph.missing
    assert not graph.remarks
    assert parse_graph(str(graph)) == graph == from_networkx(graph.to_networkx())


@pytest.mark.parametrize("text", CLEAR)
def test_markup_is_read(text):
    for graph, node in drawings(text):
        assert parse_graph(graph) == parse_graph(f"Y -> {node}; missing Y as {node}")
        assert_stays_ordinary_when_declared(graph, node)


@pytest.mark.parametrize("text", OPEN)
def test_an_open_text_gets_the_line_to_add(text):
    for graph, node in drawings(text):
        with pytest.raises(GraphError, match=re.escape(f"`observed {node}`")):
            parse_graph(graph)
        assert "Y" in parse_graph(f"{graph}\nmissing Y as {node}").missing
        assert_stays_ordinary_when_declared(graph, node)


@pytest.mark.parametrize("text", FAINT)
def test_a_faint_hint_gets_a_remark(text):
    for graph, node in drawings(text):
        assert f" as {node}`" in parse_graph(graph).remarks[0]
        assert_stays_ordinary_when_declared(graph, node)


@pytest.mark.parametrize("text", CLEAR + OPEN + FAINT)
def test_no_name_passes_in_silence_without_a_header(text):
    try:
        assert parse_graph(f"Y -> {quote(text)}").remarks
    except GraphError as error:
        assert f"`observed {quote(text)}`" in str(error)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("dag { arm -> ache_score -> ache_miss <- arm }", "missing ache_score as ache_miss"),
        ("AcheScore -> ache_score_missing", "missing AcheScore as ache_score_missing"),
        ("ache_score -> achemiss", "missing ache_score as achemiss"),
        ("income -> RY; income [label=Y]", "missing income as RY"),
        ("bp1 -> bp2 -> miss_bp", "missing bp1 as miss_bp"),
        ('y -> Income_missing; y [label="Income"]', "missing y as Income_missing"),
        ('a -> b; a [label="$X_1$"]; b [label="$R_1$"]', "missing a as b"),
        ("{a b} [label=Pain]; b -> c; c [label=R_Pain]", "missing a as c"),
        ('"blood%20group" -> "R%20blood%20group"', 'missing "blood%20group" as'),
    ],
)
def test_the_error_names_the_variable(text, line):
    with pytest.raises(GraphError, match=re.escape(line)):
        parse_graph(text)


@pytest.mark.parametrize(
    "text",
    [
        "dose -> missed_dose",
        "near_vision -> near_miss",
        "X2 -> R2",
        "teeth_brushing -> missing_teeth",
        "treatment -> treatment_response",
        "salt_intake -> Na_intake",
        "X1 -> M1 -> M_2",
        "admission -> remission -> Mississippi -> dismiss",
        '1 -> 2 -> 3; 1 [label="$X$"]; 2 [label="$M_1$"]; 3 [label="$R^2$"]',
        'income -> parent_income; income [label="Income (some missing)"]',
        '"50%" -> "$" -> "a < b > c"',
    ],
)
def test_ordinary_names_still_open(text):
    graph = parse_graph(f"dag {{ {text} }}")
    assert not graph.missing
    assert parse_graph(str(graph)) == graph


def test_markup_on_the_variable_and_on_a_latent():
    assert parse_graph('"$Y_1$" -> "$R_{Y_1}$"').missing == {"$Y_1$": "$R_{Y_1}$"}
    assert parse_graph('a [label="<i>Y</i>"]; a -> R_Y').missing == {"a": "R_Y"}
    assert parse_graph('dag { "Unmeasured%20confounder" -> Y }').latent
    assert parse_graph(r'U [label="$U$\n(unobserved)"]').latent


@pytest.mark.parametrize("more", ["", 'label ""'])
def test_igraph_names_its_nodes(more):
    nodes = f'node [ id 0 name "Y" {more} ] node [ id 1 name "R_Y" ]'
    text = f'Creator "igraph"\nVersion 1\ngraph\n[ directed 1 {nodes} edge [ source 0 target 1 ] ]'
    assert parse_graph(text) == parse_graph("Y -> R_Y")


def test_a_name_in_networkx_is_a_label():
    network = nx.DiGraph([(0, 1)])
    nx.set_node_attributes(network, {0: "Y", 1: "R_Y"}, "name")
    assert from_networkx(network).missing == {"0": "1"}
    assert parse_graph("\n".join(nx.generate_gml(network))).missing == {"0": "1"}
