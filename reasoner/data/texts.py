"""Cells of text: which are missing, and whether the rest are numbers, dates or categories."""

from __future__ import annotations

import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reasoner.data.arrays import Array
from reasoner.data.cells import EXACT, SETTLE, DistinctCells
from reasoner.data.columns import FEW_LEVELS
from reasoner.data.delimited import name_key
from reasoner.data.missing import MARKERS, NO_VALUE, REASONS, looks_missing
from reasoner.data.numerals import TRUTHS, decimal_marks, may_be_ticks, read_days, read_numbers
from reasoner.data.source import UNREADABLE
from reasoner.values.names import quote

_TOP_CELLS, _TOP_ROWS = 200, 1_000
_OPEN_LEVEL = re.compile(r"None|[<>≤≥]=? ?[\d.]+|[\d.]+ ?(\+|or more|(-|–|to) ?[\d.]+)")
# Percentages, money, amounts with their unit, and dates in a local order.
_FORMATTED = re.compile(r"[-($€£¥ ]*\d.*|[A-Z][a-z]+ \d\d?, \d{4}")


def read_texts(cells: DistinctCells, partial: bool) -> bool:
    """Give the cells labels and numbers, and return whether they are amounts.

    In typed data, text is text unless it stands beside true numbers.
    """
    if cells.typed:
        cells.texts = pa.array(
            [_spelled(cell, cells.encoding) for cell in cells.found], pa.string()
        )
    else:
        cells.texts = pc.utf8_trim_whitespace(pa.array(cells.found.array))
    _drop_markers(cells, partial)
    texts = cells.texts
    only_text = cells.typed and cells.found.inferred_type in ("string", "bytes")
    literal = cells.as_categories or cells.identifiers
    literal |= (only_text or cells.category) and not cells.as_amounts
    cells.numbers = numbers = read_numbers(texts) if literal else _read_numbers(cells)
    unread, long = np.isnan(numbers), np.abs(numbers) >= EXACT
    # Cells of two types may read alike, as 1, True and "1" do.
    twins: Sequence[int] = ()
    if cells.typed and not cells.measured and cells.found.inferred_type != "string":
        readings = pd.Index(np.where(unread | long, np.asarray(texts), numbers))
        twins = np.flatnonzero(readings.duplicated(keep=False)).tolist()
    if (stray := _stray_truths(cells)).any():
        cells.numbers = numbers = np.where(stray, np.nan, numbers)
        unread |= stray
    # Amounts that large are written with an exponent; all those digits make an identifier.
    literal |= bool(twins) or any(str(text).isdigit() for text in texts.filter(long))
    if not literal and unread.all() and (dates := read_days(texts)) is not None:
        cells.labels, cells.numbers = np.asarray(texts, object), dates
        return True
    # A file's categories are shown as numbers if that is how they are written.
    if not unread.any() and (
        not literal or (not cells.typed and texts.equals(pc.cast(numbers, pa.string())))
    ):
        truths = all(str(text).lower() in TRUTHS for text in texts)
        cells.labels = numbers.astype(bool) if truths else numbers
        return True
    cells.labels = np.array([normalize("NFC", text) for text in texts.to_pylist()], object)
    if literal:
        # Nothing shows which of its meanings a comma has.
        numbers[["," in text for text in cells.labels]] = np.nan
    for at in twins:
        cells.labels[at] += f" ({type(cells.found[cells.kept[at]]).__name__})"
        cells.remarks.append(f'"{cells.labels[at]}" is a value of its own in {quote(cells.name)}.')
    if not cells.identifiers:
        _check_words(cells, literal, partial)
        _check_spellings(cells)
    return False


def _stray_truths(cells: DistinctCells) -> Array:
    """TRUE is 1 beside FALSE or 0, but among other numbers it is a word."""
    assert cells.texts is not None
    numbers = cells.numbers
    truths = (numbers == 0) | (numbers == 1)
    truths[truths] = pc.match_substring_regex(cells.texts.filter(truths), "(?i)true|false")
    if truths.any():
        truths &= np.isfinite(np.setdiff1d(numbers, [0, 1, *read_numbers(cells.na)])).any()
    return np.asarray(truths)


