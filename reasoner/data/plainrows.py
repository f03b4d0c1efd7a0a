"""The quick way to read a text file, by Arrow. It takes whole rows with plain quotes."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from reasoner.data.arrays import Array
from reasoner.data.cells import EXACT
from reasoner.data.missing import MARKERS
from reasoner.data.numerals import decimal_marks
from reasoner.data.source import text_frame

# The first rows show whether rows or cells repeat.
_TOP_ROWS, _MANY_CELLS, _ONE_CELL_IN = 10_000, 2_000, 50
_CACHED_BYTES = 2**20
_CODED = pa.dictionary(pa.int32(), pa.string())


class PlainRows:
    """Raises ArrowInvalid for rows that need the slow way."""

    def __init__(self, body: pa.Buffer, width: int, separator: str, spanning: bool) -> None:
        """`spanning` lets a quoted cell span lines, which takes longer."""
        data = np.frombuffer(body, np.uint8)
        starts = np.concatenate([[0], *_after(data[:-1], "\n"), [len(data)]])
        # In a file of one column, an empty line is an empty cell.
        short = np.flatnonzero(np.diff(starts) <= (2 if width > 1 else 0))
        skipped = short[np.isin(data[starts[short]], list(b"\r\n"))]
        if spanning:
            quotes, cuts = (np.concatenate(_after(data, mark)) for mark in ('"', separator))
            within = np.flatnonzero(quotes.searchsorted(starts[:-1], "right") % 2)
            whole = np.diff(cuts.searchsorted(starts, "right")) == width - 1
            if np.any(whole[within] & whole[within - 1]):
                raise pa.ArrowInvalid("a stray quote may have taken in whole rows")
            skipped = np.r_[skipped, within]
        # How many lines stand before each row.
        self.lines = pd.RangeIndex(len(starts) - 1).delete(skipped)
        starts = np.delete(starts, skipped) if len(skipped) else starts
        self._rows = pa.LargeStringArray.from_buffers(len(self.lines), pa.py_buffer(starts), body)
        self._rows.validate(full=True)
        # Arrow would let the file's end close a quote, and would keep a quote after a space.
        doubtful = spanning or holds(body, ' "') or holds(body, r"\r[^\n]")
        checked, mark = self._rows if doubtful else self._rows[-1:], re.escape(separator)
        cell = rf'("([^"\r]|\r\n|"")*"| *([^ "{mark}\r\n][^{mark}\r\n]*)?)'
        plain = pc.match_substring_regex(checked, rf"^{cell}({mark}{cell})*(\r?\n)*$")
        stray = width == 1 and holds(body, "```|\ufeff")
        if stray or not (pc.all(plain).as_py() and separator.isascii()):
            raise pa.ArrowInvalid("Arrow would misread a quote, a code fence or a byte-order mark")
        self._texts = dict.fromkeys(range(width), pa.string())
        self._options = csv.ParseOptions(
            delimiter=separator, newlines_in_values=spanning, ignore_empty_lines=width > 1
        )

    def take(self, places: Array) -> pd.DataFrame:
        """These rows as text, with all their columns."""
        return text_frame(self._parse(self._rows.take(places), self._texts))

    def read(
        self, columns: list[int], amounts: Collection[int], na: Collection[str]
    ) -> list[pa.Array]:
        """These columns of all rows, coded. The `amounts` may come as numbers."""
        top, coded = self._rows[:_TOP_ROWS], dict.fromkeys(columns, _CODED)
        if len(pc.unique(top)) < 0.9 * _TOP_ROWS:
            # Where rows are few or repeat, it is enough to parse each kind once.
            alike = self._rows.dictionary_encode()
            return [cells.take(alike.indices) for cells in self._parse(alike.dictionary, coded)]
        # Amounts that seldom repeat are best parsed as numbers, if they show their decimal mark.
        nulls, marks = sorted({"", *MARKERS}.difference(na)), {}
        for at, cells in zip(columns, self._parse(top, coded), strict=True):
            if at in amounts and len(cells.dictionary) > _MANY_CELLS:
                some = set(cells.dictionary[::_ONE_CELL_IN].to_pylist()).difference(nulls)
                marks[at] = decimal_marks([sorted(some)])
        for mark in ".,":
            if (types := coded | {at: "double" for at in marks if marks[at] == {mark}}) != coded:
                with suppress(pa.ArrowInvalid):
                    return self._parse(self._rows, types, null_values=nulls, decimal_point=mark)
        return self._parse(self._rows, coded)

    def _parse(self, rows: pa.Array, types: Mapping[int, object], **how: object) -> list[pa.Array]:
        named = {str(at): kind for at, kind in types.items()}
        table = csv.read_csv(
            rows.buffers()[2][: np.frombuffer(rows.buffers()[1], np.int64)[len(rows)]],
            csv.ReadOptions(column_names=list(map(str, self._texts))),
            self._options,
            csv.ConvertOptions(column_types=named, include_columns=list(named), **how),
        )
        if len(table) != len(rows):
            raise pa.ArrowInvalid("the rows end elsewhere")
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            return list(pool.map(_joined, table.select(list(named)).columns))


def _joined(cells: pa.ChunkedArray) -> pa.Array:
    if cells.type != pa.float64():
        return cells.combine_chunks()
    if not pc.all(pc.less(pc.abs(cells), float(EXACT))).as_py():
        raise pa.ArrowInvalid("a cell is no number, or may be a long identifier")
    return pa.array(cells.to_numpy())


def holds(content: pa.Buffer, pattern: str) -> bool:
    """A search by `bytes` or `re` would take longer than parsing."""
    whole = pa.LargeStringArray.from_buffers(1, pa.py_buffer(np.r_[0, len(content)]), content)
    return bool(pc.match_substring_regex(whole, pattern)[0].as_py())


def _after(data: Array, letter: str) -> list[Array]:
    """The places that follow this letter, piece by piece."""

    def search(start: int) -> Array:
        return np.flatnonzero(data[start : start + _CACHED_BYTES] == ord(letter)) + (start + 1)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(search, range(0, len(data), _CACHED_BYTES)))
