"""The part of our input language that the baselines share."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.families import Claim
from reasoner.syntax.graphs import parse_graph
from reasoner.syntax.queries import as_query
from reasoner.values.graph import Graph
from reasoner.values.query import Query


class PlainClaim(NamedTuple):
    claim: Claim
    graph: Graph
    query: Query

    def names(self, complete: str, partial: str, indicator: str) -> dict[str, str]:
        """New names, made of a prefix for each kind of node and the variable's number."""
        names = {}
        for number, variable in enumerate(sorted(self.graph.variables)):
            names[variable] = f"{partial if variable in self.graph.missing else complete}{number}"
            if variable in self.graph.missing:
                names[self.graph.missing[variable]] = f"{indicator}{number}"
        return names


def plain_claims(claims: list[Claim]) -> Iterator[PlainClaim]:
    """Claims with one indicator a variable, and no variable below an indicator.

    Clusters, latents, `monotone` and chosen values are left out as well.
    """
    for claim in claims:
        graph = parse_graph(claim["graph"])
        query = as_query(claim["query"], graph)
        if (
            not (graph.clusters or graph.latent or graph.monotone or query.values)
            and len(graph.indicators) == len(graph.missing) > 0
            and not any(a in graph.indicators and b in graph.variables for a, b in graph.directed)
        ):
            yield PlainClaim(claim, graph, query)
