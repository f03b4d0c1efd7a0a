"""From a graph with unmeasured nodes to a diagram, and from the diagram's models back."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import count
from math import prod
from typing import Any

import numpy as np

from reasoner.bounding.cells import JointCells
from reasoner.bounding.diagram import Diagram, NameSet
from reasoner.bounding.family import STRATA, FamilyMember
from reasoner.data.arrays import Array
from reasoner.values.graph import Edge, Graph

# Complete covariates with more combinations than this count as one node.
_MOST_UNPOOLED = 64


class Projection:
    def __init__(
        self, graph: Graph, rows: JointCells, gamma: Mapping[Edge, float], actions: Collection[str]
    ):
        """The measured nodes are those of `rows`, the kinds of row in the data."""
        self.graph, measured = graph, frozenset(rows.levels)
        names = (name for number in count(1) if (name := f"U{number}") not in graph.nodes)
        arcs = dict(zip(names, sorted(graph.bidirected), strict=False))
        edges = {
            *graph.directed,
            *graph.dropout_edges,
            *((c, end) for c in arcs for end in arcs[c]),
        }
        self._parents: dict[str, list[str]] = {node: [] for node in (*sorted(graph.nodes), *arcs)}
        for parent, child in sorted(edges):
            self._parents[child].append(parent)
        order = list(TopologicalSorter(self._parents).static_order())
        # What reaches each node along a path of unmeasured nodes.
        self._reaching: dict[str, set[str]] = {}
        for node in order:
            hidden = (parent for parent in self._parents[node] if parent not in measured)
            self._reaching[node] = set(self._parents[node]).union(
                *(self._reaching[p] for p in hidden)
            )
        causes: dict[str, NameSet] = {}
        reached = {c: frozenset(n for n in measured if c in self._reaching[n]) for c in order}
        for cause in sorted(set(order) - measured, key=lambda c: (-len(reached[c]), c)):
            if len(reached[cause]) > 1 and not any(
                reached[cause] <= its for its in causes.values()
            ):
                causes[cause] = reached[cause]
        order = [node for node in order if node in measured]
        diagram = Diagram(
            {node: rows.levels[node] for node in order},
            {},
            causes,
            # An edge's limit says nothing if an unmeasured node can pass the same cause on.
            {
                (cause, node): limit
                for (cause, node), limit in gamma.items()
                if not any(cause in self._reaching[p] for p in set(self._parents[node]) - measured)
            },
            frozenset(edge for edge in graph.dropout_edges if measured.issuperset(edge)),
            {name: its for name, its in graph.missing.items() if name in measured},
            graph.selected,
            JointCells.grid({}),
        )
        diagram = self._with_parents(diagram)
        pooled = _poolable(diagram, actions)
        first = pooled | diagram.ancestors(graph.selected, measured)
        later = diagram.descendants(graph.indicators & measured, measured)
        order.sort(key=lambda node: (node not in first, node in later))
        if pooled:
            covariates = [node for node in order if node in pooled]
            codes = {node: rows.codes[node][rows.groups(covariates)[1]] for node in covariates}
            strata = JointCells(
                {n: rows.levels[n] for n in covariates}, codes, len(codes[covariates[0]])
            )
            diagram = replace(diagram, strata=strata)
        self.diagram = self._with_parents(
            replace(diagram, levels={n: rows.levels[n] for n in order})
        )

    def _with_parents(self, diagram: Diagram) -> Diagram:
        return replace(
            diagram, parents={n: diagram.ordered(self._reaching[n]) for n in diagram.levels}
        )

    def written(self, model: FamilyMember) -> dict[str, Any]:
        """A model of the graph. The level of an unmeasured node codes all that it passes on."""
        family, tables, diagram = model.family, model.tables, self.diagram
        passed = {
            node: [name for name in family.levels if name == node or name in self._reaching[node]]
            if any(node in self._reaching[other] for other in diagram.nodes)
            else []
            for node in self._parents.keys() - diagram.nodes
        }
        levels = {**diagram.levels} | {
            node: prod(family.levels[name] for name in names) for node, names in passed.items()
        }
        written = self._written_strata(tables[STRATA])
        for node in [node for node in self._parents if node not in written]:
            parents = self._parents[node]
            rows = JointCells.grid({parent: levels[parent] for parent in parents})
            codes = dict(rows.codes)
            for parent in filter(passed.get, parents):
                held = np.unravel_index(
                    rows.codes[parent], [family.levels[n] for n in passed[parent]]
                )
                codes |= zip(passed[parent], held, strict=True)
            known = JointCells(family.levels, codes, rows.size)
            if node in passed:
                own = tables.get(node, np.ones(1))
                known = known.cross(JointCells.grid({node: len(own)}))
                table = np.zeros((rows.size, levels[node]))
                table[np.arange(rows.size).repeat(len(own)), known.index(passed[node])] = own[
                    known.codes[node]
                ]
            else:
                table = _within_limits(diagram, node, family.rows[node], tables[node])
                table = table[known.index(family.parents[node])]
                table[diagram.dropped(node, rows)] = np.arange(levels[node])
            written[node] = _written(parents, table.reshape(*rows.levels.values(), -1))
        return written

    def _written_strata(self, chances: Array) -> dict[str, Any]:
        """By the graph's parents where those give the same law, and else by all earlier nodes."""
        strata, written = self.diagram.strata, {}
        for place, node in enumerate(strata.levels):
            options = []
            for parents in (self._parents[node], list(strata.levels)[:place]):
                places = strata.index([*parents, node])
                shape = [strata.levels[name] for name in (*parents, node)]
                table = np.bincount(places, chances, prod(shape)).reshape(shape) + 1e-300
                table /= table.sum(-1, keepdims=True)
                options.append((_written(parents, table), table.ravel()[places]))
            (own, shares), (chained, wanted) = options
            written[node] = own if np.allclose(shares, wanted, atol=1e-7) else chained
        return written


def _written(parents: list[str], table: Array) -> dict[str, Any]:
    return {"parents": list(parents), "table": table.tolist()}


def _poolable(diagram: Diagram, actions: Collection[str]) -> NameSet:
    """Complete covariates whose law the data show and the actions leave alone, if they are many."""
    unfit = {*actions, *diagram.missing, *diagram.missing.values()}.union(*diagram.causes.values())
    pooled = diagram.nodes - diagram.descendants(unfit, diagram.nodes)
    return pooled if diagram.size(pooled) > _MOST_UNPOOLED and not diagram.selected else frozenset()


def _within_limits(diagram: Diagram, node: str, rows: JointCells, table: Array) -> Array:
    """The table as rows. Near 0 and 1, an error that is tiny as a chance is large as odds."""
    table = table.reshape(rows.size, -1)
    if not diagram.limited(node):
        return table
    one, other, gamma = diagram.compared(node, rows)
    odds = table[:, 1] / table[:, 0]
    for _ in diagram.limited(node):
        np.maximum.at(odds, other, odds[one] / gamma)
    return np.column_stack([1 / (1 + odds), odds / (1 + odds)])
