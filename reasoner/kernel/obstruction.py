"""A subgraph in which a query is not recoverable, with the witness to that."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from reasoner.kernel.core import Edges
from reasoner.kernel.dropout import impossible
from reasoner.kernel.parity import Parity
from reasoner.kernel.terms import query_term
from reasoner.logic.structure import Structure
from reasoner.results.counterexample import Counterexample, plain_dropout
from reasoner.results.explanation import explain
from reasoner.syntax import quote, sorted_edges
from reasoner.values.graph import Edge, Graph
from reasoner.values.query import Query

if TYPE_CHECKING:
    from reasoner.kernel.rank import Rank


@dataclass(frozen=True)
class Obstruction:
    # The whole claim, over variables: for a cluster graph, in one compatible graph.
    graph: Graph
    query: Query
    kept: Edges
    witness: Parity | Rank
    # Whether it was found for an earlier claim.
    recalled: bool = False

    @property
    def directed(self) -> frozenset[Edge]:
        return self.kept.directed

    @property
    def bidirected(self) -> frozenset[Edge]:
        return self.kept.bidirected

    @property
    def edges(self) -> tuple[str, ...]:
        """The edges to blame, as graph text."""
        return tuple(
            f"{quote(one)} {arrow} {quote(other)}"
            for arrow, pairs in (("->", self.directed), ("<->", self.bidirected))
            for one, other in sorted_edges(pairs)
        )

    @property
    def explanation(self) -> str:
        return explain(self.graph, self.query, self.kept)

    def holds(self) -> bool:
        graph = self.graph
        return (
            self.kept.within(graph)
            and not _ruled_out(graph, self.query)
            and self.witness.holds(graph, self.query, self.kept)
        )

    def counterexample(self) -> Counterexample:
        first, second = self.witness.models(self.graph, self.query, self.kept)
        dropout = plain_dropout(self.graph)
        return Counterexample(self.graph, self.query, (dropout | first, dropout | second))

    def to_dict(self) -> dict[str, Any]:
        return {
            "graph": str(self.graph),
            "directed": list(map(list, sorted_edges(self.directed))),
            "bidirected": list(map(list, sorted_edges(self.bidirected))),
            "explanation": self.explanation,
            "witness": self.witness.to_dict(),
        }

    @classmethod
    def from_dict(cls, graph: Graph, query: Query, saved: Mapping[str, Any]) -> Obstruction:
        """What was saved, as a claim about this graph, which `holds` may yet refuse."""
        kept = Edges(
            frozenset((parent, child) for parent, child in saved["directed"]),
            frozenset((min(one, other), max(one, other)) for one, other in saved["bidirected"]),
        )
        if saved["witness"]["kind"] == "parity":
            return cls(graph, query, kept, Parity.from_dict(saved["witness"]))
        from reasoner.kernel.rank import Rank

        return cls(graph, query, kept, Rank.from_dict(saved["witness"]))

    def __str__(self) -> str:
        return f"{'; '.join(self.edges)}\n{self.explanation}"

    def __repr__(self) -> str:
        return f"Obstruction({'; '.join(self.edges)!r})"


def _ruled_out(graph: Graph, query: Query) -> bool:
    """Whether dropout makes the query 0 or undefined, which a witness elsewhere would overlook."""
    if not graph.monotone:
        return False
    structure = Structure(graph)
    term = query_term(structure, query)
    return impossible(structure, term, term.outcomes | term.given)
