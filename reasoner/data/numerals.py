"""Numbers as people and spreadsheets write them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from reasoner.data.arrays import Array
from reasoner.errors import DataError
from reasoner.values.names import quote

TRUTHS = {"true": 1.0, "false": 0.0}


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} '’]\d{{3}})+)"
    return re.compile(rf"[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_GROUPING = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


def read_number(text: str, decimal: str = ".") -> float:
    """The number that the text spells, or NaN.

    >>> read_number("1.234,5", decimal=",")
    1234.5
    """
    text = unicodedata.normalize("NFKC", text).replace("−", "-").strip()
    if _PATTERNS[decimal].fullmatch(text):
        return float(text.translate(_GROUPING[decimal]))
    return TRUTHS.get(text.lower(), math.nan)


def as_plain_numbers(texts: Array, empty: Collection[str]) -> Array:
    """The texts as floats if programs wrote them all, which is quick to see; else unchanged."""
    cells = pd.Series(texts, dtype="string[pyarrow]")
    cells = cells.mask(cells.isin(empty))
    if not cells.str.fullmatch(r"-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?").all():
        return texts
    return np.asarray(cells.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan))


def read_numbers(name: str, texts: Sequence[str], separator: str | None) -> list[float]:
    """The numbers of one column, with the decimal mark that fits all of them."""
    points = [read_number(text) for text in texts]
    if separator != ";" and not any("," in text for text in texts):
        return points
    commas = [read_number(text, ",") for text in texts]
    point_misses, comma_misses = (sum(map(math.isnan, way)) for way in (points, commas))
    if point_misses != comma_misses:
        return points if point_misses < comma_misses else commas
    for text, point, comma in zip(texts, points, commas, strict=True):
        if abs(point - comma) > 0:
            raise DataError(
                f'"{text}" in the column {quote(name)} may be {point:g} or {comma:g};'
                " save the data with decimal points, commas between cells and no thousands marks"
            )
    return points
