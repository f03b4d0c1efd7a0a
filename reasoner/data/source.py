"""The wanted columns of a table as they were found, whatever the format."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from reasoner.data.delimited import name_key
from reasoner.values.names import quote

# Starts a cell that stands for one whose value cannot be had. The cause follows.
UNREADABLE = "\0"


@dataclass
class Source:
    # Indexed by each row's position in `places`.
    frame: pd.DataFrame
    header: Sequence[str]
    # What each row is called in messages, after `row_word`.
    places: pd.Index
    row_word: str = "row"
    # Set where every cell is text, whatever it means. It is empty for a workbook.
    separator: str | None = None
    # The first rows of such a table with all its columns, which show how it writes numbers.
    top: pd.DataFrame | None = None
    # For each labelled column, the label of each code.
    labels: Mapping[str, Mapping[object, str]] = field(default_factory=dict)
    # The file's titles, where only some columns were loaded.
    all_titles: Sequence[str] = ()
    # For each name that fits its column in doubt, the error.
    doubts: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    # The codes for missing that some cell was found to hold.
    codes_met: set[str] = field(default_factory=set)

    def place(self, position: int) -> str:
        return f"{self.row_word} {self.places[self.frame.index[position]]}"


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


def pick(source: Source, wanted: Collection[str]) -> Source:
    """Keep the wanted columns, under the wanted names. A doubt is an error only on reading."""
    found = locate(source.header, wanted)
    claims = Counter(positions[0] for positions in found.values())
    for name, positions in found.items():
        if len(positions) > 1:
            titles = " and ".join(f"{at + 1} ({source.header[at]})" for at in positions)
            source.doubts[name] = f"columns {titles} could each be {quote(name)}; rename one"
        elif claims[positions[0]] > 1:
            source.doubts[name] = (
                f"the column {quote(source.header[positions[0]])} fits {quote(name)} and another"
                " variable; spell it as in the graph"
            )
    firsts = [positions[0] for positions in found.values()]
    source.frame = source.frame.iloc[:, firsts].set_axis(list(found), axis=1)
    return source
