"""What the names of a formula stand for in its graph."""

from __future__ import annotations

from collections.abc import Iterable

from reasoner.values.expression import Variable
from reasoner.values.graph import Graph
from reasoner.values.names import natural_key


class Names:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.indicators = graph.indicator_names
        self.selected = [Variable(n, value="1") for n in sorted(graph.selected, key=natural_key)]
        self.taken = graph.nodes.union(graph.clusters)
        self.partial = set(graph.missing).union(
            cluster
            for cluster, members in graph.clusters.items()
            if not members.isdisjoint(graph.missing)
        )

    def rank(self, variable: Variable) -> tuple[object, ...]:
        """Variables come before indicators, and x2 before x10."""
        return (variable.name in self.indicators, natural_key(variable.name), variable.value or "")

    def are_indicators(self, variables: Iterable[Variable]) -> bool:
        return all(variable.name in self.indicators for variable in variables)

    def ordered(self, variables: Iterable[Variable]) -> list[Variable]:
        return sorted(variables, key=self.rank)

    def columns(self, names: Iterable[str]) -> frozenset[str]:
        """The variables to read: those named, and one whose gaps show each indicator named."""
        graph = self._graph
        nodes = {node for name in names for node in graph.members(name)}
        columns = nodes - self.indicators
        unseen = (nodes - columns).difference(graph.missing.get(column) for column in columns)
        if unseen:
            for variable in sorted(graph.missing, key=natural_key):
                if graph.missing[variable] in unseen:
                    unseen.remove(graph.missing[variable])
                    columns.add(variable)
        return frozenset(columns)
