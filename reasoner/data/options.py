"""What the user says of the data, in the same words for every function that takes data."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Mapping

from reasoner.errors import DataError
from reasoner.values.names import listed

# A count of quantiles, or the edges.
Bins = int | Iterable[float]
# Codes for missing: for all columns, or by column, where the key None stands for all.
Codes = Mapping[str, object] | Mapping[str | None, object] | Iterable[object] | str | float | None
ColumnNames = Iterable[str] | str | None


class DataOptions:
    """The user's arguments, checked."""

    # The columns that the query averages or compares with a threshold.
    averaged: frozenset[str] = frozenset()
    # The columns that the formula does not need. Among thousands of amounts, spellings may merge.
    spare: frozenset[str] = frozenset()

    def __init__(
        self,
        weights: str | None = None,
        na: Codes = None,
        bins: Mapping[str, Bins] | None = None,
        strata: str | None = None,
        psu: str | None = None,
        counts: str | None = None,
        categorical: ColumnNames = None,
        numeric: ColumnNames = None,
        encoding: str | None = None,
    ) -> None:
        design = {"weights": weights, "counts": counts, "strata": strata, "psu": psu}
        for option, name in design.items():
            if not isinstance(name, str | None):
                raise DataError(f"{option} must name a column, not be a {type(name).__name__}")
        if not isinstance(bins, Mapping | None) or not all(isinstance(n, str) for n in bins or ()):
            raise DataError(f'bins must name their columns, as in {{"age": 4}}, not {bins!r}')
        self.weights, self.counts, self.strata, self.psu = design.values()
        self.na, self.bins = _codes_by_column(na), dict(bins or {})
        self.categorical = _names("categorical", categorical)
        self.numeric = _names("numeric", numeric)
        if both := self.categorical & self.numeric:
            raise DataError(f"{listed(both)} cannot be both categorical and numeric")
        try:
            # This spelling suits both Python and the iconv that pyreadstat uses.
            self.encoding = encoding and codecs.lookup(encoding).name.replace("_", "-")
            "".encode(self.encoding or "utf-8")
        except (LookupError, TypeError, ValueError):
            raise DataError(
                f'encoding must be a name such as "cp1252" or "utf-16", not {encoding!r}'
            ) from None
        # The columns that say how the rows were sampled, and every column that an option names.
        self.design = frozenset(name for name in design.values() if name is not None)
        coded = (name for name in self.na if name is not None)
        self.columns = self.design.union(coded, self.bins, self.categorical, self.numeric)

    @property
    def measured(self) -> frozenset[str]:
        """What is done with these columns shows that they are numbers, however they are spelled."""
        return self.numeric.union(self.averaged, self.bins, self.design - {self.strata, self.psu})


def _listed(value: object) -> tuple[object, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return tuple(value) if several else (value,)  # type: ignore[arg-type]


def _names(option: str, names: ColumnNames) -> frozenset[str]:
    given = () if names is None else _listed(names)
    if not all(isinstance(name, str) for name in given):
        raise DataError(f'{option} must list columns, as in ["site"], not {names!r}')
    return frozenset(map(str, given))


def _codes_by_column(na: Codes) -> dict[str | None, tuple[str, ...]]:
    by_column = {} if na is None else na if isinstance(na, Mapping) else {None: na}
    if not all(isinstance(name, str | None) for name in by_column):
        raise DataError(f'na must name its columns, as in {{"hbp": [2]}}, not {na!r}')
    return {
        name: tuple(str(code).strip() for code in _listed(codes) if code is not None)
        for name, codes in by_column.items()
    }
