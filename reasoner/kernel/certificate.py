"""Check each fact that a saved result states. Whatever fails raises Rejected; prose is not read."""

from dataclasses import replace

from reasoner.kernel.saved import Saved, at, field, items, require
from reasoner.syntax.graphs import parse_graph
from reasoner.syntax.queries import as_query
from reasoner.values.graph import Graph
from reasoner.values.query import Query

FORMAT = 2
CODING = "An indicator is 0 where its variable was observed."


# The fields that each verdict has, and that no other may have.
_EVIDENCE = {
    "recoverable": ("estimand", "requires", "derivation", "view"),
    "not_recoverable": ("obstruction",),
    "recoverable_per_graph": ("cases",),
}


def decided_table(graph: Graph, query: Query) -> Query:
    """The query as it is decided: only an indicator or a selection node keeps its value."""
    kept = graph.indicator_names | graph.selected
    values = tuple(pair for pair in query.values if pair[0] in kept)
    return replace(query, values=values, mean=False, thresholds=())


def graph_in(saved: Saved) -> Graph:
    with at('"graph" cannot be read'):
        return parse_graph(field(saved, "graph", str))


def read_claim(saved: Saved) -> tuple[Graph, Query]:
    """The graph and the query, once all that is said of them is found true."""
    verdict, graph = field(saved, "verdict", str), graph_in(saved)
    require(verdict in _EVIDENCE, f'"verdict" is {verdict!r}, for which there is no evidence')
    for other, names in _EVIDENCE.items():
        for name in names if other != verdict else ():
            require(saved.get(name) is None, f'"{name}" does not go with the "verdict" {verdict}')
    with at('"query" cannot be read'):
        query = as_query(field(saved, "query", str), graph)
    table = field(saved, "decided_for", str)
    with at('"decided_for"'):
        same = as_query(table, graph) == decided_table(graph, query)
        require(same, 'it is not the whole table of the "query"')
    facts = {
        "format": saved.get("format") == FORMAT,
        "coding": saved.get("coding") == CODING,
        "partially_observed": saved.get("partially_observed") == dict(graph.missing),
        "selected": set(items(saved.get("selected", []), str, '"selected"')) == graph.selected,
    }
    for name, true in facts.items():
        require(true, f'"{name}" is not true of this "graph" and result')
    return graph, query


def check_refutation(graph: Graph, query: Query, saved: Saved) -> None:
    from reasoner.kernel.obstruction import Obstruction

    obstruction = field(saved, "obstruction", dict)
    with at('"obstruction"'):
        require(graph_in(obstruction) == graph, 'its "graph" is not the graph of the claim')
        holds = Obstruction.from_dict(graph, query, obstruction).holds()
        require(holds, 'its "witness" does not show that the query fails on its edges of the graph')
