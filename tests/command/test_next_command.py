"""The command that `estimate` suggests after a "no" reads the data as `estimate` was told to."""

import json
import shlex

import pytest

from reasoner.command import main


def test_the_suggested_command_keeps_the_options_for_data(tmp_path, capsys):
    data = tmp_path / "my data.csv"
    rows = ["X,Y,n", "1,0,20", "1,1,10", "1,-9,15", "2,0,30", "2,1,20", "2,-9,5"]
    data.write_text("\n".join(rows), encoding="utf-16")
    options = ["--counts", "n", "--na=-9", "--bins", "X=1.5", "--encoding", "utf-16"]
    assert main(["estimate", "X -> Y; {X Y} -> R_Y", "P(Y=1)", str(data), *options]) == 1
    (line,) = (line for line in capsys.readouterr().err.splitlines() if "reasoner bounds" in line)
    assert "--bins=X=1.5" in line
    assert main([*shlex.split(line)[1:], "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)["table"]
    assert [row["lower"], row["upper"]] == pytest.approx([0.3, 0.5])
