"""Delimited text as people save it."""

import csv
import gzip
import io
import random
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reasoner import DataError, estimate
from reasoner.data import plainrows
from reasoner.data.columns import Kind
from tests.data.support import FRAME, mean, read, written

CLEAN = "G,Y\na,0.5\na,1.5\na,4\na,\nb,10\nb,\nb,\nb,14\n"
ROWS = CLEAN.splitlines()[1:]
WITH_ID = "id,G,Y\n" + "".join(f"{at},{row}\n" for at, row in enumerate(ROWS, 1))
QUALTRICS = (
    'G,Y\nWhich group?,"How far,\nin km?"\n"{""ImportId"":""Q1""}","{""ImportId"":""Q2""}"\n'
)
SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": CLEAN.replace(",\n", ",NA\n").replace(",", "    ").replace("\na", "\n  a"),
    "row names": '"G" "Y"\n' + WITH_ID[7:].replace(",\n", ",NA\n").replace(",", " "),
    "row names and commas": "G,Y\n" + WITH_ID[7:],
    "row names, joined": "G Y\n" + WITH_ID[7:].replace(",", " ").replace("5 b", "G Y\n5 b"),
    "a nameless index": WITH_ID[2:],
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("0.5", '"0,5"').replace("1.5", '"1,5"'),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "doubled line ends": ("Survey\n" + CLEAN).replace("\n", "\r\r\n"),
    "empty lines": CLEAN.replace("\nb", "\n\nb"),
    "two spaces before quotes": WITH_ID.replace(",a", ',  "a"', 2),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Survey of G and Y in 2020\n\n" + CLEAN + "\n,\n",
    "hint": "sep=|\n" + CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", " , ").replace("G", "g"),
    "spaces before quotes": WITH_ID.replace(",a", ', "a"', 2),
    "a separator ends each row": "G,Y\n" + "".join(f"{row},\n" for row in ROWS),
    "markers": CLEAN.replace("a,\n", "a,NA\n").replace("b,\n", "b,.\n", 1),
    "Stata's reasons": CLEAN.replace(",\n", ",.a\n"),
    "a cell of two lines": WITH_ID.replace("\n2,", '\n"2\n2",'),
    "joined": CLEAN.replace("b,10", "\ufeffG,Y\nb,10"),
    "joined without a header": CLEAN.replace("b,10", '\ufeff"b",10'),
    "Qualtrics, joined": QUALTRICS + CLEAN[4:].replace("b,10", QUALTRICS + "b,10"),
    "another table above": "G,Ys\n" + "c,1\n" * 4 + CLEAN,
    "many notes": CLEAN + "Total,30\n" + "".join(f"Note {n}: see above,\n" for n in range(20)),
    "REDCap": WITH_ID.replace("id", "redcap_repeat_instance"),
    "Qualtrics": QUALTRICS + CLEAN[4:],
    "labels below the names": "StartDate" + WITH_ID[2:].replace("\n", "\nStart Date,Group,Km\n", 1),
    "SurveyMonkey": WITH_ID.replace("\n", "\n,Response,Open-Ended Response\n", 1),
    "a rule below the header": CLEAN.replace("\n", "\n-,---\n", 1),
    "Markdown": "|G|Y|\n|-|-|\n" + "".join(f"|{row}|\n" for row in ROWS).replace(",", "|"),
    "joined in capitals": CLEAN.replace("b,10", "g , y\nb,10"),
    "a total at the top": CLEAN.replace("\n", "\nTotal,30\n", 1),
    "totals": CLEAN + "Total,30\n",
    "summaries": WITH_ID + ",,\nMean,,6\nSD,,5.8\nMin,,0.5\nN,8,5\n",
    "a total for each group": WITH_ID.replace("\n", "\nP")[:-1] + "Total,a,6\nTotal,b,24\n",
    "a wordy summary": WITH_ID + "Column median,,4\n",
    "subtotals": CLEAN.replace("b,10", "a Total,6\nb,10") + "b Total,24\nGrand Total,30\n",
    "notes": CLEAN + ",\nSource: our survey,\n* as reported,\n",
}


