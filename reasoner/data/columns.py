"""One variable's values, as codes into its sorted levels."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from reasoner.data.arrays import Array, code_type
from reasoner.data.files import Source
from reasoner.data.numerals import TRUTHS, as_plain_numbers, read_number, read_numbers
from reasoner.data.options import Bins as Bins
from reasoner.errors import DataError
from reasoner.values.names import natural_key, quote

MISSING = -1
# Numbers with more levels than this are seldom categories.
FEW_LEVELS = 20
_FEW_CODES = 6
_ROWS_FOR_A_STRATUM = 50

_EMPTY = {"", ".", "NA", "NaN", "nan", "NAN", "<NA>"}
_LOOKS_MISSING = re.compile(
    r"n/?a|n\.a\.?|null|missing|[-–—?.]+|#[\w/]+[!?]?|[+-]?inf(inity)?", re.I
)
_OPEN_LEVEL = re.compile(r"None|[<>≤≥]=? ?[\d.]+|[\d.]+ ?(\+|or more|(-|–|to) ?[\d.]+)")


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
    # Each level as it is shown.
    labels: Array
    # Each level as a number, or NaN. For a labelled code, this is the code.
    numbers: Array
    kind: Kind = Kind.CATEGORIES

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

    coded = categorical

    @property
    def continuous(self) -> bool:
        return self.kind is Kind.CONTINUOUS

    def classified(self, people: int, weighted: bool, amounts: bool) -> Column:
        """Tell how fine the numbers are. `amounts` says that they are not categories."""
        if self.categorical:
            return self
        if np.any(self.numbers % 1):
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
        found = np.flatnonzero(self.numbers == read_number(value)).tolist()
        if not found and self.labels.dtype == object:
            texts = [_clean(str(label)) for label in self.labels]
            found = [at for at, text in enumerate(texts) if text == _clean(value)]
            found = found or [at for at, text in enumerate(texts) if text.lower() == value.lower()]
        if len(found) != 1:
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


def read_column(
    source: Source,
    name: str,
    own_na: Sequence[object],
    shared_na: Sequence[object] = (),
    keep_unused: bool = False,
) -> Column:
    """`own_na` are the codes for missing that were given for this column alone."""
    series = source.frame[name]
    categorical = isinstance(series.dtype, pd.CategoricalDtype)
    try:
        codes, found = pd.factorize(series, sort=categorical)
        if categorical and keep_unused:
            codes, found = series.cat.codes.to_numpy(), series.cat.categories
    except TypeError:
        raise DataError(f"the column {quote(name)} holds lists or other compound cells") from None
    na_texts = _EMPTY | {_clean(str(code)) for code in (*own_na, *shared_na)}
    na_numbers = [read_number(text) for text in na_texts]
    labels = found.to_numpy()
    if source.separator not in (None, ";"):
        labels = as_plain_numbers(labels, _EMPTY)
    if labels.dtype.kind in "iufb" and not categorical:
        # float32 holds 0.1 as another number than float64 does.
        numbers = (labels.astype(str) if labels.dtype == np.float32 else labels).astype(float)
        kept = np.flatnonzero(~np.isnan(numbers) & ~np.isin(numbers, na_numbers))
        ranks = np.full(len(found) + 1, MISSING)
        _, first, ranks[kept] = np.unique(labels[kept], return_index=True, return_inverse=True)
        levels = kept[first]
    else:
        labels = np.fromiter(found, object, len(found))
        texts = [_clean(str(label)) for label in labels]
        spelled = ["" if text in na_texts else text for text in texts]
        numbers = np.array(read_numbers(name, spelled, source.separator))
        kept = np.flatnonzero(
            np.array(list(map(bool, spelled)), bool) & ~np.isin(numbers, na_numbers)
        )
        levels, ranks = _merge(kept, texts, numbers, keep_order=categorical)
        for at in levels:
            if isinstance(labels[at], str):
                labels[at] = (
                    texts[at] if source.separator is None else _label(texts[at], numbers[at])
                )
    for code in (_clean(str(code)) for code in own_na):
        if read_number(code) not in numbers and code not in (_clean(str(cell)) for cell in found):
            source.remarks.append(f'No cell of {quote(name)} holds its code for missing, "{code}".')
    labels, numbers = labels[levels], numbers[levels]
    if labels.dtype.kind == "f":
        whole = np.all(np.abs(numbers) < 2**53) and not np.any(numbers % 1)
        labels = numbers.astype(np.int64) if whole else numbers
    kind = Kind.CATEGORIES if categorical or np.isnan(numbers).any() else Kind.STEPS
    column = Column(name, ranks.astype(code_type(len(levels)))[codes], labels, numbers, kind)
    _check_cells(column, source, categorical)
    return column


def cut_column(column: Column, bins: Bins) -> Column:
    """Cut at quantiles or at listed edges. Values beyond the edges get bins of their own."""
    numbers = column.amounts("bins")
    if not column.size:
        return column
    if isinstance(bins, Integral) and 2 <= int(bins) <= len(column.codes):
        recorded = numbers[column.codes[~column.absent]]
        edges = np.quantile(recorded, np.linspace(0, 1, int(bins) + 1))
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
        if numbers[0] < edges[0] or len(edges) == 1:
            edges = np.r_[numbers[0], edges]
        if numbers[-1] > edges[-1]:
            edges = np.r_[edges, numbers[-1]]
    used, ranks = np.unique(np.searchsorted(edges[1:], numbers), return_inverse=True)
    titles = [f"({low:.10g}, {high:.10g}]" for low, high in pairwise(edges)]
    titles[0] = "[" + titles[0][1:]
    codes = np.r_[ranks, MISSING].astype(code_type(len(used)))[column.codes]
    return Column(column.name, codes, np.array(titles, object)[used], np.full(len(used), np.nan))


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def _label(text: str, number: float) -> object:
    if text.lower() in TRUTHS:
        return bool(number)
    if math.isnan(number):
        return text
    return int(number) if number.is_integer() else float(number)


def _merge(
    kept: Array, texts: Sequence[str], numbers: Array, keep_order: bool
) -> tuple[Array, Array]:
    """One spelling for each level, and each spelling's level: 1, 1.0 and "1" are one."""
    spellings: dict[Any, list[int]] = {}
    for at, number in zip(kept.tolist(), numbers[kept].tolist(), strict=True):
        key = (1, natural_key(texts[at])) if math.isnan(number) else (0, number)
        spellings.setdefault(key, []).append(at)
    groups = [spellings[key] for key in (spellings if keep_order else sorted(spellings))]
    ranks = np.full(len(texts) + 1, MISSING)
    for rank, group in enumerate(groups):
        for at in group:
            ranks[at] = rank
    return np.array([group[0] for group in groups], int), ranks


