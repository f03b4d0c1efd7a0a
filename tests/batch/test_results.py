import csv
import json
import shutil
from pathlib import Path

import pytest

from reasoner import ReasonerError, verify

GRAPH = "X -> Y\nY -> R_X"
CLAIMS = [
    {"id": "a", "graph": GRAPH, "query": "P(X, Y)", "note": 'say "é"\r\ntwice'},
    {"id": "b", "graph": GRAPH, "query": "P(X)", "formula": "P(X | R_X=0)"},
    {"id": "c", "graph": "Y -> R_Y", "query": "P(Y)", "expect": "not_recoverable"},
]


@pytest.fixture(params=["results.jsonl", "results.csv"])
def output(request, tmp_path):
    return tmp_path / request.param


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


def test_a_finished_job_is_not_run_again(output, inline):
    first = verify(CLAIMS, executor=inline, output=output)
    written = output.read_bytes()
    assert verify(CLAIMS, executor=inline, output=output).equals(first)
    assert len(inline.tasks) == len(CLAIMS)
    assert output.read_bytes() == written
    assert list(output.parent.iterdir()) == [output]


def test_numbers_that_json_lacks_are_written_as_json(tmp_path, inline):
    claim = CLAIMS[2] | {"range": [float("nan"), float("-inf"), 1.5], "note": "NaN"}
    verify(claim, executor=inline, output=(output := tmp_path / "results.jsonl"))
    (row,) = rows(output)
    assert (row["range"], row["note"]) == ([None, "-Infinity", 1.5], "NaN")


def test_a_file_cut_anywhere_is_finished(output, inline):
    claims = [CLAIMS[2], CLAIMS[0], CLAIMS[2]]
    verify(claims, executor=inline, output=output)
    whole = output.read_bytes()
    expected = [{**row, "seconds": 0} for row in rows(output)]
    first_line = whole.index(b"\n") + 1
    breaks = [at + 1 for at in range(first_line, len(whole)) if whole[at] in b"\r\n\xc3"]
    for cut in [0, *range(2, 24, 3), first_line - 2, *breaks, *range(first_line, len(whole), 67)]:
        output.write_bytes(whole[:cut])
        verify(claims, executor=inline, output=output)
        assert [{**row, "seconds": 0} for row in rows(output)] == expected, cut


@pytest.mark.parametrize(("version", "run_again"), [("0.1.0", 1), ("9", 4)])
def test_a_file_of_format_1_resumes(version, run_again, output, inline, monkeypatch):
    monkeypatch.setattr("reasoner.batch.results.version", lambda _: version)
    saved = Path(__file__).parent / "saved"
    shutil.copy(saved / f"format-1{output.suffix}", output)
    verify(saved / "claims.jsonl", executor=inline, output=output)
    assert len(inline.tasks) == run_again
    assert [row["status"] for row in rows(output)] == ["confirmed", "refuted", "refuted", "error"]
    assert rows(output)[0]["note"] == "é"


def test_only_changed_claims_run_again(output, inline):
    verify(CLAIMS, executor=inline, output=output)
    inline.chunks.clear()
    changed = [{**CLAIMS[2], "expect": "recoverable"}, {**CLAIMS[0], "id": "z", "new": "x"}]
    verify(changed, executor=inline, output=output)
    assert [task.query for task in inline.tasks] == ["P(Y)"]
    assert [(row["id"], row["status"]) for row in rows(output)] == [
        ("c", "refuted"),
        ("z", "answered"),
    ]
    assert rows(output)[1]["new"] == "x"


def test_a_changed_graph_file_runs_again(output, inline):
    graph = output.with_name("graph.txt")
    for text, verdict in (("R_Y; Y", "recoverable"), ("Y -> R_Y", "not_recoverable")):
        graph.write_text(text)
        found = verify({"graph_file": graph, "query": "P(Y)"}, executor=inline, output=output)
        assert found.verdict[0] == verdict


def test_more_time_runs_undecided_claims_again(output, inline):
    for limit, status in ((1e-9, "undecided"), (10, "refuted")):
        found = verify(CLAIMS[1], executor=inline, time_limit=limit, output=output)
        assert found.status[0] == status


@pytest.mark.parametrize(
    "content", [b"notes", b"notes\n", b'{"id": 1, "status": "confirmed"}\n', b"{", b"a,b\n1,2\n"]
)
def test_another_file_is_never_overwritten(content, output, inline):
    output.write_bytes(content)
    with pytest.raises(ReasonerError, match="left alone"):
        verify(CLAIMS, executor=inline, output=output)
    assert output.read_bytes() == content


def test_results_with_the_users_own_notes_are_never_overwritten(output, inline):
    verify(CLAIMS[2], executor=inline, output=output)
    lines = output.read_text().splitlines()
    added = [
        f"mine,{line}" if output.suffix == ".csv" else '{"mine": 1, ' + line[1:] for line in lines
    ]
    output.write_text("\n".join(added) + "\n")
    with pytest.raises(ReasonerError, match="left alone"):
        verify(CLAIMS[2], executor=inline, output=output)


def test_results_may_be_claims_but_not_their_own_output(output, inline):
    first = verify(CLAIMS, executor=inline, output=output)
    again = verify(output, executor=inline)
    assert again.status.tolist() == again.input_status.tolist() == first.status.tolist()
    with pytest.raises(ReasonerError, match="holds the claims"):
        verify(output, executor=inline, output=output)


def test_no_cell_runs_in_a_spreadsheet(tmp_path, inline):
    risky = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "\r=1", "a;=1", "-1+1"]
    claims = [{**CLAIMS[2], "id": text, "=header": text, "number": -1.5} for text in risky]
    verify(claims, executor=inline, output=tmp_path / "results.csv")
    for separator in ",;\t":
        with (tmp_path / "results.csv").open(newline="") as file:
            cells = {cell for row in csv.reader(file, delimiter=separator) for cell in row}
        assert {cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))} <= {"-1.5"}
    assert rows(tmp_path / "results.csv")[0]["number"] == "-1.5"
