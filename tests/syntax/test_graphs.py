import pickle
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reasoner import GraphError, from_networkx, parse_graph, read_graph
from reasoner.syntax import limits
from reasoner.values.names import quote

seeded = settings(derandomize=True, deadline=None, max_examples=150)
EXAMPLES = Path(__file__).parents[2] / "examples"
EVERYTHING = """
# A comment.
Age -> Smoking -> Weight <- Diet      # a chain
{Age, Diet} -> R_Weight
missing Diet
missing Smoking as refused
missing Bp, Pulse as R_visit
monotone Weight, Bp
latent Frailty
observed r_squared
"blood \\"group\\""
Bp <-> Age
"""


def test_every_statement():
    graph = parse_graph(EVERYTHING)
    assert graph.directed == {
        ("Age", "Smoking"),
        ("Smoking", "Weight"),
        ("Diet", "Weight"),
        ("Age", "R_Weight"),
        ("Diet", "R_Weight"),
    }
    assert graph.bidirected == {("Age", "Bp")}
    assert graph.missing == {
        "Weight": "R_Weight",
        "Diet": "R_Diet",
        "Smoking": "refused",
        "Bp": "R_visit",
        "Pulse": "R_visit",
    }
    assert graph.latent == {"Frailty"}
    assert {"r_squared", 'blood "group"'} <= graph.variables
    assert graph.dropout_edges == {("R_Weight", "R_visit")}
    assert len({graph, pickle.loads(pickle.dumps(graph)), parse_graph(str(graph))}) == 1


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("x10 -> Y; x2 -> Y; R_Y", "x2 -> Y; x10 -> Y; missing Y"),
        (
            "cluster -> Y; latent; missing -> Y",
            "cluster -> Y; missing -> Y; latent; observed missing",
        ),
        ("A → B ← C; A ↔ C", "A -> B; C -> B; A <-> C"),
        ("A -> B, B -> C,", "A -> B; B -> C"),
        ("A -> # why\n B\n -> C", "A -> B; B -> C"),
        ("“a b” -> C", '"a b" -> C'),
        ("missing {A\nB}; Latent U", "missing A, B; latent U"),
        ("missing X; Y -> r_X", "Y -> r_X; missing X as r_X"),
        ("monotone X, Y", "missing X, Y; monotone X, Y"),
        ("R_X -> Y; X", "R_X -> Y; X"),
        ("Mu\u0308de -> R_M\u00fcde", "M\u00fcde -> R_M\u00fcde"),
        ("आयु -> 体重", "आयु -> 体重"),
        ("x -> Y; X; R_X", "x -> Y; missing X; observed X"),
        ("race -> ace", "race -> ace; observed race"),
        ("admission -> M_1 -> R", "admission -> M_1; M_1 -> R"),
        ("missed_days -> Y", "missed_days -> Y; observed missed_days"),
    ],
)
def test_reading_and_printing(text, printed):
    assert str(parse_graph(text)) == printed


