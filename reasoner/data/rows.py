"""Rows that are not people: padding, more headers, summaries and notes."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reasoner.data.arrays import Array
from reasoner.data.delimited import name_key
from reasoner.data.missing import MARKERS, looks_missing
from reasoner.data.numerals import decimal_marks, read_numbers
from reasoner.data.source import UNREADABLE, Source, text_frame
from reasoner.errors import DataError
from reasoner.values.cached import cached_property

Statistic = Callable[[Array], Any]
# A number, its rounding, and the numbers and cells that it may sum up.
_Compared = tuple[float, float, Array, pd.Series]

_BARE_STATISTICS: list[Statistic] = [np.sum, np.mean, np.median]
# A row at either end is compared with this many of the first.
_USUAL_ROWS = 100
_MOST_SUMMARIES, _FEW_NAMES, _FEW_NUMBERS, _TITLE_ROWS = 30, 5, 7, 3
# How seldom a person must match the means or counts, in a row that stands out and in another.
_RARE, _VERY_RARE = 0.15, 1e-5
# In a longer file, a last row that does not stand out is not worth reading all the others.
_SHORT_FILE = 5_000
_PLAIN_TOTALS = ("total", "totals", "grand total", "sum")
_SUMMARY = re.compile(
    r"\b((grand )?totals?|subtotal|sums?|averages?|avg|means?|medians?|sd|std|variance|count"
    r"|st(d|andard)?\.? ?dev\w*|overall|minimum|maximum|summe|gesamt\w*|mittelwert|moyenne)\b"
)
# These are names and answers too, so they count only among other summaries, below numbers,
# or beside the very numbers that they name.
_STATISTICS: dict[str, Statistic] = {
    "min": np.min,
    "max": np.max,
    "n": len,
    "range": np.ptp,
    "mode": lambda values: pd.Series(values).mode(),
    "se": lambda values: pd.Series(values).sem(),
    **{f"{share:02}%": partial(np.percentile, q=share) for share in range(100)},
}
_PERHAPS_SUMMARY = re.compile("|".join([*_STATISTICS, "all"]))
_ANSWER_KINDS = frozenset({"Response", "Open-Ended Response"})
_NOTE = re.compile(r"(notes?|sources?)\b.*|[*#†©].* .*|.*: .*", re.DOTALL)
_is_whole = re.compile(r"-?\d+([.,]0+)?").fullmatch
_DIGITS = re.compile(r"[-+−]?[.,]?\d[-\d.,/:+ eTZ]*", re.IGNORECASE)


def keep_people(source: Source, partial: Collection[int]) -> None:
    """Drop what is surely no person, with a remark, and refuse what may be none.

    `partial` has the positions of the columns that the graph lets be missing.
    """
    if source.frame.empty:
        return
    typed = source.separator is None
    texts = not typed or all(dtype.kind in "OU" for dtype in source.rows(slice(1)).dtypes)
    blank, headers = _blank_rows_and_headers(source) if texts else np.zeros((2, 0), int)
    ends = _Ends(source, pd.RangeIndex(len(source.frame)).delete(np.r_[blank, headers]), partial)
    ends.refuse_seams(headers)
    if not typed and source.row_name(0) > _TITLE_ROWS + 2:
        source.remarks.append(f"The data start in {source.place(0)}. Nothing above was counted.")
    others = {
        "repeat the header": headers.tolist(),
        "describe the columns": ends.with_copies(ends.descriptions(), headers),
        "hold summaries or notes": sorted(ends.summaries(set(blank.tolist())) | ends.top_total()),
    }
    gone = [at for rows in others.values() for at in rows]
    source.remarks += (
        f"{len(rows):,} row(s) that {what} were left out, from {source.place(rows[0])}."
        for what, rows in others.items()
        if rows
    )
    # A row of bare separators can be a person only if every column can be empty.
    if len(blank) and all(
        at in partial or not title or ends.whole[at].drop([*gone, *blank]).str.strip().eq("").any()
        for at, title in enumerate(source.header)
    ):
        first_summary = min(others["hold summaries or notes"], default=len(source.frame))
        kept, blank = blank[blank < first_summary], blank[blank > first_summary]
        if len(kept):
            source.remarks.append(
                f"Rows with every cell empty ({len(kept):,}, from {source.place(kept[0])}) count as"
                " people with nothing recorded. Delete them if they are padding."
            )
    if gone or len(blank):
        source.frame = source.frame.drop(index=[*gone, *blank])


def _blank_rows_and_headers(source: Source) -> tuple[Array, Array]:
    """Files that were joined repeat their header. In a frame it may have a byte-order mark."""
    titles, rows = _bare(pa.array(source.header)).to_pylist(), np.arange(len(source.frame))

    def fitting(texts: pa.Array) -> Array:
        return np.array(pc.is_in(_bare(texts), pa.array([*titles, ""])), bool)

    if source.separator is None:
        spelled = [*source.header, *titles, *map(str.upper, titles)]
        marked = [
            form.format(title) for title in spelled for form in ("{}", "\ufeff{}", '\ufeff"{}"')
        ]
        first = source.frame.iloc[:, 0]
        # Arrow refuses to seek text among cells of another type.
        first = first.astype(object) if isinstance(first.dtype, pd.ArrowDtype) else first
        rows = np.flatnonzero(first.isin(marked))
    else:
        # Narrow columns have few texts, and rule rows out at the least cost.
        for coded in sorted((pa.array(c) for _, c in source.frame.items()), key=lambda c: c.nbytes):
            if not pa.types.is_dictionary(coded.type):
                rows = rows[np.isnan(coded.to_numpy()[rows])]
            elif len(coded.dictionary) <= len(rows):
                fits = fitting(coded.dictionary)
                rows = rows[fits[coded.indices.to_numpy()[rows]]] if fits.any() else rows[:0]
    if not len(rows):
        return rows, rows
    texts = source.rows(rows) if source.separator is not None else source.rows(rows).map(str)
    likely = fitting(pa.array(texts[0]))
    rows, cells = rows[likely], text_frame(_bare(pa.array(c)) for _, c in texts[likely].items())
    blank = (cells == "").all(axis=1).to_numpy(bool)
    # With one column, a cell may well equal its title, as Y does among Y and N.
    named = cells.isin(titles).all(axis=1).to_numpy(bool) & ~blank & (len(titles) > 1)
    headers = []
    for row, found in zip(rows[named], cells[named].to_numpy().tolist(), strict=True):
        if found == titles:
            headers.append(row)
        elif sorted(found) == sorted(titles):
            raise DataError(
                f"{source.place(row)} repeats the header in another order; join the files by name"
            )
    if headers and all(
        column.isin([column.iloc[headers[0]]]).sum() > len(headers)
        for _, column in source.rows(slice(None)).items()
    ):
        # Other people have each of these values too.
        headers = []
    return rows[blank & (source.separator is not None)], np.array(headers, int)


def _bare(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_trim(texts, '\ufeff" \t'))


def _cells(row: Iterable[object]) -> list[str]:
    texts = ("" if cell is None or cell is pd.NA else str(cell).strip() for cell in row)
    return ["" if text in MARKERS or text.startswith(UNREADABLE) else text for text in texts]


def _size(cell: str) -> float:
    """A number's whole part, whichever its marks."""
    return float(re.sub(r"[.,]\d*$|\D", "", cell) or 0)


