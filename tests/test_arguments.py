"""Slips in the arguments of the public functions get a ReasonerError that names the cause."""

from functools import partial

import pytest

from reasoner import (
    GraphError,
    ReasonerError,
    abstract,
    count_compatible,
    draw,
    read_graph,
    verify,
)

CLAIM = {"graph": "X -> Y", "query": "P(Y)"}


@pytest.mark.parametrize(
    "call", [read_graph, partial(draw, "X -> Y"), lambda path: verify(CLAIM, output=path)]
)
@pytest.mark.parametrize("path", [3, b"a.svg", ["a.svg"], "a\0.svg", "\ud800.svg"])
def test_what_is_no_path_is_refused(call, path):
    with pytest.raises(ReasonerError, match="the path of a file"):
        call(path)


@pytest.mark.parametrize("name", ["study.graph", "graphs/study.dagitty", "C:\\study.txt"])
def test_the_name_of_a_file_is_not_taken_for_a_graph(name):
    with pytest.raises(GraphError, match="read_graph"):
        count_compatible(name)
    assert "graph_file" in verify(CLAIM | {"graph": name}, jobs=1).reason[0]


@pytest.mark.parametrize("text", ["age.first", "X->Y.dot", "X # from study.graph", '"a.txt"'])
def test_names_with_dots_stay_graph_text(text):
    assert count_compatible(text) == 1


@pytest.mark.parametrize("members", [None, 3, ["X", 3], [["X"]]])
def test_members_that_are_not_text_are_refused(members):
    with pytest.raises(GraphError, match="named by text"):
        abstract("X -> Y", {"C": members})
