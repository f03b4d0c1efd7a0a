"""A workbook's sheet as a table of text."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Collection
from datetime import datetime
from functools import cache
from pathlib import Path

from openpyxl import Workbook, load_workbook
from openpyxl.worksheet.worksheet import Worksheet

from reasoner.data.delimited import HEADER_ROWS, find_header
from reasoner.data.source import UNREADABLE, Source, locate
from reasoner.errors import DataError
from reasoner.values.names import quote

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_NOT_SAVED = (
    f"{UNREADABLE}a formula with no saved value. Open the workbook in a spreadsheet program and"
    " save it"
)
_MERGED = f"{UNREADABLE}merged with the cell to its left. Unmerge them"


def read_workbook(path: Path, wanted: Collection[str]) -> Source:
    """Read the sheet that has the most wanted columns."""
    with warnings.catch_warnings():
        # These concern styles and extensions, which openpyxl could not write back.
        warnings.simplefilter("ignore", UserWarning)
        tables, computed = [], cache(lambda: load_workbook(path, data_only=True))
        for sheet in load_workbook(path).worksheets:
            values = _values(sheet, computed)
            if rows := _texts(sheet, values):
                start = find_header(rows[:HEADER_ROWS], wanted)
                header = ["" if cell == _MERGED else cell.strip() for cell in rows[start]]
                score = len(locate(header, wanted)), sheet.sheet_state == "visible"
                # A title that is merged downwards makes the header that much deeper.
                areas = sheet.merged_cells.ranges
                end = max([start + 1, *(a.max_row for a in areas if a.min_row <= start + 1)])
                tables.append((score, sheet.title, values, header, rows[end:], end + 1))
    if not tables:
        raise DataError(f"{path} is empty")
    _, title, values, header, rows, first = max(tables, key=lambda table: table[0])
    source = Source.of_texts(enumerate(rows, first), header, wanted, separator="")
    source.fractions = frozenset(_text(v) for v in values.values() if isinstance(v, float))
    if len(tables) > 1:
        source.remarks.append(f"Of {len(tables)} sheets, {quote(title)} was read.")
    return source


def _values(sheet: Worksheet, computed: Callable[[], Workbook]) -> dict[tuple[int, int], object]:
    """By row and column, each cell's value, which for a formula is the saved one."""
    # iter_rows would create each cell up to the last formatted one, which may be millions away.
    cells = {at: cell for at, cell in sheet._cells.items() if cell.value is not None}
    formulas = {at: computed()[sheet.title].cell(*at) for at in cells if cells[at].data_type == "f"}
    # XlsxWriter computes nothing, and saves 0 for every formula.
    all_zero = all(_text(cell.value) == "0" for cell in formulas.values())
    # A formula that gave empty text has no value either, but it has the type of text.
    return {at: cell.value for at, cell in cells.items()} | {
        at: _NOT_SAVED if all_zero or (cell.value is None and cell.data_type == "n") else cell.value
        for at, cell in formulas.items()
    }


def _texts(sheet: Worksheet, values: dict[tuple[int, int], object]) -> list[list[str]]:
    texts = {at: _text(value) for at, value in values.items()}
    for area in sheet.merged_cells.ranges:
        if shown := texts.get((area.min_row, area.min_col)):
            texts |= {at: shown if at[1] == area.min_col else _MERGED for at in area.cells}
    columns = sorted({column for _, column in texts})
    last = max((row for row, _ in texts), default=0)
    return [[texts.get((row, column), "") for column in columns] for row in range(1, last + 1)]


def _text(value: object) -> str:
    if isinstance(value, float):
        text = str(value).removesuffix(".0")
        # One more digit keeps a true number's point from passing for a mark of thousands.
        return text + "0" if _LIKE_THOUSANDS.fullmatch(text) else text
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).upper() if isinstance(value, bool) else "" if value is None else str(value)
