"""DataFrames, Parquet, Stata, SPSS and SAS files, and workbooks."""

import datetime
import io
import zipfile
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import parquet

from reasoner import DataError, estimate
from reasoner.data.columns import Kind
from tests.data.support import FRAME, G, Y, mean, read

WRITERS = {
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "parquet": pd.DataFrame.to_parquet,
    "dta": pd.DataFrame.to_stata,
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
}
DAYS = [datetime.date(2020, 1, 1), datetime.date(2020, 1, 3)]
PAIRS = {
    "leading zeros": pd.array(["0389", "389"], object),
    "trailing zeros": pd.array(["250.1", "250.10"], "string"),
    "a number and its text": pd.array([1, "1"], object),
    "a fraction and its text": pd.array([1.0, "1"], object),
    "a truth and its number": pd.array([1, True], object),
    "a date and its text": pd.array([DAYS[0], "2020-01-01"], object),
    "text and bytes": pd.array(["a", b"a"], object),
    "a truth and its text": pd.array([True, "True"], object),
    "letter case": pd.array(["True", "true"], object),
    "spaces": pd.array(["a", "a "], "string"),
    "NA": pd.array(["EU", "NA"], "string"),
    "long integers": pd.array([2**60, 2**60 + 1], "Int64"),
    "long Arrow integers": pd.array([2**60, 2**60 + 1], "int64[pyarrow]"),
    "bytes": pd.array([b"a", b"b"], object),
    "Arrow bytes": pd.array([b"a", b"\xff"], "binary[pyarrow]"),
    "Arrow text": pd.array(["01", "1"], pd.ArrowDtype(pa.string())),
    "Arrow categories": pd.arrays.ArrowExtensionArray(pa.array(["z", "a"]).dictionary_encode()),
    "Arrow dates": pd.array(DAYS, "date32[pyarrow]"),
    "Arrow times": pd.array(pd.to_datetime(DAYS), "timestamp[s][pyarrow]"),
    "Arrow truths": pd.array([False, True], "bool[pyarrow]"),
    "decimals": pd.array([Decimal("1.5"), Decimal("2.5")], object),
    "dates": pd.array(DAYS, object),
    "zoned times": pd.to_datetime(DAYS, utc=True).tz_convert("Asia/Tokyo").array,
    "durations": pd.to_timedelta([1, 2], "D").array,
    "times of day": pd.array([datetime.time(8), datetime.time(9)], object),
    "periods": pd.period_range("2020-01", periods=2, freq="M").array,
    "intervals": pd.interval_range(0, 2).array,
    "categories": pd.Categorical([30, 10], [30, 20, 10]),
    "sparse": pd.arrays.SparseArray([0, 1]),
    "float32": pd.array([0.1, 0.2], "float32"),
}


