import subprocess
import sys
from html import unescape
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from pygraphviz import AGraph

from reasoner import ReasonerError, draw, parse_graph, recover
from reasoner.command import main
from reasoner.render.dot import graph_dot
from reasoner.render.notebook import result_html
from reasoner.render.rendering import graph_svg
from reasoner.values.names import quote

NAMES = ['say "hi"', "<b>x</b>", "a_b 50%", "%1", "\\N\\", "é &amp; &foo;", "$x$", "node", "a:b"]


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def marked_edges(dot):
    drawing = AGraph(string=dot)
    return {tuple(edge) for edge in drawing.edges() if edge.attr["penwidth"]}


def test_names_stay_text():
    graph = parse_graph(" -> ".join(map(quote, NAMES)))
    assert sorted(texts(graph_svg(graph))) == sorted(NAMES)


def test_kinds_differ_even_without_colour():
    drawing = AGraph(string=graph_dot(parse_graph("A -> R_B; B; latent U; cluster C; selected S")))
    looks = {tuple(node.attr[key] for key in ("shape", "style", "peripheries")) for node in drawing}
    assert len(looks) == 6


def test_members_lie_in_their_cluster():
    drawing = AGraph(string=graph_dot(parse_graph("cluster C = {a, b}; C -> Y; Y -> R_C")))
    frames = sorted(sorted(frame.nodes()) for frame in drawing.subgraphs())
    assert frames == [["C", "a", "b"], ["R_C", "R_a", "R_b"]]


@pytest.mark.parametrize(
    ("members", "inside"), [(" = {C_1, C_2}", {("C_2", "C_1")}), ("; cluster D", set())]
)
def test_an_edge_between_members_marks_the_edge_that_permits_it(members, inside):
    graph = parse_graph(f"cluster C{members}; C -> R_C; C -> D")
    compatible = parse_graph("C_2 -> C_1 -> {R_C_1 D}; R_C_2")
    edges = {("C_2", "C_1"), ("C_1", "R_C_1")}
    obstruction = SimpleNamespace(graph=compatible, directed=edges, bidirected=set())
    assert marked_edges(graph_dot(graph, obstruction)) == {("C", "R_C"), *inside}


@pytest.mark.parametrize(
    ("suffix", "start"),
    [("svg", b"<?xml"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph")],
)
def test_formats(tmp_path, suffix, start):
    path = tmp_path / f"graph.{suffix}"
    assert main(["draw", "X -> Y; X -> R_Y", "-o", str(path)]) == 0
    assert path.read_bytes().startswith(start)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have fonts")
def test_a_machine_without_fonts_gets_letters_and_no_warning(tmp_path, monkeypatch):
    settings, picture = tmp_path / "fonts.conf", tmp_path / "graph.pdf"
    settings.write_text("<fontconfig></fontconfig>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(settings))
    command = [sys.executable, "-m", "reasoner", "draw", "X -> Y", "-o", picture]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
    assert b"DejaVuSans" in picture.read_bytes()


def test_a_query_marks_its_obstruction(tmp_path):
    path = tmp_path / "graph.dot"
    draw("X -> Y -> R_Y", path, "P(Y)")
    assert marked_edges(path.read_text()) == {("Y", "R_Y")}
    assert "P(Y) is not recoverable" in path.read_text()


@pytest.mark.parametrize("declaration", ["", "cluster C = {a0, a1}"])
def test_a_dense_graph_is_drawn_whole(declaration):
    left, right = (" ".join(f"{side}{number}" for number in range(18)) for side in "ab")
    svg = graph_svg(f"{{{left}}} -> {{{right}}}; {declaration}")
    assert svg.count('class="edge"') == 18 * 18


def test_refusals_write_nothing(tmp_path):
    large = " ".join(f"v{number}" for number in range(1001))
    for graph, name, message in [
        ("A", "graph.docx", "must end in"),
        ("A", "absent/graph.svg", "cannot write"),
        (large, "graph.svg", "1,000 nodes"),
    ]:
        with pytest.raises(ReasonerError, match=message):
            draw(graph, tmp_path / name)
    assert not list(tmp_path.iterdir())
    assert "too many to show" in parse_graph(large)._repr_html_()


def test_the_graph_file_is_never_overwritten(tmp_path):
    path = tmp_path / "study.dot"
    path.write_text("digraph { A -> B }")
    assert main(["draw", str(path), "-o", str(path)]) == 2
    assert path.read_text() == "digraph { A -> B }"


@pytest.mark.parametrize("cause", ["A", '"<script>"'])
def test_notebook_html_escapes_names(cause):
    graph = parse_graph(f'A -> "<script>"; {cause} -> "R_<script>"; "<script>" [adjusted]')
    result = recover(graph, 'P("<script>")')
    for html in (graph._repr_html_(), result_html(result)):
        assert "<svg" in html
        assert "<script>" not in html
        assert "<script>" in unescape(html)
    assert ("Derivation" in result_html(result)) == (cause == "A")
