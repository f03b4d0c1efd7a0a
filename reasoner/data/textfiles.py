"""A delimited file as a table of text."""

from __future__ import annotations

import gzip
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from reasoner.data.arrays import Array
from reasoner.data.delimited import HEADER_ROWS, Delimited, is_blank, read_delimited
from reasoner.data.source import Source
from reasoner.errors import DataError

NumberedLines = Iterable[tuple[int, list[str]]]
# The columns, and the line on which each row starts.
TextColumns = tuple[list[pa.ChunkedArray], pd.Index]

# Rows are handed to Arrow in blocks, as Python's strings take ten times the memory.
_BLOCK_ROWS = 10_000
# Empty lines are sought in this much of a file's end.
_END_BYTES = 1_000
_CACHED_BYTES = 2**18
# If the long cells among the first all differ, most others will.
_TOP_CELLS, _SHORT_BYTES = 2_000, 6


def read_text_file(path: Path, wanted: Collection[str], encoding: str | None) -> Source:
    content = path.read_bytes()
    if path.suffix.lower() == ".gz":
        content = gzip.decompress(content)
    if encoding is not None or not content.isascii():
        content = content.decode(encoding or "utf-8").encode()
    table = _table(content, path, wanted)
    if _count(content, b'"NA"'):
        # R quotes the text NA, which tells it from a missing value.
        within = rf"[^{re.escape(table.separator)}\r\n]"
        content = re.sub(f"NA(?<!{within}NA)(?!{within})".encode(), b'""', content)
        table = _table(content, path, wanted)
    top = list(islice(table.rows, HEADER_ROWS))
    header = [""] * _has_row_names(table, top, content) + list(table.header)
    columns, lines = _regular(content, table, len(header)) or _row_by_row(
        chain(top, table.rows), header, table.separator
    )
    return Source(text_frame(columns), header, lines, "line", table.separator)


def _table(content: bytes, path: Path, wanted: Collection[str]) -> Delimited:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")
    return read_delimited(lines, path, wanted)


def text_frame(columns: Iterable[pa.Array | pa.ChunkedArray]) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(map(pd.arrays.ArrowExtensionArray, columns))), copy=False)


def distinct_texts(series: pd.Series) -> tuple[Array, pa.Array]:
    """Each row's place among the texts, and those. Hashing costs more than parsing, so it is
    spared where it gains little, and a long text may then come twice."""
    cells = pa.chunked_array(pa.array(series)).combine_chunks()
    lengths = pc.binary_length(cells).to_numpy()
    if lengths.min() == lengths.max() == 1:
        start = np.frombuffer(cells.buffers()[1], np.int32)[cells.offset]
        letters = cells.buffers()[2].slice(start, len(cells)).to_pybytes()
        used = bytes(letter for letter in range(128) if letter in letters)
        numbered = letters.translate(bytes.maketrans(used, bytes(range(len(used)))))
        return np.frombuffer(numbered, np.uint8), pa.array(list(used.decode()))
    top = cells[:_TOP_CELLS].filter(lengths[:_TOP_CELLS] > _SHORT_BYTES)
    if len(pc.unique(top)) < max(len(top), _TOP_CELLS / 2):
        found = cells.dictionary_encode()
        return found.indices.to_numpy(), found.dictionary
    short = lengths <= _SHORT_BYTES
    found = cells.filter(short).dictionary_encode()
    places = np.cumsum(~short) + (len(found.dictionary) - 1)
    places[short] = found.indices
    return places, pa.concat_arrays([found.dictionary, cells.filter(~short)])


def _count(content: bytes, text: bytes) -> int:
    """As `bytes.count`, which would take half as long as parsing."""
    data, count = np.frombuffer(content, np.uint8), 0
    for start in range(0, len(data) - len(text) + 1, _CACHED_BYTES):
        end = min(start + _CACHED_BYTES, len(data) - len(text) + 1)
        if content.find(text[-1:], start, end + len(text)) >= 0:
            hits = (data[start + at : end + at] == byte for at, byte in enumerate(text))
            count += int(np.count_nonzero(reduce(np.logical_and, hits)))
    return count


def _has_row_names(table: Delimited, top: NumberedLines, content: bytes) -> bool:
    """R's write.table starts each row with its name, and gives that column no title."""
    rows = [cells for _, cells in top if not is_blank(cells) and tuple(cells) != table.header]
    # A bare decimal comma adds a cell too, but not beside R's quotes or a decimal point.
    clear = table.separator != "," or content.startswith(b'"') or "." in "".join(chain(*rows))
    return (
        clear
        and {len(cells) for cells in rows} == {len(table.header) + 1}
        and len({cells[0] for cells in rows}) == len(rows)
        and not is_blank(cells[-1] for cells in rows)
    )


def _regular(content: bytes, table: Delimited, width: int) -> TextColumns | None:
    """The quick way, for a file in which each line below the header is one whole row."""
    # Arrow would keep the quotes of a cell that starts with a space.
    if _count(content, f'{table.separator} "'.encode()):
        return None
    names = list(map(str, range(width)))
    try:
        read = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(skip_rows=table.header_line, column_names=names),
            csv.ParseOptions(delimiter=table.separator, ignore_empty_lines=width > 1),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    end = content[-_END_BYTES:]
    last = _count(content, b"\n") - end[len(end.rstrip()) :].count(b"\n") + 1
    lines = pd.RangeIndex(table.header_line + 1, last + 1)
    return (read.columns, lines) if len(lines) == len(read) else None


def _holds_rows(row: list[str], separator: str) -> bool:
    """Whether a cell of several lines has just the separators that would make each a whole row."""
    lines = separator.join(row).split("\n")
    telling = separator == "\t" or (len(row) > 2 and separator != " ")
    return telling and all(line.count(separator) == len(row) - 1 for line in lines)


def _row_by_row(rows: NumberedLines, header: Sequence[str], separator: str) -> TextColumns:
    width = len(header)
    titled = max((at + 1 for at, title in enumerate(header) if title), default=0)
    lines = []

    def whole_rows() -> Iterator[list[str]]:
        for line, row in rows:
            if "\n" in "".join(row) and _holds_rows(row, separator):
                raise DataError(f"line {line}: a stray quote takes in the lines below it")
            if len(row) == width - 1 and row == header[1:]:
                # The header of a joined file, which lacks a title for the row names.
                row = list(header)
            if len(row) != width:
                # In a file of one column, an empty line is an empty cell.
                if is_blank(row) and len(row) < titled and titled > 1:
                    continue
                if not is_blank(row if len(row) < titled else row[titled:]):
                    cure = (
                        f"put quotes around a cell that holds {separator!r}"
                        if len(row) > titled
                        else "delete it if it is a note, or else give it every cell"
                    )
                    raise DataError(
                        f"line {line} has {len(row)} cell(s), but the header has {titled}; {cure}"
                    )
                row = (row + [""] * width)[:width]
            lines.append(line)
            yield row

    stream, blocks = whole_rows(), []
    while block := list(islice(stream, _BLOCK_ROWS)):
        blocks.append([pa.array(cells, pa.string()) for cells in zip(*block, strict=True)])
    columns = [pa.chunked_array([b[at] for b in blocks], pa.string()) for at in range(width)]
    return columns, pd.Index(lines)