def _spelled(cell: object, encoding: str) -> str:
    if isinstance(cell, bytes):
        return cell.decode(encoding, "backslashreplace")
    return str(cell).encode(errors="backslashreplace").decode()


def _drop_markers(cells: DistinctCells, partial: bool) -> None:
    """Drop empty cells, the markers of programs, and the user's codes as they are spelled."""
    texts = pc.utf8_trim_whitespace(cells.texts) if cells.typed else cells.texts
    assert texts is not None
    workbook = cells.source.separator == ""
    for at in np.flatnonzero(workbook and pc.starts_with(texts, UNREADABLE))[:1]:
        cells.refuse(at, f"has a cell that is {str(texts[at]).removeprefix(UNREADABLE)}")
    codes = pa.array(["", *cells.na, *MARKERS, *REASONS])
    # Hashing every long number would take longer than reading it.
    dropped = np.array(pc.less_equal(pc.binary_length(texts), pc.max(pc.binary_length(codes))))
    short = texts.filter(dropped)
    dropped[np.flatnonzero(dropped)] = pc.is_in(short, codes)
    found = set(codes.filter(pc.is_in(codes, short)).to_pylist())
    cells.met.update(found.intersection(cells.na))
    for text in sorted(found - {"", *cells.na}):
        others = texts[:_TOP_CELLS].filter(~dropped[:_TOP_CELLS])
        # Among words, NA may be North America, Namibia or "not applicable".
        if text == "NA" and _are_words(others):
            spelled = np.flatnonzero(pc.equal(texts, text))
            nulls = "" in found or (cells.of_row < 0).any()
            settled = cells.as_categories or cells.category
            if (settled and (nulls or cells.met)) or (not partial and (settled or cells.typed)):
                dropped[spelled] = False
                continue
            if nulls:
                cells.refuse(
                    spelled[0],
                    'holds "NA" beside empty cells. List it in na if it means missing, or else'
                    " list the column in categorical",
                )
        abbreviations = text == "NA" and all(re.fullmatch("[A-Z]{2}", str(o)) for o in others)
        if cells.typed or text in REASONS or abbreviations:
            cells.remarks.append(f'"{text}" counts as missing in {quote(cells.name)}.')
    cells.keep(~dropped)


def _are_words(texts: pa.Array) -> bool:
    numbers = any(not np.isnan(read_numbers(texts, mark)).any() for mark in ".,")
    return not numbers and read_days(texts) is None


def _read_numbers(cells: DistinctCells) -> Array:
    """The numbers, with the decimal mark that fits this column and the rest of the file."""
    assert cells.texts is not None
    texts, source = cells.texts, cells.source
    # A true number reads the same with either mark, and shows nothing of the text beside it.
    true = np.zeros(len(texts), bool)
    if cells.typed:
        true[:] = [not isinstance(cell, str | bytes) for cell in cells.found[cells.kept]]
    elif source.fractions:
        true[:] = pc.is_in(texts, pa.array(source.fractions))
    # Mostly a look at the first few cells rules one mark out.
    fitting = set() if true.any() else decimal_marks([texts[:_TOP_CELLS]])
    if len(fitting) == 1 and not np.isnan(numbers := read_numbers(texts, *fitting)).any():
        return numbers
    points = read_numbers(texts)
    commas = np.where(true, points, read_numbers(texts, ","))
    point_misses, comma_misses = np.isnan(points).sum(), np.isnan(commas).sum()
    differing = np.flatnonzero(np.abs(points - commas) > 0)
    if point_misses < comma_misses or (point_misses == comma_misses and not len(differing)):
        return points
    marks: set[str] = set()
    if not cells.typed:
        columns = (set(column.str.strip()) for _, column in source.rows(slice(_TOP_ROWS)).items())
        silent = source.fractions.union(MARKERS, cells.na, [""])
        marks = decimal_marks(list(its - silent) for its in columns)
    if comma_misses < point_misses:
        expected = marks == {","} or (source.separator == ";" and not marks)
        if not cells.as_amounts and may_be_ticks(texts, expected):
            at = int(np.isnan(points).argmax())
            cells.refuse(at, f'holds "{texts[at]}", which may be a number or a list. {SETTLE}')
        return commas
    at = differing[0]
    own = "." if "." in str(texts[at]) else ","
    if cells.as_amounts or (not marks and own == "." and source.separator in (",", " ")):
        marks = {own}
    elif marks == {"."} and source.separator != ",":
        # The points of other columns may be those of codes. They do not settle 1.234 beside 950,
        # nor 1,234 between semicolons.
        doubtful = len(differing) < len(texts) if own == "." else source.separator == ";"
        marks = set() if doubtful else marks
    if len(marks) != 1:
        low, high = sorted([points[at], commas[at]], key=abs)
        cells.refuse(
            at,
            f'holds "{texts[at]}", which may be {low:g} or {high:g}. For {low:g}, list the column'
            f" in numeric; for {high:g}, save it with no marks between thousands",
        )
    return points if marks == {"."} else commas