def _check_cells(column: Column, source: Source, categorical: bool) -> None:
    """Refuse a stray cell among numbers, which would turn amounts into categories."""
    odd = np.flatnonzero(~np.isfinite(column.numbers))
    if not len(odd):
        return
    name = quote(column.name)
    counts = np.bincount(column.codes[~column.absent], minlength=column.size)
    numbers = column.size - len(odd)
    among_numbers = not categorical and counts[odd].sum() <= counts.sum() / 2
    among_numbers |= not categorical and numbers > max(FEW_LEVELS, len(odd))
    seen: dict[str, str] = {}
    remarks = []
    for level in odd:
        text = str(column.labels[level])
        suspect = _LOOKS_MISSING.fullmatch(text)
        stray = suspect or (counts[level] == 1 and not _OPEN_LEVEL.fullmatch(text))
        if among_numbers and (stray or numbers > FEW_LEVELS):
            place = source.place(int(np.argmax(column.codes == level)))
            raise DataError(
                f'{place}: the column {name} holds numbers, but here "{text}".'
                " Mend the cell, or list it in na if it means missing"
            )
        if suspect or (among_numbers and not _OPEN_LEVEL.fullmatch(text)):
            remarks.append(
                f'"{text}" counts as a value of {name}. If it means missing, list it in na.'
            )
        if (other := seen.setdefault(text.casefold(), text)) != text:
            remarks.append(f'"{other}" and "{text}" count as two values of {name}.')
    source.remarks += remarks[:3]
