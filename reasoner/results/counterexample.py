"""Two models that the data cannot tell apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from reasoner.kernel.obstruction import whole_table
from reasoner.models.network import Network
from reasoner.results.wording import selected_rows
from reasoner.values.graph import Graph
from reasoner.values.names import natural_key, quote
from reasoner.values.query import Query

_MOST_CELLS = 100_000


class NodeTable(NamedTuple):
    parents: tuple[str, ...]
    # Nested lists, with one axis for each parent and a last one for the node.
    entries: list[Any]

    def rows(self) -> Iterator[tuple[dict[str, int], list[float]]]:
        cells = np.array(self.entries)
        for levels in np.ndindex(cells.shape[:-1]):
            yield dict(zip(self.parents, levels, strict=True)), cells[levels].tolist()


WrittenModel = dict[str, NodeTable]
COIN = NodeTable((), [0.5, 0.5])


@dataclass(frozen=True)
class Counterexample:
    """A node that a model leaves out is a fair coin, and a new name is an unmeasured cause."""

    graph: Graph
    query: Query
    models: tuple[WrittenModel, WrittenModel] = field(hash=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "graph": str(self.graph),
            "models": [
                {
                    name: {"parents": list(its.parents), "table": its.entries}
                    for name, its in model.items()
                }
                for model in self.models
            ],
        }

    def __str__(self) -> str:
        lines = [("", "Model 1", "Model 2")]
        for name in sorted(
            self.models[0], key=lambda n: (n in self.graph.indicators, natural_key(n))
        ):
            if any(model[name] != COIN for model in self.models):
                lines += _lines(name, [model[name] for model in self.models])
        if answers := self._widest_difference():
            lines += [("", "", ""), answers]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ("   ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        causes = sorted(self.models[0].keys() - self.graph.nodes, key=natural_key)
        notes = ["Both give the same data. Rows list levels 0, 1, ...; other nodes are fair coins."]
        if causes:
            notes.append(f"Unmeasured causes: {', '.join(causes)}.")
        if self.graph.selected:
            notes.append(f"The data are the rows with {selected_rows(self.graph)}.")
        return "\n".join([*table, *notes])

    def _widest_difference(self) -> tuple[str, str, str] | None:
        """The entry of the query's table on which the models differ most, unless it is huge.

        It leaves out the nodes that are fair coins in both.
        """
        coins = {parent: COIN for table in self.models[0].values() for parent in table.parents}
        models = [coins | model for model in self.models]
        levels = {name: np.shape(entries)[-1] for name, (_, entries) in models[0].items()}
        query = whole_table(self.graph, self.query, levels.keys())
        if prod(levels[name] for name in query.names) > _MOST_CELLS:
            return None
        tables = []
        with np.errstate(divide="ignore", invalid="ignore"):  # Dropout rules some conditions out.
            for model in models:
                network = Network(self.graph, {n: its.parents for n, its in model.items()}, levels)
                cells = {name: np.array(its.entries) for name, its in model.items()}
                tables.append(np.divide(*network.answer_parts(cells, query)))
            first, second = tables
            gaps = abs(np.log(first / second) if query.exposures else first - second)
        at = np.unravel_index(np.nan_to_num(gaps).argmax(), gaps.shape)
        cell = dict(zip(query.names, at, strict=True)) | dict(query.values)
        query = replace(query, values=tuple((name, str(level)) for name, level in cell.items()))
        return f"Answer: {query}", f"{first[at]:.4f}", f"{second[at]:.4f}"


def _lines(name: str, tables: Sequence[NodeTable]) -> Iterator[tuple[str, str, str]]:
    """One line for each setting of the parents in either model."""
    first, second = tables
    for (setting, row), (other, other_row) in product(first.rows(), second.rows()):
        if setting | other == other | setting:
            given = ", ".join(f"{quote(n)}={level}" for n, level in (setting | other).items())
            label = f"P({quote(name)}{' | ' if given else ''}{given})"
            yield label, _numbers(row), _numbers(other_row)


def _numbers(row: Sequence[float]) -> str:
    return " ".join(f"{entry:.4f}" for entry in row)
