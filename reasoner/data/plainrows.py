"""The quick way to read a text file, by Arrow. It takes whole rows with plain quotes."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from reasoner.data.arrays import Array
from reasoner.data.cells import EXACT
from reasoner.data.missing import MARKERS
from reasoner.data.numerals import decimal_marks
from reasoner.data.options import DataOptions
from reasoner.data.source import Source, locate, positions_of, text_frame
from reasoner.values.cached import cached_property

# The first rows show whether rows or cells repeat.
_TOP_ROWS, _MANY_CELLS, _ONE_CELL_IN = 10_000, 2_000, 50
_CELL_BYTES, _CACHED_BYTES = 20, 2**20
_CODED = pa.dictionary(pa.int32(), pa.string())


def read_plain_rows(
    body: pa.Buffer,
    first: int,
    header: list[str],
    separator: str,
    wanted: Collection[str],
    options: DataOptions,
) -> Source | None:
    """The rows of a body that starts on the `first` line, or None if they need the slow way."""
    named = locate(header, wanted)
    names = (options.measured | options.spare) - options.categorical - {options.strata, options.psu}
    amounts = {at for name in names for at in named.get(name, ())}
    for spanning in (False, True):
        with suppress(pa.ArrowInvalid):
            rows = PlainRows(body, len(header), separator, spanning)
            found = rows.read(used := positions_of(named), amounts, [*chain(*options.na.values())])
            frame = text_frame(found).set_axis(used, axis=1)
            load, line = partial(rows.take, size=len(frame)), partial(rows.line, first=first)
            return Source(frame, load, header, named, line, separator)
    return None


class PlainRows:
    """Raises ArrowInvalid for rows that need the slow way."""

    def __init__(self, body: pa.Buffer, width: int, separator: str, spanning: bool) -> None:
        """`spanning` lets a quoted cell span lines, which takes longer."""
        self._body, self._texts = body, dict.fromkeys(range(width), pa.string())
        self._options = csv.ParseOptions(
            delimiter=separator, newlines_in_values=spanning, ignore_empty_lines=width > 1
        )
        _one_text(body).validate(full=True)
        if width == 1 and holds(body, "```|\r[^\n]"):
            raise pa.ArrowInvalid("Arrow would take a code fence for a row")
        self._quoted, piece = holds(body, '"'), _TOP_ROWS * width * _CELL_BYTES
        # Mostly only the rows at either end are looked at, and to find all of them takes a while.
        if self._quoted or len(body) < 2 * piece:
            self._top, self._top_lines = self._all
            self._end = self._top[:0]
        else:
            self._top, self._top_lines = (part[:-1] for part in self._split(body[:piece]))
            self._end = self._split(body[-piece // 100 :])[0][1:]
        if self._quoted:
            self._check_quotes(self._top if spanning or holds(body, ' "') else self._top[-1:])

    def line(self, place: int, first: int) -> int:
        """The line on which a row starts, where the body starts on the `first`."""
        return first + int((self._top_lines if place < len(self._top) else self._all[1])[place])

    def take(self, places: Array, size: int) -> pd.DataFrame:
        """Of `size` rows, those at these rising places, as text and with all their columns."""
        top, from_end = places < len(self._top), places - (size - len(self._end))
        if np.all(top | (from_end >= 0)):
            rows = pa.concat_arrays([self._top.take(places[top]), self._end.take(from_end[~top])])
        else:
            rows = self._all[0].take(places)
        return text_frame(self._parse(rows, self._texts))

    def read(
        self, columns: list[int], amounts: Collection[int], na: Collection[str]
    ) -> list[pa.Array]:
        """These columns of all rows, coded. The `amounts` may come as numbers."""
        top, coded = self._top[:_TOP_ROWS], dict.fromkeys(columns, _CODED)
        if not len(top) or len(pc.unique(top)) < 0.9 * len(top):
            # Where rows repeat, it is enough to parse each kind once.
            alike = self._all[0].dictionary_encode()
            self._check_quotes(alike.dictionary[-1:])
            return [cells.take(alike.indices) for cells in self._parse(alike.dictionary, coded)]
        # Amounts that seldom repeat are best parsed as numbers, if they show their decimal mark.
        nulls, marks = sorted({"", *MARKERS}.difference(na)), {}
        firsts = self._parse(top, dict.fromkeys(amounts, _CODED)) if amounts else []
        for at, cells in zip(amounts, firsts, strict=True):
            if len(cells.dictionary) > _MANY_CELLS:
                some = set(cells.dictionary[::_ONE_CELL_IN].to_pylist()).difference(nulls)
                marks[at] = decimal_marks([sorted(some)])
        rows = self._top if self._quoted else _one_text(self._body)
        for mark in ".,":
            if numbers := {at: "double" for at in marks if marks[at] == {mark}}:
                with suppress(pa.ArrowInvalid):
                    return self._parse(rows, coded | numbers, null_values=nulls, decimal_point=mark)
        return self._parse(rows, coded)

    @cached_property
    def _all(self) -> tuple[pa.Array, pd.Index]:
        return self._split(self._body)

    def _split(self, body: pa.Buffer) -> tuple[pa.Array, pd.Index]:
        """Each row's text, and how many lines stand above it."""
        data, width = np.frombuffer(body, np.uint8), len(self._texts)
        starts = np.r_[0, _after(data[:-1], "\n"), len(data)]
        if holds(body, r"\r[^\n]"):
            returns = _after(data[:-1], "\r")
            starts = np.sort(np.r_[starts, returns[data[returns] != ord("\n")]], kind="stable")
        # In a file of one column, an empty line is an empty cell.
        short = np.flatnonzero(np.diff(starts) <= (2 if width > 1 else 0))
        skipped = short[np.isin(data[starts[short]], list(b"\r\n"))]
        if self._options.newlines_in_values:
            quotes, cuts = _after(data, '"'), _after(data, self._options.delimiter)
            within = np.flatnonzero(quotes.searchsorted(starts[:-1], "right") % 2)
            whole = np.diff(cuts.searchsorted(starts, "right")) == width - 1
            if np.any(whole[within] & whole[within - 1]):
                raise pa.ArrowInvalid("a stray quote may have taken in whole rows")
            skipped = np.r_[skipped, within]
        lines = pd.RangeIndex(len(starts) - 1).delete(skipped)
        starts = np.delete(starts, skipped) if len(skipped) else starts
        return pa.LargeStringArray.from_buffers(len(lines), pa.py_buffer(starts), body), lines

    def _check_quotes(self, rows: pa.Array) -> None:
        """Arrow would keep a quote after a space, and would let the text's end close one."""
        mark = re.escape(self._options.delimiter)
        cell = rf'("([^"]|"")*"| *([^ "{mark}\r\n][^{mark}\r\n]*)?)'
        if not pc.all(pc.match_substring_regex(rows, rf"^{cell}({mark}{cell})*[\r\n]*$")).as_py():
            raise pa.ArrowInvalid("Arrow would misread a quote")

    def _parse(self, rows: pa.Array, types: Mapping[int, object], **how: object) -> list[pa.Array]:
        named = {str(at): kind for at, kind in types.items()}
        table = csv.read_csv(
            rows.buffers()[2][: np.frombuffer(rows.buffers()[1], np.int64)[len(rows)]],
            csv.ReadOptions(column_names=list(map(str, self._texts))),
            self._options,
            csv.ConvertOptions(
                check_utf8=False, column_types=named, include_columns=list(named), **how
            ),
        )
        if self._quoted and len(table) != len(rows):
            raise pa.ArrowInvalid("a quote joins some lines")
        return [_joined(table[name]) for name in named]


def _joined(cells: pa.ChunkedArray) -> pa.Array:
    if cells.type != pa.float64():
        return cells.combine_chunks()
    if not pc.all(pc.less(pc.abs(cells), float(EXACT))).as_py():
        raise pa.ArrowInvalid("a cell is no number, or may be a long identifier")
    return pa.array(cells.to_numpy())


def holds(content: pa.Buffer, pattern: str) -> bool:
    """A search by `bytes` or `re` would take longer than parsing."""
    return bool(pc.match_substring_regex(_one_text(content), pattern)[0].as_py())


def _one_text(content: pa.Buffer) -> pa.Array:
    return pa.LargeStringArray.from_buffers(1, pa.py_buffer(np.r_[0, len(content)]), content)


def _after(data: Array, letter: str) -> Array:
    """The places that follow this letter."""
    starts = range(0, len(data) + 1, _CACHED_BYTES)
    return np.concatenate(
        [np.flatnonzero(data[at : at + _CACHED_BYTES] == ord(letter)) + (at + 1) for at in starts]
    )