@pytest.mark.parametrize("form", SAME)
def test_each_form_gives_the_same_people(form, tmp_path):
    sample = read(written(tmp_path, SAME[form]))
    assert (mean(sample), sample.size, sample.columns["G"].labels.tolist()) == (7, 8, ["a", "b"])


@pytest.mark.parametrize(
    ("form", "remark"),
    [
        ("joined", "line 6"),
        ("Qualtrics", "line 2"),
        ("another table above", "start in line 7"),
        ("row names", "each row starts with its name"),
        ("REDCap", "name the record in psu"),
        ("summaries", "line 11"),
        ("Stata's reasons", ".a"),
    ],
)
def test_what_is_left_out_gets_a_remark(form, remark, tmp_path):
    assert remark in " ".join(read(written(tmp_path, SAME[form])).remarks)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("G,Y\n", "no rows"),
        (CLEAN.replace("1.5", "n/a"), 'line 3: the column Y holds numbers, but here "n/a"'),
        (CLEAN.replace("1.5", "inf"), 'line 3: the column Y holds numbers, but here "inf"'),
        (CLEAN.replace("1.5", "1,5"), "line 3 has 3 cell"),
        ("Y\n1,5\n2,5\n", "line 2 has 2 cell"),
        (CLEAN.replace("1.5", '"1.5'), "line 3: a quote opens"),
        ("G;Y\na;1.234\na;2.345\n", "may be 1.234 or 1234.*numeric"),
        ("G\tY\na\t1.234\n", "may be 1.234 or 1234"),
        ("G;Y\n250.1;1.234\n401.9;950\n", "may be 1.234 or 1234"),
        ("G;Y\n250.1;1,234\n", "may be 1.234 or 1234"),
        ("id G Y seen\n1 0 2 2024-01-31 09:00:00\n2 1 3 2024-02-01 10:30:00\n", "line 2 has 5"),
        *(
            (f"G,Y\na,no\na,{error}\na,\n", f'holds "{error}". List it in na')
            for error in ("#NV", "#N/D", "#¡DIV/0!", "#ЗНАЧ!", "Err:502", "#####")
        ),
        (WITH_ID + "Media,a,6\nDE,a,5.8\n", "line 10 holds the sums or means"),
        (WITH_ID + ",a,6\n,a,5.8\n", "line 10 holds the sums or means"),
        (WITH_ID + ",a,30\nSource: ours,,\n", "line 10 holds the sums or means"),
        (WITH_ID + "Total,,30\n2024-01-31,,\n", "line 10 holds the sums or means"),
        (SAME["decimal commas"] + "合計;30\n", "line 10 holds the sums or means"),
        ("G,Y\n" + "".join(f"{n}.5,{n}\n" for n in range(8)) + "32,28\n", "line 10 holds the sums"),
        ('G,Y\na,"1,234"\n', "may be 1.234 or 1234"),
        ("G,Y\n0389,1\n389,2\n", 'line 2: .*"0389" and "389".*categorical'),
        ("G,Y\n250.1,1\n250.10,2\n", '"250.1" and "250.10"'),
        ('G,Y\n1,1\n"1,2",2\n3,1\n', '"1,2", which may be a number or a list'),
        ("G;Y\n1;1\n2,1;2\n2;1\n", '"2,1", which may be a number or a list'),
        ("G,Y\na,NA\na,EU\na,\n", '"NA" beside empty cells'),
        ('G,Y\na,"NA"\na,"EU"\na,NA\n', '"NA" beside empty cells'),
        ("G,Y\nTrue,1\ntrue,2\n", '"True" and "true", one number or two codes'),
        ("G,Y\na,yes\na,no\na,YES\n", 'line 4: .*"YES" and "yes", one value or two'),
        ("G,Y\nm,1\nf,1\nM,1\n", "one value or two"),
        ("G,Y\nnorth,1\nnorth.,1\n", "one value or two"),
        ('G,Y,said\na,1,"x\na,2,y\nb,3,z\n', "line 2: a quote opens"),
        ("G,Y,said\n" + "a,1,x\n" * 200 + 'a,1,"x\na,2,y\nb,3,z"\n', "line 202: a stray quote"),
        ("G,Y,said\n" + "a,1,x\n" * 200 + 'a,1,"x\na,2\n', "line 202: a quote opens"),
        ("G,Y,said\n" + "a,1,x\n" * 200 + 'a,1,"x\n', "line 202: a quote opens"),
        (b"G,Y,said\n" + b"a,1,x\n" * 5000 + b"a,1,\xf6\n", "not UTF-8.*encoding="),
        ("G,Y\n+1,1\n1,2\n", "one number or two codes"),
        ("G,Y\na,no\na,#DIV/0!\na,\n", 'line 3: the column Y holds "#DIV/0!". List it in na'),
        ("G,Y\na,no\na,NULL\n", 'holds "NULL". List it in na'),
        ("G,Y\na,no\na,N/A\n", 'holds "N/A". List it in na'),
        ('G\tY\tsaid\na\t1\t"x\na\t2\ty\nb\t3\t"z\n', "line 2: a stray quote"),
        ("G,Y\nNA,1\nEU,2\n", 'fully observed.*categorical if "NA" is a value'),
        (
            "G,Y\n" + "".join(f"{n % 9 + 1}/{n // 9 + 1}/2024,1\n" for n in range(30)),
            "dates as 2024-01-31",
        ),
        ("G,Y\n" + "".join(f"{share}%,1\n" for share in range(30)), "plain numbers"),
        (CLEAN.replace("\n", "\n,km\n", 1), "line 2 looks like a second header"),
        ("G,Y\nWhich?,Do you?\na,no\na,yes\n", "line 2 looks like a second header"),
        ("G,Y\nAda,1\nMax,2\nTotal,3\n", "line 3 looks like a summary"),
        (CLEAN + "合計,30\n", "line 10 holds the sums or means"),
        ((CLEAN + "Total,30\n") * 2, "line 10 looks like a summary or a title"),
        (("Site,\n" + CLEAN) * 2, "line 11 looks like a summary or a title"),
        ("G,Y\nnorth,1\nｎｏｒｔｈ,1\n", "one value or two"),
        (CLEAN + "Max,14\n", 'line 10 holds the "Max" of the rows above'),
        (CLEAN + "Max,14\nmin:,0.5\n", 'line 11 holds the "min:"'),
        (CLEAN + "N,5\n", 'line 10 holds the "N"'),
        (CLEAN + "Range,13.5\n", 'line 10 holds the "Range"'),
        (CLEAN + "SE,2.59\n", 'line 10 holds the "SE"'),
        (CLEAN + "75%,10\n", 'line 10 holds the "75%"'),
        (WITH_ID.replace("\n", "\nP")[:-1] + "Max,,14\n", 'line 10 holds the "Max"'),
        (CLEAN + "Average,6\n", "line 10 looks like a summary"),
        (WITH_ID + "9,Total,30\n", "line 10 holds the sums or means"),
        (CLEAN + "Y,G\n1,a\n", "line 10 repeats the header in another order"),
        ("id,G,Y\n1,0,1\n2,0,2\n3,1,4\n4,1,\nYhteensä,2,7\n", "line 6 holds the sums or means"),
        (FRAME.to_csv(index=False) + "0.5,6\n", "line 10 holds the sums or means"),
        (CLEAN.replace("Y", "Ys"), r"no column for Y\. Is it Ys\?"),
        (CLEAN.replace("G,Y", "G at entry,Y in km"), "no column for G"),
        ("G,Y,Y\na,1,2\n", "could each be Y"),
        (CLEAN.replace("b", "ö").encode("latin-1"), "not UTF-8.*encoding="),
        (CLEAN.encode("utf-16"), "not UTF-8.*encoding="),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(text, message, tmp_path):
    with pytest.raises(DataError, match=message):
        read(written(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "options", "labels"),
    [
        ("G,Y\n0389,1\n389,2\n", {"categorical": "G"}, ["0389", "389"]),
        ("G,Y\n0389,1\n389,2\n", {"numeric": "G"}, [389]),
        ("G,Y\n10,1\n9,2\n", {"categorical": "G"}, [9, 10]),
        ('G,Y\n1,1\n"1,2",2\n', {"categorical": "G"}, ["1", "1,2"]),
        ('G,Y\n1,1\n"1,2",2\n', {"numeric": "G"}, [1, 1.2]),
        ("G;Y\n1;1\n1,5;2\n2;1\n", {}, [1, 1.5, 2]),
        ("G;Y\n1.234;1\n", {"numeric": "G"}, [1.234]),
        ("G;Y\n1.234;0,5\n", {}, [1234]),
        ("G\tY\n1.234\t0,5\n", {}, [1234]),
        ("G;Y\n1.234;0.5\n", {}, [1.234]),
        ('G,Y\n"1,234",0.5\n', {}, [1234]),
        ("G,Y\n1.234,1\n", {}, [1.234]),
        ("G,Y\n-0.0,1\n0.0,2\n", {}, [0]),
        ("G,Y\nTRUE,1\nfalse,2\n", {}, [False, True]),
        ("G,Y\nTRUE,1\nfalse,2\nTrue,2\n", {"numeric": "G"}, [False, True]),
        ("G,Y\nTRUE,1\nTrue,2\n", {"categorical": "G"}, ["TRUE", "True"]),
        ("G,Y\nyes,1\nYes,2\n", {"categorical": "G"}, ["Yes", "yes"]),
        ("G,Y\nAa,1\naa,2\nAA,2\n", {}, ["AA", "Aa", "aa"]),
        (f"G,Y\n{2**53},1\n{2**53 + 1},2\n", {}, [str(2**53), str(2**53 + 1)]),
        ("G,Y\nNA,1\nEU,2\n", {"categorical": "G"}, ["EU", "NA"]),
        ("G,Y\nnull,1\npresent,2\n", {}, ["null", "present"]),
        ("G,Y\ng,y\nh,y\ng,n\n", {}, ["g", "h"]),
        (CLEAN + "SE,14\n", {}, ["a", "b", "SE"]),
        ("G,Y\nAda,1\nBo,3\nCy,2\nMax,3\n", {}, ["Ada", "Bo", "Cy", "Max"]),
        ("G,Y\nAda,1\nMax,2\n", {}, ["Ada", "Max"]),
        ("G,Y\nTotal,1\nPartial,2\nTotal,3\n", {}, ["Partial", "Total"]),
    ],
)
def test_one_reading_of_the_file_or_an_option_settles_a_column(text, options, labels, tmp_path):
    assert read(written(tmp_path, text), **options).columns["G"].labels.tolist() == labels


