"""From a DataFrame or a file to the wanted columns of the rows that are people."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reasoner.data.options import DataOptions
from reasoner.data.rows import keep_people
from reasoner.data.source import Source, locate, positions_of
from reasoner.data.textfiles import read_text_file
from reasoner.errors import DataError
from reasoner.syntax.graphs import as_path

Data = pd.DataFrame | str | os.PathLike[str]

# The reader of pyreadstat for each ending.
_STATISTICAL = {
    ".dta": "dta",
    ".sav": "sav",
    ".zsav": "sav",
    ".xpt": "xport",
    ".sas7bdat": "sas7bdat",
}
_UNREAD = {".xls", ".xlsb", ".ods", ".rds", ".rda", ".rdata", ".feather", ".json", ".zip"}
_UNREAD |= {".por", ".bz2", ".xz", ".zst", ".7z"}
_REDCAP = {"redcap_event_name", "redcap_repeat_instance", "redcap_repeat_instrument"}


def read_source(
    data: Data, wanted: Collection[str], partial: Collection[str], options: DataOptions
) -> Source:
    """`partial` are the columns in which a cell may be empty."""
    if isinstance(data, pd.DataFrame):
        source = _from_frame(data, wanted, data.index)
    elif isinstance(data, str | os.PathLike):
        source = _from_file(as_path(data), wanted, options)
    else:
        raise DataError(f"the data must be a DataFrame or a path, not {type(data).__name__}")
    keep_people(source, {source.named[name][0] for name in partial if name in source.named})
    if not options.psu and _REDCAP.intersection(source.all_titles or source.header):
        source.remarks.append(
            "Each row counts as a person, but REDCap gives one for each event or repeated form."
            " Keep the rows that you need, and if a person has several, name the record in psu."
        )
    return source


def _from_file(path: Path, wanted: Collection[str], options: DataOptions) -> Source:
    suffix, encoding = path.suffix.lower(), options.encoding
    if suffix in _UNREAD:
        raise DataError(f"cannot read {path}: save it as CSV, TSV, .xlsx or Parquet")
    try:
        if suffix in (".xlsx", ".xlsm"):
            from reasoner.data.workbooks import read_workbook

            return read_workbook(path, wanted)
        if suffix in (".parquet", ".pq"):
            return _from_parquet(path, wanted)
        if suffix in _STATISTICAL:
            return _from_statistical(path, wanted, encoding)
        return read_text_file(path, wanted, options)
    except (DataError, MemoryError):
        raise
    except UnicodeError:
        raise DataError(
            f"{path} is not {encoding or 'UTF-8'} text. Name its encoding, as in"
            ' encoding="cp1252" or "utf-16" (--encoding), or save it as "CSV UTF-8"'
        ) from None
    except Exception as error:  # each format's library has its own kinds for a damaged file
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise DataError(f"cannot read {path}: {cause}") from None


def _from_frame(
    frame: pd.DataFrame, wanted: Collection[str], places: pd.Index | None = None
) -> Source:
    if named := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(named, allow_duplicates=True)
    header = [str(title) for title in frame.columns]
    frame = frame.set_axis(pd.RangeIndex(len(frame))).set_axis(range(len(header)), axis=1)
    for at, kind in enumerate(frame.dtypes):
        # pandas cannot pick or hash these. A short float stands for the decimal that it prints as.
        if re.fullmatch(r"halffloat.*|float16|>f[24]", str(kind)):
            short = frame[at].to_numpy(getattr(kind, "numpy_dtype", kind), na_value=np.nan)
            frame[at] = short.astype(str).astype(float)
        elif "_view" in str(kind) or getattr(kind, "byteorder", "") == ">":
            frame[at] = frame[at].tolist()
    located = locate(header, wanted)
    places = pd.RangeIndex(1, len(frame) + 1) if places is None else places
    return Source(frame[positions_of(located)], frame.take, header, located, places.__getitem__)


def _titles(header: list[str], wanted: Collection[str]) -> list[str]:
    return [header[at] for at in positions_of(locate(header, wanted))]


def _from_parquet(path: Path, wanted: Collection[str]) -> Source:
    from pyarrow.parquet import ParquetDataset

    schema = ParquetDataset(path).schema
    # A row of totals has its label in the first column of text, which the graph may not name.
    texts = [field.name for field in schema if field.type in ("string", "large_string")]
    titles = list(dict.fromkeys([*texts[:1], *_titles(schema.names, wanted)]))
    # Beside a null, plain numpy types would round long integers.
    frame = pd.read_parquet(path, columns=titles, dtype_backend="numpy_nullable")
    # Arrow itself restores only categories of text.
    for column in (schema.pandas_metadata or {}).get("columns", ()):
        if column["pandas_type"] == "categorical" and column["name"] in frame:
            frame[column["name"]] = frame[column["name"]].astype("category")
    return replace(_from_frame(frame, wanted), all_titles=schema.names)


def _from_statistical(path: Path, wanted: Collection[str], encoding: str | None) -> Source:
    """The library gives NaN for each value that the file declares missing."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{_STATISTICAL[path.suffix.lower()]}")
    header = read(path, metadataonly=True, encoding=encoding)[1].column_names
    frame, about = read(path, usecols=_titles(header, wanted), encoding=encoding)
    single = [name for name in frame if about.readstat_variable_types[name] == "float"]
    frame = frame.astype({name: np.float32 for name in single if frame[name].dtype.kind == "f"})
    labels = about.variable_value_labels
    # SAS keeps labels in a catalogue of its own.
    catalogues = path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")
    if read is pyreadstat.read_sas7bdat and (found := next(filter(Path.is_file, catalogues), None)):
        formats = pyreadstat.read_sas7bcat(found, encoding=encoding)[1].value_labels
        labels = {name: formats.get(form, {}) for name, form in about.variable_to_label.items()}
    return replace(_from_frame(frame, wanted), labels=labels, all_titles=header)
