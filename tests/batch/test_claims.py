import json
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor

import pandas as pd
import pytest

from benchmarks.families import bivariate
from reasoner import ReasonerError, parse_graph, verify
from reasoner.batch import worker
from reasoner.batch.values import Outcome
from reasoner.command import main

YES = {"graph": "X -> Y; Y -> R_X", "query": "P(X, Y)"}
NO = {"graph": "Y -> R_Y", "query": "P(Y)"}
TABLE = [
    ("id", "graph", "query", "expect", "note"),
    ("007", YES["graph"], YES["query"], "recoverable", "é"),
    ("b", NO["graph"], NO["query"], "recoverable", ""),
]
OBJECTS = [dict(zip(TABLE[0], row, strict=True)) for row in TABLE[1:]]


def delimited(separator=",", end="\n"):
    return "".join(separator.join(f'"{cell}"' for cell in row) + end for row in TABLE)


@pytest.mark.parametrize(
    ("expect", "verdict", "status"),
    [
        ("", "unknown", "answered"),
        ("recoverable", "recoverable", "confirmed"),
        ("recoverable", "unknown", "undecided"),
        ("recoverable", "recoverable_per_graph", "undecided"),
        ("recoverable", "not_recoverable", "refuted"),
        ("not_recoverable", "recoverable_per_graph", "refuted"),
        ("recoverable_per_graph", "recoverable", "confirmed"),
        ("recoverable_per_graph", "not_recoverable", "refuted"),
    ],
)
def test_status_of_a_verdict(expect, verdict, status):
    assert worker._status(expect, worker.Verdict(verdict)) == status


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.csv", delimited()),
        ("excel.csv", "\ufeffMy claims;;\r\n\r\n" + delimited(";", "\r\n") + ";;;;\r\n"),
        ("tabs.txt", delimited("\t").replace("expect", " Expect").replace('"rec', '"Rec')),
        ("plain.jsonl", "\n".join(map(json.dumps, OBJECTS))),
        ("windows.jsonl", "\ufeff# mine\r\n" + ",\r\n\r\n".join(map(json.dumps, OBJECTS))),
        ("pretty.jsonl", "\n".join(json.dumps(item, indent=2) for item in OBJECTS)),
        ("array.json", json.dumps(OBJECTS, indent=2)),
    ],
)
def test_files_as_people_save_them(name, text, tmp_path, inline):
    (tmp_path / name).write_bytes(text.encode())
    found = verify(tmp_path / name, executor=inline)[["id", "status", "note"]]
    assert found.to_numpy().tolist() == [["007", "confirmed", "é"], ["b", "refuted", ""]]


def test_a_bad_row_names_its_line_and_the_rest_go_on(tmp_path, inline):
    (tmp_path / "g.txt").write_text("Y -> R_Y")
    rows = [
        (b"[1, 2]", "is an object"),
        (b'{"graph": ', "not JSON"),
        (b'{"graph": "\xe9", "query": "P(X)"}', "UTF-8"),
        ({"graph": "X"}, "no query"),
        ({"graph": ["X"], "query": "P(X)"}, "must be text"),
        ({"graph": "X -> Y -> X", "query": "P(X)"}, "cycle"),
        ({**NO, "query": "P(y)"}, "Did you mean Y"),
        ({**NO, "expect": "maybe"}, "'maybe'"),
        ({**NO, "graph_file": "g.txt"}, "both"),
        ({**NO, "Query": "P(Y)"}, "twice"),
        ({"graph_file": "absent.txt", "query": "P(Y)"}, "absent.txt"),
        ({"graph_file": "g.txt", "query": "P(Y)", "expect": "not recoverable"}, None),
    ]
    lines = [row if isinstance(row, bytes) else json.dumps(row).encode() for row, _ in rows]
    (tmp_path / "claims.jsonl").write_bytes(b"\n".join(lines))
    found = verify(tmp_path / "claims.jsonl", executor=inline)
    assert found.status.tolist() == ["error"] * (len(rows) - 1) + ["confirmed"]
    for line, (reason, (_, cause)) in enumerate(zip(found.reason, rows[:-1], strict=False), 1):
        assert reason.startswith(f"line {line}: ")
        assert cause in reason


def test_an_unquoted_comma_is_an_error(tmp_path, inline):
    (tmp_path / "claims.csv").write_text("query,graph\nP(Y),Y -> {A, R_Y}\nP(Y),Y\n")
    found = verify(tmp_path / "claims.csv", executor=inline)
    assert found.status.tolist() == ["error", "answered"]
    assert "line 2: the row has 3 cells" in found.reason[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"graph,question\nX,P(X)\n", "no field query"), (b"P\0K", "UTF-8")],
)
def test_a_file_of_no_claims_is_refused(content, cause, tmp_path):
    (tmp_path / "claims.csv").write_bytes(content)
    with pytest.raises(ReasonerError, match=cause):
        verify(tmp_path / "claims.csv")


