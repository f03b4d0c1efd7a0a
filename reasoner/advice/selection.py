"""Dropping rows as selection bias: is an effect recoverable from the kept rows alone?"""

from __future__ import annotations

from collections.abc import Set
from itertools import count

from reasoner.answer import recover
from reasoner.limits import Deadline
from reasoner.logic.structure import Structure
from reasoner.results.result import Verdict
from reasoner.values.graph import FrozenMap, Graph
from reasoner.values.query import Query


def recoverable_from_rows(
    graph: Graph, query: Query, columns: Set[str], structure: Structure, deadline: Deadline
) -> bool | None:
    """Whether these columns, in the rows that have them all, give the query. None if undecided."""
    if not graph.indicator_names.isdisjoint(query.names):
        return None
    if not query.given and not graph.groups and _selects_a_cause(structure, query, columns):
        return False
    seconds = max(0, deadline.remaining() / 2)
    taken = graph.nodes.union(graph.groups)
    dropped = next(name for n in count() if (name := f"dropped{n}") not in taken)
    result = recover(_selection_graph(graph, columns, dropped), query, seconds)
    if result.verdict is Verdict.RECOVERABLE:
        return True
    if result.obstruction is None:
        return None
    # The selection graph has more models than the real one: its indicators may have any number
    # of levels, and may interact. A counterexample is real if one indicator alone selects.
    blamed = result.obstruction
    added = blamed.graph.latent - (graph.latent | graph.variables - columns)
    involved = added & set().union(*blamed.directed, *blamed.bidirected)
    children = {child for parent, child in blamed.directed if parent in involved}
    return False if len(involved) <= 1 and children <= {dropped} else None


def _selects_a_cause(structure: Structure, query: Query, columns: Set[str]) -> bool:
    """Whether a cause of the outcome that the actions leave alone also causes selection.

    With just those two paths the effect is the outcome's own law, which selection distorts.
    """
    actions = structure.nodes(query.actions)
    causes = structure.ancestors(structure.nodes(query.outcomes), actions) & ~actions
    return bool(causes & structure.ancestors(structure.indicators_of(structure.nodes(columns))))


def _selection_graph(graph: Graph, columns: Set[str], dropped: str) -> Graph:
    """The columns share one new indicator, a child of their own. All else becomes latent."""
    selecting = {graph.missing[name] for name in columns if name in graph.missing}
    # In the rows that are kept these are all 0, so one's effect on another never shows.
    directed = {edge for edge in graph.directed | graph.dropout_edges if not set(edge) <= selecting}
    return Graph(
        variables=graph.nodes,
        directed=frozenset(directed | {(indicator, dropped) for indicator in selecting}),
        bidirected=graph.bidirected,
        missing=FrozenMap(dict.fromkeys(columns, dropped)),
        latent=graph.nodes - columns,
        clusters=FrozenMap(graph.groups),
        inside_drawn=graph.inside_drawn,
    )
