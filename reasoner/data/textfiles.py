"""A delimited file as a table of text."""

from __future__ import annotations

import io
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa

from reasoner.data.delimited import HEADER_ROWS, is_blank, read_delimited
from reasoner.data.options import DataOptions
from reasoner.data.plainrows import holds, read_plain_rows
from reasoner.data.source import NumberedRows, Source
from reasoner.errors import DataError

_DATE_AND_TIME = re.compile(r"\d-\d\d\t\d\d:\d\d")


def read_text_file(path: Path, wanted: Collection[str], options: DataOptions) -> Source:
    content = _content(path, options.encoding or "utf-8")
    table = read_delimited(_lines(content), path, wanted)
    # Among many quotes, a pattern that starts with a letter is much quicker to seek.
    if all(holds(content, pattern) for pattern in ('"', 'NA"', '"NA"')):
        # R quotes the text NA, which tells it from a missing value.
        within = rf"[^{re.escape(table.separator)}\r\n]"
        content = pa.py_buffer(re.sub(f"NA(?<!{within}NA)(?!{within})".encode(), b'""', content))
        table = read_delimited(_lines(content), path, wanted)
    top, separator = list(islice(table.rows, HEADER_ROWS)), table.separator
    header = list(table.header)
    # A bare decimal comma adds a cell too, but not beside R's quotes or a decimal point.
    points = any("." in cell for _, cells in top for cell in cells)
    row_names = (separator != "," or content[:1] == b'"' or points) and _has_row_names(header, top)
    header = [""] * row_names + header
    above = top[0][0] - 1 if top else 0
    body = content[len("".join(islice(_lines(content), above)).encode()) :]
    # To Arrow each space parts two cells, even where spaces only line them up.
    lined_up = separator == " " and table.padded and holds(body, "  |(^|[\r\n]) ")
    source = None
    if top and separator.isascii() and not lined_up:
        source = read_plain_rows(body, above + 1, header, separator, wanted, options)
    rows = _whole_rows(chain(top, table.rows), header, separator)
    source = source or Source.of_texts(rows, header, wanted, separator)
    if row_names:
        source.remarks.append("The header is one cell short, so each row starts with its name.")
    return source


def _content(path: Path, encoding: str) -> pa.Buffer:
    """The text in UTF-8, without the byte-order marks that start it and any file joined to it."""
    # Arrow loads a file several times as fast as Python, but cannot load a pipe.
    raw = path if path.is_file() else pa.py_buffer(path.read_bytes())
    with pa.input_stream(raw, "gzip" if path.suffix.lower() == ".gz" else None) as stream:
        content = pa.transcoding_input_stream(stream, encoding, "utf-8").read_buffer()
    content = content[len(BOM_UTF8) :] if content[: len(BOM_UTF8)] == BOM_UTF8 else content
    if holds(content, "\ufeff"):
        return pa.py_buffer(bytes(content).replace(BOM_UTF8, b""))
    return content


def _lines(content: pa.Buffer) -> Iterator[str]:
    return io.TextIOWrapper(pa.BufferReader(content), "utf-8", newline="")


def _has_row_names(header: list[str], top: NumberedRows) -> bool:
    """R's write.table starts each row with its name, and gives that column no title."""
    rows = [cells for _, cells in top if not is_blank(cells) and cells != header]
    return (
        {len(cells) for cells in rows} == {len(header) + 1}
        and len({cells[0] for cells in rows}) == len(rows)
        and not is_blank(cells[-1] for cells in rows)
        # R does not quote a date with its time, which adds a cell too.
        and not any(_DATE_AND_TIME.search("\t".join(cells)) for cells in rows)
    )


def _holds_rows(row: list[str], separator: str) -> bool:
    """Whether a cell of several lines has just the separators that would make each a whole row."""
    lines = separator.join(row).split("\n")
    telling = separator == "\t" or (len(row) > 2 and separator != " ")
    return telling and all(line.count(separator) == len(row) - 1 for line in lines)


def _whole_rows(rows: NumberedRows, header: list[str], separator: str) -> NumberedRows:
    """The slow way, which mends what it can and names any other line."""
    width = len(header)
    titled = max((at + 1 for at, title in enumerate(header) if title), default=0)
    for line, row in rows:
        if "\n" in "".join(row) and _holds_rows(row, separator):
            raise DataError(f"line {line}: a stray quote takes in the lines below it")
        if row and row == header[1:]:
            # The header of a joined file, which lacks a title for the row names.
            row = header
        if len(row) != width:
            # In a file of one column, an empty line is an empty cell.
            if is_blank(row) and len(row) < titled and width > 1:
                continue
            if not is_blank(row if len(row) < titled else row[titled:]):
                cure = "delete it if it is a note, or else give it every cell"
                if len(row) > titled:
                    cure = f"put quotes around a cell that holds {separator!r}"
                elif separator == " ":
                    cure += ", with NA for an empty one"
                raise DataError(
                    f"line {line} has {len(row)} cell(s), but the header has {titled}; {cure}"
                )
            row = (row + [""] * width)[:width]
        yield line, row