def _check_words(cells: DistinctCells, literal: bool, partial: bool) -> None:
    """Refuse what would turn amounts into categories, such as a stray word among numbers."""
    name, labels = quote(cells.name), cells.labels
    words = np.flatnonzero(np.isnan(cells.numbers))
    numbers = len(labels) - len(words)
    # Counts take a while, and matter only among numbers.
    counts: Array = np.zeros(len(labels))
    if numbers:
        counts = np.bincount(cells.of_row + 1, minlength=len(cells.found) + 1)[cells.kept + 1]
    unsettled = not (cells.category or cells.as_categories)
    among_numbers = unsettled and (
        0 < 2 * counts[words].sum() <= counts.sum() or numbers > max(FEW_LEVELS, len(words))
    )
    # The graph says that some values are missing, and so far none is.
    lacking = partial and len(labels) == len(cells.found) and cells.of_row.min() >= 0
    formatted = []
    for at in words:
        odd = not (literal or _OPEN_LEVEL.fullmatch(labels[at]))
        stray = (odd and counts[at] == 1) or (not literal and numbers > FEW_LEVELS)
        if cells.as_amounts or (among_numbers and (stray or looks_missing(labels[at]))):
            cells.refuse(
                at,
                f'holds numbers, but here "{labels[at]}". Mend the cell, list it in na if it means'
                " missing, or list the column in categorical",
            )
        null = NO_VALUE.fullmatch(labels[at]) or (lacking and labels[at].lower() in ("n/a", "null"))
        if null and unsettled and not literal:
            cells.refuse(
                at,
                f'holds "{labels[at]}". List it in na if it means missing, or else list the column'
                " in categorical",
            )
        if among_numbers and (odd or labels[at] == "None"):
            cells.doubt(labels[at])
        if labels[at] == cells.name and len(labels) > 2:
            cells.remarks.append(f"The column {name} holds its own title. Is a header repeated?")
        if odd and _FORMATTED.fullmatch(labels[at]):
            formatted.append(at)
    if len(formatted) > max(FEW_LEVELS, len(labels) / 2):
        cells.refuse(
            formatted[0],
            f'holds "{labels[formatted[0]]}" and many like it. Save plain numbers, or dates as'
            " 2024-01-31, or list the column in categorical",
        )
    if unsettled and numbers > FEW_LEVELS:
        cells.remarks.append(
            f"{name} holds text, so its numbers are categories. For amounts, list it in numeric."
        )


def _check_spellings(cells: DistinctCells) -> None:
    """`Yes` and `yes` are never one level, but in a typed-in file they are seldom meant as two."""
    seen: dict[str, str] = {}
    for at, text in enumerate(cells.labels):
        key = name_key("".join(filter(str.isprintable, "".join(text.split())))).removesuffix(".")
        if (other := seen.setdefault(key, text)) == text:
            continue
        # Short codes differ by case on purpose, as the genotypes Aa and aa do.
        word = len(key) > 2 or key in ("y", "n", "no", "f", "m")
        if word and not (cells.typed or cells.as_categories):
            cells.refuse(
                at,
                f'holds "{text}" and "{other}", one value or two. Spell them alike, or list the'
                " column in categorical",
            )
        cells.remarks.append(f'"{other}" and "{text}" count as two values of {quote(cells.name)}.')
