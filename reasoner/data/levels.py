"""From a column's cells to its levels. Two different cells never become one level."""

from __future__ import annotations

from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reasoner.data.arrays import Array, code_type, ranked
from reasoner.data.cells import EXACT, SETTLE, DistinctCells
from reasoner.data.columns import FEW_LEVELS, MISSING, Column, Kind, matching
from reasoner.data.missing import far_codes, looks_missing
from reasoner.data.numerals import days, read_number, read_numbers
from reasoner.data.options import DataOptions
from reasoner.data.source import Source
from reasoner.data.texts import read_texts
from reasoner.values.names import natural_key, quote

_MOST_REMARKS, _MANY_CELLS = 3, 10_000
# What pandas.read_sas makes of 0 in a transport file, such as those of NHANES.
_XPORT_ZERO = 16.0**-65


def read_column(
    source: Source,
    name: str,
    options: DataOptions,
    partial: bool,
    keep_unused: bool = False,
    unsorted: bool = False,
) -> Column:
    """`partial` says whether the graph lets the column be missing."""
    cells = DistinctCells(source, name, options, keep_unused)
    found = cells.found
    if found.dtype.kind in "iufb":
        amounts = _take_numbers(cells, found.to_numpy())
    elif isinstance(found, pd.DatetimeIndex | pd.TimedeltaIndex | pd.PeriodIndex):
        cells.labels, amounts = np.asarray(found.astype(str), object), True
        cells.numbers = days(found.to_timestamp() if isinstance(found, pd.PeriodIndex) else found)
    else:
        amounts = read_texts(cells, partial)
    if cells.value_labels:
        amounts &= _label(cells)
    else:
        _drop_codes(cells)
    cells.labels = _whole(cells.labels)
    nominal = cells.category or cells.as_categories or cells.identifiers
    amounts = cells.as_amounts or (amounts and not nominal)
    if name not in options.design or np.isinf(cells.numbers).any():
        _check_values(cells, amounts)
    # Sorting a million numbers takes longer than all that a mean needs.
    unsorted &= amounts and _surely_continuous(cells.labels)
    levels, ranks = (np.arange(len(cells.kept), dtype=np.int32),) * 2 if unsorted else _order(cells)
    table = np.full(len(found) + 1, MISSING, code_type(len(levels)))
    table[cells.kept] = ranks
    source.codes_met |= cells.met
    source.remarks += list(dict.fromkeys(cells.remarks))[:_MOST_REMARKS]
    source.remarks += (
        f'No cell of {quote(name)} holds its code for missing, "{code}".'
        for code in options.na.get(name, ())
        if code not in cells.met
    )
    kind = Kind.STEPS if amounts else Kind.CATEGORIES
    numbers = cells.numbers if unsorted else cells.numbers.take(levels)
    labels = numbers if cells.labels is cells.numbers else cells.labels.take(levels)
    codes = table.take(cells.of_row)
    return Column(name, codes, labels, numbers, kind, not amounts, unsorted, cells.aliases)


def _take_numbers(cells: DistinctCells, values: Array) -> bool:
    """Returns whether they are amounts, which very long integers are not."""
    # float32 holds 0.1 as another number than float64 does.
    cells.numbers = np.asarray(values.astype(str) if values.dtype == "f4" else values, float)
    if _XPORT_ZERO in cells.numbers:
        cells.numbers = np.where(cells.numbers == _XPORT_ZERO, 0, cells.numbers)
    cells.labels = cells.numbers if values.dtype.kind == "f" else values
    cells.keep(~np.isnan(cells.numbers))
    return bool(values.dtype.kind == "f" or np.all(np.abs(cells.numbers) < EXACT))


def _surely_continuous(labels: Array) -> bool:
    top = labels[:_MANY_CELLS]
    many = labels.dtype.kind == "f" and len(top) == _MANY_CELLS
    return many and len(np.unique(top[top != top.round()])) > FEW_LEVELS


def _whole(labels: Array) -> Array:
    whole = labels.dtype.kind == "f" and np.all(labels == labels.round())
    return labels.astype(np.int64) if whole and np.all(abs(labels) < EXACT) else labels


