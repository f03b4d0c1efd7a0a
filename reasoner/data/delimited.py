"""Delimited text as people save it: any separator, with titles or notes above the header."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice

from reasoner.errors import DataError

SEPARATORS = (",", "\t", ";", "|", " ")
# The header must lie within this many rows of the top.
HEADER_ROWS = 100
# One cell may hold a whole graph, which is far more than the csv module's default.
_CELL_CHARACTERS = 2**26
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)


@dataclass(frozen=True)
class Delimited:
    """A table being read. Its rows come as typed: they may be blank, short or long."""

    separator: str
    # Whether spaces at the start of a cell are skipped.
    padded: bool
    # The column names, without surrounding spaces.
    header: tuple[str, ...]
    # Each row below the header, with the line on which it starts. A blank line has no cells.
    rows: Iterator[tuple[int, list[str]]]


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What is left of a column's name when case, outer spaces and Unicode forms are ignored."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def is_blank(cells: Iterable[str]) -> bool:
    return not "".join(cells).strip()


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> int:
    """The position of the first row that names the most wanted columns, or else of the widest.

    >>> find_header([["Survey", ""], [], ["Age", "pay"], ["31", "7"]], {"age"})
    2
    """
    keys = {name_key(name) for name in wanted}
    named = [_named(row, keys) for row in rows]
    scores = named if any(named) else [_width(row) for row in rows]
    return scores.index(max(scores))


def read_delimited(lines: Iterable[str], source: object, wanted: Collection[str]) -> Delimited:
    """Start at the header, which is known by the `wanted` column names. Lines keep their ends."""
    csv.field_size_limit(max(csv.field_size_limit(), _CELL_CHARACTERS))
    lines = iter(lines)
    top = list(islice(lines, HEADER_ROWS))
    if is_blank(top):
        raise DataError(f"{source} is empty.")
    separator, start = _find_layout(top, wanted)
    padded = separator != " " or not _has_empty_cells(top[start:])
    rows = _rows(chain(top[start:], lines), separator, padded, start, source)
    _, header = next(rows, (0, [""]))
    return Delimited(separator, padded, tuple(cell.strip() for cell in header), rows)


def _named(row: Sequence[str], keys: set[str]) -> int:
    return len(keys.intersection(map(name_key, row)))


def _width(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _find_layout(top: list[str], wanted: Collection[str]) -> tuple[str, int]:
    """The separator, and the position of the header among the lines."""
    keys = {name_key(name) for name in wanted}
    hint = _EXCEL_HINT.fullmatch(top[0])
    layouts = []
    for separator in (hint[1],) if hint else SEPARATORS:
        # Line by line, so that a stray quote in a title cannot swallow the header.
        rows = [
            next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in top
        ]
        start = find_header(rows, wanted)
        # Spaces split any title, so they win only by naming more columns, and not from a title
        # such as "Age (years)" above rows that another separator splits.
        other = separator == " " and any(mark in top[start] for mark in SEPARATORS[:-1])
        if (
            other
            and not hint
            and 2 * sum(len(row) == 1 for row in rows[start:]) >= len(top) - start
        ):
            continue
        score = _named(rows[start], keys), separator != " ", _width(rows[start])
        layouts.append((score, separator, start))
    return max(layouts, key=lambda layout: layout[0])[1:]


def _has_empty_cells(lines: list[str]) -> bool:
    """Whether two spaces enclose an empty cell, as pandas writes it, and do not line cells up.

    Every row must then be whole, and several must need it. One may be a slip of the hand.
    """
    lines = [line for line in lines if " " in line]
    exact, loose = (
        [len(row) for row in csv.reader(lines, delimiter=" ", skipinitialspace=skip)]
        for skip in (False, True)
    )
    return len(set(exact)) == 1 and sum(width < max(loose) for width in loose[1:]) > 1


def _rows(
    lines: Iterable[str], separator: str, padded: bool, skipped: int, source: object
) -> Iterator[tuple[int, list[str]]]:
    ended = False

    def watched() -> Iterator[str]:
        nonlocal ended
        yield from lines
        ended = True

    reader = csv.reader(watched(), delimiter=separator, skipinitialspace=padded)
    line = skipped + 1
    try:
        for cells in reader:
            # The reader looks past the last line within a row only to close a quote.
            if ended:
                raise DataError(f"{source}, line {line}: a quote opens and never closes.")
            # A table copied from a chat or a README brings its code fence.
            if len(cells) != 1 or not cells[0].startswith("```"):
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{source}, line {line}: {error}.") from None
