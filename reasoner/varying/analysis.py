"""From a graph, a query and data to a sensitivity analysis."""

from __future__ import annotations

from collections.abc import Iterable
from math import isfinite
from numbers import Real
from typing import Any

import pandas as pd

from reasoner.bounding.analysis import Analysis
from reasoner.bounding.gamma import checked, read_edge, with_edges
from reasoner.data.files import Data
from reasoner.errors import ReasonerError
from reasoner.limits import Deadline
from reasoner.syntax.graphs import as_graph
from reasoner.syntax.queries import parse_query
from reasoner.values.graph import Graph
from reasoner.values.query import Contrast, Query
from reasoner.varying.by_delta import ByDelta
from reasoner.varying.by_gamma import ByGamma, edge_to_blame
from reasoner.varying.outcome import Sensitivity

_DEFAULT_GAMMA = (1, 1.5, 2, 3, 5)
MOST_VALUES = 1000


def sensitivity(
    graph: Graph | str,
    query: Query | Contrast | str,
    data: Data,
    edge: str | None = None,
    gamma: Iterable[float] | float | None = None,
    delta: Iterable[float] | float | None = None,
    where: str | None = None,
    null: float = 0,
    interval: bool = True,
    time_limit: float = 10,
    *,
    model: str | None = None,
    **options: Any,
) -> Sensitivity:
    """Bounds at each `gamma` on an edge, or estimates at each shift `delta` of missing outcomes.

    The edge may be one that the graph lacks. `where` shifts one group alone, and `null` is the
    value that the tipping point reaches. `time_limit` is for each gamma. `model` is that of
    `estimate`, and `options` are its options for data.

    >>> data = pd.DataFrame({"Y": [1.5, 2.5, 5, None]})
    >>> sensitivity("Y -> R_Y", "E[Y]", data, delta=[0, 2]).table["estimate"].round(6).tolist()
    [3.0, 3.5]
    """
    graph = as_graph(graph)
    query = parse_query(str(query), graph)
    Deadline(time_limit)
    if gamma is not None and delta is not None:
        raise ReasonerError("give gamma or delta, not both")
    if where is not None and delta is None:
        raise ReasonerError("where belongs to delta; a gamma limits every group")
    null, chosen = _finite("null", null), None if edge is None else read_edge(edge, graph)
    curve: ByDelta | ByGamma
    if delta is None:
        values = [
            checked(limit) for limit in _listed("gamma", _DEFAULT_GAMMA if gamma is None else gamma)
        ]
        chosen = chosen or edge_to_blame(graph, query, time_limit)
        analysis = Analysis(with_edges(graph, [chosen]), query, data, model, options)
        curve = ByGamma(analysis, chosen, time_limit)
    else:
        values = [_finite("delta", shift) for shift in _listed("delta", delta)]
        analysis = Analysis(graph, query, data, model, options)
        curve = ByDelta(analysis, chosen, where, time_limit)
    tables = curve.tables(list(dict.fromkeys(values)), interval)
    table = pd.concat(tables, names=[curve.name])
    if len(analysis.questions.index) == 1:
        table.index = pd.Index(list(tables), name=curve.name)
    return Sensitivity(
        graph,
        query,
        table,
        null,
        len(analysis.sample.index),
        tuple(dict.fromkeys(curve.remarks)),
        curve,
    )


def _listed(name: str, values: object) -> list[object]:
    if isinstance(values, dict):
        raise ReasonerError(f"{name} is a list here, such as [1, 2, 4]; name the edge in edge")
    found = (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )
    if not 0 < len(found) <= MOST_VALUES:
        raise ReasonerError(
            f"{name} must have from 1 to {MOST_VALUES:,} values, not {len(found):,}"
        )
    return found


def _finite(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not isfinite(value):
        raise ReasonerError(f"{name} must be a finite number, not {value!r}")
    return float(value)