def test_a_frame_keeps_its_index_and_its_fields(inline):
    rows = [
        {**YES, "graph": parse_graph(YES["graph"]), "year": 2014, "status": "draft"},
        {**NO, "expect": "not_recoverable", "year": 2025},
    ]
    found = verify(pd.DataFrame(rows, index=["a", "b"]), executor=inline)
    assert found.status.to_dict() == {"a": "answered", "b": "confirmed"}
    assert found.year.tolist() == [2014, 2025]
    assert found.input_status["a"] == "draft"
    assert found.partially_observed.tolist() == ["X", "Y"]
    assert verify([], executor=inline).status.empty


def test_a_misspelt_field_is_pointed_out(inline):
    with pytest.warns(UserWarning, match="Did you mean expect"):
        verify({**NO, "expected": "recoverable"}, executor=inline)


@pytest.mark.parametrize("option", [{"jobs": 0}, {"time_limit": float("nan")}, {"executor": 2}])
def test_bad_options_are_refused(option):
    with pytest.raises(ReasonerError):
        verify([NO], **option)


def test_threads_give_the_same_rows_in_input_order(inline):
    claims = bivariate(count=80)
    with ThreadPoolExecutor(4) as threads:
        found = verify(iter(claims), executor=threads)
    assert found.id.tolist() == [claim["id"] for claim in claims]
    assert found.verdict.equals(verify(claims, executor=inline).verdict)


def test_chunks_follow_the_speed_of_claims_and_keep_graphs_together(inline):
    claims = [{"graph": f"X{n % 100}", "query": f"P(X{n})"} for n in range(400)]
    for seconds, sizes in ((1.0, range(1, 2)), (0.001, range(50, 120))):
        inline.chunks.clear()
        inline.run = lambda _, tasks, __, s=seconds: [Outcome("answered", seconds=s)] * len(tasks)
        verify(claims, executor=inline)
        assert max(map(len, inline.chunks)) in sizes
    homes = [{task.graph for task in chunk} for chunk in inline.chunks if len(chunk) > 4]
    assert sum(map(len, homes)) == len(set().union(*homes))


def test_a_chunk_that_ends_early_loses_nothing(inline, monkeypatch):
    monkeypatch.setattr(worker, "_LONGEST_CHUNK_SECONDS", 0)
    found = verify([YES, NO] * 10, executor=inline)
    assert found.verdict.tolist() == ["recoverable", "not_recoverable"] * 10


def test_only_the_claim_that_kills_its_worker_is_an_error(inline):
    def run(function, tasks, time_limit):
        if any(task.query == "P(X)" for task in tasks):
            raise OSError("killed")
        return function(tasks, time_limit)

    inline.run = run
    found = verify([YES] * 20 + [{**YES, "query": "P(X)"}] + [NO] * 20, executor=inline)
    assert found.status.tolist() == ["answered"] * 20 + ["error"] + ["answered"] * 20
    assert found.reason[20].startswith("row 21: the worker died")


def test_the_rest_go_on_when_an_executor_breaks(inline):
    def run(*_):
        raise BrokenExecutor

    inline.run = run
    with pytest.warns(UserWarning, match="local processes"):
        found = verify([YES, NO, YES], jobs=1, executor=inline)
    assert found.verdict.tolist() == ["recoverable", "not_recoverable", "recoverable"]


def test_the_summary_lists_refuted_claims_first(tmp_path, capsys):
    (tmp_path / "claims.csv").write_text(delimited())
    assert main(["verify", str(tmp_path / "claims.csv"), "--jobs", "1"]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "Refuted (1):"
    assert lines[1].startswith("  b: P(Y) is not_recoverable")
    assert lines[-1] == "2 claims: 1 refuted, 1 confirmed."


def test_odds_ratios_and_selection(inline):
    graph = "X -> Y -> S; selected S"
    claims = [
        {"graph": graph, "query": "OR(Y, X)", "formula": "OR(Y, X) ~ P(Y | X, S=1)"},
        {"graph": graph, "query": "P(Y | X)", "formula": "P(Y | X, S=1)"},
        {"graph": graph, "query": "P(Y | X)", "expect": "not_recoverable"},
        {"graph": graph, "query": "OR(Y, X)"},
    ]
    found = verify(claims, executor=inline)
    assert found.status.tolist() == ["confirmed", "refuted", "confirmed", "answered"]
    assert "has these odds ratios" in found.reason[3]
