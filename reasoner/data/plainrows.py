"""The quick way to read a text file: block by block, on several threads."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reasoner.data.arrays import Array
from reasoner.data.blocks import NEWLINE, QUOTE, Block, pieces
from reasoner.data.missing import MARKERS
from reasoner.data.numerals import decimal_marks
from reasoner.data.source import text_frame

# A block's arrays should stay in the cache, but more lines repeat in a larger one.
_BLOCK_BYTES, _REPEATING_BYTES = 2**21, 2**23
# The first rows show whether lines or cells repeat.
_TOP_BYTES = 2**20
_MANY_CELLS, _MANY_COLUMNS, _ONE_CELL_IN, _SELDOM = 2_000, 5, 50, 0.005
_LINE_END = re.compile(rb"\n(?!\Z)")

# How each column is read.
Readers = dict[int, Callable[[Block, int], pa.Array]]


class PlainRows:
    """Raises ArrowInvalid for rows that need the slow way."""

    def __init__(self, body: pa.Buffer, width: int, separator: str, quoting: bool) -> None:
        self._body, self._width, self._repeating = body, width, False
        self._block = partial(Block, width=width, separator=separator, quoting=quoting)

    def read(
        self, columns: list[int], amounts: Collection[int], na: Collection[str]
    ) -> tuple[pd.DataFrame, pd.Index]:
        """These columns, and how many lines stand before each row. `amounts` may be numbers."""
        readers: Readers = dict.fromkeys(columns, Block.coded)
        if len(self._body) <= _TOP_BYTES:
            return self._read(readers)
        content = self._body[: _cuts(self._body[: 2 * _TOP_BYTES], _TOP_BYTES)[1]]
        top, nulls = self._block(content), sorted({"", *MARKERS}.difference(na))
        if len(columns) >= _MANY_COLUMNS:
            self._repeating = len(pc.unique(_lines(content))) < 0.75 * len(top.starts)
        numbers: Readers = {}
        for at in columns:
            if len(cells := (coded := top.coded(at)).dictionary) >= _MANY_CELLS:
                # Amounts that seldom repeat are best read as numbers, if their mark is clear.
                marks = decimal_marks([sorted(set(cells[::_ONE_CELL_IN].to_pylist()) - set(nulls))])
                if at in amounts and len(marks) == 1:
                    numbers[at] = partial(Block.numbers, mark=marks.pop(), nulls=nulls)
                if np.mean(np.bincount(coded.indices) > 1) < _SELDOM:
                    readers[at] = Block.texts
        with suppress(pa.ArrowInvalid):
            if numbers:
                return self._read(readers | numbers)
        return self._read(readers)

    def take(self, places: Array) -> pd.DataFrame:
        """These rows as text, with all their columns."""
        block = self._block(_joined(self._rows.take(places)))
        return text_frame(map(block.texts, range(self._width)))

    def _read(self, readers: Readers) -> tuple[pd.DataFrame, pd.Index]:
        cuts = _cuts(self._body, _REPEATING_BYTES if self._repeating else _BLOCK_BYTES)
        contents = [self._body[start:end] for start, end in pairwise(cuts)]
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            run: Callable[..., Iterable[Any]] = pool.map if len(contents) > 1 else map
            starts, skipped, *parts = zip(
                *run(partial(self._parse, readers), contents), strict=True
            )
            frame = text_frame(run(_concatenated, parts)).set_axis(list(readers), axis=1)
        self._rows = pieces(self._body, np.concatenate([*map(np.add, starts, cuts), cuts[-1:]]))
        above = np.cumsum([0, *(len(a) + len(b) for a, b in zip(starts, skipped, strict=True))])
        return frame, pd.RangeIndex(above[-1]).delete(
            np.concatenate([*map(np.add, skipped, above)])
        )

    def _parse(self, readers: Readers, content: pa.Buffer) -> list[Any]:
        """Where rows start, the lines that start none, and each column."""
        with suppress(pa.ArrowInvalid):
            if self._repeating:
                # It is enough to parse each line once, if each is a row.
                alike = (lines := _lines(content)).dictionary_encode()
                if not len((block := self._block(_joined(alike.dictionary))).skipped):
                    columns = (read(block, at).take(alike.indices) for at, read in readers.items())
                    return [_offsets(lines)[:-1], block.skipped, *columns]
        block = self._block(content)
        return [
            block.starts.copy(),
            block.skipped,
            *(read(block, at) for at, read in readers.items()),
        ]


def quotes_na(content: pa.Buffer) -> bool:
    """Whether `"NA"` stands anywhere. Among many quotes, a pattern takes longer than parsing."""

    def holds(start: int) -> bool:
        part = content[start : start + _BLOCK_BYTES // 4 + 3]
        words = (np.frombuffer(t := part[at:], "<u4", len(t) // 4) for at in range(4))
        return any(np.any(own == int.from_bytes(b'"NA"', "little")) for own in words)

    return _has_quotes(content) and any(map(holds, range(0, len(content), _BLOCK_BYTES // 4)))


def _has_quotes(content: pa.Buffer) -> bool:
    return bool(pc.match_substring_regex(pieces(content, np.r_[0, len(content)]), '"')[0])


def _cuts(content: pa.Buffer, size: int) -> list[int]:
    """The ends of blocks of about this size: at line ends, after an even count of quotes."""
    data, quoted = np.frombuffer(content, np.uint8), _has_quotes(content)
    ends, seen, count = [0], 0, 0
    while found := _LINE_END.search(content, seen + size // (64 if count % 2 else 1)):
        count += int(quoted and np.count_nonzero(data[seen : found.end()] == QUOTE))
        seen = found.end()
        if count % 2 == 0:
            ends.append(seen)
    return [*ends, len(data)]


def _concatenated(parts: Iterable[pa.Array]) -> pa.Array:
    """Texts that seldom repeat are their own dictionary, in which one may thus stand twice."""
    cells = pa.concat_arrays(parts)
    if cells.type != pa.string():
        return cells
    return pa.DictionaryArray.from_arrays(np.arange(len(cells), dtype=np.int32), cells)


def _lines(content: pa.Buffer) -> pa.Array:
    ends = np.flatnonzero(np.frombuffer(content, np.uint8)[:-1] == NEWLINE)
    return pieces(content, np.r_[0, ends + 1, len(content)])


def _offsets(lines: pa.Array) -> Array:
    return np.frombuffer(lines.buffers()[1], np.int64, len(lines) + 1)


def _joined(lines: pa.Array) -> pa.Buffer:
    return lines.buffers()[2][: _offsets(lines)[-1]]
