"""Two models that the data cannot tell apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reasoner.values.graph import Graph
from reasoner.values.names import natural_key, quote
from reasoner.values.query import Query


class NodeTable(NamedTuple):
    parents: tuple[str, ...]
    # Nested lists, with one axis for each parent and a last one for the node.
    entries: list[Any]

    def rows(self, levels: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], list[float]]]:
        if len(levels) == len(self.parents):
            yield levels, self.entries
        else:
            for level, entries in enumerate(self.entries):
                yield from NodeTable(self.parents, entries).rows((*levels, level))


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
        from reasoner.results.answers import widest_difference  # It loads numpy.

        lines = [("", "Model 1", "Model 2")]
        for name in sorted(
            self.models[0], key=lambda n: (n in self.graph.indicators, natural_key(n))
        ):
            if any(model[name] != COIN for model in self.models):
                lines += _lines(name, [model[name] for model in self.models])
        if cell := widest_difference(self.graph, self.query, self.models):
            answers = (f"Answer: {cell.query}", _numbers([cell.first]), _numbers([cell.second]))
            lines += [("", "", ""), answers]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ("   ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        causes = sorted(self.models[0].keys() - self.graph.nodes, key=natural_key)
        notes = [f"Unmeasured causes: {', '.join(causes)}."] if causes else []
        if self.graph.selected:
            selected = ", ".join(
                f"{quote(n)}=1" for n in sorted(self.graph.selected, key=natural_key)
            )
            notes.append(f"The data are the rows with {selected}.")
        return "\n".join(
            [
                *table,
                "Both give the same data. Rows list levels 0, 1, ...; other nodes are fair coins.",
                *notes,
            ]
        )


def _lines(name: str, tables: Sequence[NodeTable]) -> Iterator[tuple[str, str, str]]:
    """One line for each setting of the parents in either model."""
    first, second = tables
    for levels, row in first.rows():
        setting = dict(zip(first.parents, levels, strict=True))
        for other_levels, other_row in second.rows():
            other = dict(zip(second.parents, other_levels, strict=True))
            if setting | other == other | setting:
                given = ", ".join(f"{quote(n)}={level}" for n, level in (setting | other).items())
                label = f"P({quote(name)}{' | ' if given else ''}{given})"
                yield label, _numbers(row), _numbers(other_row)


def _numbers(row: Sequence[float]) -> str:
    return " ".join(f"{entry:.4f}" for entry in row)