@pytest.mark.parametrize(
    ("text", "missing", "indicator_clusters"),
    [
        ("cluster C = {a, b}; C -> R_C", {"a": "R_a", "b": "R_b"}, {"R_C": {"R_a", "R_b"}}),
        ("cluster C = {a, b}; missing C", {"a": "R_a", "b": "R_b"}, {"R_C": {"R_a", "R_b"}}),
        ("cluster C = {a, b}; C -> R_a", {"a": "R_a"}, {}),
        ("cluster C = {a, b}; missing a; R_C", {"a": "R_a"}, {"R_C": {"R_a"}}),
        ("cluster C = {a, b}; latent b; R_C", {"a": "R_a"}, {"R_C": {"R_a"}}),
        ("cluster C = {a, b}; missing a, b as v", {"a": "v", "b": "v"}, {}),
        ("cluster C; C -> C; C -> R_C", {"C": "R_C"}, {"R_C": set()}),
    ],
)
def test_indicators_of_clusters(text, missing, indicator_clusters):
    graph = parse_graph(text)
    assert (graph.missing, graph.indicator_clusters) == (missing, indicator_clusters)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A -> B\nB -> ;", "line 2, column 6: expected a name"),
        ("A => B", "line 1, column 3"),
        ("# nothing", "empty"),
        ("A -> B -> Y -> A; B -> R_Y", "A -> B -> Y -> A. Only clusters"),
        ("A -> A", "A -> A"),
        ("A <-> A", "to itself"),
        ("monotone X, Y; R_Y -> R_X", "monotone implies R_X -> R_Y"),
        ("monotone X", "two or more"),
        ("cluster C; monotone C, X", "C is a cluster"),
        ("weight -> R_Weight", "Did you mean R_weight?"),
        ("A -> r_squared", "`observed r_squared`"),
        ("age -> self-rating", 'column 8: a name with a hyphen needs quotes: "self-rating"'),
        ("'sleep hours' -> Y", "double quotes"),
        ('"open -> Y\nA', "close on its line"),
        ("A -> {B", "never closed"),
        ("A -> B }", "closes nothing"),
        ("A -> B, C", "need braces"),
        ("A, B -> C", "need braces"),
        ("missing A,\nB", "needs braces"),
        ("latent U -> X", "after the declaration"),
        ("latent X; R_X", "X is declared latent"),
        ("X; latent R_X", "cannot be latent"),
        ("X; R_X; R_R_X", "never missing"),
        ("X; R_X; r_X", "two indicators"),
        ("missing X as gone; R_X", "two indicators"),
        ("missing X; observed R_X", "is taken"),
        ("cluster A = {x}; cluster B = {x}", "x is in two clusters, A and B"),
        ("cluster A = {x}; cluster B = {A}", "cannot be a member"),
        ("cluster A = {x, R_x}", "cannot be a member"),
        ("cluster A = {x, y}; x -> y -> x", "x -> y -> x"),
        ("cluster A = {x}; A -> y -> A", "no acyclic graph fits"),
        ("Age -> Y; missing age", "Did you mean Age?"),
        ("Age -> Y; latent age", "`observed age`"),
        ("X -> Y; missing X, Y.", "Did you mean Y?"),
        ("missing X latent U", "column 11: a second declaration"),
        ("A –> B", "column 3: the edges are ->"),
        ("A - > B", "the edges are ->"),
        (None, "must be text"),
    ],
)
def test_bad_graphs(text, message):
    with pytest.raises(GraphError, match=re.escape(message)):
        parse_graph(text)


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("X -> missing; {missing X} -> Y", "a declaration must start a line"),
        ("X -> Y; mising X", "Did you mean `missing`?"),
        ("income; A -> M_incme", "`missing income as M_incme`"),
        ("Weight -> Y; missing Wieght", "Did you mean `Weight`?"),
        ("Y -> R; missing Y", "`missing X as R`"),
        ("X -> Y; Y is missing", "as in `missing X`"),
        ("X -> Y; missing [X]", "as in `missing X`"),
        ("blood group -> Y", 'needs quotes: "blood group"'),
        ("X -> body weight", 'needs quotes: "body weight"'),
        ("X [style=dashed]", "`latent X`"),
        ("X; missing Y as R_X", "does not make X partially observed"),
    ],
)
def test_a_likely_slip_gets_a_remark(text, remark):
    assert remark in " ".join(parse_graph(text).remarks)


def group(prefix, size):
    return "{" + " ".join(f"{prefix}{number}" for number in range(size)) + "}"


def test_limits():
    assert len(parse_graph(" -> ".join(f"v{number}" for number in range(5000))).nodes) == 5000
    assert len(parse_graph(f"{group('a', 400)} -> {group('b', 500)}").directed) == 200_000
    for text, limit in [
        (group("a", limits.MAX_NODES + 1), "20,000 nodes"),
        (f"{group('a', 5000)} -> {group('b', 5000)}", "500,000 edges"),
        ("a -> b\n" * (limits.MAX_EDGES + 1), "500,000 edges"),
        ("{" * 5000, "200 levels"),
    ]:
        with pytest.raises(GraphError, match=limit):
            parse_graph(text)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(tmp_path, newline):
    path = tmp_path / "study.graph"
    path.write_text(EVERYTHING, encoding="utf-8-sig", newline=newline)
    assert read_graph(path) == parse_graph(EVERYTHING)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "cannot read"), (b"A ->", "study.graph: line 1"), (b"\xe9 -> A", "not UTF-8")],
)
def test_bad_files(tmp_path, content, message):
    path = tmp_path / "study.graph"
    if content:
        path.write_bytes(content)
    with pytest.raises(GraphError, match=message):
        read_graph(path)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.graph")), ids=lambda path: path.name)
