import json
import os
import signal
import subprocess
import sys

import pytest

from reasoner import parse_formula, recover
from reasoner.command import main

COMMAND = [sys.executable, "-m", "reasoner"]
GRAPH = "X -> Y; Y -> R_X"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main(words)
        return status, *capsys.readouterr()

    return run


def test_a_yes_has_its_formula_coding_and_diagnosis(run):
    assert run("recover", GRAPH, "P(X, Y)") == (
        0,
        "P(X, Y) is recoverable:\n\n"
        "  P(X, Y) = P(X* | Y, R_X=0) P(Y)\n\n"
        "The data must have rows with R_X=0.\n"
        "Partially observed: X. R_X=0 means that X was observed.\n"
        "Missingness is MAR; complete cases are biased for this query.\n",
        "",
    )


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([GRAPH, "P(X, Y)", "--latex"], r"P(X, Y) = P(X^{*} \mid Y, R_{X} = 0) \, P(Y)"),
        ([GRAPH, "P(X, Y)", "--steps"], "rule 1: X ⊥ R_X | Y"),
        ([GRAPH, "E[X | Y=1]"], "the whole table P(X | Y)."),
        ([GRAPH, "P(X=1 | R_X=0)"], "the whole table P(X | R_X=0)."),
        ([GRAPH, "P(Y)"], "but rows complete in Y are unbiased"),
        (["X -> Y", "P(Y)"], "Partially observed: none."),
        (["X -> Y; X <-> Y", "P(Y | do(X))"], "nothing is missing; complete cases are all the"),
        (["X -> Y; X <-> Y; R_Y", "P(Y | do(X))"], "MCAR; complete cases cannot answer this"),
        (["missing Pay as refused;", "P(Pay)"], "refused=0 means that Pay was observed"),
        (["cluster C = {a}; C -> R_C", "P(C)"], "this compatible graph: a -> R_a\n"),
        (["Y -> R_Y", "P(Y)", "--counterexample"], "Model 2"),
    ],
)
def test_recover_prints(run, words, expected):
    status, printed, _ = run("recover", *words)
    assert status == 0
    assert expected in printed


def test_the_diagnosis_is_left_out_when_time_is_up(run, monkeypatch):
    monkeypatch.setattr("reasoner.command.recover._DIAGNOSIS_SECONDS", 0)
    assert "Missingness is MAR" in run("recover", GRAPH, "P(X)")[1]
    status, printed, _ = run("recover", GRAPH, "P(X)", "--time-limit", "0")
    assert status == 0
    assert printed.endswith("No time was left to diagnose the missingness; raise --time-limit.\n")


def test_json_does_not_hide_a_likely_slip(run):
    _, printed, errors = run("recover", "X -> Y; mising Y", "P(Y)", "--json")
    assert json.loads(printed)["verdict"] == "recoverable"
    assert "Did you mean `missing`?" in errors


def test_members_of_a_queried_cluster_are_not_called_spare():
    assert "any value" not in str(recover("cluster C = {a, b}; b -> R_a", "P(C)"))


def test_a_formula_with_named_parts_reads_back_from_the_report():
    result = recover(
        "A -> {B C D}; B -> C -> D; {A C D} -> R_B; {B D} -> R_C; B -> R_D", "P(B | D)"
    )
    equation = str(result).split("\n\n")[1]
    assert " where\n" in equation
    assert parse_formula(equation.removeprefix("  P(B | D) = ")) == result.estimand


@pytest.mark.parametrize(
    ("graph", "altered"), [(GRAPH, f"{GRAPH}; X -> R_X"), ("Y; X -> R_X", "Y; X; R_X")]
)
def test_check_replays_what_recover_saved(run, tmp_path, graph, altered):
    _, saved, _ = run("recover", graph, "P(X)", "--json", "--latex", "--counterexample")
    (tmp_path / "kept.json").write_text(saved, encoding="utf-8-sig")
    (tmp_path / "altered.json").write_text(json.dumps(json.loads(saved) | {"graph": altered}))
    assert run("check", "kept.json")[0] == 0
    status, printed, _ = run("check", "altered.json")
    assert status == 1
    assert "does not hold" in printed


@pytest.mark.parametrize("damage", [{"graph": "X -> Y -> X"}, {"graph": None}, {"query": 7}])
def test_check_says_when_the_claim_is_damaged(run, tmp_path, damage):
    (tmp_path / "result.json").write_text(json.dumps(recover(GRAPH, "P(X)").to_dict() | damage))
    status, printed, _ = run("check", "result.json")
    assert status == 1
    assert "cannot be read" in printed


def test_advise_gives_what_applies(run):
    assert "1. assume no Y -> R_Y\n" in run("advise", "Y -> R_Y", "P(Y)")[1]
    assert "No repair" not in run("advise", "Y -> R_Y", "P(Y)", "--limit", "0")[1]
    printed = run("advise", GRAPH, "P(X)", "--among", "X -> R_X; Y -> X")[1]
    assert printed.endswith(":\n  X -> R_X\n\nLeft out:\n  Y -> X would make a cycle\n")


@pytest.mark.parametrize(
    ("words", "content", "message"),
    [
        (["recover", "study.grpah", "P(X)"], b"", "Did you mean study.graph?"),
        (["recover", "study.graph", "P(X)"], b"X -> Y\nY -> -> Z", "line 2, column 6"),
        (["recover", ".", "P(X)"], b"", "directory"),
        (["recover", GRAPH, "P(X)", "--time-limit", "-1"], b"", "seconds"),
        (["advise", GRAPH, "P(X)", "--time-limit", "nan"], b"", "seconds"),
        (["check", "absent.json"], b"", "absent.json: No such file"),
        (["check", "study.graph"], b"X -> Y", "line 1, column 1: this is not JSON"),
        (["check", "study.graph"], b"[]", 'has no "graph"'),
        (["check", "study.graph"], b"\xff\xfe", "not UTF-8"),
    ],
)
def test_bad_input_gets_one_message(run, tmp_path, words, content, message):
    (tmp_path / "study.graph").write_bytes(content)
    status, printed, errors = run(*words)
    assert (status, printed, errors.count("\n")) == (2, "", 1)
    assert message in errors


def test_a_graph_is_piped_in_without_loading_heavy_libraries():
    words = [sys.executable, "-X", "importtime", *COMMAND[1:], "recover", "-", "P(X | do(Y))"]
    done = subprocess.run(words, input=GRAPH, capture_output=True, encoding="utf-8", check=True)
    assert "is recoverable" in done.stdout
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "clingo" in loaded
    assert loaded.isdisjoint({"numpy", "pandas", "networkx"})


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    words = [*COMMAND, "recover", GRAPH, "P(X)"]
    done = subprocess.run(words, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_ctrl_c_ends_with_one_line(tmp_path):
    os.mkfifo(pipe := tmp_path / "graph")
    process = subprocess.Popen(
        [*COMMAND, "recover", pipe, "P(X)"],
        stderr=subprocess.PIPE,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    # Opening the pipe waits until the command is reading it.
    with pipe.open("w"):
        process.send_signal(signal.SIGINT)
    # Python sees a signal that comes just before a read only once that read has ended.
    errors = process.communicate(timeout=60)[1]
    assert (process.returncode, errors) == (130, b"reasoner: interrupted\n")
