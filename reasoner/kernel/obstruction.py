"""A subgraph in which a query is not recoverable, with the witness to that.

Two models of a subgraph are models of the whole graph, once the other nodes are fair coins.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from typing import Any, Protocol, Self

from reasoner.kernel.core import Edges, cut_down
from reasoner.kernel.saved import Rejected, field, items
from reasoner.kernel.terms import query_term
from reasoner.logic.structure import Structure
from reasoner.values.graph import Edge, Graph
from reasoner.values.query import Query


class Witness(Hashable, Protocol):
    def holds(self, graph: Graph, query: Query) -> bool:
        """Whether it refutes a claim that was cut down to the obstruction's edges."""

    def to_dict(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Obstruction:
    # The whole claim, over variables: for a cluster graph, in one compatible graph.
    graph: Graph
    query: Query
    kept: Edges
    witness: Witness

    @property
    def directed(self) -> frozenset[Edge]:
        return self.kept.directed

    @property
    def bidirected(self) -> frozenset[Edge]:
        return self.kept.bidirected

    def holds(self) -> bool:
        if not self.kept.within(self.graph) or _ruled_out(self.graph, self.query):
            return False
        core = cut_down(self.graph, self.query, self.kept)
        return core is not None and _refutes(self.witness, *core)

    @classmethod
    def from_dict(cls, graph: Graph, query: Query, saved: Mapping[str, Any]) -> Self:
        """What was saved, as a claim about this graph, which `holds` may yet refuse."""
        directed, bidirected = (_pairs(saved, key) for key in Edges._fields)
        kept = Edges(frozenset(directed), frozenset((min(e), max(e)) for e in bidirected))
        return cls(graph, query, kept, witness_from(field(saved, "witness", dict)))


def witness_from(saved: Mapping[str, Any]) -> Witness:
    """Each kind has a module of its name, which loads only for a witness of that kind."""
    kind = field(saved, "kind", str)
    if kind not in ("parity", "rank", "pair"):
        raise Rejected(f"no witness is of the kind {kind!r}")
    witness: Witness = getattr(import_module(f"reasoner.kernel.{kind}"), kind.title()).from_dict(
        saved
    )
    return witness


@lru_cache(maxsize=512)
def _refutes(witness: Witness, graph: Graph, query: Query) -> bool:
    return witness.holds(graph, query)


def _pairs(saved: Mapping[str, Any], key: str) -> list[Edge]:
    pairs = [items(pair, str, "an edge") for pair in field(saved, key, list)]
    if any(len(pair) != 2 for pair in pairs):
        raise Rejected(f'an edge in "{key}" does not have two ends')
    return [(one, other) for one, other in pairs]


def _ruled_out(graph: Graph, query: Query) -> bool:
    """Whether dropout makes the query 0 or undefined, which a witness elsewhere would overlook."""
    if not graph.monotone:
        return False
    from reasoner.kernel.dropout import impossible

    structure = Structure(graph)
    term = query_term(structure, query)
    return impossible(structure, term, term.outcomes | term.given)