def workbook(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([None if cell != cell else cell for cell in row])
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format(suffix, tmp_path):
    path = tmp_path / f"data.{suffix}"
    WRITERS[suffix](FRAME.assign(G=["None"] * 4 + ["Low"] * 4), path)
    sample = read(path)
    assert (mean(sample), sample.columns["G"].labels.tolist()) == (7, ["Low", "None"])
    with pytest.raises(DataError, match=r"no column for Ys\. Is it Y\?"):
        read(path, "G -> Ys")
    with pytest.raises(DataError, match="no column for Z"):
        read(path, "Z;")
    path.write_text("damaged")
    with pytest.raises(DataError, match="cannot read"):
        read(path)


@pytest.mark.parametrize("kind", PAIRS)
def test_two_cells_stay_two_levels_with_plain_labels(kind, tmp_path):
    sources = [FRAME.assign(G=PAIRS[kind].take(G))]
    if (
        kind not in ("Arrow categories", "sparse") and " and " not in kind
    ):  # pandas cannot save these
        sources[0].to_parquet(tmp_path / "data.parquet")
        sources.append(tmp_path / "data.parquet")
    for source in sources:
        sample = read(source)
        column = sample.columns["G"]
        assert mean(sample) == 7
        assert [column.code(str(label)) for label in column.labels] == [0, 1]
        assert all(isinstance(label, str | int | float) for label in column.labels.tolist())


def test_a_value_that_two_cells_could_mean_is_refused():
    data = pd.DataFrame({"Y": [0, 1, "1", 1]})
    with pytest.raises(DataError, match=r'1 may be "1 \(int\)" or "1 \(str\)".*numeric'):
        estimate("Y;", "P(Y=1)", data)
    assert estimate("Y;", "P(Y=1)", data, numeric="Y").value == 0.75
    assert estimate("Y;", "E[Y]", data).value == 0.75


def test_long_integers_beside_a_null_in_parquet(tmp_path):
    parquet.write_table(pa.table({"Y": [2**60, 2**60 + 1, None]}), tmp_path / "data.parquet")
    assert read(tmp_path / "data.parquet", "missing Y").columns["Y"].codes.tolist() == [0, 1, -1]


@pytest.mark.parametrize("drop", [False, True])
def test_a_named_index_is_a_column(drop, tmp_path):
    data = FRAME.set_index("G", drop=drop)
    data.to_parquet(tmp_path / "data.parquet")
    assert mean(read(data)) == mean(read(tmp_path / "data.parquet")) == 7


@pytest.mark.parametrize(
    ("values", "options", "kind"),
    [
        (list(range(20)), {}, Kind.CATEGORIES),
        (list(range(21)), {}, Kind.CONTINUOUS),
        (list(range(21)) * 50, {}, Kind.STEPS),
        ([0.5, 1, 1.5], {}, Kind.STEPS),
        ([1, 2, 3], {"numeric": "G"}, Kind.STEPS),
        (list(range(30)), {"categorical": "G"}, Kind.CATEGORIES),
        (pd.Categorical(range(30)), {}, Kind.CATEGORIES),
        (list(map(str, range(30))), {}, Kind.CATEGORIES),
        (list(map(str, range(30))), {"numeric": "G"}, Kind.CONTINUOUS),
        (pd.date_range("2020", periods=30), {}, Kind.CONTINUOUS),
    ],
)
def test_kinds(values, options, kind):
    assert read(pd.DataFrame({"G": values}), "G;", **options).columns["G"].kind is kind


def test_unused_levels_of_a_category_are_kept_on_request():
    data = FRAME.assign(G=PAIRS["categories"].take(G))
    assert read(data).columns["G"].labels.tolist() == [30, 10]
    assert read(data, keep_unused=True).columns["G"].labels.tolist() == [30, 20, 10]


def test_the_text_na():
    data = pd.DataFrame({"Y": ["NA", "EU", None]})
    with pytest.raises(DataError, match='"NA" beside empty cells'):
        read(data, "missing Y")
    assert read(data, "missing Y", categorical="Y").columns["Y"].codes.tolist() == [1, 0, -1]
    assert read(data, "missing Y", na="NA").columns["Y"].codes.tolist() == [-1, 0, -1]
    assert read(data[:2], "missing Y").remarks == ('"NA" counts as missing in Y.',)


@pytest.mark.parametrize(
    ("cells", "code", "codes"),
    [
        (["0389", "389"], 389, [0, -1]),
        (["1.0", "9.0"], 9, [0, -1]),
        ([2**60, 2**60 + 1], 2**60, [-1, 0]),
        ([1.5, "refused"], "refused", [0, -1]),
        (pd.to_datetime(["1900-01-01", "2020-01-01"]), "1900-01-01", [-1, 0]),
    ],
)
def test_a_code_for_missing_takes_only_its_own_cells(cells, code, codes):
    sample = read(pd.DataFrame({"Y": cells}), "missing Y", na=[code])
    assert (sample.columns["Y"].codes.tolist(), sample.remarks) == (codes, ())


def test_a_likely_code_gets_a_remark():
    assert '"-99" counts as a value of Y' in read(FRAME.replace(4, -99)).remarks[0]


def test_rows_of_a_frame_that_are_not_people():
    data = FRAME.copy()
    data.loc["Total"] = data.sum()
    sample = read(data)
    assert mean(sample) == 7
    assert sample.by_data_row(np.ones(8))[0].to_dict() == {**dict.fromkeys(range(8), 1), "Total": 0}


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_labelled_columns_keep_codes_and_labels(suffix, tmp_path):
    data = pd.DataFrame({"G": G, "Y": [1, 2, 1, 9, 2, 9, np.nan, 2], "dose": G}).astype({"G": int})
    labels = {"Y": {1: "yes", 2: "no", 9: "refused"}, "G": {0: "other", 1: "other"}}
    labels["dose"] = {0: "10", 1: "50"}
    path = tmp_path / f"data.{suffix}"
    getattr(pyreadstat, f"write_{suffix}")(data, path, variable_value_labels=labels)
    assert '"refused" counts as a value of Y' in read(path).remarks[0]
    for code in (9, "refused"):
        sample = read(path, na=[code])
        column = sample.columns["Y"]
        assert (column.code("1"), column.code("yes"), column.code("NO")) == (0, 0, 1)
        assert mean(sample) == pytest.approx(5 / 3)
        assert sample.columns["G"].labels.tolist() == ["other (0)", "other (1)"]
    assert read(path, "dose;").columns["dose"].numbers.tolist() == [10, 50]


def test_a_label_that_is_another_code_is_refused(tmp_path):
    labels = {"Y": {1: "0", 2: "1", 3: "2+"}}
    pd.DataFrame({"Y": [1, 2, 3]}).to_stata(tmp_path / "data.dta", value_labels=labels)
    with pytest.raises(DataError, match="1 is the label of the code 2"):
        read(tmp_path / "data.dta", "Y;").columns["Y"].code("1")


def test_labels_for_a_few_codes_leave_amounts(tmp_path):
    path = tmp_path / "data.dta"
    labels = {"Y": {60: "60 or more", 999: "not asked"}}
    pd.DataFrame({"Y": [*range(20, 61), 999]}).to_stata(path, value_labels=labels)
    column = read(path, "missing Y", na="not asked").columns["Y"]
    assert (column.kind, column.numbers.mean()) == (Kind.CONTINUOUS, 40)
    with pytest.raises(DataError, match=r'here "not asked" \(999\)'):
        read(path, "missing Y")


def test_declared_missing_values(tmp_path):
    data = FRAME.assign(Y=[0, 2, 4, 99, 10, -2, -1, 14], T=list("aaaxbbxb"))
    ranges = {"Y": [99, {"lo": -9, "hi": -1}], "T": ["x"]}
    pyreadstat.write_sav(data, tmp_path / "data.sav", missing_ranges=ranges)
    assert mean(read(tmp_path / "data.sav")) == 7
    assert read(tmp_path / "data.sav", "missing T").columns["T"].labels.tolist() == ["a", "b"]
    data = FRAME.assign(Y=[0, 2, 4, "a", 10, "b", np.nan, 14])
    pyreadstat.write_dta(data, tmp_path / "data.dta", missing_user_values={"Y": ["a", "b"]})
    assert mean(read(tmp_path / "data.dta")) == 7
    assert mean(read(pd.read_stata(tmp_path / "data.dta", convert_missing=True))) == 7


def test_the_zeros_that_pandas_reads_from_sas(tmp_path):
    pyreadstat.write_xport(FRAME, tmp_path / "data.xpt", file_format_version=5)
    assert read(pd.read_sas(tmp_path / "data.xpt")).columns["G"].labels.tolist() == [0, 1]


def test_statas_floats_are_the_numbers_that_were_typed(tmp_path):
    pd.DataFrame({"Y": np.float32([0.1, 0.2])}).to_stata(tmp_path / "data.dta")
    assert read(tmp_path / "data.dta", "Y;").columns["Y"].code("0.2") == 1


def test_a_workbook_as_people_keep_it(tmp_path):
    rows = [("Cycling",), ("G", "Y", "unused"), *zip(G, Y, ["=1/0"] * 8, strict=True)]
    rows += [(), ("Average", "=AVERAGE(B3:B10)"), ("Source: our survey",)]
    path = workbook(tmp_path / "data.xlsx", rows, ["A1:C1", "A3:A6", "A7:A10", "A13:C13"])
    assert mean(read(path)) == 7


def test_a_workbooks_numbers_are_never_thousands(tmp_path):
    path = workbook(tmp_path / "data.xlsx", [("G", "Y"), (1.234, "0,5"), (2.345, "3,25")])
    assert read(path).columns["G"].numbers.tolist() == [1.234, 2.345]


@pytest.mark.parametrize(
    ("cell", "merged", "message"),
    [
        ("=2+2", [], "row 4: the column Y .* formula with no saved value"),
        ("#DIV/0!", [], 'row 4: the column Y holds numbers, but here "#DIV/0!"'),
        (4, ["A4:B4"], "row 4: the column Y .* merged"),
    ],
)
def test_a_cell_that_holds_something_is_not_missing(cell, merged, message, tmp_path):
    rows = [("G", "Y"), *zip(G, [0, 2, cell, *Y[3:]], strict=True)]
    with pytest.raises(DataError, match=message):
        read(workbook(tmp_path / "data.xlsx", rows, merged))


def test_saved_values_of_formulas(tmp_path):
    rows = [("G", "Y"), *zip(G, [0, 2, "=2+2", "=T(1)", 10, "#N/A", np.nan, 14], strict=True)]
    with (
        zipfile.ZipFile(workbook(tmp_path / "bare.xlsx", rows)) as bare,
        zipfile.ZipFile(tmp_path / "data.xlsx", "w") as saved,
    ):
        for name in bare.namelist():
            text = bare.read(name).replace(b"<f>2+2</f>", b"<f>2+2</f><v>4</v>")
            saved.writestr(name, text.replace(b"><f>T(1)", b' t="str"><f>T(1)'))
    assert mean(read(tmp_path / "data.xlsx", na="#N/A")) == 7


def test_an_encoding_serves_bytes_and_stata_files(tmp_path):
    pd.DataFrame({"G": ["süd"], "Y": 1}).to_stata(tmp_path / "d.dta", version=114)
    for data in pd.DataFrame({"G": [b"s\xfcd"], "Y": 1}), tmp_path / "d.dta":
        assert read(data, encoding="latin-1").columns["G"].labels.tolist() == ["süd"]
    FRAME.to_stata(tmp_path / "d.dta")
    assert mean(read(tmp_path / "d.dta", encoding="EUC-KR")) == 7
    with pytest.raises(DataError, match="encoding must be"):
        read(FRAME, encoding="hex")


def test_a_frame_that_was_read_from_joined_files():
    data = pd.read_csv(io.StringIO("G, Y\na,no\n\ufeffG, Y\nb,yes\n"))
    assert read(data).columns["Y"].labels.tolist() == ["no", "yes"]


@pytest.mark.parametrize(
    "cells",
    [
        pa.array(["a"] * 8, pa.string_view()),
        pa.array([b"a"] * 8, pa.binary_view()),
        pa.array([[1]] * 8),
    ],
)
def test_an_arrow_column_that_is_not_needed_never_blocks_a_frame(cells):
    data = FRAME.astype(object)
    data.insert(0, "A", pd.arrays.ArrowExtensionArray(cells))
    assert estimate("A; G -> {Y R_Y}", "E[Y]", data).value == pytest.approx(7)


@pytest.mark.parametrize("statistic", ["sum", "mean"])
def test_a_summary_below_a_table_of_numbers_is_refused(statistic, tmp_path):
    data = pd.concat([FRAME, FRAME.agg([statistic])], ignore_index=True)
    with pytest.raises(DataError, match="row 8 holds the sums"):
        read(data)
    data.to_stata(tmp_path / "d.dta")
    with pytest.raises(DataError, match="row 9 holds the sums"):
        read(tmp_path / "d.dta")


def test_the_last_of_a_few_numbers_may_be_their_sum():
    assert read(pd.DataFrame({"Y": [0, 0, 1, 1, 2]}), "Y;").size == 5


@pytest.mark.parametrize("kind", [">f8", "halffloat[pyarrow]"])
def test_numbers_that_pandas_cannot_hash(kind):
    assert mean(read(FRAME.astype({"G": float}).astype({"G": kind}))) == 7


def test_none_in_na_is_no_text():
    column = read(pd.DataFrame({"Y": ["None", "Low", None]}), "missing Y", na=[None]).columns["Y"]
    assert column.labels.tolist() == ["Low", "None"]


@pytest.mark.parametrize(("label", "code"), [("refused", 9), ("refused", "refused"), ("99", 9)])
def test_a_factor_of_numbers_with_a_code_for_missing(label, code, tmp_path):
    labels = {"Y": {1: "0", 2: "10", 9: label}}
    pd.DataFrame({"Y": [1, 2, 9]}).to_stata(tmp_path / "d.dta", value_labels=labels)
    assert estimate("missing Y", "E[Y]", tmp_path / "d.dta", na=[code]).value == pytest.approx(5)


def test_a_labelled_negative_code_among_amounts(tmp_path):
    path, labels = tmp_path / "d.dta", {"Y": {-1: "trifft nicht zu"}}
    pd.DataFrame({"Y": [-1, 0, 20, 35]}).to_stata(path, value_labels=labels)
    with pytest.raises(DataError, match=r'here "trifft nicht zu" \(-1\)'):
        read(path, "missing Y")
    assert read(path, "missing Y", na=-1).columns["Y"].numbers.tolist() == [0, 20, 35]


def test_labelled_letters_answer_to_both(tmp_path):
    labels = {"G": {"m": "men", "f": "women"}}
    pyreadstat.write_sav(
        FRAME.assign(G=list("mmmmffff")), tmp_path / "d.sav", variable_value_labels=labels
    )
    column = read(tmp_path / "d.sav").columns["G"]
    assert [column.code(value) for value in ("m", "men", "f", "women")] == [0, 0, 1, 1]


def test_sas_takes_its_labels_from_the_catalogue_beside_it(tmp_path, monkeypatch):
    """No library writes these files, so the readers' results are given."""
    about = SimpleNamespace(
        column_names=["G", "Y"],
        readstat_variable_types={"G": "double", "Y": "double"},
        variable_value_labels={},
        variable_to_label={"G": "SEX", "Y": "BEST"},
        value_labels={"SEX": {0.0: "men", 1.0: "women"}},
    )
    for ending in ("sas7bdat", "sas7bcat"):
        monkeypatch.setattr(pyreadstat, f"read_{ending}", lambda *_, **__: (FRAME, about))
    assert read(tmp_path / "d.sas7bdat").columns["G"].labels.tolist() == [0, 1]
    (tmp_path / "formats.sas7bcat").touch()
    assert read(tmp_path / "d.sas7bdat").columns["G"].labels.tolist() == ["men", "women"]


def test_a_description_below_a_frame_is_left_out():
    assert mean(read(pd.concat([FRAME, FRAME.describe()]))) == 7


def test_a_header_of_two_rows_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in ("G", "Y"), (None, "answer"), ("a", "yes"), ("b", "no"):
        book.active.append(row)
    book.active.merge_cells("A1:A2")
    book.save(tmp_path / "d.xlsx")
    assert read(tmp_path / "d.xlsx").columns["Y"].labels.tolist() == ["no", "yes"]


def test_a_total_in_parquet_is_known_by_a_column_that_the_graph_lacks(tmp_path):
    total = pd.DataFrame({"who": ["Total"], "G": [4], "Y": [30]})
    pd.concat([FRAME.assign(who=list("abcdefgh")), total]).to_parquet(tmp_path / "d.parquet")
    assert mean(read(tmp_path / "d.parquet")) == 7
