import subprocess
import sys

import pytest

from reasoner import compatible_graphs, parse_graph
from reasoner.command import main

SMALL = "cluster A = {a1, a2}; A -> R_a1; inside drawn"
HUGE = "cluster A = {a, b, c, d, e, f, g}"


def printed(capsys, *words):
    assert main(["compatible", *words]) == 0
    return capsys.readouterr().out.splitlines()


def test_listing_and_counting(capsys):
    assert set(map(parse_graph, printed(capsys, SMALL))) == set(compatible_graphs(SMALL))
    assert printed(capsys, SMALL, "--count") == ["3"]
    assert printed(capsys, HUGE, "--count", "--maximal") == ["5040"]
    assert len(printed(capsys, HUGE, "--limit", "4")) == 4


def test_a_query_adds_each_verdict_as_a_comment(capsys):
    lines = printed(capsys, SMALL, "--query", "P(A)")
    assert len(lines) == 3
    for line in lines:
        censored = ("a1", "R_a1") in parse_graph(line).directed
        assert ("# not_recoverable" if censored else "# recoverable: ") in line


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([HUGE], f"there are {1138779265 << 21} compatible graphs, too many to list. Use --limit"),
        (["cluster A; A -> b"], "the members of A are unknown"),
        ([SMALL, "--count", "--limit", "1"], "takes no --query or --limit"),
    ],
)
def test_refusals(capsys, words, message):
    assert main(["compatible", *words]) == 2
    assert message in capsys.readouterr().err


def test_a_huge_limit_is_bad_input(capsys):
    with pytest.raises(SystemExit):
        main(["compatible", SMALL, "--limit", "9" * 5000])
    assert "the limit is at most" in capsys.readouterr().err


def test_a_closed_pipe_ends_the_listing_quietly():
    words = [sys.executable, "-m", "reasoner", "compatible", HUGE]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