class _Ends:
    """The first and last rows as text, to be compared with the usual ones between."""

    def __init__(self, source: Source, filled: pd.Index, partial: Collection[int]) -> None:
        self._source, self._filled, self._partial = source, filled, partial
        self._first: list[int] = filled[:_USUAL_ROWS].tolist()
        self._last: list[int] = filled[-_MOST_SUMMARIES:].tolist()
        ends = sorted({*self._first, *self._last})
        found = source.rows(np.array(ends)).to_numpy(object) if ends else ()
        self._rows = dict(zip(ends, map(_cells, found), strict=True))
        self._columns: dict[tuple[int, int], _Compared] = {}

    @cached_property
    def whole(self) -> pd.DataFrame:
        """Only a row in doubt needs it."""
        return self._source.rows(slice(None))

    def descriptions(self) -> list[int]:
        """Qualtrics puts the questions below the header, and then a row of identifiers."""
        for count, row in enumerate(self._first[:3], 1):
            if any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in self._rows[row]):
                return self._first[:count]
        if len(self._first) < 3:
            return []
        row = self._first[0]
        cells = {at: cell for at, cell in enumerate(self._rows[row]) if cell}
        if any(map(_DIGITS.fullmatch, cells.values())):
            return []
        lone = [cell for at, cell in cells.items() if self._alone(row, at)]
        # SurveyMonkey's kinds of answer, and the rule below the header of a printed table.
        if (0 not in cells and not _ANSWER_KINDS.isdisjoint(lone)) or (
            len(lone) >= sum(map(bool, self._source.header)) > 1 and not "".join(lone).strip("-:=")
        ):
            return [row]
        odd = [
            cell
            for at, cell in cells.items()
            if not looks_missing(cell) and (cell.endswith("?") or self._numeric(at, [row]))
            if not re.search(r"^[<>≤≥]", cell)
        ]
        if not odd or len(lone) < len(cells):
            return []
        titles = ["".join(name_key(title).split()) for title in self._source.header]
        if any("".join(name_key(cell).split()) == titles[at] for at, cell in cells.items()):
            return [row]
        raise DataError(
            f'{self._source.place(row)} looks like a second header, with "{odd[0]}".'
            " Delete it, or mend that cell"
        )

    def with_copies(self, rows: list[int], headers: Array) -> list[int]:
        """These first rows, and their copies below each repeated header."""
        below = [(at + step, row) for at in headers for step, row in enumerate(rows, 1)]
        inside = (pair for pair in below if pair[0] < len(self.whole))
        return rows + [at for at, row in inside if _cells(self.whole.iloc[at]) == self._rows[row]]

    def top_total(self) -> set[int]:
        """Official tables often start with their total."""
        for row in self._first[:1] if len(self._first) > 2 else ():
            labelled = self._rows[row][0].lower() in _PLAIN_TOTALS and self._alone(row, 0)
            if labelled and (self._numeric(0, [row]) or self._sums(row, labelled)):
                return {row}
        return set()

    def summaries(self, blank: Collection[int]) -> set[int]:
        """The last rows, as far up as each is labelled as a summary or is a note."""
        block: list[int] = []
        sure = doubtful = False
        for row in reversed(self._last):
            cells = self._rows[row]
            at = next((at for at, cell in enumerate(cells) if cell), 0)
            label = cells[at].lower().strip(" :")
            name = "" if self._source.separator else str(self._source.row_name(row)).lower()
            lone = len(cells) > 1 and not any(cells[at + 1 :])
            note = lone and (_NOTE.fullmatch(label) or (row - 1 in blank and " " in label))
            summary = label.count(" ") < 4 and _SUMMARY.search(label)
            if _SUMMARY.fullmatch(name) or _PERHAPS_SUMMARY.fullmatch(name):
                doubtful = not _SUMMARY.fullmatch(name)
                sure |= not doubtful
            elif note or summary or _PERHAPS_SUMMARY.fullmatch(label):
                below_numbers = self._numeric(at, [*block, row])
                if not (below_numbers or self._alone(row, at) or self._among_names(row, at)):
                    break
                sure |= bool(note or summary or below_numbers)
                # Among words, "Max", "Total hip" or a lone "Average" may be a person's.
                doubtful = not (note or below_numbers or label in _PLAIN_TOTALS) and (
                    not _SUMMARY.fullmatch(label) or (not block and self._recurring(at, [row]))
                )
            else:
                break
            block.append(row)
        self._refuse_bare_summaries([row for row in self._last if not sure or row not in block])
        if not sure:
            return set()
        subtotals = set(self._subtotals(block))
        if doubtful and block[-1] not in subtotals:
            raise DataError(
                f"{self._source.place(block[-1])} looks like a summary. Delete it, or move it up if"
                " it is a person"
            )
        return subtotals.union(block)

    def refuse_seams(self, headers: Array) -> None:
        """Where files were joined, the last one's summary or the next one's title may remain."""
        for row in np.ravel(headers[:_MOST_SUMMARIES, None] - [1, 2]).clip(0):
            titled = self._source.separator is not None and self._source.row_name(0) > 2
            label, *rest = _cells(self.whole.iloc[int(row)])
            odd = _SUMMARY.fullmatch(label.lower().strip(" :")) or (titled and not any(rest))
            if label and odd and self._count(row, 0) <= len(headers) + 1:
                raise DataError(
                    f"{self._source.place(row)} looks like a summary or a title between two"
                    " files. Delete it, or move it up if it is a person"
                )

    def _subtotals(self, block: list[int]) -> Iterator[int]:
        """Above a grand total, a spreadsheet's subtotals: `North Total` below the rows of North."""
        for at, cell in enumerate(self._rows[block[0]]):
            if "total" in cell.lower():
                cells = self.whole[at].astype("string").str.strip().str.lower()
                own = (cells == cells.shift() + " total") | cells.isin(["subtotal", "sub-total"])
                yield from np.flatnonzero(own.fillna(False)).tolist()

    def _refuse_bare_summaries(self, rows: list[int]) -> None:
        """Last rows without a known label stand out, and show by their sums, means or counts."""
        for row in reversed([row for row in rows if row not in self._first[:3]]):
            cells = dict(enumerate(cell.lower().strip(" :") for cell in self._rows[row]))
            labelled = any(_SUMMARY.fullmatch(cells[at]) and self._alone(row, at) for at in cells)
            odd = labelled or any(self._unusual(row, at) for at in cells)
            bare = all(map(_DIGITS.fullmatch, filter(None, cells.values())))
            if not (odd or (bare and len(self._filled) <= _SHORT_FILE)):
                return
            held = ["the sums or means"] * (odd and self._sums(row, labelled))
            for at, label in cells.items():
                named = _STATISTICS.get(label)
                if named and self._alone(row, at) and self._sums(row, False, named):
                    held.append(f'the "{self._rows[row][at]}"')
            # A whole number may be new by chance, and then be the rounded mean.
            marked = any(self._unusual(row, at) for at in cells if not _is_whole(cells[at]))
            for what, counts, stands_out in ("the means", False, marked), ("the counts", True, odd):
                if not held and self._chance(row, counts) < (_RARE if stands_out else _VERY_RARE):
                    held.append(what)
            if held:
                raise DataError(
                    f"{self._source.place(row)} holds {held[0]} of the rows above it; delete it,"
                    " or move it up if it is a person"
                )
            if not odd:
                return

    def _sums(self, row: int, labelled: bool, named: Statistic | None = None) -> bool:
        """Whether each number sums up those above it, or at the top those below.

        Beside a label, one is enough.
        """
        varying = False
        for own, slack, values, _ in self._numbers(row):
            statistics = [named] if named else _BARE_STATISTICS
            summaries = (statistic(values) for statistic in statistics if len(values))
            if any(np.isclose(its, own, rtol=1e-9, atol=slack).any() for its in summaries):
                varying |= bool(named) or own not in values
            elif not labelled:
                return False
        return varying

    def _chance(self, row: int, counts: bool) -> float:
        """Roughly how often a person would match the means or counts as this row does, or 1."""
        chance, matches = 1.0, []
        for own, slack, values, cells in self._numbers(row):
            if counts:
                filled = len(values) or (cells.astype("string").fillna("") != "").sum()
                fits = own in (filled, len(cells))
            else:
                fits = len(values) > 0 and abs(own - values.mean()) <= (slack or 0.5)
            if not fits or len(cells) <= _FEW_NUMBERS:
                return 1
            if not len(values):
                chance /= len(cells)
            # A running number from 0 is the count of the rows above it.
            elif (spread := values.std()) and not (counts and own == values[-1] + 1):
                share = np.mean(abs(values - own) <= (slack or 0.5))
                # Few values leave gaps, so a curve with long tails sets the least chance.
                least = (slack or 0.5) * spread / (spread**2 + (own - values.mean()) ** 2)
                chance *= min(1, max(share, least))
            matches.append(cells.isin([self.whole[cells.name].iloc[row]]))
        # Columns may go together, as when someone ticks the middle of every scale.
        return max(chance, float(np.all(matches, axis=0).mean()))

    def _numbers(self, row: int) -> Iterator[_Compared]:
        for at, cell in enumerate(self._rows[row]):
            if _DIGITS.fullmatch(cell):
                if (row, at) not in self._columns:
                    self._columns[row, at] = self._compared(row, at)
                yield self._columns[row, at]

    def _compared(self, row: int, at: int) -> _Compared:
        cell = self._rows[row][at]
        others = self._filled[self._filled < row] if row > self._first[0] else self._filled[1:]
        some = [cell, *filter(_DIGITS.fullmatch, self._usual(at, [row]))]
        mark, column = max(decimal_marks([some]), default="."), self.whole.iloc[others, at]
        if column.dtype.kind in "iuf":
            values = column.to_numpy(float, na_value=np.nan)
        else:
            values = read_numbers(column.astype("string").fillna("").tolist(), mark)
        own = read_numbers([cell], mark)[0]
        # A mean is often rounded.
        slack = 0.5 * 10.0 ** -len(re.split("[.,]", cell)[-1]) if own % 1 else 0
        return own, slack, values[np.isfinite(values)], column

    def _unusual(self, row: int, column: int) -> bool:
        """Whether a cell is a gap in a full column, of another kind, or new or far larger."""
        cell, usual = self._rows[row][column], self._usual(column, [row])
        if not cell:
            return column not in self._partial and all(self._usual(column, [row, *self._last[-3:]]))
        if _DIGITS.fullmatch(cell):
            # Among a few numbers, one may well be the others' sum or mean.
            if len(usual) <= _FEW_NUMBERS:
                return False
            above = (cells[column] for at, cells in self._rows.items() if at < row)
            among_words = any(usual) and not any(map(_DIGITS.fullmatch, usual))
            if among_words or all(_size(cell) > 1.5 * _size(other) for other in above):
                return True
        elif self._numeric(column, [row]):
            return True
        return self._recurring(column, [row]) and self._alone(row, column)

    def _among_names(self, row: int, column: int) -> bool:
        """Whether the column's other cells all differ, so that only a summary's label recurs."""
        others = [cell for cell in self._usual(column, ()) if cell != self._rows[row][column]]
        return len(set(others)) == len(others) > _FEW_NAMES

    def _recurring(self, column: int, besides: Collection[int]) -> bool:
        usual = self._usual(column, besides)
        return len(set(usual)) <= len(usual) / 2

    def _usual(self, column: int, besides: Collection[int]) -> list[str]:
        return [self._rows[row][column] for row in self._first if row not in besides]

    def _numeric(self, column: int, besides: Collection[int]) -> bool:
        """Whether the usual cells are numbers or dates, a few labels aside."""
        cells = [cell for cell in self._usual(column, besides) if cell]
        return sum(bool(_DIGITS.fullmatch(cell)) for cell in cells) > 0.7 * len(cells)

    def _alone(self, row: int, column: int) -> bool:
        usual = self._rows[row][column] in self._usual(column, [row])
        return not usual and self._count(row, column) == 1

    def _count(self, row: int, column: int) -> int:
        return int(self.whole[column].isin([self.whole[column].iloc[row]]).sum())
