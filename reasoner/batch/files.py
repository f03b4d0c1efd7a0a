"""The records of a claims file, in JSON Lines or delimited text."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TextIO

from reasoner.data.delimited import is_blank, read_delimited
from reasoner.errors import DataError

_HEADER = ("query", "graph", "graph_file")
_REMARKS = ("#", "//", "```")
_PEEK = 4096
# UTF-16 and workbooks have a null among their first few bytes.
_SIGNATURE = 16


class Record(NamedTuple):
    place: str
    # Pairs, since a name may come twice.
    fields: list[tuple[Any, Any]]
    fault: str = ""


@contextmanager
def rereadable(path: Path | int) -> Iterator[Path]:
    """The file itself, or a copy of what a pipe or an open descriptor gives."""
    if isinstance(path, Path) and not (path.is_fifo() or path.is_char_device()):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name if isinstance(path, Path) else "piped")
        with open(path, "rb", closefd=isinstance(path, Path)) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        yield copy


def read_records(path: Path, name: object) -> Iterator[Record]:
    """`name` is what messages call the file, which may be a copy."""
    try:
        # Bad bytes are kept apart, so that they spoil only their own line.
        file = path.open(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise DataError(f"cannot read {name}: {error.strerror}") from None
    with file:
        top = file.read(_PEEK).lstrip()
        file.seek(0)
        suffix = path.suffix.lower()
        if "\0" in top.partition("\n")[0][:_SIGNATURE]:
            raise DataError(f"{name} is not UTF-8 text; save it as CSV UTF-8 or as JSON Lines")
        if top.startswith("[") and (items := _array(file)) is not None:
            yield from (_record(f"item {at}", item) for at, item in enumerate(items, 1))
        elif suffix in (".jsonl", ".ndjson", ".json") or top.startswith("{"):
            yield from _json_lines(file)
        else:
            file.reconfigure(errors="strict", newline="")
            try:
                yield from _delimited(file, name)
            except UnicodeDecodeError:
                raise DataError(f'{name} is not UTF-8 text. Save it as "CSV UTF-8".') from None


def _array(file: TextIO) -> list[Any] | None:
    """The items of a file that is one JSON array, as R's jsonlite writes a data frame."""
    try:
        return list(json.load(file))
    except (ValueError, RecursionError):
        file.seek(0)
        return None


def _json_lines(file: TextIO) -> Iterator[Record]:
    for number, text in _objects(file):
        place = f"line {number}"
        try:
            text.encode()
            yield _record(place, json.loads(text.removesuffix(",")))
        except UnicodeEncodeError:
            yield Record(place, [], "this is not UTF-8 text; save the file as UTF-8")
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
            yield Record(place, [], f"this is not JSON: {cause}")
        except (ValueError, RecursionError):
            yield Record(place, [], "this holds too long a number, or nests too deeply")


def _objects(file: TextIO) -> Iterator[tuple[int, str]]:
    """Each line, or each run of lines over which a formatter such as jq has spread an object."""
    spread: list[str] = []
    start = 0
    for number, line in enumerate(file, 1):
        if spread and line.startswith("{"):
            yield start, "".join(spread).strip()
            spread = []
        if spread:
            spread.append(line)
            if line.startswith("}"):
                yield start, "".join(spread).strip()
                spread = []
        elif line.rstrip() == "{":
            start, spread = number, [line]
        # Files that were joined keep their byte-order marks.
        elif (text := line.lstrip("\ufeff").strip()) and not text.startswith(_REMARKS):
            yield number, text
    if spread:
        yield start, "".join(spread).strip()


def _record(place: str, item: object) -> Record:
    if isinstance(item, dict):
        return Record(place, list(item.items()))
    return Record(place, [], 'a claim is an object, such as {"graph": "...", "query": "..."}')


def _delimited(file: TextIO, name: object) -> Iterator[Record]:
    table = read_delimited(file, name, _HEADER)
    header = table.header
    for line, cells in table.rows:
        if is_blank(cells) or _is_header(cells, header) or _is_remark(cells):
            continue
        fault = ""
        if not is_blank(cells[len(header) :]):
            fault = (
                f"the row has {len(cells)} cells but the header has {len(header)};"
                f" put quotes around a cell that holds {table.separator!r}"
            )
        cells += [""] * (len(header) - len(cells))
        fields = [
            (title or f"column_{at}", cell)
            for at, (title, cell) in enumerate(zip(header, cells, strict=False), 1)
            if title or cell.strip()
        ]
        yield Record(f"line {line}", fields, fault)


def _is_header(cells: list[str], header: tuple[str, ...]) -> bool:
    """Files that were joined repeat their header."""
    return all(cell.strip("\ufeff ") == name for cell, name in zip(cells, header, strict=False))


def _is_remark(cells: list[str]) -> bool:
    return cells[0].startswith(_REMARKS) and is_blank(cells[1:])
