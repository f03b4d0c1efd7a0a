"""Numbers and dates as people and spreadsheets write them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reasoner.data.arrays import Array

Texts: TypeAlias = Sequence[str] | pa.Array
TRUTHS = ("false", "true")

_THOUSANDS = "[, '’]"
_NUMBER = rf"^[+-]?((\d+|[1-9]\d{{0,2}}({_THOUSANDS}\d{{3}})+)(\.\d*)?|\.\d+)(e[+-]?\d+)?$"
# Each way to write a date, with the formats that it may stand for.
_DATES = {
    r"\d{4}[-/]\d\d[-/]\d\d([ T]\d\d:.*)?": ["ISO8601"],
    r"\d\d?/\d\d?/\d{4}": ["%d/%m/%Y", "%m/%d/%Y"],
    r"\d\d?-\d\d?-\d{4}": ["%d-%m-%Y", "%m-%d-%Y"],
    r"\d\d?\.\d\d?\.\d{4}": ["%d.%m.%Y"],
    r"\d\d?[- ]?[A-Za-z]{3}[- ]?\d{4}": ["%d%b%Y", "%d-%b-%Y", "%d %b %Y"],
}
_TICKS = re.compile(r"[1-9]\d?(,[1-9]\d?)?")


def read_number(text: str) -> float:
    """The number that the text spells with a decimal point, or NaN."""
    return float(read_numbers([text])[0])


def read_numbers(texts: Texts, decimal: str = ".") -> Array:
    """The number that each text spells, or NaN.

    >>> read_numbers(["1.234,5", "−2", "TRUE", "1.5"], decimal=",").tolist()
    [1234.5, -2.0, 1.0, nan]
    """
    cells = texts if isinstance(texts, pa.StringArray) else pa.array(texts, pa.string())
    if decimal == ",":
        # A point is then one more mark of thousands.
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "'"), ",", ".")
    # What programs write needs no pattern.
    with suppress(pa.ArrowInvalid):
        return _finite(cells)
    cells = pc.utf8_trim_whitespace(pc.utf8_lower(pc.utf8_normalize(cells, "NFKC")))
    cells = pc.replace_substring(cells, "−", "-")
    truths = pc.index_in(cells, pa.array(TRUTHS)).to_numpy(zero_copy_only=False)
    if not re.search(rb"\d", cells.buffers()[2] or b""):
        return np.asarray(truths, float)
    cells = pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, None)
    cells = pc.replace_substring_regex(cells, _THOUSANDS, "")
    return np.asarray(np.fmax(_finite(cells), truths))


def read_days(texts: Texts) -> Array | None:
    """Days since 1970, if every text is a date and just one order of day and month fits."""
    readings = [
        pd.to_datetime(pd.Index(np.asarray(texts)), format=form, utc=True, errors="coerce")
        for pattern, forms in _DATES.items()
        if len(texts) and all(re.fullmatch(pattern, str(text)) for text in texts)
        for form in forms
    ]
    whole = [times for times in readings if not times.hasnans]
    return days(whole[0]) if len(whole) == 1 else None


def days(times: pd.DatetimeIndex | pd.TimedeltaIndex) -> Array:
    return np.asarray(
        times.astype(np.int64) / (np.timedelta64(1, "D") / np.timedelta64(1, times.unit))
    )


def decimal_marks(columns: Iterable[Texts]) -> set[str]:
    """The marks with which alone some column is numbers."""
    marks = set()
    for texts in columns:
        fitting = [mark for mark in ".," if not np.isnan(read_numbers(texts, mark)).any()]
        if len(fitting) == 1 and not may_be_ticks(texts, decimal_commas=False):
            marks.update(fitting)
    return marks


def may_be_ticks(cells: Texts, decimal_commas: bool) -> bool:
    """Whether cells such as 1,2 may list the boxes that someone ticked.

    Where `decimal_commas` are to be expected, each box must also occur alone.

    >>> may_be_ticks(["1", "1,2", "2"], True), may_be_ticks(["1", "1,5", "2"], True)
    (True, False)
    """
    if not all(_TICKS.fullmatch(str(cell)) for cell in cells):
        return False
    texts = list(map(str, cells))
    pairs = [text.split(",") for text in texts if "," in text]
    alone = {box for pair in pairs for box in pair}.issubset(texts)
    rising = all(int(first) < int(second) for first, second in pairs)
    distinct = all(first != second for first, second in pairs)
    return bool(pairs) and distinct and (alone or (rising and not decimal_commas))


def _finite(cells: pa.Array) -> Array:
    numbers = pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isinf(numbers), np.nan, numbers)
