"""Rows of results as JSON Lines and as CSV, written and read back."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from reasoner.batch.values import FINGERPRINT, RESULT_COLUMNS

Row = dict[str, Any]

# A spreadsheet runs a cell that starts with one of these signs. Where it splits on semicolons
# or tabs, a cell may start in the middle of ours.
_SIGNS = "=+@＝＋－＠"
_runs = re.compile(rf"(?![-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?\Z)(?:[\t\r\n]|\s*[-{_SIGNS}])").match
_INNER_CELL = re.compile(rf'[;\t\r\n](?="*(?:[{_SIGNS}]|-[^>\s]))')
_OUR_START = re.compile(rb'\{"id": .*, "status": ')
_ID = re.compile(rb'(?<=^\{"id": )("([^"\\]|\\.?)*"?|[^",]*)')
_CELL_CHARACTERS = 2**30
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
_CONSTANTS = {"NaN": None, "Infinity": "Infinity", "-Infinity": "-Infinity"}


class Foreign(ValueError):
    """A file that we did not write."""


def _encoded(text: str) -> bytes:
    # JSON can spell half a character, which UTF-8 cannot.
    return text.encode(errors="backslashreplace")


class JsonLines:
    header = b""

    def names(self, row: Row) -> frozenset[str]:
        """The fields that a row has in the file."""
        return frozenset(row)

    def line(self, row: Row) -> bytes:
        text = _ENCODER.encode(row)
        if "NaN" in text or "Infinity" in text:
            # Python writes these bare, which other readers of JSON refuse.
            text = _ENCODER.encode(json.loads(text, parse_constant=_CONSTANTS.get))
        return _encoded(text + "\n")

    def read(self, file: BinaryIO) -> Iterator[Row]:
        """The whole rows. As each is given, the file stands at its end."""
        for number, line in enumerate(file):
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                if not line.strip():
                    continue
                # With no whole row before it, a torn one must itself show that it is ours.
                ours = line.startswith(b"{") if number else _starts_as_ours(line)
                if ours and not line.endswith(b"\n"):
                    return
                raise Foreign from None
            if not isinstance(row, dict):
                raise Foreign
            yield row


def _starts_as_ours(line: bytes) -> bool:
    cut_early = len(line) > 1 and b'{"id": , "status": '.startswith(_ID.sub(b"", line))
    return cut_early or bool(_OUR_START.match(line))


class Csv:
    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = list(dict.fromkeys((*RESULT_COLUMNS, *columns, FINGERPRINT)))
        self._names = list(map(safe_cell, self._columns))

    @property
    def header(self) -> bytes:
        return _record(self._names)

    def names(self, row: Row) -> frozenset[str]:
        return frozenset(self._names)

    def line(self, row: Row) -> bytes:
        return _record([safe_cell(row.get(column)) for column in self._columns])

    def read(self, file: BinaryIO) -> Iterator[Row]:
        """The whole rows, as in `JsonLines`. Later lines follow the header that is read here."""
        csv.field_size_limit(max(csv.field_size_limit(), _CELL_CHARACTERS))
        # A file that was cut off inside its header has no rows yet.
        if self.header.startswith(file.read(len(self.header) + 1)):
            return
        file.seek(0)
        ended = False

        def lines() -> Iterator[str]:
            nonlocal ended
            for line in file:
                ended = not line.endswith(b"\n")
                yield line.decode("utf-8-sig", errors="replace")
            ended = True

        reader = csv.reader(lines())
        try:
            if (header := next(reader, None)) is None:
                return
            if header[-1:] != [FINGERPRINT] or not set(RESULT_COLUMNS) <= set(header):
                raise Foreign
            self._columns = self._names = header
            for cells in reader:
                if ended:
                    return
                if any(cells):
                    yield _typed(dict(zip(header, cells, strict=True)))
        except (csv.Error, ValueError):
            raise Foreign from None


def _record(cells: Sequence[str]) -> bytes:
    csv.writer(text := io.StringIO()).writerow(cells)
    return _encoded(text.getvalue())


def _typed(row: Row) -> Row:
    """Give our own cells their types back. A spreadsheet saves `true` as `TRUE`."""
    for name in ("seconds", "observable", "equal"):
        row[name] = json.loads(row[name].lower() or "null")
    for name in ("verdict", "estimand"):
        row[name] = row[name] or None
    row["counterexample"] = json.loads(row["counterexample"] or "null")
    return row


def safe_cell(value: object) -> str:
    """A value as text that no spreadsheet runs as a formula.

    >>> safe_cell("=1+1"), safe_cell("-0.5"), safe_cell("X -> Y; R_Y"), safe_cell(None)
    ("'=1+1", '-0.5', 'X -> Y; R_Y', '')
    """
    if value is None:
        return ""
    text = _ENCODER.encode(value) if isinstance(value, dict | list | bool) else str(value)
    return "'" * bool(_runs(text)) + _INNER_CELL.sub(lambda found: f"{found[0]}'", text)
