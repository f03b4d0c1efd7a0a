"""From records with the user's own fields to claims."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from reasoner.batch.files import Record
from reasoner.batch.values import FINGERPRINT, Claim, Outcome, Task
from reasoner.data.delimited import name_key
from reasoner.errors import DataError, ReasonerError
from reasoner.syntax.graphs import graph_file_text
from reasoner.syntax.suggestions import closest
from reasoner.values.formula import Formula
from reasoner.values.graph import Graph
from reasoner.values.query import Query
from reasoner.values.verdict import Verdict

_KNOWN = ("id", "graph", "graph_file", "query", "expect", "formula")
_OURS = frozenset({*Outcome._fields, FINGERPRINT})
# How R, pandas and spreadsheets write an empty cell.
_EMPTY = frozenset(
    {"", "-", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"}
)
_VERDICTS = {verdict.value: verdict for verdict in Verdict} | {
    **dict.fromkeys(("yes", "true"), Verdict.RECOVERABLE),
    **dict.fromkeys(("no", "false"), Verdict.NOT_RECOVERABLE),
}


def read_claims(records: Iterable[Record], folder: Path) -> Iterator[Claim]:
    """One claim a record, whatever is wrong with it. Graph files are looked for in `folder`."""
    # Parsing them is the workers' job, so that it is shared out.
    graph_in = lru_cache(maxsize=256)(lambda file: graph_file_text(folder / file))
    for position, record in enumerate(records):
        names, repeated = _layout(tuple(name for name, _ in record.fields))
        fields = dict(zip(names, (value for _, value in record.fields), strict=True))
        if fields.get("id") is None or str(fields["id"]) == "":
            fields["id"] = position + 1
        task: Task | str
        try:
            task = record.fault or repeated or _task(fields, graph_in)
        except ReasonerError as error:
            task = str(error)
        yield Claim(position, record.place, fields, task)


def survey(records: Iterable[Record], source: object) -> tuple[int, list[str]]:
    """The number of claims and their fields. Raises a DataError if these are no claims at all."""
    count, fault = 0, ""
    columns: dict[str, None] = {}
    for record in records:
        count += 1
        fault = fault or (record.fault and f"{record.place}: {record.fault}")
        columns.update(dict.fromkeys(_layout(tuple(name for name, _ in record.fields))[0]))
    if not columns:
        raise DataError(f"{source}, {fault}" if fault else f"{source} holds no claims")
    for needed in (("query",), ("graph", "graph_file")):
        if columns.keys().isdisjoint(needed):
            found = ", ".join(list(columns)[:12])
            raise DataError(f"{source} has no field {' or '.join(needed)}; it has {found:.300}")
    return count, list(columns)


def likely_typos(columns: Iterable[str]) -> list[str]:
    """Remarks on fields such as `expected`, which pass through and so claim nothing."""
    names = list(columns)
    absent = {"expect", "formula"}.difference(names)
    return [
        f"The field {name} was passed through unchecked. Did you mean {meant}?"
        for name in names
        if name not in _KNOWN and (meant := closest(name, absent, cutoff=0.7))
    ]


@lru_cache(maxsize=256)
def _layout(names: tuple[Any, ...]) -> tuple[tuple[str, ...], str]:
    """The names that fields have in the results, and a fault if one of ours comes twice."""
    kept: dict[str, None] = {}
    fault = ""
    for name in map(str, names):
        if (key := _key(name)) in _KNOWN:
            name = key
            if name in kept:
                fault = f"the field {name} comes twice"
        if name in _OURS or name in kept:
            while name in _OURS or name in kept or name in names:
                name = f"input_{name}"
        kept[name] = None
    return tuple(kept), fault


def _key(text: str) -> str:
    return re.sub(r"[\s-]+", "_", name_key(text))


def _task(fields: dict[str, Any], graph_in: Callable[[str], str]) -> Task:
    graph, file, query = _text(fields, "graph"), _text(fields, "graph_file"), _text(fields, "query")
    if graph and file:
        raise DataError("the claim has both graph and graph_file; keep one")
    if not (graph or file):
        raise DataError("the claim has no graph or graph_file")
    if isinstance(fields.get("graph"), PathLike):
        graph, file = "", graph
    if not query:
        raise DataError("the claim has no query")
    expect = _verdict(_text(fields, "expect"))
    return Task(graph or graph_in(file), query, expect, _text(fields, "formula"))


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    if value is None:
        return ""
    if not isinstance(value, str | int | float | Graph | Query | Formula | PathLike):
        raise DataError(f"{name} must be text, not {type(value).__name__}")
    # Fixed-width exports pad with nulls.
    text = str(value).replace("\0", " ").strip()
    return "" if text in _EMPTY else text


@lru_cache(maxsize=64)
def _verdict(text: str) -> str:
    if not text:
        return ""
    if (key := _key(text.removesuffix("."))) not in _VERDICTS:
        raise DataError(f"expect is {text!r}, which is none of {', '.join(Verdict)}")
    # To expect `unknown` is to claim nothing about the graph.
    return "" if key == Verdict.UNKNOWN else _VERDICTS[key].value