CELLS = ["", "a", " b", "é", '""', '"a"', '"a,b"', '"a""b"', '"a\nb"', '"\r\n\n"', '""""']
ODD_CELLS = ['"', 'a"', ' "a"', '"a"b', "\r", "\n", "a\0", ","]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.data(), st.integers(1, 5), st.booleans(), st.booleans())
def test_the_quick_way_agrees_with_the_csv_module(data, width, spanning, odd):
    cells = data.draw(st.sampled_from([CELLS, CELLS[:4]]))
    row = st.lists(st.sampled_from(cells + ODD_CELLS * odd), min_size=width, max_size=width)
    lines = [data.draw(row.map(",".join))]
    lines += data.draw(st.lists(row.map(",".join) | st.just(""), max_size=3))
    ends = st.sampled_from(["\n", "\r\n", *["\r"] * (width > 1)])
    text = "".join(line + data.draw(ends) for line in lines * data.draw(st.integers(1, 9)))
    text = text.rstrip("\r\n") if text.strip() and data.draw(st.booleans()) else text
    reader = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True)
    expected, above = {}, 0
    for cells in reader:
        if cells or width == 1:
            expected[above] = cells or [""]
        above = reader.line_num
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plainrows, "_CACHED_BYTES", 20)
        patch.setattr(plainrows, "_TOP_ROWS", 6)
        patch.setattr(plainrows, "_CELL_BYTES", 1)
        try:
            rows = plainrows.PlainRows(pa.py_buffer(text.encode()), width, ",", spanning)
            columns = rows.read(list(range(width)), (), ())
        except pa.ArrowInvalid:
            assert odd or '"a\n' in text or '"\r\n\n"' in text
            return
    found = [[str(cell).lstrip(" ") for cell in row] for row in zip(*columns, strict=True)]
    assert {rows.line(at, 0): row for at, row in enumerate(found)} == expected
    for places in (range(0, len(found), 2), sorted({0, len(found) - 1})) if found else ():
        some = rows.take(np.array(places), len(found)).to_numpy()
        assert [[cell.lstrip(" ") for cell in row] for row in some] == [found[at] for at in places]


