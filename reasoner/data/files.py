"""Find the wanted columns in a DataFrame or in a CSV, TSV, Excel, Parquet or Stata file."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from reasoner.data.delimited import HEADER_ROWS, find_header, is_blank, name_key, open_delimited
from reasoner.errors import DataError
from reasoner.values.names import quote

Data = pd.DataFrame | str | os.PathLike[str]
Loaded = TypeVar("Loaded")

_TOTALS = {"total", "totals", "grand total", "sum"}
_UNREAD = {".xls", ".ods", ".sav", ".sas7bdat", ".xpt", ".rds", ".rdata", ".json", ".gz", ".zip"}


@dataclass
class Source:
    """The wanted columns as they were found, indexed by where each row stands."""

    frame: pd.DataFrame
    header: Sequence[str]
    # What the index counts, for messages.
    row_word: str = "row"
    # Set where every cell is text, whatever it means.
    separator: str | None = None
    remarks: list[str] = field(default_factory=list)

    def place(self, position: int) -> str:
        return f"{self.row_word} {self.frame.index[position]}"


def read_source(data: Data, wanted: Collection[str], partial: Collection[str]) -> Source:
    """`partial` are the columns in which a cell may be empty."""
    if isinstance(data, pd.DataFrame):
        return _from_frame(data, wanted)
    if not isinstance(data, str | os.PathLike):
        raise DataError(f"the data must be a DataFrame or a path, not {type(data).__name__}")
    path = Path(data).expanduser()
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise DataError(f"cannot read {path}: save it as CSV, TSV, .xlsx, Parquet or Stata")
    if suffix in (".xlsx", ".xlsm"):
        return _from_workbook(path, wanted, partial)
    if suffix in (".parquet", ".pq", ".dta"):
        frame = _load(path, _read_stata if suffix == ".dta" else pd.read_parquet)
        frame = frame.reset_index(drop=not any(frame.index.names))
        return _from_frame(frame.set_axis(range(1, len(frame) + 1)), wanted)
    with open_delimited(path, wanted) as table:
        return _from_rows(table.header, table.rows, wanted, partial, "line", table.separator)


def _load(path: Path, reader: Callable[[Path], Loaded]) -> Loaded:
    try:
        return reader(path)
    except Exception as error:  # each format's library has its own kinds for a damaged file
        cause = getattr(error, "strerror", None) or error
        raise DataError(f"cannot read {path}: {cause}") from None


def _read_stata(path: Path) -> pd.DataFrame:
    frame = pd.read_stata(path)
    # A label for one code, such as 99 for "refused", does not make categories of the amounts.
    labelled = frame.select_dtypes("category")
    partly = [name for name in labelled if labelled[name].cat.categories.inferred_type != "string"]
    return frame.astype(dict.fromkeys(partly, object))


def _positions(header: Sequence[str], wanted: Collection[str]) -> dict[str, int]:
    """Where each name stands: as it is spelled, or else in another case or with a proxy's star."""
    alike = defaultdict(list)
    for position, title in enumerate(header):
        alike[name_key(title).removesuffix("*")].append(position)
    positions: dict[str, int] = {}
    for name in sorted(wanted):
        near = alike[name_key(name).removesuffix("*")]
        found = [at for at in near if header[at] == name]
        found = found or [at for at in near if header[at] not in wanted]
        if len(found) > 1:
            titles = " and ".join(f"{at + 1} ({header[at]})" for at in found)
            raise DataError(f"columns {titles} could each be {quote(name)}; rename one")
        if found and found[0] in positions.values():
            raise DataError(
                f"the column {quote(header[found[0]])} fits {quote(name)} and another variable;"
                " spell it as in the graph"
            )
        if found:
            positions[name] = found[0]
    return positions


def _from_frame(frame: pd.DataFrame, wanted: Collection[str]) -> Source:
    header = [str(title) for title in frame.columns]
    positions = _positions(header, wanted)
    return Source(frame.iloc[:, list(positions.values())].set_axis(list(positions), axis=1), header)


def _from_workbook(path: Path, wanted: Collection[str], partial: Collection[str]) -> Source:
    sheets = _load(
        path, lambda at: pd.read_excel(at, None, header=None, dtype=object, na_filter=False)
    )
    tables = []
    for title, sheet in sheets.items():
        # Only a cell such as #DIV/0! comes as NaN, and it must not pass for an empty one.
        rows = sheet.fillna("#error").map(str).to_numpy().tolist()
        if rows:
            start = find_header(rows[:HEADER_ROWS], wanted)
            header = [cell.strip() for cell in rows[start]]
            tables.append((len(_positions(header, wanted)), title, header, rows, start + 1))
    if not tables:
        raise DataError(f"{path} is empty")
    _, title, header, rows, start = max(tables, key=lambda table: table[0])
    source = _from_rows(header, enumerate(rows[start:], start + 1), wanted, partial, "row", "")
    if len(tables) > 1:
        source.remarks.append(f"Of {len(tables)} sheets, {quote(str(title))} was read.")
    return source


def _from_rows(
    header: Sequence[str],
    rows: Iterable[tuple[int, list[str]]],
    wanted: Collection[str],
    partial: Collection[str],
    row_word: str,
    separator: str,
) -> Source:
    positions = _positions(header, wanted)
    width = max(at + 1 for at, title in enumerate(header) if title) if any(header) else 0
    picked = list(positions.values())
    cells: list[str] = []
    lines: list[int] = []
    blank: list[int] = []
    # A row of bare separators can be a person only if every column can be empty.
    always_filled = list(set(range(width)) - {positions.get(name) for name in partial})
    totals: list[int] = []
    for line, row in rows:
        if is_blank(row):
            if len(row) < width and width > 1:
                continue
            row = [""] * width
            blank.append(len(lines))
        elif not positions:
            break
        else:
            if len(row) != len(header) and (len(row) < width or not is_blank(row[width:])):
                raise DataError(_ragged(f"{row_word} {line}", row, width, separator))
            if always_filled and "" in row and "" in map(row.__getitem__, always_filled):
                always_filled = [at for at in always_filled if row[at]]
            if row[0].strip(" :").lower() in _TOTALS:
                totals.append(len(lines))
        cells += map(sys.intern, map(row.__getitem__, picked))
        lines.append(line)
    columns = {name: cells[at :: len(picked)] for at, name in enumerate(positions)}
    source = Source(
        pd.DataFrame(columns, np.array(lines, int), dtype=object), header, row_word, separator
    )
    dropped = blank if always_filled else []
    if blank and not dropped:
        source.remarks.append(
            f"Rows with every cell empty ({len(blank):,}, from {source.place(blank[0])}) count as"
            " people with nothing recorded. Delete them if they are padding."
        )
    if len(totals) == 1 and set(range(totals[0] + 1, len(lines))) <= set(blank):
        source.remarks.append(f"The totals in {source.place(totals[0])} were left out.")
        dropped = [*dropped, *totals]
    if dropped:
        source.frame = source.frame.drop(index=[lines[at] for at in dropped])
    return source


def _ragged(place: str, row: list[str], width: int, separator: str) -> str:
    cure = (
        f"put quotes around a cell that holds {separator!r}"
        if len(row) > width
        else "delete it if it is a note, or else give it every cell"
    )
    return f"{place} has {len(row)} cell(s), but the header has {width}; {cure}"
