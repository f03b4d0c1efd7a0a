"""`verify`: claims in, a DataFrame out."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reasoner.batch.claims import likely_typos, read_claims
from reasoner.batch.files import Record
from reasoner.batch.pools import Pool
from reasoner.batch.run import Batch, check_options, open_batch, settle_batch
from reasoner.batch.values import RESULT_COLUMNS, result_row
from reasoner.errors import DataError, ReasonerError
from reasoner.syntax.graphs import as_path

if TYPE_CHECKING:
    from pandas import DataFrame


def verify(
    claims: str | PathLike[str] | DataFrame | Iterable[Mapping[str, Any]] | Mapping[str, Any],
    jobs: int | None = None,
    executor: Executor | None = None,
    time_limit: float = 10,
    output: str | PathLike[str] | None = None,
) -> DataFrame:
    """Check claimed verdicts and formulas, on all cores or on any `executor`.

    `claims` is the path of a JSON Lines or CSV file, a DataFrame, or dicts. The result has one
    row a claim, in input order; a bad claim gets the status `error`. With `output`, rows are
    also written to that .jsonl or .csv file as they come, and a second call resumes from it.

    >>> claim = {"graph": "Y -> R_Y", "query": "P(Y)", "expect": "recoverable"}
    >>> verify([claim]).status.tolist()
    ['refuted']
    """
    import pandas as pd

    check_options(jobs, time_limit)
    if executor is not None and not isinstance(executor, Executor):
        raise ReasonerError(
            f"executor must be a concurrent.futures.Executor, not {type(executor).__name__};"
            " for Dask, pass client.get_executor()"
        )
    target = None if output is None else as_path(output)
    with ExitStack() as stack:
        pool = stack.enter_context(closing(Pool(jobs, executor)))
        if isinstance(claims, str | PathLike):
            batch = stack.enter_context(open_batch(as_path(claims), target, pool))
        else:
            read = list(read_claims(pool.counting(_records(claims)), Path()))
            names = dict.fromkeys(name for claim in read for name in claim.fields)
            batch = Batch(read, len(read), list(names))
        for remark in likely_typos(batch.columns):
            warnings.warn(remark, stacklevel=2)
        run = stack.enter_context(closing(settle_batch(batch, pool, time_limit, target)))
        rows = [result_row(claim, outcome) for claim, outcome in run]
    columns = list(dict.fromkeys((*RESULT_COLUMNS, *batch.columns)))
    index = claims.index if isinstance(claims, pd.DataFrame) else None
    return pd.DataFrame(rows, columns=columns, index=index)


def _records(claims: object) -> Iterator[Record]:
    import pandas as pd

    def known(value: Any) -> Any:
        return None if pd.api.types.is_scalar(value) and pd.isna(value) else value

    if isinstance(claims, pd.DataFrame):
        for number, (_, *row) in enumerate(claims.itertuples(name=None), 1):
            yield Record(f"row {number}", list(zip(claims.columns, map(known, row), strict=True)))
        return
    if not isinstance(claims, Iterable):
        raise DataError(f"claims are a path, a DataFrame or dicts, not {type(claims).__name__}")
    for number, item in enumerate([claims] if isinstance(claims, Mapping) else claims, 1):
        if isinstance(item, Mapping | pd.Series):
            yield Record(f"row {number}", [(name, known(value)) for name, value in item.items()])
        else:
            yield Record(f"row {number}", [], f"a claim is a dict, not {type(item).__name__}")