SLIPS = ["", " ", "NA", '"NA"', " NA", ".a", "-9", "1e3", "2.5 ", ' "a"', '"a"b', '"', "\ufeffa"]
SLIPS += ['"x\ny"', "inf", "-nan", "1,5", "1.234", "```", "G", "Y", "Total", "TRUE"]


@pytest.mark.parametrize("seed", range(100))
def test_both_ways_give_one_sample_or_one_error(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    sep, mark = rng.choice([",.", ";,", "\t,", " .", "|."])
    titles = rng.choice([["Y"], ["Y", ""], ["G", "Y"], ["id", "G", "Y"]])
    rows = []
    for at in range(rng.choice([3, 9, 130])):
        y = str(round(rng.gauss(0, 9), 4) if seed % 2 else at % 2 + 0.5).replace(".", mark)
        cells = {"id": str(at), "G": rng.choice("ab"), "Y": rng.choice(["", y, y, y]), "": ""}
        rows.append([cells[title] for title in titles])
    for _ in range(seed % 3):
        rng.choice([rows[0], rng.choice(rows), rows[-1]])[rng.choice([0, -1])] = rng.choice(SLIPS)
    rows.insert(rng.randint(0, len(rows)), rng.choice([[], [""] * len(titles), titles]))
    text = rng.choice(["\n", "\r\n", "\r"]).join(map(sep.join, [titles, *rows]))

    def outcome():
        try:
            graph = "G -> Y; missing G, Y" if "G" in titles else "missing Y"
            sample = read(written(tmp_path, text), graph, numeric="Y")
        except DataError as error:
            return str(error)
        columns = [(c.labels.tolist(), c.codes.tolist()) for c in sample.columns.values()]
        return columns, sample.remarks

    for name, size in {"_TOP_ROWS": 12, "_MANY_CELLS": 3, "_ONE_CELL_IN": 1}.items():
        monkeypatch.setattr(plainrows, name, size)
    quick = outcome()
    monkeypatch.setattr(plainrows, "PlainRows", Mock(side_effect=pa.ArrowInvalid))
    assert outcome() == quick


@pytest.mark.parametrize("text", ["Y\n1\n\n3\n", "Y\r1\r\r3\r", "```\nY\n1\n\n3\n```\n"])
def test_an_empty_line_in_a_file_of_one_column_is_a_missing_value(text, tmp_path):
    y = read(written(tmp_path, text), "Y; R_Y").columns["Y"]
    assert (y.labels.tolist(), y.codes.tolist()) == ([1, 3], [0, -1, 1])


def test_a_header_that_is_repeated_with_another_title(tmp_path):
    sample = read(written(tmp_path, "id,G,Y\n1,a,no\nrecord,G,Y\n2,b,yes\n3,b,\n"))
    assert "G holds its own title" in sample.remarks[0]


def test_a_space_after_each_separator_changes_no_row(tmp_path):
    text = "Y,G\n1,\n,\n2,a\n3,b\n"
    found = [read(written(tmp_path, own), "Y; R_Y") for own in (text, text.replace(",", ", "))]
    assert [sample.size for sample in found] == [4, 4]


@pytest.mark.parametrize("above", [0, 200])
@pytest.mark.parametrize("row", ["9  1", " a 1"])
def test_an_extra_space_is_no_empty_cell(row, above, tmp_path):
    text = "id G Y\n" + "1 a 2\n" * above + row + "\n2 b 3\n"
    with pytest.raises(DataError, match=f"line {above + 2} has 2 cell.*NA for an empty one"):
        read(written(tmp_path, text), "G; R_G; Y; R_Y")


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("end", ["", "```\n"])
def test_empty_cells_between_spaces_as_pandas_writes_them(index, end, tmp_path):
    sample = read(written(tmp_path, FRAME[["Y", "G"]].to_csv(sep=" ", index=index) + end))
    assert (mean(sample), sample.size) == (7, 8)


def test_the_last_rows_of_a_large_file_are_looked_at(tmp_path):
    text = "id,Y\n" + "".join(f"{n},{n % 2}\n\n" for n in range(100_000)) + "Total,50000"
    sample = read(written(tmp_path, text), "Y; R_Y")
    assert sample.size == 100_000
    assert "from line 200002." in sample.remarks[0]


def test_long_identifiers_among_many_amounts_stay_apart(tmp_path):
    text = "\n".join(["Y", *(f"{n}.25" for n in range(12_000)), str(10**17), str(10**17 + 1)])
    assert read(written(tmp_path, text), "Y; R_Y", numeric="Y").columns["Y"].size == 12_002


def test_a_long_column_of_amounts(tmp_path):
    y = np.random.default_rng(0).normal(size=12_000).round(12)
    y[::7], y[-5:] = np.nan, [1, 1, y[1], y[1], 2.5]
    text = pd.DataFrame({"G": 1, "Y": y}).to_csv()
    column = read(written(tmp_path, text)).columns["Y"]
    np.testing.assert_array_equal(np.r_[column.numbers, np.nan][column.codes], y)
    assert column.size == pd.Series(y).nunique()
    with pytest.raises(DataError, match="one number or two codes"):
        read(written(tmp_path, f"{text}12000,1,{y[1]}0\n"))


def test_a_mean_takes_a_number_however_it_is_spelled(tmp_path):
    path = written(tmp_path, "Y,w\n2,1\n2.0,1.0\n5,1\n")
    assert estimate("Y", "E[Y]", path, weights="w").value == pytest.approx(3)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d %b %Y"])
def test_dates_are_amounts(form, tmp_path):
    dates = pd.date_range("1970-01-01", periods=30, freq="2D")
    text = pd.DataFrame({"G": dates[::-1], "Y": 1}).to_csv(date_format=form)
    column = read(written(tmp_path, text)).columns["G"]
    assert column.kind is Kind.CONTINUOUS
    assert column.numbers.tolist() == list(range(0, 60, 2))
    assert column.code(dates[1].strftime(form)) == 1


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding(encoding, tmp_path):
    path = written(tmp_path, CLEAN.replace("b", "süd").encode(encoding))
    assert read(path, encoding=encoding).columns["G"].labels.tolist() == ["a", "süd"]


def test_a_packed_file(tmp_path):
    assert mean(read(written(tmp_path, gzip.compress(CLEAN.encode()), "data.csv.gz"))) == 7


@pytest.mark.parametrize(
    ("text", "share"),
    [
        ("Y\n1\n\n0\n1\n", 0.25),
        ("X,Y\n1,1\n,\n\n", 0.5),
        ("Id,Y\n1,1\n,\n2,\n", 0.5),
        ("Y\nY\nN\n", 0),
    ],
)
def test_an_empty_row_is_a_person_only_if_every_column_may_be_empty(text, share, tmp_path):
    graph = "missing X, Y as R" if "X" in text else "missing Y as R"
    assert read(written(tmp_path, text), graph).columns["R"].codes.mean() == share


@pytest.mark.parametrize("seed", range(20))
def test_what_pandas_writes_reads_back(seed, tmp_path):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(5, 60))
    y = np.where(rng.random(rows) < 0.3, np.nan, rng.normal(0, 10, rows).round(seed % 3))
    data = pd.DataFrame({"G": rng.choice(["a b", "c,d", 'e"f', "g;h"], rows), "Y": y})
    sep, decimal = [",.", ";,", "\t,", " .", "|."][seed % 5]
    sample = read(written(tmp_path, data.to_csv(sep=sep, decimal=decimal, index=seed % 2 > 0)))
    g, found = sample.columns["G"], sample.columns["Y"]
    assert g.labels[g.codes].tolist() == data.G.tolist()
    np.testing.assert_array_equal(np.r_[found.numbers, np.nan][found.codes], y)


