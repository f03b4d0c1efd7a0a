"""A table as it was found, whatever the format."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reasoner.data.arrays import Array
from reasoner.data.delimited import name_key
from reasoner.errors import DataError
from reasoner.values.names import quote

NumberedRows = Iterable[tuple[int, list[str]]]

# Rows are handed to Arrow in blocks, as Python's strings take ten times the memory.
_BLOCK_ROWS = 10_000
# Starts a cell that stands for one whose value cannot be had. The cause follows.
UNREADABLE = "\0"


@dataclass
class Source:
    # The wanted columns, by their position in `header`. The index counts the rows as found.
    frame: pd.DataFrame
    # Gives the rows at some places with all their columns, which may have to be parsed first.
    load: Callable[[Array], pd.DataFrame]
    header: Sequence[str]
    # Where each wanted name may stand.
    named: Mapping[str, list[int]]
    # What each row is called in messages: its line, number or label.
    row_name: Callable[[int], Any]
    # Set where every cell is text, whatever it means. It is empty for a workbook.
    separator: str | None = None
    # By title, the label of each code.
    labels: Mapping[str, Mapping[object, str]] = field(default_factory=dict)
    # The file's titles, where `header` has only those of the columns that were loaded.
    all_titles: Sequence[str] = ()
    # In a workbook, the texts that stand for true numbers with a fraction.
    fractions: frozenset[str] = frozenset()
    remarks: list[str] = field(default_factory=list)
    # The codes for missing that some cell was found to hold.
    codes_met: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.rows_found = len(self.frame)

    @staticmethod
    def of_texts(
        rows: NumberedRows, header: Sequence[str], wanted: Collection[str], separator: str
    ) -> Source:
        """Each row must be as long as the header."""
        stream = ([*cells, str(number)] for number, cells in rows)
        blocks = iter(lambda: list(islice(stream, _BLOCK_ROWS)), [])
        whole = pa.chunked_array(blocks, pa.list_(pa.string()))
        *columns, numbers = (pc.list_element(whole, at) for at in range(len(header) + 1))
        named = locate(header, wanted)
        coded = {at: columns[at].dictionary_encode().combine_chunks() for at in positions_of(named)}
        frame = text_frame(coded.values()).set_axis(list(coded), axis=1)
        load, places = text_frame(columns).take, numbers.cast(pa.int64()).to_numpy()
        return Source(frame, load, header, named, places.__getitem__, separator)

    def position(self, name: str) -> int:
        """Where a name's column stands. So a doubt is an error only for a column that is read."""
        first, *more = self.named[name]
        if more:
            titles = " and ".join(f"{at + 1} ({self.header[at]})" for at in (first, *more))
            raise DataError(f"columns {titles} could each be {quote(name)}; rename one")
        if sum(positions[0] == first for positions in self.named.values()) > 1:
            raise DataError(
                f"the column {quote(self.header[first])} fits {quote(name)} and another variable;"
                " spell it as in the graph"
            )
        return first

    def rows(self, positions: Array | slice) -> pd.DataFrame:
        """These rows of the frame, with all their columns."""
        return self.load(self.frame.index[positions].to_numpy())

    def place(self, position: int) -> str:
        return f"{'line' if self.separator else 'row'} {self.row_name(self.frame.index[position])}"


def text_frame(columns: Iterable[pa.Array | pa.ChunkedArray]) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(map(pd.arrays.ArrowExtensionArray, columns))), copy=False)


def locate(header: Sequence[str], wanted: Collection[str]) -> dict[str, list[int]]:
    """Where each name may stand: as spelled, or else in another case or with a proxy's star."""
    alike = defaultdict(list)
    for position, title in enumerate(header):
        alike[name_key(title).removesuffix("*")].append(position)
    found = {}
    for name in sorted(wanted):
        near = alike[name_key(name).removesuffix("*")]
        exact = [at for at in near if header[at] == name]
        if positions := exact or [at for at in near if header[at] not in wanted]:
            found[name] = positions
    return found


def positions_of(named: Mapping[str, list[int]]) -> list[int]:
    """Only these columns are read, so that no other can block a file or slow it."""
    return sorted(set().union(*named.values()))
