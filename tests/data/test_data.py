"""Data as people save them, and data that contradict the graph."""

import json

import numpy as np
import pandas as pd
import pytest

from reasoner import DataError, estimate
from reasoner.command import main

GRAPH = "Mood -> Pay; Mood -> R_Pay"
# The mean is 2 where Mood is None and 4.5 where it is Low, and each has half of the rows.
MEAN = 3.25
FRAME = pd.DataFrame(
    {"Mood": ["None"] * 3 + ["Low"] * 3, "Pay": [1.5, 2.5, np.nan, 4.5, np.nan, np.nan]}
)
CLEAN = "Mood,Pay\nNone,1.5\nNone,2.5\nNone,\nLow,4.5\nLow,\nLow,\n"
TEXTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Survey of 2020\n\n" + CLEAN + "\n,\n",
    "hint": "sep=|\n" + CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", " , ").replace("Mood", "MOOD"),
    "codes": "Mood,Pay\nNone,1.5\nNone,2.5\nNone,NA\nLow,4.5\nLow,.\nLow,NaN\n",
    "totals": CLEAN + "Total,8.5\n",
}
WRITERS = {
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2),
    "parquet": pd.DataFrame.to_parquet,
    "dta": pd.DataFrame.to_stata,
}


@pytest.fixture
def save(tmp_path):
    def write(text):
        path = tmp_path / "data.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.mark.parametrize("form", TEXTS)
def test_delimited_text(form, save):
    found = estimate(GRAPH, "E[Pay]", save(TEXTS[form]))
    assert (found.value, found.rows) == (MEAN, 6)


@pytest.mark.parametrize("suffix", WRITERS)
def test_other_formats(suffix, tmp_path):
    path = tmp_path / f"data.{suffix}"
    WRITERS[suffix](FRAME, path)
    assert estimate(GRAPH, "E[Pay]", path).value == MEAN
    assert estimate(GRAPH, "P(Mood=None)", path).value == 0.5
    path.write_text("damaged")
    with pytest.raises(DataError, match="cannot read"):
        estimate(GRAPH, "E[Pay]", path)


def test_a_spreadsheet_error_is_not_taken_for_missing(tmp_path):
    FRAME.astype(object).replace(2.5, "#DIV/0!").to_excel(tmp_path / "data.xlsx")
    with pytest.raises(DataError, match=r"row 3: the column Pay .*#error"):
        estimate(GRAPH, "E[Pay]", tmp_path / "data.xlsx")


def test_a_stata_label_for_one_code_leaves_amounts(tmp_path):
    path = tmp_path / "data.dta"
    pd.DataFrame({"Age": [*range(20, 60), 99]}).to_stata(path, value_labels={"Age": {99: "none"}})
    assert estimate("R_Age; Age", "E[Age]", path, na="none").value == pytest.approx(39.5)
    with pytest.raises(DataError, match='here "none"'):
        estimate("R_Age; Age", "E[Age]", path, na={"Age": [99]})


@pytest.mark.parametrize(
    "column",
    [
        pd.array([0, 1, 1, 1, None], "Int64"),
        pd.array([0, 1, 1, 1, None], "float32"),
        pd.array([False, True, True, True, None], "boolean"),
        pd.array([0, 1, 1, 1, None], "int8[pyarrow]"),
        pd.Categorical(["0", "1", "1", "1", None], ["2", "1", "0"]),
        ["0", "1", " 1.0", 1, ""],
    ],
)
def test_the_value_1_matches_every_type_of_column(column):
    assert estimate("missing Y", "P(Y=1)", pd.DataFrame({"Y": column})).value == 0.75


@pytest.mark.parametrize(
    ("text", "share"),
    [("Y\n1\n\n0\n1\n", 0.25), ("X,Y\n1,1\n,\n\n", 0.5), ("Id,Y\n1,1\n,\n2,\n", 0.5)],
)
def test_an_empty_row_is_a_person_only_if_every_column_may_be_empty(text, share, save):
    assert estimate("missing X, Y as R", "P(R=1)", save(text)).value == share


def test_codes_for_one_column_or_for_all():
    data = pd.DataFrame({"A": [9, 1, 2, 3], "B": [9, 9, 1, 1]})
    graph = "missing A; missing B"
    assert estimate(graph, "E[A] - E[B]", data, na=[9]).value == pytest.approx(2 - 1)
    found = estimate(graph, "E[A] - E[B]", data, na={"A": ["9", 8]})
    assert found.value == pytest.approx(2 - 5)
    assert 'No cell of A holds its code for missing, "8".' in found.remarks
    assert any(remark.startswith("B is partially observed") for remark in found.remarks)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("Mood,Pay\n", "no rows"),
        (CLEAN.replace("2.5", "n/a"), 'line 3: the column Pay holds numbers, but here "n/a"'),
        (CLEAN.replace("2.5", "2,5"), "line 3 has 3 cell"),
        (CLEAN.replace("2.5", '"2.5'), "line 3: a quote opens"),
        ("Mood;Pay\nLow;1.234\nLow;2.345\n", "may be 1.234 or 1234"),
        (CLEAN.replace("Pay", "Pays"), r"no column for Pay\. Is it Pays\?"),
        ("Mood,Pay,Pay\nLow,1,2\n", "could each be Pay"),
        (CLEAN.replace("Low", "Löw").encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, message, save):
    with pytest.raises(DataError, match=message):
        estimate(GRAPH, "E[Pay]", save(text))


@pytest.mark.parametrize(
    ("graph", "query", "message"),
    [
        ("A -> B; R_B", "P(A, B)", "column A is missing in 1 row.*fully observed"),
        ("C -> {A R_A}", "P(A)", "no column for C"),
        ("missing A, B as R", "P(A)", "A and B share the indicator R.*cluster"),
        ("missing A; missing B; monotone A, B", "P(A)", "monotone.*column A is missing"),
        ("Z -> {A R_A}", "P(A)", 'column Z is continuous.*model="glm".*bins'),
        ("Z", "P(Z)", "column Z is continuous.*mean"),
        ("T", "E[T]", "a mean needs numbers, but the column T"),
        ("cluster K; K -> {A R_A}", "P(A)", "no column for K. Name its members"),
    ],
)
def test_data_that_contradict_the_graph(graph, query, message):
    data = pd.DataFrame({"A": [None] + [0, 1] * 20, "B": [0, 1] * 20 + [None], "T": "text"})
    with pytest.raises(DataError, match=message):
        estimate(graph, query, data.assign(Z=np.linspace(0, 1, 41)))


def test_the_command(save, capsys):
    path = str(save(CLEAN.replace("None,\n", "None,-9\n")))
    assert main(["estimate", GRAPH, "E[Pay]", path, "--na", "Pay=-9", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["table"][0]["estimate"] == MEAN
    assert main(["estimate", GRAPH, "P(Pay)", path, "--na", "-9", "--bins", "Pay=2,3"]) == 0
    assert "(3, 4.5]    0.5000" in capsys.readouterr().out
    assert main(["estimate", "Pay -> R_Pay", "E[Pay]", path]) == 1
    assert "not recoverable" in capsys.readouterr().err
    assert main(["estimate", GRAPH, "E[Pay]", path + "x"]) == 2
    assert "No such file" in capsys.readouterr().err