@pytest.mark.parametrize("seed", range(16))
def test_a_long_file_reads_back_with_its_lines(seed, tmp_path):
    rng, rows = np.random.default_rng(seed), 11_000
    texts = [["a", "b"], ["ab", "abcdefg", "abcdefh", "é"], ["c,d", 'a "b', "two\nlines, or more"]]
    texts.append(["abcdefgh", "abcdefgi", "a"])
    y = rng.normal(size=rows).round(seed % 3 * 7)
    data = pd.DataFrame({"G": rng.choice(texts[seed % 4], rows), "Y": y, "unused": 'say "é"'})
    data.loc[::9, "Y"] = np.nan
    sep, decimal = [",.", ";,"][seed // 8]
    text = data.to_csv(
        sep=sep,
        decimal=decimal,
        index=seed % 5 == 0,
        quoting=csv.QUOTE_ALL if seed % 7 == 0 else csv.QUOTE_MINIMAL,
        lineterminator="\r\n" if seed // 4 % 2 else "\n",
    )
    joined = text + "\n" + text
    sample = read(written(tmp_path, joined.rstrip()))
    g, found = sample.columns["G"], sample.columns["Y"]
    assert g.labels[g.codes].tolist() == 2 * data.G.tolist()
    np.testing.assert_array_equal(np.r_[found.numbers, np.nan][found.codes], np.tile(data.Y, 2))
    assert f"from line {text.count(chr(10)) + 2}." in sample.remarks[0]


@pytest.mark.parametrize("marks", [",.", ";,"])
@pytest.mark.parametrize("cell", ["", "NA", ".a", "-9", "7", "n/a", "inf", "Y", "0x1"])
def test_a_long_column_of_measures_keeps_every_guard(marks, cell, tmp_path):
    y = np.random.default_rng(0).normal(size=10_500)
    text = pd.DataFrame({"G": "a", "Y": y}).to_csv(sep=marks[0], decimal=marks[1], index=False)
    path = written(tmp_path, text + f"a,{cell}\n,\na,7\n".replace(",", marks[0]))
    if cell in ("n/a", "inf", "Y", "0x1"):
        with pytest.raises(DataError, match=f'line 10502: the column Y holds numbers, .*"{cell}"'):
            read(path, numeric="Y")
        return
    sample = read(path, numeric="Y", na=["-9"] * (cell == "-9"))
    found = sample.columns["Y"]
    expected = [*y, 7 if cell == "7" else np.nan, 7]
    np.testing.assert_array_equal(np.r_[found.numbers, np.nan][found.codes], expected)
    assert len(sample.remarks) == (cell in (".a", "7"))


def test_a_code_for_missing_takes_no_other_code_with_it(tmp_path):
    path = written(tmp_path, "G,Y\na,250.1\na,250.10\na,401.9\nb,250.10\nb,401.9\n")
    with pytest.raises(DataError, match="one number or two codes"):
        read(path, na=["250.1"])
    assert read(path, na=["250.1"], categorical="Y").columns["Y"].absent.sum() == 1