def _label(cells: DistinctCells) -> bool:
    """Show codes by their labels, less those in `na`. Returns whether they may be amounts."""
    codes, value_labels = _whole(cells.labels).tolist(), cells.value_labels
    labelled = np.zeros(len(cells.found), bool)
    labelled[cells.kept] = [code in value_labels for code in codes]
    if labelled.any():
        names = [normalize("NFC", value_labels.get(code) or str(code)).strip() for code in codes]
        cells.labels = np.where(
            labelled[cells.kept], np.array(names, object), np.array(codes, object)
        )
        for at in np.flatnonzero(pd.Index(names).duplicated(keep=False)):
            cells.labels[at] = f"{names[at]} ({codes[at]})"
            if names[at] in cells.na:
                cells.met.add(names[at])
                cells.na.append(cells.labels[at])
        cells.aliases = dict(zip(codes, cells.labels, strict=True))
    _drop_codes(cells)
    if not labelled[cells.kept].all():
        return True
    spelled = read_numbers(cells.labels.tolist())
    if not np.isnan(spelled).any() and len(set(spelled)) == len(spelled):
        # A factor of numbers, which R and pandas save as the labels of 0, 1, 2 and so on.
        cells.numbers = cells.labels = spelled
        cells.texts = None
    return False


def _drop_codes(cells: DistinctCells) -> None:
    """Drop the user's codes for missing, by their number or label."""
    for code in cells.na:
        # Where text is text, a code that some cell spells means no other.
        if code not in cells.met or cells.labels.dtype != object:
            found = matching(cells.labels, cells.numbers, code, cells.name)
            # -9 and -9.0 are one code for missing, but 250.1 and 250.10 may be two diagnoses.
            doubtful = found and code in cells.met and read_number(code) % 1 and not cells.measured
            if doubtful and cells.texts is not None:
                both = f'"{code}" and "{cells.texts[found[0]]}"'
                cells.refuse(found[0], f"holds {both}, one number or two codes. {SETTLE}")
            cells.keep(~np.isin(np.arange(len(cells.kept)), found))
            cells.met.update([code] if found else [])


def _check_values(cells: DistinctCells, amounts: bool) -> None:
    """Point out what may be a code for missing. Among amounts, a label shows it to be one."""
    labels, numbers, value_labels = cells.labels, cells.numbers, cells.value_labels
    for at in np.flatnonzero(np.isinf(numbers))[:1]:
        cells.refuse(at, f'holds numbers, but here "{labels[at]}". Mend the cell')
    suspect = far_codes(numbers)
    if labels.dtype == object and (value_labels or not amounts):
        suspect |= np.array([looks_missing(str(label)) for label in labels], bool)
    if value_labels:
        # Surveys give their reasons for missing the negative codes.
        negative = numbers < 0
        suspect |= negative & all(number in value_labels for number in numbers[negative])
    for at in np.flatnonzero(suspect):
        if amounts and not cells.as_amounts and numbers[at] in value_labels:
            cells.refuse(
                at,
                f'holds amounts, but here "{labels[at]}" ({numbers[at]:g}). List it in na if it'
                " means missing, or else list the column in numeric",
            )
        cells.doubt(labels[at])


def _order(cells: DistinctCells) -> tuple[Array, Array]:
    """A cell for each level, in order, and each cell's level."""
    keys = cells.labels
    as_found = (cells.category or cells.identifiers) and not cells.as_amounts
    if keys.dtype == object:
        keys, distinct = pd.factorize(keys)
        if not as_found:
            numbers = np.empty(len(distinct))
            numbers[keys] = np.nan_to_num(cells.numbers, nan=np.inf)
            pairs = list(zip(numbers.tolist(), map(natural_key, map(str, distinct)), strict=True))
            keys = np.argsort(sorted(range(len(pairs)), key=pairs.__getitem__))[keys]
    elif as_found and cells.category:
        keys = np.arange(len(keys))
    ranks, levels = ranked(keys)
    if cells.texts is not None and cells.labels.dtype.kind in "ifb" and not cells.measured:
        _refuse_merging(cells, cells.texts, levels[ranks])
    return levels, ranks


def _refuse_merging(cells: DistinctCells, texts: pa.Array, leaders: Array) -> None:
    """Each cell must be spelled like the one that leads its level."""
    followers = np.flatnonzero(leaders != np.arange(len(leaders)))
    # Rounding gives -0.0 beside 0.0.
    own, led = (pc.utf8_ltrim(texts.take(at), "-") for at in (followers, leaders[followers]))
    for at in followers[np.asarray(pc.not_equal(own, led))][:1]:
        both = f'"{texts[at]}" and "{texts[leaders[at]]}"'
        cells.refuse(at, f"holds {both}, one number or two codes. {SETTLE}")