def test_examples_read(path):
    graph = read_graph(path)
    assert graph.missing
    assert not graph.remarks


def test_a_plain_networkx_graph_reads_as_its_text_would():
    network = nx.DiGraph([("U", "Y"), ("U", "R_Y"), (1, "Y")])
    network.add_edge("Y", "Z", bidirected=True)
    network.nodes["U"]["latent"] = True
    assert from_networkx(network) == parse_graph("latent U; U -> {Y R_Y}; 1 -> Y <-> Z")
    with pytest.raises(GraphError, match="DiGraph"):
        from_networkx(network.to_undirected())


def test_parsing_imports_nothing_heavy():
    code = "import sys, reasoner; str(reasoner.parse_graph('X -> R_X')); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"networkx", "numpy", "pandas", "pygraphviz"}.isdisjoint(modules)


@seeded
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=8))
def test_cycles_agree_with_networkx(edges):
    text = " ".join(f"v{tail} -> v{head}" for tail, head in edges)
    if nx.is_directed_acyclic_graph(nx.DiGraph(edges)):
        assert parse_graph(text).directed == {(f"v{tail}", f"v{head}") for tail, head in edges}
    else:
        with pytest.raises(GraphError) as caught:
            parse_graph(text)
        cycle = [int(number) for number in re.findall(r"v(\d)", str(caught.value))]
        assert cycle[0] == cycle[-1]
        assert nx.is_path(nx.DiGraph(edges), cycle)


awkward = (
    st.text("aRr_X*é \"\\'<>-#;{}[]=,%/+", min_size=1, max_size=5)
    | st.sampled_from(
        [
            "missing",
            "latent",
            "as",
            "dag",
            "graph",
            "inside",
            "drawn",
            "X_obs",
            "Xstar",
            "Rx",
            "x",
            "X",
        ]
    )
    | st.sampled_from(["selected", "node", "subgraph", "hidden", "X_miss", "hidden_confounder"])
)


@seeded
@given(st.lists(awkward, min_size=4, max_size=4, unique=True))
def test_any_names_survive(names):
    a, b, c, d = map(quote, names)
    graph = parse_graph(
        f"observed {a}, {b}, {c}; {a} -> {b} <-> {c}; missing {b} as gone; {d}; observed {d}"
        f"; {c} [selected]"
    )
    assert graph.variables == set(names)
    assert graph.missing == {names[1]: "gone"}
    assert parse_graph(str(graph)) == graph == from_networkx(graph.to_networkx())


STATEMENTS = re.split(
    r"[;\n]",
    """a -> b; b -> c; A -> B; B -> A; A <-> A; A -> R_B; U -> R_A; c -> R_a; R_a <-> R_b; R_U; r_c
    d_miss; missing a; missing A; missing B as gone; missing a, c as visit; missing b as lost
    missing U, d as seen; latent b; latent U; d [u]; monotone a, c; inside drawn; observed Rd
    a -> a_obs <- v; selected d; selected B; selected S; c -> S; e_obs; e_miss; observed e_miss""",
)


@seeded
@given(st.lists(st.sampled_from(STATEMENTS), max_size=8), st.booleans())
def test_graphs_read_back(statements, clustered):
    text = "cluster A = {a, b}; cluster B = {c, d}; cluster U" if clustered else "a b c d A B U"
    graph = parse_graph(text)
    for statement in statements:
        with suppress(GraphError):
            graph = parse_graph(f"{text}; {statement}")
            text += f"; {statement}"
    assert parse_graph(str(graph)) == graph == from_networkx(graph.to_networkx())


PIECES = [
    *"{}[]=,;\n\"'#*-\\",
    "->",
    "<->",
    "A",
    "R_A",
    "dag",
    "cluster",
    "missing",
    "as",
    "u",
    "/*",
]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=10).map(" ".join))
def test_any_text_is_a_graph_or_one_error(text):
    try:
        graph = parse_graph(text)
    except GraphError as error:
        assert "\n" not in str(error)
    else:
        assert parse_graph(str(graph)) == graph
