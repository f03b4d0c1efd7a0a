"""For each absent edge, one independence that the recorded data can test.

That is one which holds with the indicator of each of its partially observed variables at 0, where
none of those indicators is one of its two sides.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, combinations, islice
from typing import Any

from reasoner.errors import GraphError
from reasoner.kernel.terms import earlier
from reasoner.limits import NEVER
from reasoner.logic.bits import Nodes, singles, subsets, union
from reasoner.logic.relations import Relations
from reasoner.syntax.graphs import as_graph
from reasoner.values.graph import Edge, Graph
from reasoner.values.graph_text import edge_text
from reasoner.values.names import natural_key, quote
from reasoner.values.query import Query

MOST_NODES = 500
_SHOWN_EDGES = 20
# Sets of indicators that are tried for one edge. This is all of them, up to seven indicators.
_MOST_TRIES = 128


@dataclass(frozen=True)
class Independence:
    """`one` and `other` are independent within each value of `given`, among certain rows."""

    one: str
    other: str
    given: tuple[str, ...]
    # In those rows, these indicators are 0 and these selection nodes are 1.
    observed: tuple[str, ...]
    selected: tuple[str, ...]

    @property
    def edge(self) -> str:
        """The absent edge that it speaks for."""
        return edge_text((self.one, self.other))

    def __str__(self) -> str:
        conditions = [*map(quote, self.given), *(f"{quote(name)}=0" for name in self.observed)]
        conditions += (f"{quote(name)}=1" for name in self.selected)
        sides = f"{quote(self.one)} ⊥ {quote(self.other)}"
        return f"{sides} | {', '.join(conditions)}" if conditions else sides

    def __repr__(self) -> str:
        return f"Independence({str(self)!r})"

    def to_dict(self) -> dict[str, Any]:
        return {"independence": str(self), "edge": self.edge}


def implications(graph: Graph | str) -> list[Independence]:
    """The independences that the graph implies and the recorded data can test, one an absent edge.

    >>> implications("X -> Y -> R_X")
    []
    >>> implications("Z -> X -> Y; X -> R_Y")
    [Independence('Z ⊥ Y | X, R_Y=0'), Independence('Z ⊥ R_Y | X')]
    """
    return implied(as_graph(graph))[0]


def implied(
    graph: Graph, columns: Collection[str] | None = None
) -> tuple[list[Independence], list[str]]:
    """The independences among the `columns` or else all nodes, and the edges that have none."""
    if len(graph.nodes) > MOST_NODES:
        raise GraphError(
            f"the graph has {len(graph.nodes):,} nodes, and each pair would need a test;"
            f" the limit is {MOST_NODES}"
        )
    search = SeparatorSearch(graph, graph.nodes if columns is None else columns)
    found = {
        edge: search.independence(edge) for edge in search.absent(combinations(search.names, 2))
    }
    silent = [edge_text(edge) for edge, independence in found.items() if independence is None]
    return [independence for independence in found.values() if independence], silent


def silence(untestable: list[str]) -> list[str]:
    """The lines that close a report."""
    shown = "; ".join(untestable[:_SHOWN_EDGES])
    more = f"; and {len(untestable) - _SHOWN_EDGES:,} more" * (len(untestable) > _SHOWN_EDGES)
    return [f"Untestable: {shown or 'none'}{more}", "R=0 means observed."]


class SeparatorSearch:
    """Finds what separates two nodes. In a cluster graph, that holds in every compatible graph."""

    def __init__(self, graph: Graph, columns: Collection[str]) -> None:
        self._structure = structure = _structure(graph)
        kinds = graph.variables - graph.latent, graph.indicators
        # Variables come before indicators.
        self.names = [name for kind in kinds for name in sorted(kind, key=natural_key)]
        self._place = {name: at for at, name in enumerate(self.names)}
        # One node of the structure may stand for several members of a cluster.
        self._held: dict[Nodes, list[str]] = defaultdict(list)
        for name in self.names:
            self._held[structure.nodes([name])].append(name)
        recorded = set(columns) - graph.selected
        self._recorded = union(n for n, held in self._held.items() if recorded.issuperset(held))

    def absent(self, pairs: Iterable[tuple[str, str]]) -> Iterator[Edge]:
        """Each pair that no arrow joins, as an edge that would close no cycle."""
        structure = self._structure
        joined = {1 << tail | 1 << head for tail, head in structure.directed}
        for pair in pairs:
            first, second = sorted(pair, key=self._place.__getitem__)
            one, other = structure.nodes([first]), structure.nodes([second])
            both = one | other
            if one != other and both not in joined and not earlier(structure, both, 0) & both:
                backwards = structure.ancestors(one) & other or (
                    one & structure.selected and not structure.ancestors(other) & one
                )
                yield (second, first) if backwards else (first, second)

    def independence(self, edge: Edge) -> Independence | None:
        structure = self._structure
        one, other = (structure.nodes([name]) for name in edge)
        sides = one | other
        needed = self._gates(sides) | earlier(structure, sides, 0)
        if sides & (needed | ~self._recorded):
            return None
        for gates in self._choices(sides, needed):
            # If any set with these gates separates the two, their recorded ancestors do.
            shown = self._recorded & ~(structure.partial & ~structure.covered_by(gates))
            given = structure.ancestors(sides | gates) & shown & ~sides & ~gates
            if structure.separated(one, other, given | gates):
                break
        else:
            return None
        # Keep the conditions that walks from both sides come to, and the gates that those need.
        for side in (other, one):
            fewer = given & structure.reach(side, given | gates).nodes
            given = fewer if structure.separated(one, other, fewer | gates) else given
        if structure.separated(one, other, given | needed | self._gates(given)):
            gates = needed | self._gates(given)
        parts = given, gates & structure.indicators, gates & structure.selected
        return Independence(*edge, *map(self._names, parts))

    def _choices(self, sides: Nodes, needed: Nodes) -> Iterator[Nodes]:
        """Sets of gates to hold open. Each allows more conditions, but may open a walk."""
        structure = self._structure
        yield needed
        partial = singles(structure.relevant(sides) & structure.partial & self._recorded & ~sides)
        usable = (gates for gates in map(self._gates, partial) if not gates & sides)
        if more := union(usable) & ~needed:
            for chosen in islice(chain([more], subsets(more, more.bit_count())), _MOST_TRIES):
                yield needed | chosen | earlier(structure, chosen, 0)

    def _gates(self, nodes: Nodes) -> Nodes:
        """What is known of the indicators and selection nodes where these nodes are recorded."""
        gates = self._structure.needed(nodes)
        return gates | earlier(self._structure, gates, 0)

    def _names(self, nodes: Nodes) -> tuple[str, ...]:
        return tuple(name for node in singles(nodes) for name in self._held[node])


def _structure(graph: Graph) -> Relations:
    if not graph.groups:
        return Relations(graph)
    from reasoner.clusters.views import overview, view_at

    return view_at(graph, Query(()), "members", NEVER) or overview(graph, Query(()), NEVER)
