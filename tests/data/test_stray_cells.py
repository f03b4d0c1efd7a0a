"""Cells and rows that look like the numbers around them, and are something else."""

import numpy as np
import pandas as pd
import pytest

from reasoner import DataError, estimate
from tests.data.support import read, written


def sources(folder, **columns):
    frame = pd.DataFrame(columns, dtype=object)
    frame.to_excel(folder / "d.xlsx", index=False)
    return frame, folder / "d.xlsx"


def numbers(source, **options):
    return read(source, "Y;", **options).columns["Y"].numbers.tolist()


@pytest.mark.parametrize("text", ["1.200", "1,200", " 1.200"])
@pytest.mark.parametrize("true", [2.5, 2.345, 950])
def test_true_numbers_do_not_settle_the_marks_of_text(text, true, tmp_path):
    for source in sources(tmp_path, X=[0.5, 1.5], Y=[true, text]):
        with pytest.raises(DataError, match=r"may be 1\.2 or 1200"):
            numbers(source)
        assert numbers(source, numeric="Y") == [1.2, true]


def test_nor_do_those_of_another_column(tmp_path):
    with pytest.raises(DataError, match=r"may be 1\.2 or 1200"):
        numbers(sources(tmp_path, X=[0.5, 1.5], Y=["1.200", "2.300"])[1])


def test_other_text_does(tmp_path):
    for source in sources(tmp_path, Y=[2.345, "1.200", "0.75"]):
        assert numbers(source) == [0.75, 1.2, 2.345]


@pytest.mark.parametrize("truth", [True, False, "TRUE", "false"])
@pytest.mark.parametrize("others", [[2.5, 3.5, 7.25], [2, 3, 7], [0, 1, 0.5]])
def test_a_truth_among_numbers_is_no_number(truth, others, tmp_path):
    frame, book = sources(tmp_path, Y=[truth, *others])
    for source in frame, book, written(tmp_path, frame.to_csv()), frame.astype(str):
        with pytest.raises(DataError, match=f'(?i)"{truth}"'):
            estimate("Y;", "E[Y]", source)


def test_a_truth_in_a_long_file(tmp_path):
    text = "Y\n" + "".join(f"{n}.5\n" for n in range(11_000)) + "TRUE\n" + "2.5\n" * 50
    with pytest.raises(DataError, match=r'line 11002: .* here "TRUE"'):
        numbers(written(tmp_path, text))


def test_truths_beside_0_1_and_a_code_for_missing(tmp_path):
    path = written(tmp_path, "Y\n0\nTRUE\n1\nFALSE\n-9.0\n")
    assert estimate("missing Y", "E[Y]", path, na=[-9]).value == pytest.approx(0.5)


def people(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(50, 9, (rows, 3)).round(1), columns=list("ABY"))
    data.loc[::7, "Y"] = np.nan
    return data.assign(id=[f"p{row}" for row in range(rows)])[["id", *"ABY"]]


def assert_refused(data, last, message, folder):
    data = pd.concat([data, pd.DataFrame([last])], ignore_index=True)
    data.to_excel(folder / "d.xlsx", index=False)
    text = data.to_csv(index=False, sep=";", decimal=",")
    for source in data, folder / "d.xlsx", written(folder, text):
        with pytest.raises(DataError, match=f"holds the {message} of the rows above"):
            read(source, "missing Y")


@pytest.mark.parametrize(
    ("rows", "columns"), [(50, ["id", "Y"]), (50, ["id", *"ABY"]), (300, [*"ABY"]), (5100, [*"AY"])]
)
def test_a_last_row_of_counts(rows, columns, tmp_path):
    data = people(rows)[columns]
    assert_refused(data, data.count(), "counts", tmp_path)
    assert_refused(data, data.count(numeric_only=True), "counts", tmp_path)


@pytest.mark.parametrize(
    ("columns", "digits"), [(["id", "Y"], 0), (["id", "Y"], 1), (["id", *"ABY"], 0), ([*"ABY"], 1)]
)
def test_a_rounded_mean_that_people_have_too(columns, digits, tmp_path):
    data = people(2000)[columns].round(digits)
    means = data.mean(numeric_only=True).round(digits)
    assert all(mean in data[name].to_numpy() for name, mean in means.items())
    assert_refused(data, means, "means", tmp_path)


def test_people_who_match_the_means_or_the_count_stay():
    data = people()
    average = data.mean(numeric_only=True).round(1).to_dict()
    scales = pd.DataFrame({name: [1, 2, 4, 5] * 20 + [3, 3] for name in "ABCDEFGHIJKLY"})
    numbered = pd.DataFrame({"n": range(21), "G": [*"ab" * 10, "c"], "Y": [*"xy" * 10, None]})
    for frame in pd.concat([data, pd.DataFrame([{"id": "p60", **average}])]), scales, numbered:
        assert read(frame, "missing Y").size == len(frame)
