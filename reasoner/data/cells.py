"""A column's distinct cells, on their way to becoming levels."""

from __future__ import annotations

from decimal import Decimal
from typing import NoReturn, SupportsIndex

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.io.stata import StataMissingValue  # type: ignore[attr-defined]

from reasoner.data.arrays import Array, group
from reasoner.data.options import DataOptions
from reasoner.data.source import Source
from reasoner.errors import DataError
from reasoner.values.names import quote

# From here on, floats skip whole numbers.
EXACT = 2**53
SETTLE = "List the column in numeric or in categorical"
_NUMBER_TYPES = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}


class DistinctCells:
    def __init__(self, source: Source, name: str, options: DataOptions, keep_unused: bool) -> None:
        self.source, self.name = source, name
        self.typed = source.separator is None
        # What the user has settled. The names of strata and PSUs are never amounts.
        self.identifiers = name in (options.strata, options.psu)
        self.as_categories = name in options.categorical
        self.as_amounts = name in options.numeric
        self.measured = name in options.measured
        self.encoding = options.encoding or "utf-8"
        shared = () if name in options.design else options.na.get(None, ())
        self.na = [*options.na.get(name, ()), *shared]
        # The codes of `na` that some cell holds.
        self.met: set[str] = set()
        self.remarks: list[str] = []

        position = source.position(name)
        self.value_labels = source.labels.get(source.header[position], {})
        self.aliases: dict[object, object] = {}
        series = source.frame[position]
        if self.typed and pa.types.is_dictionary(getattr(series.dtype, "pyarrow_dtype", pa.null())):
            series = pa.chunked_array(pa.array(series)).to_pandas()
        self.category = isinstance(series.dtype, pd.CategoricalDtype)
        # Each row's place among the distinct cells, or -1 for a null.
        self.of_row, self.found = self._distinct(series, keep_unused)
        # The places of the cells that are not missing. The next three follow it.
        self.kept = np.arange(len(self.found))
        self.numbers: Array = np.zeros(len(self.found))
        self.labels: Array = self.numbers
        self.texts: pa.Array | None = None

    def keep(self, chosen: Array) -> None:
        if not chosen.all():
            at = np.flatnonzero(chosen)
            numbers = self.numbers[at]
            self.labels = numbers if self.labels is self.numbers else self.labels[at]
            self.kept, self.numbers = self.kept[at], numbers
            self.texts = None if self.texts is None else self.texts.filter(chosen)

    def doubt(self, label: object) -> None:
        self.remarks.append(
            f'"{label}" counts as a value of {quote(self.name)}.'
            " If it means missing, list it in na."
        )

    def refuse(self, cell: SupportsIndex, fault: str) -> NoReturn:
        place = self.source.place(int(np.argmax(self.of_row == self.kept[cell])))
        raise DataError(f"{place}: the column {quote(self.name)} {fault}")

    def _distinct(self, series: pd.Series, keep_unused: bool) -> tuple[Array, pd.Index]:
        if not self.typed:
            coded = pa.array(series)
            if not pa.types.is_dictionary(coded.type):
                return np.arange(len(coded)), pd.Index(coded.to_numpy(), copy=False)
            of_row, texts = coded.indices.to_numpy(), coded.dictionary
            if len(series) < self.source.rows_found:
                # The cells of rows that were left out must go too.
                used, examples = group([of_row], len(series))
                of_row, texts = used, texts.take(of_row[examples])
            return of_row, pd.Index(pd.arrays.ArrowExtensionArray(texts))
        if self.category:
            series = series if keep_unused else series.cat.remove_unused_categories()
            return series.cat.codes.to_numpy(), _plain(series.cat.categories)
        mixed = pd.api.types.infer_dtype(series) in ("mixed", "mixed-integer")
        try:
            of_row, found = pd.factorize(series.map(_tagged, "ignore") if mixed else series)
        except (TypeError, NotImplementedError):
            raise DataError(
                f"the column {quote(self.name)} holds lists or other compound cells"
            ) from None
        if mixed:
            found = pd.Index([cell for cell, _ in found], dtype=object, tupleize_cols=False)
        return of_row, _plain(found)


def _tagged(cell: object) -> tuple[object, bool]:
    """To Python, True is 1. Stata's reasons for missing, as pandas reads them, have no hash."""
    return str(cell) if isinstance(cell, StataMissingValue) else cell, pd.api.types.is_bool(cell)


def _plain(found: pd.Index) -> pd.Index:
    """Numbers and times in numpy's types, whether they came as Arrow's or as objects."""
    if isinstance(found.dtype, pd.ArrowDtype):
        found = pd.Index(pa.array(found.array).to_pandas())
    if found.dtype != object:
        return found
    inferred = pd.api.types.infer_dtype(found)
    if inferred in ("date", "datetime"):
        zoned = any(getattr(time, "tzinfo", None) for time in found)
        return pd.to_datetime(found, utc=zoned)
    if inferred in _NUMBER_TYPES:
        numbers = pd.Index([float(cell) if isinstance(cell, Decimal) else cell for cell in found])
        # Floats may not tell long integers or decimals apart.
        return numbers if numbers.is_unique else found
    return found if inferred == "string" else found.infer_objects()
