"""One variable's values, as codes into its sorted levels."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import pairwise
from numbers import Integral, Real
from unicodedata import normalize

import numpy as np

from reasoner.data.arrays import Array, code_type, group, ranked
from reasoner.data.numerals import read_number
from reasoner.data.options import Bins
from reasoner.errors import DataError
from reasoner.values.names import quote

MISSING = -1
# Numbers with more levels than this are seldom categories.
FEW_LEVELS = 20
_FEW_CODES = 6
_ROWS_FOR_A_STRATUM = 50


class Kind(Enum):
    # Levels that are never put on a line: text, categories, two values, up to 20 whole numbers.
    CATEGORIES = auto()
    # Amounts with so few values, or so many rows for each, that they can be strata too.
    STEPS = auto()
    # Amounts that are too fine to be strata.
    CONTINUOUS = auto()


@dataclass(frozen=True)
class Column:
    name: str
    # Each row's level, or MISSING.
    codes: Array
    # Each level as it is shown: a number, a truth value or text.
    labels: Array
    # Each level as a number, or NaN. A labelled level has its code, and a date its days since 1970.
    numbers: Array
    kind: Kind = Kind.CATEGORIES
    # Whether the levels came as categories, and not as numbers that turned out to be few.
    nominal: bool = False
    # Set where amounts stand as they were read, so that several codes may have one number.
    unsorted: bool = False
    # The label of each code, which a query needs where the codes are letters.
    aliases: Mapping[object, object] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.labels)

    @property
    def absent(self) -> Array:
        return np.asarray(self.codes == MISSING)

    @property
    def numeric(self) -> bool:
        """Whether every level is a number, so that there is a mean. Categories may be."""
        return not np.isnan(self.numbers).any()

    @property
    def categorical(self) -> bool:
        return self.kind is Kind.CATEGORIES

    @property
    def continuous(self) -> bool:
        return self.kind is Kind.CONTINUOUS

    def sorted(self) -> Column:
        if not self.unsorted:
            return self
        held = np.flatnonzero(self.codes != MISSING)
        ranks, examples = ranked(values := self.numbers.take(self.codes[held]))
        numbers = values.take(examples)
        codes = np.full(len(self.codes), MISSING, code_type(len(numbers)))
        codes[held] = ranks
        return replace(self, codes=codes, labels=numbers, numbers=numbers, unsorted=False)

    def classified(self, people: int, weighted: bool, amounts: bool) -> Column:
        """Tell how fine the numbers are. `amounts` says that they are not categories."""
        if self.categorical:
            return self
        if self.unsorted or np.any(self.numbers != self.numbers.round()):
            most = FEW_LEVELS if weighted else min(FEW_LEVELS, max(_FEW_CODES, people / 2))
            few, fine = self.size <= 2, self.size > most
        else:
            # A weighted row may stand for many people.
            many = self.size > FEW_LEVELS * (5 if weighted else 1)
            few, fine = self.size <= FEW_LEVELS, many and people < _ROWS_FOR_A_STRATUM * self.size
        if few and not amounts:
            return replace(self, kind=Kind.CATEGORIES)
        return replace(self, kind=Kind.CONTINUOUS if fine else Kind.STEPS)

    def code(self, value: str) -> int:
        """The level that a value typed in a query means."""
        found = matching(self.labels, self.numbers, value, self.name)
        if not found and value in self.aliases:
            found = np.flatnonzero(self.labels == self.aliases[value]).tolist()
        if len(found) > 1:
            both = " or ".join(f'"{label}"' for label in self.labels[found[:2]])
            raise DataError(
                f"in the column {quote(self.name)}, {value} may be {both}. Name one, or list the"
                " column in numeric if they are one number"
            )
        if not found:
            shown = ", ".join(map(str, self.labels[:12])) + (", ..." if self.size > 12 else "")
            raise DataError(f"the column {quote(self.name)} has no value {value}; it has {shown}")
        return int(found[0])

    def amounts_at(self, values: Array) -> Array:
        """Codes as numbers. Floats are amounts already."""
        return values if values.dtype.kind == "f" else self.numbers[values]

    def amounts(self, purpose: str) -> Array:
        """The levels as numbers, which `purpose` needs."""
        texts = self.labels[np.isnan(self.numbers)]
        if len(texts):
            raise DataError(
                f'{purpose} needs numbers, but the column {quote(self.name)} holds "{texts[0]}"'
            )
        return self.numbers


def cut_column(column: Column, bins: Bins, counts: Array | None = None) -> Column:
    """Cut at quantiles or at listed edges. Values beyond the edges get bins of their own."""
    numbers = column.amounts("bins")
    if not column.size:
        return column
    if isinstance(bins, Integral) and 2 <= int(bins) <= len(column.codes):
        recorded = numbers.take(column.codes[held := ~column.absent])
        # np.quantile would take thrice as long as the sort, to find the order again.
        if counts is None:
            recorded, ranks = np.sort(recorded), np.arange(len(recorded), dtype=float)
        else:
            order = recorded.argsort()
            recorded, ranks = recorded[order], counts[held][order].cumsum() - 1
        at = np.linspace(0, 1, int(bins) + 1) * ranks[-1]
        below, above = recorded[ranks.searchsorted([np.floor(at), np.ceil(at)])]
        edges = below + at % 1 * (above - below)
        # Where the lowest value fills a whole bin, it keeps that bin.
        edges = np.r_[edges[0], np.unique(edges[1:])]
    else:
        given = list(bins) if isinstance(bins, Iterable) else []
        if not given or not all(isinstance(edge, Real) and not math.isnan(edge) for edge in given):
            raise DataError(
                f"bins for {quote(column.name)} must be a count from 2 to the number of rows,"
                f" or a list of edges, not {bins!r}"
            )
        edges = np.unique(np.array(given, float))
        if numbers.min() < edges[0] or len(edges) == 1:
            edges = np.r_[numbers.min(), edges]
        if numbers.max() > edges[-1]:
            edges = np.r_[edges, numbers.max()]
    places = np.searchsorted(edges[1:], numbers)
    ranks, examples = group([places], len(places))
    used = places[examples]
    titles = [f"({low:.10g}, {high:.10g}]" for low, high in pairwise(edges)]
    titles[0] = "[" + titles[0][1:]
    codes = np.r_[ranks, MISSING].astype(code_type(len(used))).take(column.codes)
    return Column(
        column.name, codes, np.array(titles, object)[used], np.full(len(used), np.nan), nominal=True
    )


def matching(labels: Array, numbers: Array, value: str, name: str) -> list[int]:
    """The levels that a typed value means: by label, else by number, else in another case."""
    by_number = np.flatnonzero(numbers == read_number(value)).tolist()
    if labels.dtype != object:
        # Long integers can be one float.
        return [at for at in by_number if str(labels[at]) == value.strip()] or by_number
    value = normalize("NFC", value)
    texts = [str(label) for label in labels]
    by_label = [at for at, text in enumerate(texts) if text == value]
    if by_label and by_number and by_label[0] not in by_number:
        raise DataError(
            f"in the column {quote(name)}, {value} is the label of the code"
            f' {numbers[by_label[0]]:g} and the code of "{texts[by_number[0]]}"; relabel one'
        )
    key = value.strip().casefold()
    return (
        by_label or by_number or [at for at, t in enumerate(texts) if t.strip().casefold() == key]
    )
